import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from pixlabel.config.methods.dinov2 import Dinov2 as Keys
from pixlabel.core.devices import using_device
from pixlabel.core.errors import InputError
from pixlabel.features.dinov2 import IMAGENET_DEVIATION, IMAGENET_MEAN, Dinov2
from pixlabel.io import storage
from pixlabel.parts.encoding import encode

IMAGE = np.random.default_rng(0).integers(256, size=(42, 70, 3), dtype=np.uint8)


def fetch(backbone, **keys):
    return Dinov2.of(Keys(backbone=str(backbone), **keys).part().inputs["tokens"].settings)


@pytest.fixture(scope="module")
def reference():
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    config = transformers.Dinov2Config(
        hidden_size=24, num_hidden_layers=2, num_attention_heads=3, image_size=56
    )
    model = transformers.Dinov2Model(config).eval().requires_grad_(False)
    for name, values in model.named_parameters():  # none keeps its trivial initial value
        values.normal_(std=0.05 if "projection" in name else 0.4)
    return model


@pytest.fixture(scope="module")
def folder(reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("backbone")
    reference.save_pretrained(folder)
    return folder


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 0.005), ("auto", 0.1)])
def test_tokens_equal_those_of_transformers(reference, folder, precision, tolerance, device):
    import torch

    pixels = torch.from_numpy((IMAGE - IMAGENET_MEAN) / IMAGENET_DEVIATION).permute(2, 0, 1)[None]
    expected = reference(pixels).last_hidden_state[0, 1:].reshape(3, 5, 24)
    with using_device(device):
        np.testing.assert_allclose(fetch(folder, precision=precision)(IMAGE), expected, atol=tolerance)


@pytest.mark.parametrize(
    ("shape", "input_scale", "cells"), [((1, 1), 1, (1, 1)), ((15, 28), 2, (3, 4)), ((42, 57), 0.5, (2, 3))]
)
def test_one_token_for_each_cell(folder, shape, input_scale, cells):
    tokens = fetch(folder, input_scale=input_scale)(IMAGE[: shape[0], : shape[1]])
    assert (tokens.shape, tokens.dtype) == ((*cells, 24), np.float16)


def test_large_images_go_in_windows(folder):
    backbone = fetch(folder)
    image = np.tile(IMAGE, (1, 20, 1))
    changed = image.copy()
    changed[:, -100:] = 0
    same = (encode(backbone, image).values == encode(backbone, changed).values).all(axis=(0, 2))
    assert same[:60].all()
    assert not same[-20:].any()


def test_the_weights_travel_in_the_file(folder, tmp_path):
    backbone = fetch(folder)
    storage.save(tmp_path / "backbone.h5", backbone)
    np.testing.assert_array_equal(storage.load(tmp_path / "backbone.h5")(IMAGE), backbone(IMAGE))


def test_only_the_default_backbone_is_pinned():
    def revision(**keys):
        return Keys(**keys).part().inputs["tokens"].settings.revision

    assert len(revision()) == 40
    assert revision(revision="main") == "main"
    assert revision(backbone="facebook/dinov2-base") is None


@pytest.mark.parametrize("change", [{"model_type": "vit"}, {"use_swiglu_ffn": True}])
def test_refuses_other_architectures(folder, tmp_path, change):
    (tmp_path / "config.json").write_text(
        json.dumps(json.loads((folder / "config.json").read_text()) | change)
    )
    with pytest.raises(InputError, match=f"{next(iter(change))} = .* not supported"):
        fetch(tmp_path)


def test_names_missing_and_damaged_weights(folder, tmp_path):
    shutil.copy(folder / "config.json", tmp_path)
    with pytest.raises(InputError, match="not a complete DINOv2 checkpoint"):
        fetch(tmp_path)
    (tmp_path / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:5000])
    with pytest.raises(InputError, match="not a complete DINOv2 checkpoint"):
        fetch(tmp_path)


def test_says_what_to_do_offline(folder, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"nobody/nothing is not a folder.*model\.safetensors in a folder"):
        fetch("nobody/nothing")


def test_training_without_the_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r'pip install "\.\[pretrained\]"'):
        fetch("anything")


def test_labelling_needs_no_pytorch_and_reports_to_no_one(folder, tmp_path):
    storage.save(tmp_path / "backbone.h5", fetch(folder))
    code = (
        "import sys, numpy; from pixlabel.io import storage; sys.modules['torch'] = None; "
        "print(storage.load('backbone.h5')(numpy.zeros((28, 28, 3), 'uint8')).shape)"
    )
    home = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home")}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")} | home
    found = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert found.strip() == "(2, 2, 24)"
    assert not list(tmp_path.rglob("Microsoft"))  # where ONNX Runtime's telemetry keeps its identifier
