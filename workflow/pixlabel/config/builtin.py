"""The datasets that need no configuration."""

import os
from pathlib import Path

from pixlabel.config.dataset import Dataset

NAMES = ("demo", "msrc21", "msrc9")

DEMO_CLASSES = {
    "sky": "#8ecae6",
    "grass": "#80b918",
    "tree": "#1b5e3a",
    "water": "#2166ac",
    "building": "#d1603d",
    "road": "#7d7a85",
    "sheep": "#f6e7b4",
}

# In the order of Omiya and Hotta's Table 1.
_MSRC21 = {
    "building": "128,0,0",
    "grass": "0,128,0",
    "tree": "128,128,0",
    "cow": "0,0,128",
    "sheep": "0,128,128",
    "sky": "128,128,128",
    "aeroplane": "192,0,0",
    "water": "64,128,0",
    "face": "192,128,0",
    "car": "64,0,128",
    "bicycle": "192,0,128",
    "flower": "64,128,128",
    "sign": "192,128,128",
    "bird": "0,64,0",
    "book": "128,64,0",
    "chair": "0,192,0",
    "road": "128,64,128",
    "cat": "0,192,128",
    "dog": "128,192,128",
    "body": "64,64,0",
    "boat": "192,64,0",
}
# In the order of Ma et al.'s Table II, which has ten classes despite the dataset's name.
_MSRC9 = ("grass", "tree", "cow", "sheep", "sky", "building", "aeroplane", "face", "car", "bicycle")
_MSRC_VOID = ("0,0,0", "128,0,128", "64,0,0")  # unlabelled, horse, mountain

MSRC_LISTS = {"train": "msrcTrainList.txt", "validation": "msrcValList.txt", "test": "msrcTestList.txt"}


def data_folder() -> Path:
    """Where downloads are kept."""
    import platformdirs  # jobs that only read a dataset's keys do without it

    return Path(os.environ.get("PIXLABEL_DATA") or platformdirs.user_cache_dir("pixlabel")).expanduser()


def builtin_dataset(name: str, folder: str) -> Dataset:
    """The settings for the files that `download.obtain` lays out in `folder`."""
    settings = {
        "demo": {
            "classes": DEMO_CLASSES,
            "void": "#000000",
            "split": {"train": 0.55, "validation": 0.15, "test": 0.3},
        },
        "msrc21": {
            "classes": _MSRC21,
            "void": _MSRC_VOID,
            "split": {split: os.path.join(folder, file) for split, file in MSRC_LISTS.items()},
        },
        "msrc9": {
            "classes": {label: _MSRC21[label] for label in _MSRC9},
            "void": (*_MSRC_VOID, _MSRC21["water"]),
            "split": {"train": 0.45, "validation": 0.1, "test": 0.45},
        },
    }[name]
    return Dataset.model_validate(settings | {key: os.path.join(folder, key) for key in ("images", "masks")})
