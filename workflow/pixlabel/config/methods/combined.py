"""The keys of `method: combined`."""

from typing import Annotated

from pydantic import Field

from pixlabel.config.methods.fisher_codes import FisherSettings
from pixlabel.config.methods.pixel_network import PixelNetworkSettings
from pixlabel.config.parts import Choice, Needs, Part


class ContextNetworkSettings(PixelNetworkSettings, FisherSettings):
    context_radii: tuple[Annotated[int, Field(ge=8, le=1000)], ...] = Field(
        (12, 24, 48, 96), min_length=1, max_length=8
    )
    """The radii, in pixels, of the windows that are scored around each pixel."""
    context_reach: int = Field(256, ge=0, le=2000)
    """The network also sees which classes lie within this many pixels. 0 switches that off."""
    window_samples: int = Field(30_000, ge=100, le=10_000_000)
    """About how many windows of each radius training takes. Small datasets give fewer."""


class Combined(Choice, ContextNetworkSettings):
    def part(self) -> Part:
        settings = self.only(ContextNetworkSettings, context_radii=tuple(sorted(set(self.context_radii))))
        return Part("context_network", settings, self.encoders(), needs=Needs.within(self))
