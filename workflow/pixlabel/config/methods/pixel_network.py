"""The keys of the pixel network in which `combined` and `dinov2` end."""

from pydantic import Field

from pixlabel.config.settings import Budgeted


class PixelNetworkSettings(Budgeted):
    pixel_samples: int = Field(200_000, ge=100, le=100_000_000)
    """About how many pixels the pixel-level network trains on."""
    head_steps: int = Field(4000, ge=1, le=1_000_000)
    """Batches of 256 on which the pixel-level network trains. Small datasets get fewer."""
    class_balance: float = Field(0.4, ge=0, le=1)
    """A class weighs its frequency to the minus this. 0 favours pixel accuracy, and 1 the class average."""
