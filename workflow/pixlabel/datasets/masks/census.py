"""Which values occur in a whole set of masks."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable

import numpy as np

from pixlabel.config.values import Value
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.datasets.masks.mask import Mask, MaskSource, MaskValue
from pixlabel.datasets.masks.noise import CLOSE, JPEG_SLACK, Findings, distances
from pixlabel.io.geometry import Geometry


def checked_mask(source: MaskSource, image: str, grid: Geometry | None) -> Mask:
    """Read a mask, and check it against its image's grid if that is known."""
    mask = source.read(grid)
    if mask.off_the_map and not (source.is_shared or (grid and grid.part_of)):
        raise InputError(
            f"{source.title} and {image} do not overlap. Check that they belong together, and their CRS."
        )
    if grid and (grid.shape, grid.tall) != (mask.grid.shape, mask.grid.tall):
        grid = grid.part_of[0] if grid.part_of else grid
        if grid.stack.planes != mask.grid.stack.planes:
            remedy = "Give the mask a plane for each of the image's, with void where nothing is labelled."
        elif grid.shape == mask.grid.shape[::-1] and grid.stack.planes == 1:
            remedy = "Images are turned as their EXIF tag says: turn the mask too."
        else:
            remedy = "Save the mask at the image's size."
        raise InputError(
            f"{source.title} is {mask.grid.size_text}, but {image} is {grid.size_text}. {remedy}"
        )
    return mask


class Census:
    def __init__(self) -> None:
        self.pixels: Counter[MaskValue] = Counter()
        self.example: dict[MaskValue, str] = {}
        self.nodata: set[int] = set()
        self.skipped: Counter[str] = Counter()  # shapes, by their file
        self.pictures: set[str] = set()  # files in which a picture shows
        self.lossy = False  # whether any file is
        self.speckled: set[MaskValue] = set()
        self._slack: dict[MaskValue, int] = {}  # holds the values that are clear in some file

    def add(self, findings: Findings, file: str) -> None:
        self.nodata |= findings.nodata
        if findings.skipped:
            self.skipped[file] += findings.skipped
        self.pictures |= {file} if findings.speckled else set()
        self.speckled |= findings.speckled
        self.lossy |= findings.lossy
        for mask_value, count in (findings.clear | findings.faint).items():
            self.pixels[mask_value] += count
            self.example.setdefault(mask_value, file)
        for mask_value in findings.clear:
            self._slack[mask_value] = min(findings.slack, self._slack.get(mask_value, findings.slack))

    def __add__(self, other: "Census") -> "Census":
        both = Census()
        both.pixels, both.nodata = self.pixels + other.pixels, self.nodata | other.nodata
        both.example, both._slack = other.example | self.example, other._slack | self._slack
        both.pictures, both.speckled = self.pictures | other.pictures, self.speckled | other.speckled
        both.lossy = self.lossy or other.lossy
        return both

    def without(self, values: Collection[MaskValue]) -> "Census":
        rest = self + Census()
        rest.pixels = Counter({value: count for value, count in self.pixels.items() if value not in values})
        return rest

    def near(self, values: Iterable[Value]) -> set[MaskValue]:
        """Those that compression may have made of these."""
        points = [own.point for own in map(MaskValue.of, values) if own.name is None]
        if not (self.lossy and points):
            return set()
        return {value for value in self.pixels if _distances(value, points).min() <= JPEG_SLACK}

    def unexplained(
        self, is_declared: Callable[[MaskValue], bool], declared: list[MaskValue]
    ) -> list[MaskValue]:
        """The values that are neither declared nor noise, commonest first."""
        known = [mask_value for mask_value in self.pixels if is_declared(mask_value)]
        anchors = [mask_value.point for mask_value in known + declared if mask_value.name is None]
        found = []
        for mask_value, _ in self.pixels.most_common():
            if mask_value in self._slack and not is_declared(mask_value):
                slack = self._slack[mask_value]
                if not (slack and anchors and _distances(mask_value, anchors).min() <= slack):
                    found.append(mask_value)
                    anchors.append(mask_value.point)
        anchors = list({mask_value.point for mask_value in known + found})
        faint = [
            mask_value
            for mask_value in self.pixels
            if mask_value not in self._slack and not is_declared(mask_value)
        ]
        return found + [mask_value for mask_value in faint if not _is_stray(mask_value, anchors)]


def _distances(mask_value: MaskValue, points: list[tuple[int, int, int]]) -> Array:
    return distances(np.array([mask_value.point]), np.array(points))[0]


def _is_stray(mask_value: MaskValue, anchors: list[tuple[int, int, int]]) -> bool:
    """Beside 0 and 255, a thin 1 is noise. Beside 0 and 2, or 0 alone, it is a scribble of a class."""
    if len(anchors) < 2:
        return False
    nearest, second = np.sort(_distances(mask_value, anchors))[:2]
    return bool(second - nearest >= CLOSE)
