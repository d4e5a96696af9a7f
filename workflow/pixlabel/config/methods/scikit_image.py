"""The yardstick: scikit-image's multi-scale features under a random forest."""

from pydantic import Field

from pixlabel.config.settings import Choice, Part


class ScikitImage(Choice):
    trees: int = Field(50, ge=1, le=1000)
    """Trees in the forest."""
    pixels_per_image: int = Field(500, ge=1, le=1_000_000)
    """Training pixels for each 320 × 213 pixels of image, so larger images give more."""
    seed: int = Field(0, ge=0)
    """Seeds all random choices."""

    def part(self) -> Part:
        return Part("forest", self.model_dump())
