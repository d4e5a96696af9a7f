"""The keys of `consistency: crf`."""

from pydantic import Field

from pixlabel.config.parts import Choice, Part
from pixlabel.config.settings import Seeded


class CrfSettings(Seeded):
    crf_position_sigma: float = Field(25.0, ge=2, le=200)
    """Reach in pixels of the kernel that links pixels of like colour. Above 30, tiles may show seams."""
    crf_colour_sigma: float = Field(13.0, ge=1, le=255)
    """Reach of that kernel in 8-bit RGB levels."""
    crf_smoothness_sigma: float = Field(2.0, ge=0.5, le=20)
    """Reach in pixels of the kernel that links neighbours of any colour."""
    crf_iterations: int = Field(3, ge=1, le=50)
    """Mean-field updates."""


class Crf(Choice, CrfSettings):
    def part(self) -> Part:
        return Part("crf", self.only(CrfSettings))
