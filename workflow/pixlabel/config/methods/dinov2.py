"""The keys of `method: dinov2`."""

from typing import Literal

from pydantic import Field

from pixlabel.config.settings import Choice, Part

SMALL = "facebook/dinov2-small"
PINNED = {SMALL: "ed25f3a31f01632728cabb09d1542f84ab7b0056"}


class Dinov2(Choice):
    backbone: str = Field(SMALL, min_length=1)
    """A DINOv2 model on the Hugging Face hub, or a folder with its config.json and model.safetensors."""
    revision: str | None = None
    """A commit, tag or branch on the hub. Without it: a pinned commit of the default backbone, else main."""
    input_scale: float = Field(1.0, ge=0.25, le=4)
    """How much the backbone's input is enlarged. Finer patches cost at least the square of this."""
    precision: Literal["auto", "float32"] = "auto"
    """`auto` runs the backbone in bfloat16 on processors that have instructions for it."""
    head_steps: int = Field(2000, ge=1, le=1_000_000)
    """Batches of 256 on which each network of the head trains."""
    pixel_samples: int = Field(200_000, ge=100, le=100_000_000)
    """About how many pixels the pixel-level network trains on."""
    class_balance: float = Field(0.4, ge=0, le=1)
    """A class weighs its frequency to the minus this. 0 favours pixel accuracy, and 1 the class average."""
    memory_mb: int = Field(1000, ge=1, le=1_000_000)
    """Memory for training samples. Beyond it, training takes fewer and says so."""
    seed: int = Field(0, ge=0)
    """Seeds all random choices."""

    def part(self) -> Part:
        backbone = self.model_dump(include={"backbone", "revision", "input_scale", "precision"})
        head = self.model_dump(exclude=set(backbone))
        backbone["revision"] = self.revision or PINNED.get(self.backbone)
        return Part("patch_network", head, {"tokens": Part("dinov2", backbone, pretrained=True)})
