"""The keys of the codes that `method: combined` and `prior: scene` share, so that they are computed once."""

from typing import Literal, get_args

from pydantic import Field, field_validator

from pixlabel.config.methods.chi2 import SiftSettings
from pixlabel.config.methods.local_global import HsvLbpSettings
from pixlabel.config.methods.textonboost import CUE_SETTINGS
from pixlabel.config.parts import Part
from pixlabel.config.settings import Budgeted, Seeded

Cue = Literal["rootsift", "band_energy", "colour_patches", "hsv_lbp", "filterbank", "hog", "glcm"]

DESCRIPTORS = {
    "rootsift": Part("symmetric_sift", SiftSettings.model_construct(sift_step=6, sift_scales=(8, 16, 32))),
    "band_energy": Part("band_energy"),
    "colour_patches": Part("colour_patches"),
    "hsv_lbp": Part("hsv_lbp_histograms", HsvLbpSettings.model_construct()),
    **{cue: Part(cue, settings.model_construct()) for cue, settings in CUE_SETTINGS.items()},
}
DIMENSIONS = {"rootsift": 48, "band_energy": 48, "hog": 48}  # at most; other cues keep 32


class FisherWords(Seeded):
    fisher_words: int = Field(32, ge=1, le=128)
    """Gaussians in each cue's vocabulary."""


class ResidualSettings(FisherWords):
    dimensions: int


class FisherSettings(Budgeted, FisherWords):
    fisher_cues: tuple[Cue, ...] = Field(("rootsift", "band_energy", "colour_patches"), min_length=1)
    """The descriptors that Fisher vectors are made of. The papers' other cues take their default settings."""

    @field_validator("fisher_cues")
    @classmethod
    def _in_order(cls, cues: tuple[Cue, ...]) -> tuple[Cue, ...]:
        return tuple(cue for cue in get_args(Cue) if cue in cues)

    def encoders(self) -> dict[str, Part]:
        """By the name of their codes."""
        return {
            f"{cue}_residuals": Part(
                "residuals",
                self.only(ResidualSettings, dimensions=DIMENSIONS.get(cue, 32)),
                {cue: DESCRIPTORS[cue]},
            )
            for cue in self.fisher_cues
        }
