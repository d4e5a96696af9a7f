"""The keys of the codes that `method: combined` and `prior: scene` share, so that they are computed once."""

from typing import Any, Literal, get_args

from pydantic import Field, field_validator

from pixlabel.config.methods.local_global import LocalGlobal
from pixlabel.config.methods.textonboost import TextonBoost
from pixlabel.config.settings import Choice, Part

Cue = Literal["rootsift", "band_energy", "colour_patches", "hsv_lbp", "filterbank", "hog", "glcm"]

DESCRIPTORS = {
    "rootsift": Part("symmetric_sift", {"step": 6, "scales": (2, 4, 8)}),
    "band_energy": Part("band_energy"),
    "colour_patches": Part("colour_patches", {"step": 6, "scales": (1, 2, 4)}),
    "hsv_lbp": Part("hsv_lbp_histograms", LocalGlobal().part().inputs["hsv_lbp"].settings),
    **TextonBoost().part().inputs["textons"].inputs,
}
DIMENSIONS = {"rootsift": 48, "band_energy": 48, "hog": 48}  # at most; other cues keep 32


class FisherCodes(Choice):
    fisher_cues: tuple[Cue, ...] = Field(("rootsift", "band_energy", "colour_patches"), min_length=1)
    """The descriptors that Fisher vectors are made of. The papers' other cues take their default settings."""
    fisher_words: int = Field(32, ge=1, le=128)
    """Gaussians in each cue's vocabulary."""
    memory_mb: int = Field(1200, ge=1, le=10_000_000)
    """The memory that training samples may take. Beyond it, training takes fewer and says so."""
    seed: int = Field(0, ge=0)
    """Seeds all random choices."""

    @field_validator("fisher_cues")
    @classmethod
    def _in_order(cls, cues: tuple[Cue, ...]) -> tuple[Cue, ...]:
        return tuple(cue for cue in get_args(Cue) if cue in cues)

    def reading_codes(self, kind: str, **settings: Any) -> Part:
        """A part of this kind, with the codes as its inputs."""
        codes = {f"{cue}_residuals": self._residuals(cue) for cue in self.fisher_cues}
        shared = {
            "cues": tuple(codes),
            "words": self.fisher_words,
            "memory_mb": self.memory_mb,
            "seed": self.seed,
        }
        return Part(kind, shared | settings, codes)

    def _residuals(self, cue: Cue) -> Part:
        settings = {"words": self.fisher_words, "dimensions": DIMENSIONS.get(cue, 32), "seed": self.seed}
        return Part("residuals", settings, {cue: DESCRIPTORS[cue]})
