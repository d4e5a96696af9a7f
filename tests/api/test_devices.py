import numpy as np
import pytest

import pixlabel
from pixlabel.core import devices
from support import quick_keys, scene


@pytest.mark.parametrize("method", ["unet", "dinov2"])
def test_a_model_from_the_gpu_labels_on_either_device(method, gpu, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (*images, new), (*masks, truth) = zip(*(scene(seed, (32, 32)) for seed in range(4)), strict=True)
    keys = quick_keys(method, tmp_path) | ({"effort": 0.01} if method == "unet" else {})
    with monkeypatch.context() as patched:  # bfloat16 may be emulated here, and slow
        patched.setattr("pixlabel.learn.unet.descent.placement", in_float32)
        model = pixlabel.train(images, masks, method, device="cuda", **keys)
    on_cpu, on_gpu = (model.probabilities(new, device=device) for device in ("cpu", "cuda"))
    assert 0 < np.abs(on_cpu - on_gpu).mean() < 0.01
    assert (on_cpu.argmax(axis=2) == truth).mean() > 0.9


def in_float32():
    import torch

    return torch.device("cuda" if torch.cuda.is_available() else "cpu"), torch.float32


def test_only_a_network_needs_the_gpu_that_was_asked_for(monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr(devices, "has_gpu", lambda: False)
    image, mask = scene(0)
    assert pixlabel.train([image], [mask], "quick", device="cuda").label(image, device="cuda").any()
    with pytest.raises(pixlabel.InputError, match="cuda needs an NVIDIA GPU"):
        pixlabel.train([image], [mask], "unet", device="cuda")
    with pytest.raises(pixlabel.InputError, match="device"):
        pixlabel.train([image], [mask], "unet", device="gpu")
