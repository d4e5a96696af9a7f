"""The keys of `method: combined`."""

from typing import Annotated

from pydantic import Field

from pixlabel.config.methods.fisher_codes import FisherCodes
from pixlabel.config.settings import Part


class Combined(FisherCodes):
    context_radii: tuple[Annotated[int, Field(ge=8, le=1000)], ...] = Field(
        (12, 24, 48, 96), min_length=1, max_length=8
    )
    """The radii, in pixels, of the windows that are scored around each pixel."""
    context_reach: int = Field(256, ge=0, le=2000)
    """The network also sees which classes lie within this many pixels. 0 switches that off."""
    window_samples: int = Field(30_000, ge=100, le=10_000_000)
    """About how many windows of each radius training takes. Small datasets give fewer."""
    pixel_samples: int = Field(200_000, ge=100, le=100_000_000)
    """About how many pixels the pixel-level network trains on."""
    head_steps: int = Field(4000, ge=1, le=1_000_000)
    """Batches of 256 on which the pixel-level network trains. Small datasets get fewer."""
    class_balance: float = Field(0.4, ge=0, le=1)
    """A class weighs its frequency to the minus this. 0 favours pixel accuracy, and 1 the class average."""

    def part(self) -> Part:
        return self.reading_codes(
            "context_network",
            radii=tuple(sorted(set(self.context_radii))),
            reach=self.context_reach,
            windows=self.window_samples,
            **self.model_dump(include={"pixel_samples", "head_steps", "class_balance"}),
        )
