"""The keys of `consistency: neighbourhood`."""

from pydantic import Field, field_validator

from pixlabel.config.parts import Choice, Part
from pixlabel.config.settings import Settings


class RegionSize(Settings):
    region_size: int = Field(5, ge=1, le=20)
    """Pixels along a side of a region: what the local SVM labels, and neighbourhoods are made of."""


class NeighbourhoodSettings(RegionSize):
    neighbourhood_size: int = Field(3, ge=1, le=9)
    """Regions along a side of the neighbourhood whose posteriors are multiplied. It is odd."""

    @field_validator("neighbourhood_size")
    @classmethod
    def _has_a_centre(cls, size: int) -> int:
        if size % 2 == 0:
            raise ValueError(f"must be odd, so that a region is at the centre: try {size + 1}")
        return size


class NeighbourhoodProduct(Choice, NeighbourhoodSettings):
    def part(self) -> Part:
        return Part("neighbourhood", self.only(NeighbourhoodSettings))
