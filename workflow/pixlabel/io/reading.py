"""What a model remembers of how its images were read, so that new images are read like them."""

from dataclasses import dataclass

SAME_SIZE = 0.02
MOST_SHRINKING, MOST_ENLARGING = 32, 8


@dataclass(frozen=True)
class Normalisation:
    """Each band's way from its stored values to a range of about 0 to 1."""

    per_image: bool
    # For each band, of the training images. An image's own black and white replace them if `per_image`.
    black: tuple[float, ...]
    white: tuple[float, ...]
    contrast: tuple[float, ...]  # an image's range, as a multiple of its noise


@dataclass(frozen=True)
class Reading:
    channels: tuple[int, ...] | None = None
    # Without a normalisation, 8-bit files stay as they are, and deeper ones follow this one scale.
    black: float = 0.0
    white: float | None = None
    normalisation: Normalisation | None = None
    axes: str | None = None
    bands: int | None = None  # in use. None for pictures, where grey and RGB stand for each other.
    bands_in_file: int | None = None  # that `channels` chose from
    band_names: tuple[str, ...] = ()  # what set apart the files of one image
    pixel_size: float | None = None  # in metres, to which other images are resampled
    # Where the training images were volumes: how many pixels apart their slices lay. Each volume then has
    # one black and white, where otherwise each plane has its own.
    aspect: float | None = None
    # What the training files themselves said, where `axes` overruled them. A file that says something else
    # is believed. None if `axes` holds for every file.
    overruled: tuple[str, ...] | None = None

    @property
    def normalised_bands(self) -> int:
        return len(self.normalisation.black) if self.normalisation else 0

    def scale_for(self, pixel_size: float | None) -> float:
        """By which an image of this pixel size is resampled. A wild ratio is more likely a wrong unit."""
        ratio = pixel_size / self.pixel_size if pixel_size and self.pixel_size else 1.0
        return ratio if abs(ratio - 1) > SAME_SIZE and 1 / MOST_SHRINKING <= ratio <= MOST_ENLARGING else 1.0

    def pixels_at(self, pixels: float, pixel_size: float | None) -> float:
        """An area of the training images' pixels, in those of this size."""
        return pixels / self.scale_for(pixel_size) ** 2


@dataclass(frozen=True)
class Look:
    """The least that tells whether an image is like another."""

    low: tuple[float, ...]  # for each band, without the extremes
    high: tuple[float, ...]
    coloured: bool
    pixel_size: float | None


@dataclass(frozen=True)
class Familiar:
    """The bounds of the training images' looks."""

    least: Look
    most: Look
