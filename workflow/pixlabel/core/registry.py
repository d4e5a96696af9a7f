"""Every part by the name that configurations and model files use. Modules load on first use."""

from importlib import import_module
from typing import Any

CUES = {  # per-pixel descriptors, which `cues` chooses from
    "filterbank": "features.filterbank:FilterBank",
    "hog": "features.hog:Hog",
    "glcm": "features.glcm:Glcm",
}

PARTS = CUES | {
    "hsv_lbp": "features.hsv_lbp:HsvLbp",
    "rootsift": "features.rootsift:RootSift",
    "symmetric_sift": "features.symmetric_sift:SymmetricSift",
    "band_energy": "features.band_energy:BandEnergy",
    "hsv_lbp_histograms": "features.hsv_lbp_histograms:HsvLbpHistograms",
    "colour_patches": "features.colour_patches:ColourPatches",
    "dinov2": "features.dinov2:Dinov2",
    "words": "parts.encoders.words:Words",
    "textons": "parts.encoders.textons:Textons",
    "residuals": "parts.encoders.residuals:Residuals",
    "local_svm": "parts.classifiers.local_svm:LocalSvm",
    "layout_boost": "parts.classifiers.layout_boost:LayoutBoost",
    "context_network": "parts.classifiers.context_network:ContextNetwork",
    "patch_network": "parts.classifiers.patch_network:PatchNetwork",
    "filter_network": "parts.classifiers.filter_network:FilterNetwork",
    "unet": "parts.classifiers.unet:Unet",
    "volume_unet": "parts.classifiers.volume_unet:VolumeUnet",
    "blend": "parts.classifiers.blend:Blend",
    "forest": "parts.classifiers.forest:Forest",
    "global_svm": "parts.priors.global_svm:GlobalSvm",
    "scene_prior": "parts.priors.scene_prior:ScenePrior",
    "neighbourhood": "parts.consistency.neighbourhood:Neighbourhood",
    "crf": "parts.consistency.crf:DenseCrf",
}


def module_of(kind: str) -> str:
    return "pixlabel." + PARTS[kind].partition(":")[0]


def part_class(kind: str) -> Any:
    return getattr(import_module(module_of(kind)), PARTS[kind].partition(":")[2])


def descriptor(kind: str, settings: object) -> Any:
    """A descriptor that learns nothing from the training images."""
    return part_class(kind).of(settings) if settings else part_class(kind)()


def kind_of(cls: type) -> str | None:
    location = f"{cls.__module__.removeprefix('pixlabel.')}:{cls.__name__}"
    return next((kind for kind, registered in PARTS.items() if registered == location), None)
