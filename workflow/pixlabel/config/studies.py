"""The experiments of the built-in targets `papers`, `splits` and `comparison`, as a user would write them.

The mappings from a row's title to an experiment's name tell `evaluate.studies` how to lay out the tables.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Entry = Mapping[str, Any]
Experiment = tuple[str, Entry]  # name and keys


@dataclass(frozen=True)
class Study:
    experiments: Mapping[str, Entry]
    datasets: Mapping[str, Entry]  # beyond the built-in ones. `{data}` stands for PIXLABEL_DATA.
    outputs: tuple[str, ...]  # below the results folder


def _outputs(tables: list[str], figures: list[str]) -> tuple[str, ...]:
    return (
        *(f"tables/{table}.{suffix}" for table in tables for suffix in ("csv", "md", "tex")),
        *(f"figures/{figure}.png" for figure in figures),
    )


def _experiment(name: str, dataset: str, method: str, **keys: Any) -> Experiment:
    return name, {"dataset": dataset, "method": method, **keys}


def _omiya(name: str, prior: str, consistency: str) -> Experiment:
    return _experiment(f"omiya_{name}", "msrc21", "local_global", prior=prior, consistency=consistency)


def _ma(letters: str, seed: int = 0) -> Experiment:
    cues = [{"F": "filterbank", "H": "hog", "G": "glcm"}[letter] for letter in letters.split("+")]
    suffix = f"_seed{seed}" if seed else ""
    return _experiment(
        f"ma_{letters.replace('+', '').lower()}{suffix}", f"msrc9{suffix}", "textonboost", cues=cues
    )


def _default(dataset: str, method: str, variant: str = "", **keys: Any) -> Experiment:
    return _experiment("_".join(filter(None, (dataset, method, variant))), dataset, method, **keys)


def _msrc21(method: str, variant: str = "", **keys: Any) -> Experiment:
    return _default("msrc21", method, variant, **keys)


OMIYA = {
    "local": _omiya("local", "none", "none"),
    "local + global": _omiya("global", "chi2", "none"),
    "local + global + consistency": _omiya("consistency", "chi2", "neighbourhood"),
}

MA = {letters: _ma(letters) for letters in ("G", "H", "F", "H+G", "F+G", "F+H", "F+H+G")} | {
    "TextonBoost unary": _experiment("ma_unary", "msrc9", "textonboost", cues=["filterbank"], textons=400)
}
MA_TEXTONS = _experiment(
    "ma_glcm", "msrc9", "textonboost", cues=["glcm"], sweep={"textons": [10, 25, 50, 100, 200, 400]}
)

SEEDS = range(5)
MA_SPLITS = {letters: [_ma(letters, seed) for seed in SEEDS] for letters in ("F", "H", "G", "F+H+G")}

COMPARISON = [
    *(
        _default(dataset, method)
        for dataset in ("msrc21", "camvid", "sstem")
        for method in ("local_global", "textonboost", "combined", "dinov2", "scikit_image")
    ),
    *(
        _default("camvid", method, "scribbles", scribbles=True)
        for method in ("combined", "dinov2", "scikit_image")
    ),
]

SCIENTIFIC_SETS = ("drive", "isbi", "cracks", "alloy", "camvid_all")
SCIENTIFIC = {
    dataset: [_default(dataset, method) for method in ("scikit_image", "combined", "dinov2", "auto")]
    for dataset in (*SCIENTIFIC_SETS, "msrc21")
}

# Within each method, gains are counted from its first row.
PARTS = [
    _msrc21("local_global", "alone", prior="none", consistency="none"),
    _msrc21("local_global"),
    _msrc21("local_global", "scene", prior="scene", consistency="none"),
    _msrc21("local_global", "scene_crf", prior="scene", consistency="crf"),
    _msrc21("textonboost"),
    _msrc21("textonboost", "scene", prior="scene", consistency="none"),
    _msrc21("textonboost", "scene_crf", prior="scene", consistency="crf"),
    _msrc21(
        "combined",
        "sift_windows",
        prior="none",
        consistency="none",
        context_reach=0,
        fisher_cues=["rootsift"],
    ),
    _msrc21("combined", "windows", prior="none", consistency="none", context_reach=0),
    _msrc21("combined", "alone", prior="none", consistency="none"),
    _msrc21("combined", "no_prior", prior="none"),
    _msrc21("combined", "no_crf", consistency="none"),
    _msrc21("combined"),
    _msrc21("dinov2", "no_crf", consistency="none"),
    _msrc21("dinov2"),
]

TRAINING_SIZE = [
    row
    for method in ("combined", "dinov2")
    for row in (
        *(_msrc21(method, f"{size}_images", training_images=size) for size in (40, 100)),
        _msrc21(method),
    )
]

_CAMVID_FOLDERS = {"train": "train", "validation": "val", "test": "test"}
_CAMVID_CLASSES = "sky building pole road pavement tree sign fence car pedestrian bicyclist"
_CAMVID: dict[str, Any] = {
    "images": ["{data}/camvid/" + folder for folder in _CAMVID_FOLDERS.values()],
    "masks": ["{data}/camvid/" + folder + "annot" for folder in _CAMVID_FOLDERS.values()],
    "classes": {name: value for value, name in enumerate(_CAMVID_CLASSES.split())},
    "void": [11],
    "split": {split: "{data}/camvid/" + folder + "/*" for split, folder in _CAMVID_FOLDERS.items()},
}
_SSTEM: dict[str, Any] = {
    "images": "{data}/sstem/raw",
    "masks": "{data}/sstem/labels",
    "classes": {
        "membrane": [0, 32, 64, 96, 128],
        "glia": 159,
        "mitochondria": 191,
        "synapse": 223,
        "intracellular": 255,
    },
    "split": {"train": 0.57, "validation": 0.14, "test": 0.29},
}


def _in_two_folders(name: str) -> Entry:
    return {
        **{
            kind: [f"{{data}}/{name}/{split}/{kind}" for split in ("train", "test")]
            for kind in ("images", "masks")
        },
        "void": [255] if name == "drive" else [],
        "split": {"test": f"{{data}}/{name}/test/images"},
    }


_SCIENTIFIC: dict[str, Any] = {name: _in_two_folders(name) for name in SCIENTIFIC_SETS[:-1]} | {
    "camvid_all": _CAMVID | {"split": {"test": "{data}/camvid/test/*"}}
}

STUDIES = {
    "papers": Study(
        experiments=dict([*OMIYA.values(), *MA.values(), MA_TEXTONS]),
        datasets={},
        outputs=_outputs(
            ["omiya_table1", "ma_table1", "ma_table2", "ma_textons"],
            ["omiya_figure4", "ma_figure3", "ma_figure4", "ma_figure5", "ma_figure6"],
        ),
    ),
    "splits": Study(
        experiments=dict(row for rows in MA_SPLITS.values() for row in rows),
        datasets={f"msrc9_seed{seed}": {"base": "msrc9", "seed": seed} for seed in SEEDS if seed},
        outputs=_outputs(["ma_splits"], []),
    ),
    "comparison": Study(
        experiments=dict(
            [*(row for rows in SCIENTIFIC.values() for row in rows), *COMPARISON, *PARTS, *TRAINING_SIZE]
        ),
        datasets={"camvid": _CAMVID, "sstem": _SSTEM} | _SCIENTIFIC,
        outputs=_outputs(["default_method", "comparison", "parts", "training_size"], ["training_size"]),
    ),
}
