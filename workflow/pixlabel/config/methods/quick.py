"""The keys of `method: quick`."""

from pydantic import Field

from pixlabel.config.parts import Choice, Needs, Part
from pixlabel.config.settings import Seeded


class FilterNetworkSettings(Seeded):
    marked_samples: int = Field(20_000, ge=100, le=1_000_000)
    """About how many labelled pixels training takes at most."""
    unmarked_samples: int = Field(8000, ge=100, le=1_000_000)
    """How many evenly spread pixels it takes besides. Those without a label get a likely class."""


class Quick(Choice, FilterNetworkSettings):
    def part(self) -> Part:
        return Part("filter_network", self.only(FilterNetworkSettings), needs=Needs(fitting_mb=2000))
