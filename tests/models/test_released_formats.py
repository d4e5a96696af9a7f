"""Model files of every released format still open, and score a scene as they did."""

import lzma
import subprocess
import sys
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from models.scenes import picture
from pixlabel.api.model import FORMAT_VERSION, load
from pixlabel.datasets.masks.legend import Legend
from pixlabel.evaluate.objects.matching import matches
from pixlabel.io.label_files import read_label_values

HERE = Path(__file__).parent
RELEASED = sorted(str(path.relative_to(HERE)).removesuffix(".h5.xz") for path in HERE.glob("*/*.h5.xz"))
EVERY = 11  # pixels between the recorded probabilities


@cache
def released(name):
    with TemporaryDirectory() as folder:
        Path(folder, "model.h5").write_bytes(lzma.decompress((HERE / f"{name}.h5.xz").read_bytes()))
        model = load(Path(folder, "model.h5"))
    # They were recorded in float32, which `precision: auto` then meant on that processor.
    return (
        changed(model, ["encoders", "tokens", "precision"], lambda _: "float32")
        if "tokens" in model.encoders
        else model
    )


def scores_as_recorded(name, model):
    """Another processor rounds otherwise, and a few descriptors then fall to another word."""
    with np.load(HERE / f"{name}.npz") as recorded:
        then, now = recorded["probabilities"], model.probabilities(picture(name))[::EVERY, ::EVERY]
    moved = np.abs(np.log(now + 1e-3) - np.log(then + 1e-3)).max(axis=-1) > 0.02
    return moved.mean() < 0.005


def test_every_format_has_its_files():
    assert {Path(name).parent.name for name in RELEASED} == {f"format{n + 1}" for n in range(FORMAT_VERSION)}


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_gives_its_scores_and_labels(name):
    model = released(name)
    assert model.classes == (
        ["background", "object"] if "objects" in name else ["10", "20", "30", "40", "50"]
    )
    assert scores_as_recorded(name, model)
    with np.load(HERE / f"{name}.npz") as recorded:
        assert (model.label(picture(name)) == recorded["labels"]).mean() > 0.9995
        if "objects" in recorded:
            true = recorded["objects"]
            assert matches(true, model.objects(picture(name)), true >= 0)[2] > 0.98 * true.max()


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_can_be_saved_again(name, tmp_path):
    released(name).save(tmp_path / "again.h5")
    image = picture(name)[:, :200]
    again = load(tmp_path / "again.h5")
    np.testing.assert_array_equal(again.probabilities(image), released(name).probabilities(image))


@pytest.mark.parametrize("file", sorted(HERE.glob("*/labels.png")), ids=lambda file: file.parent.name)
def test_a_released_label_file_tells_its_mask_values(file):
    legend = Legend(**read_label_values(file).legend)
    assert legend.classes == {str(value): [value] for value in (10, 20, 30, 40, 50)}


def changed(value, path, change):
    """A copy, with `change` applied to what lies at a path of field names, keys and indices."""
    if not path:
        return change(value)
    step, *rest = path
    if isinstance(value, dict):
        return value | {step: changed(value[step], rest, change)}
    if isinstance(value, tuple):
        return tuple(changed(item, rest, change) if i == int(step) else item for i, item in enumerate(value))
    return replace(value, **{step: changed(getattr(value, step), rest, change)})


def nothing(value):
    return value * 0 if isinstance(value, np.ndarray | float | int) else None


COMBINED_CUES = ("rootsift", "band_energy", "colour_patches", "hsv_lbp", "glcm")
PARTS = {
    "local_global": ["prior", "consistency", "classifier.sigmoids.intercepts", "encoders.words.centres"],
    "textonboost": ["prior", "classifier.thresholds", "encoders.textons.mean"],
    "deep": ["prior", "reading.channels", "encoders.textons.mean"],
    "combined": [
        *("prior", "prior.position", "prior.presence.weights"),
        *("consistency", "consistency.appearance_weight", "consistency.smoothness_weight"),
        *("classifier.scores.log_shares", "classifier.pixels.network.shortcut"),
        *(f"classifier.scores.models.{window}" for window in (0, 9)),
        *(f"encoders.{cue}_residuals.codebook.components" for cue in COMBINED_CUES),
    ],
    "dinov2": [
        *("consistency", "classifier.patches.shortcut", "classifier.pixels.network.weights.1"),
        *("encoders.tokens.weights.positions", "encoders.tokens.weights.blocks.1.merge.weight"),
    ],
    "scikit_image": ["classifier.trees.2.shares"],
}


