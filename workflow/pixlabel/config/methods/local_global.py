"""The keys of Omiya and Hotta's local model: an intersection-kernel SVM on histograms of colour × texture."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from pixlabel.config.methods.neighbourhood import RegionSize
from pixlabel.config.parts import Choice, Needs, Part
from pixlabel.config.settings import Budgeted, Settings


class HsvLbpSettings(Settings):
    hue_bins: int = Field(18, ge=1, le=180)
    """Levels of hue. The levels of hue, saturation and value multiply to 256 at most."""
    saturation_bins: int = Field(3, ge=1, le=256)
    """Levels of saturation."""
    value_bins: int = Field(3, ge=1, le=256)
    """Levels of brightness."""


class LocalSvmSettings(Budgeted, RegionSize):
    histogram_size: int = Field(15, ge=1, le=63)
    """Pixels along a side of the square, around a region, that its histogram counts."""
    local_c: float = Field(0.0015, ge=1e-8, le=1e4)
    """The local SVM's C, for histograms of raw counts."""
    local_class_balance: float = Field(0.5, ge=0, le=1)
    """A class's C is multiplied by (mean class size / its size) to this power."""
    local_epochs: int = Field(1, ge=1, le=10_000)
    """The most epochs of the local SVM's solver. Each is a sweep of all regions and two of the unsettled."""
    mirror_regions: bool = True
    """Train on every second region as it would look in a mirror."""


class LocalSvmCalibration(Settings):
    local_rarity_boost: float = Field(0.0, ge=0, le=2)
    """Local posteriors are divided by the class's size to this power, which favours the class average."""


class LocalGlobal(Choice, LocalSvmCalibration, LocalSvmSettings, HsvLbpSettings):
    most_classes: ClassVar[int] = 40  # the model holds about 0.4 MB for each pair of classes

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        if self.hue_bins * self.saturation_bins * self.value_bins > 256:
            raise ValueError("hue_bins × saturation_bins × value_bins must be at most 256")
        if self.histogram_size < self.region_size:
            raise ValueError("histogram_size must be at least region_size")
        return self

    def part(self) -> Part:
        return Part(
            "local_svm",
            self.only(LocalSvmSettings),
            {"hsv_lbp": Part("hsv_lbp", self.only(HsvLbpSettings))},
            self.only(LocalSvmCalibration),
            stride=self.region_size,
            needs=Needs.within(self),
        )
