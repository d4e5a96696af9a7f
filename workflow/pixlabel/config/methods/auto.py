"""The keys of `method: auto`, and the first half of its choice: what the survey alone can say."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from pixlabel.config.methods.combined import Combined
from pixlabel.config.methods.dinov2 import BackboneSettings, Dinov2
from pixlabel.config.methods.quick import Quick
from pixlabel.config.methods.unet import NEEDS, Effort, Unet
from pixlabel.config.parts import Choice, Needs, Part
from pixlabel.config.settings import Budgeted
from pixlabel.core.extras import missing_from
from pixlabel.core.problems import counted

Candidate = Literal["quick", "combined", "dinov2", "unet", "unet_tokens"]

SPARSE = 0.3  # the share of labelled pixels below which labels are strokes or polygons
SPECTRUM = 16  # bands
FEWEST_FOR_TRIALS = 4  # images with sparse labels. Strokes of one image say little about the rest of it.


@dataclass(frozen=True)
class Profile:
    """Of the training images."""

    images: int
    labelled_share: float
    bands: int
    solid: bool = False  # volumes that suit a U-Net in three dimensions


class Shortlist(NamedTuple):
    candidates: tuple[Candidate, ...]
    why: str


class TrialSettings(Effort, Budgeted):
    blend: dict[Candidate, Annotated[float, Field(gt=0)]] | None = Field(None, min_length=1)
    """Pins the choice, as in `{unet: 0.75, dinov2: 0.25}`. Also `unet_tokens`, `quick` and `combined`."""

    def candidate(self, name: Candidate) -> Part:
        kinds: dict[str, type[Choice]] = {"quick": Quick, "combined": Combined, "dinov2": Dinov2}
        kind = kinds.get(name, Unet)
        keys: dict[str, Any] = dict(self) | {"tokens": name == "unet_tokens"}
        if self.memory_mb == Budgeted().memory_mb:  # each has its own default
            del keys["memory_mb"]
        return kind.model_construct(**{key: keys[key] for key in kind.model_fields if key in keys}).part()


class Trials(TrialSettings):
    candidates: tuple[Candidate, ...]
    sparse: bool


class Auto(Choice, TrialSettings, BackboneSettings):
    tokens: bool = True
    """Whether DINOv2 is tried, where the extra `pretrained` is installed. It is downloaded once."""

    def shortlist(self, profile: Profile) -> Shortlist:
        if self.blend:
            return Shortlist(tuple(self.blend), "`blend` pins it")
        sparse = profile.labelled_share < SPARSE
        found = (
            f"{profile.labelled_share:.1%} of the pixels of {counted(profile.images, 'image')} are labelled"
        )
        if profile.bands > SPECTRUM and profile.images < FEWEST_FOR_TRIALS:
            return Shortlist(("quick",), f"it suits a spectrum of {profile.bands} bands in few scenes")
        if sparse and profile.images < FEWEST_FOR_TRIALS:
            return Shortlist(("quick",), found)
        if missing_from("unet"):
            return Shortlist(
                ("quick", "combined") if sparse else ("combined",),
                f"{found}, and PyTorch is not installed. The extra `pretrained` would probably add 2 to 5 "
                "points of mean IoU on micrographs, and 10 to 20 on photographs",
            )
        if profile.solid and not sparse:
            return Shortlist(("unet",), f"{found}, and they are volumes of close slices")
        if self.tokens and not missing_from("pretrained"):
            return Shortlist(("quick", "dinov2", "unet_tokens", "unet"), found)
        lack = ". The extra `pretrained` would probably add 10 to 20 points of mean IoU on photographs"
        return Shortlist(("quick", "combined", "unet"), found + lack * self.tokens)

    def part(self) -> Part:
        """Before the survey, it is not known what will be read."""
        return Part("blend")


class Shortlisted(Auto):
    """`auto` once the survey has left it several candidates."""

    candidates: tuple[Candidate, ...]
    sparse: bool

    def part(self) -> Part:
        parts = [self.candidate(name) for name in self.candidates]
        needs = Needs.of_all(parts)
        if needs.environment == NEEDS.environment:
            needs = replace(needs, memory_mb=NEEDS.memory_mb, fitting_mb=max(2500, 2 * self.memory_mb))
        inputs = {name: encoder for part in parts for name, encoder in part.inputs.items()}
        return Part("blend", self.only(Trials), inputs, needs=needs.with_effort(self.effort))