@pytest.mark.parametrize(("name", "part"), [(name, part) for name in PARTS for part in PARTS[name]])
def test_the_record_notices_a_missing_part(name, part):
    name = f"format1/{name}"
    change = (lambda channels: channels[::-1]) if part.endswith("channels") else nothing
    assert not scores_as_recorded(name, changed(released(name), part.split("."), change))


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("quick", "classifier.network.shortcut"),
        ("quick_spectra", "classifier.filters.mean"),
        ("blend", "classifier.shares.quick"),
        ("blend", "classifier.members.unet_tokens.weights.kernels.tokens"),
        ("blend", "classifier.members.unet_tokens.bands.mean"),
        ("combined_deep", "reading.normalisation.per_image"),
    ],
)
def test_the_record_notices_a_missing_part_of_format_2(name, part):
    name = f"format2/{name}"
    assert not scores_as_recorded(name, changed(released(name), part.split("."), nothing))


@pytest.mark.parametrize("function", ["context.surroundings", "context_network.context"])
def test_the_record_notices_missing_context(function, monkeypatch):
    module, _, name = function.partition(".")
    module = import_module(f"pixlabel.parts.classifiers.{module}")
    whole = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: 0 * whole(*arguments))
    assert not scores_as_recorded("format1/combined", released("format1/combined"))


# Labels depend on these, and no format stores them. To change one is to start a new format, which
# stores it, and whose migration fills in the value here. Some act only on images unlike the recorded scene.
CONSTANTS = {
    "parts.classifiers.window_scores": {
        "STRIDE": 8,
        "CODES_READ": 10,
        "FLOOR": 1e-4,
        "SHARPNESS": 2.0,
        "LEANING": 0.6,
    },
    "parts.classifiers.patch_network": {"FLOOR": 1e-4},
    "parts.classifiers.unet": {"MARGIN": 64},
    "parts.classifiers.volume_unet": {"MARGIN": 2, "SAME_ASPECT": 1.1},
    "features.depth_filters": {"SIGMAS": (1.0, 2.4), "NARROWEST": (0.6, 1.0), "MOST_REACH": 12},
    "learn.rims": {"SMALLEST_CORE": 0.06, "SMALLEST_OBJECT": 0.1},
    "parts.classifiers.forest": {"LARGEST_SIGMA": 16},
    "parts.encoders.residuals": {"FINEST": 4},
    "parts.priors.scene_prior": {"CELLS_READ": 20_000},
    "parts.consistency.crf": {"OUT_OF_REACH": np.log(30)},
    "parts.inference": {"NEGLIGIBLE": np.log(1000)},
    "learn.coupling": {"SUREST": 1e-7},
    "learn.codebook": {"UNIT": 32},
    "learn.position": {"ROWS": 16, "COLUMNS": 8},
    "learn.presence": {"FLOOR": 0.002},
    "learn.texture_layout": {"STRIDE": 5, "LEVELS": 32},
    "features.band_energy": {"CELL": 4},
    "features.colour_patches": {"SIDE": 5, "CHROMA_GAIN": 2, "NOISE": 30},
    "features.dinov2": {"TILE": 36, "MARGIN": 2},
    "features.filterbank": {"TRUNCATE": 3},
    "features.hsv_lbp_histograms": {"CELL": 5},
    "features.pixel_cues": {"OCTAVES": 3},
    "features.rootsift": {"CLIP": 0.2},
    "features.band_cues": {"SIGMA": 1.5, "FEW_BANDS": 16},
    "features.shape_filters": {"SIGMAS": (0.7, 1.4, 2.8, 5.6, 11.0), "SQUARES": (5, 11, 23, 47)},
    "io.images": {"VIEW_BLACK": 12, "VIEW_WHITE": 232},
    "io.normalising": {"SPECK": 30, "NOISE_ALONE": 7.5, "FAINTEST": 0.25, "REACH": 4},
    "io.reading": {"SAME_SIZE": 0.02},
}


@pytest.mark.parametrize("module", CONSTANTS)
def test_what_a_format_leaves_to_the_code_stays(module):
    present = vars(import_module(f"pixlabel.{module}"))
    for name, value in CONSTANTS[module].items():
        assert present[name] == pytest.approx(value), name


@pytest.mark.parametrize(
    ("constant", "value"), [("SHARPNESS", 1.9), ("LEANING", 0.55), ("FLOOR", 1e-3), ("CODES_READ", 7)]
)
def test_the_record_notices_another_constant(constant, value, monkeypatch):
    monkeypatch.setattr(f"pixlabel.parts.classifiers.window_scores.{constant}", value)
    assert not scores_as_recorded("format1/combined", released("format1/combined"))


def test_every_model_labels_without_pytorch_or_the_libraries_that_are_slow_to_import(tmp_path):
    for index, name in enumerate(RELEASED):
        if "scikit_image" not in name:
            released(name).save(tmp_path / f"{index}.h5")
            np.save(tmp_path / f"{index}.npy", picture(name)[:64, :64])
    code = """
import pathlib, sys, numpy, pixlabel
sys.modules.update(dict.fromkeys(["torch", "pydantic", "pandas", "sklearn", "snakemake"]))
for file in pathlib.Path().glob("*.h5"):
    pixlabel.load(file).label(numpy.load(file.with_suffix(".npy")))
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
