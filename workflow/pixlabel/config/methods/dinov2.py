"""The keys of `method: dinov2`."""

from typing import Literal

from pydantic import Field

from pixlabel.config.methods.pixel_network import PixelNetworkSettings
from pixlabel.config.parts import Choice, Needs, Part
from pixlabel.config.settings import Settings

SMALL = "facebook/dinov2-small"
PINNED = {SMALL: "ed25f3a31f01632728cabb09d1542f84ab7b0056"}


class BackboneSettings(Settings):
    backbone: str = Field(SMALL, min_length=1)
    """A DINOv2 model on the Hugging Face hub, or a folder with its config.json and model.safetensors."""
    revision: str | None = None
    """A commit, tag or branch on the hub. Without it: a pinned commit of the default backbone, else main."""
    input_scale: float = Field(1.0, ge=0.25, le=4)
    """How much the backbone's input is enlarged. Finer patches cost at least the square of this."""
    precision: Literal["auto", "float32"] = "auto"
    """`auto` runs the backbone in int8 on the CPU, and in bfloat16 on a GPU that has it."""

    def encoder(self) -> Part:
        backbone = self.only(BackboneSettings, revision=self.revision or PINNED.get(self.backbone))
        return Part("dinov2", backbone, pretrained=True, needs=Needs("pretrained", gpu=True))


class PatchNetworkSettings(PixelNetworkSettings):
    head_steps: int = Field(2000, ge=1, le=1_000_000)
    """Batches of 256 on which each network of the head trains."""
    memory_mb: int = Field(1000, ge=1, le=10_000_000)
    """The memory that training samples may take. Beyond it, training takes fewer and says so."""


class Dinov2(Choice, PatchNetworkSettings, BackboneSettings):
    def part(self) -> Part:
        return Part(
            "patch_network",
            self.only(PatchNetworkSettings),
            {"tokens": self.encoder()},
            needs=Needs.within(self),
        )
