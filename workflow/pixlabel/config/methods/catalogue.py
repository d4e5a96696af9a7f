"""The methods, priors and consistency steps that a configuration can name."""

from typing import NamedTuple

from pixlabel.config.methods.auto import Auto
from pixlabel.config.methods.chi2 import Chi2
from pixlabel.config.methods.combined import Combined
from pixlabel.config.methods.crf import Crf
from pixlabel.config.methods.dinov2 import Dinov2
from pixlabel.config.methods.local_global import LocalGlobal
from pixlabel.config.methods.neighbourhood import NeighbourhoodProduct
from pixlabel.config.methods.quick import Quick
from pixlabel.config.methods.scene import Scene
from pixlabel.config.methods.scikit_image import ScikitImage
from pixlabel.config.methods.textonboost import TextonBoost
from pixlabel.config.methods.unet import Unet
from pixlabel.config.parts import Choice


class Method(NamedTuple):
    classifier: type[Choice]
    prior: str
    consistency: str


METHODS = {
    "auto": Method(Auto, "none", "crf"),
    "local_global": Method(LocalGlobal, "chi2", "neighbourhood"),
    "textonboost": Method(TextonBoost, "none", "none"),
    "combined": Method(Combined, "scene", "crf"),
    "dinov2": Method(Dinov2, "none", "crf"),
    "unet": Method(Unet, "none", "none"),
    "quick": Method(Quick, "none", "none"),
    "scikit_image": Method(ScikitImage, "none", "none"),
}
PRIORS: dict[str, type[Choice] | None] = {"none": None, "chi2": Chi2, "scene": Scene}
CONSISTENCIES: dict[str, type[Choice] | None] = {
    "none": None,
    "neighbourhood": NeighbourhoodProduct,
    "crf": Crf,
}

CHOICES = {  # by the line of configuration that chooses each
    **{f"method: {name}": method.classifier for name, method in METHODS.items()},
    **{f"prior: {name}": choice for name, choice in PRIORS.items() if choice},
    **{f"consistency: {name}": choice for name, choice in CONSISTENCIES.items() if choice},
}
