"""The keys of Ma, Liu, Huang and Su: textons of three cues, texture-layout filters and JointBoost."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from pixlabel.config.parts import Choice, Needs, Part
from pixlabel.config.settings import Budgeted, Seeded, Settings
from pixlabel.core.registry import CUES


class FilterBankSettings(Settings):
    filter_scale: float = Field(1.0, ge=0.5, le=8)
    """Multiplies every σ of the filter bank."""


class HogSettings(Settings):
    hog_bins: int = Field(9, ge=2, le=36)
    """Orientations over 180°."""
    hog_cell: int = Field(6, ge=1, le=32)
    """Pixels along a side of a HOG cell."""
    hog_block: int = Field(3, ge=1, le=5)
    """Cells along a side of the HOG block around each pixel."""
    hog_epsilon: float = Field(1e-4, ge=1e-12, le=1e6)
    """The constant in a HOG block's L2 norm. Lightness runs from 0 to 100."""


class GlcmSettings(Settings):
    glcm_levels: int = Field(8, ge=2, le=32)
    """Grey levels of the co-occurrence matrix."""
    glcm_radius: int = Field(3, ge=1, le=15)
    """The radius of the co-occurrence window: 3 gives 7×7 pixels."""
    glcm_distance: int = Field(1, ge=1, le=30)
    """Pixels between the two of a co-occurring pair."""


class TextonCount(Seeded):
    textons: int = Field(50, ge=2, le=4096)
    """The size of the texton vocabulary."""


class TextonSettings(TextonCount):
    search: Literal["exact", "approximate"] = "exact"
    """How a pixel finds its texton: by a matrix product, or more slowly in the paper's k-d tree."""
    search_tolerance: float = Field(1.0, ge=0, le=100)
    """The approximate search may choose a texton 1 + this many times as far as the nearest."""


class BoostSettings(Budgeted, TextonCount):
    rounds: int = Field(300, ge=1, le=100_000)
    """Boosting rounds. Each adds one stump."""
    candidates: int = Field(200, ge=1, le=5000)
    """Random texture-layout filters that each round chooses from: the paper's weak learners."""
    layout_smallest: int = Field(5, ge=1, le=255)
    """The shortest side of a texture-layout rectangle, in pixels."""
    layout_largest: int = Field(200, ge=1, le=255)
    """The longest side of a texture-layout rectangle, in pixels."""
    layout_reach: int = Field(100, ge=0, le=500)
    """Rectangles are centred within this many pixels of the cell that they describe."""
    stump_sample: int = Field(2048, ge=0, le=100_000_000)
    """Weighted cells on which a round's candidates are first compared. 0 compares all on every cell."""


CUE_SETTINGS: dict[str, type[Settings]] = {
    "filterbank": FilterBankSettings,
    "hog": HogSettings,
    "glcm": GlcmSettings,
}


class TextonBoost(Choice, BoostSettings, TextonSettings, GlcmSettings, HogSettings, FilterBankSettings):
    cues: tuple[str, ...] = Field(("filterbank", "hog", "glcm"), min_length=1)
    """The per-pixel descriptors that textons are made of, in any order."""

    @field_validator("cues")
    @classmethod
    def _known_and_in_order(cls, cues: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [cue for cue in cues if cue not in CUES]:
            raise ValueError(f"unknown cue {unknown[0]!r}: choose from {', '.join(CUES)}")
        return tuple(cue for cue in CUES if cue in cues)

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        if self.glcm_distance > 2 * self.glcm_radius:
            raise ValueError("glcm_distance must be at most twice glcm_radius, or no pair fits in the window")
        if self.layout_smallest > self.layout_largest:
            raise ValueError("layout_smallest must be at most layout_largest")
        return self

    def part(self) -> Part:
        cues = {
            cue: Part(cue, self.only(CUE_SETTINGS[cue]) if cue in CUE_SETTINGS else None) for cue in self.cues
        }
        tolerance = self.search_tolerance if self.search == "approximate" else 0.0
        textons = Part("textons", self.only(TextonSettings, search_tolerance=tolerance), cues)
        return Part(
            "layout_boost",
            self.only(BoostSettings),
            {"textons": textons},
            needs=Needs.within(self),
        )
