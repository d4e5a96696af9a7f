"""The yardstick: scikit-image's multi-scale features under a random forest."""

from pydantic import Field

from pixlabel.config.parts import Choice, Part
from pixlabel.config.settings import Seeded


class ForestSettings(Seeded):
    trees: int = Field(50, ge=1, le=1000)
    """Trees in the forest."""
    pixels_per_image: int = Field(500, ge=1, le=1_000_000)
    """Training pixels for each 320 × 213 pixels of image, so larger images give more."""


class ScikitImage(Choice, ForestSettings):
    def part(self) -> Part:
        return Part("forest", self.only(ForestSettings))
