"""The methods, priors and consistency steps that a configuration can name."""

from typing import NamedTuple

from pixlabel.methods.chi2 import Chi2
from pixlabel.methods.choice import Choice
from pixlabel.methods.combined import Combined
from pixlabel.methods.crf import Crf
from pixlabel.methods.dinov2 import Dinov2
from pixlabel.methods.local_global import LocalGlobal
from pixlabel.methods.neighbourhood import NeighbourhoodProduct
from pixlabel.methods.scene import Scene
from pixlabel.methods.scikit_image import ScikitImage
from pixlabel.methods.textonboost import TextonBoost


class Method(NamedTuple):
    classifier: type[Choice]
    prior: str
    consistency: str


METHODS = {
    "local_global": Method(LocalGlobal, "chi2", "neighbourhood"),
    "textonboost": Method(TextonBoost, "none", "none"),
    "combined": Method(Combined, "scene", "crf"),
    "dinov2": Method(Dinov2, "none", "crf"),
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
