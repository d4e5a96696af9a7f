"""The keys of `prior: chi2`, Omiya and Hotta's global model: a χ² SVM on a bag of RootSIFT words."""

from typing import Annotated, ClassVar

from pydantic import Field

from pixlabel.config.parts import Choice, Part
from pixlabel.config.settings import Seeded, Settings


class SiftSettings(Settings):
    sift_step: int = Field(8, ge=2, le=64)
    """Pixels between RootSIFT descriptors."""
    sift_scales: tuple[Annotated[int, Field(ge=4, le=128, multiple_of=4)], ...] = Field(
        (8, 12, 16, 20), min_length=1, max_length=8
    )
    """The width of each descriptor's patch, in pixels. It spans four spatial bins."""


class WordSettings(Seeded):
    words: int = Field(1000, ge=2, le=20_000)
    """The size of the visual vocabulary."""


class GlobalSvmSettings(WordSettings):
    global_c: float = Field(20.0, ge=1e-4, le=1e6)
    """The global SVM's C."""
    global_gamma: float | None = Field(None, ge=1e-4, le=1e4)
    """γ of the χ² kernel, for histograms that sum to 1. By default, cross-validation chooses it."""
    global_folds: int = Field(5, ge=2, le=100)
    """Folds of the cross-validation that chooses γ and fits the global sigmoids."""


class GlobalSvmCalibration(Settings):
    global_weight: float | None = Field(1.0, ge=0, le=100)
    """The power of the global posterior in the product. `null` fits it on the validation images."""
    global_frequency_correction: float = Field(1.0, ge=0, le=5)
    """The global posterior is divided by the share of training images that hold the class, to this power."""


class Chi2(Choice, GlobalSvmCalibration, GlobalSvmSettings, SiftSettings):
    most_classes: ClassVar[int] = 100  # training time grows with the pairs of classes

    mirror_patches: bool = True
    """Give a patch and its mirror image the same word."""

    def part(self) -> Part:
        sift = Part("symmetric_sift" if self.mirror_patches else "rootsift", self.only(SiftSettings))
        words = Part("words", self.only(WordSettings), {"rootsift": sift})
        return Part(
            "global_svm", self.only(GlobalSvmSettings), {"words": words}, self.only(GlobalSvmCalibration)
        )
