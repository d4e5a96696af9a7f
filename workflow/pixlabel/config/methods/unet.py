"""The keys of `method: unet`."""

from pydantic import Field

from pixlabel.config.methods.dinov2 import BackboneSettings
from pixlabel.config.parts import Choice, Needs, Part
from pixlabel.config.settings import Budgeted, Settings

NEEDS = Needs("pretrained", gpu=True, fitting_threads=4, memory_mb=1500, fitting_mb=2000, minutes=20)


class Effort(Settings):
    effort: float | None = Field(None, gt=0, le=1000)
    """How long a U-Net trains. 1 is at most three minutes of one core. Left out: 1, or 10 on a GPU."""


class UnetSettings(Effort, Budgeted):
    tokens: bool = False
    """Whether the coarsest level also takes DINOv2's tokens. That helps where context tells the class."""


class Unet(Choice, UnetSettings, BackboneSettings):
    def part(self) -> Part:
        inputs = {"tokens": self.encoder()} if self.tokens else {}
        return Part("unet", self.only(UnetSettings), inputs, needs=NEEDS.with_effort(self.effort))
