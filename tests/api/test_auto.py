"""`auto` chooses from the survey and from trials, says so, and can be pinned."""

import json

import numpy as np
import pytest
from scipy import ndimage

import pixlabel
from pixlabel.config.methods import auto
from pixlabel.config.methods.auto import Profile
from pixlabel.config.project import parse
from pixlabel.core.grid import VOID
from pixlabel.core.protocols import TrainingSet
from pixlabel.features import dinov2
from pixlabel.parts.classifiers.trials import best_shares, divided
from support import build, configuration, save, scene, write_backbone


def suited(profile, **keys):
    return parse({"experiments": {"one": {"dataset": "demo"} | keys}}).experiments[0].suited_to(profile)


@pytest.mark.parametrize(
    "profile, missing, expected",
    [
        (Profile(1, 0.01, 6), (), "auto chose `method: quick`"),
        (Profile(1, 0.5, 200), (), "auto chose `method: quick`"),
        (Profile(20, 1, 3), (), "auto tries quick, dinov2, unet_tokens, unet"),
        (Profile(20, 1, 3), ("pretrained",), "auto tries quick, combined, unet"),
        (Profile(20, 1, 3), ("pretrained", "unet"), "auto chose `method: combined`"),
        (Profile(20, 0.01, 3), ("pretrained", "unet"), "auto tries quick, combined"),
    ],
)
def test_the_survey_and_the_extras_make_the_shortlist(profile, missing, expected, monkeypatch):
    monkeypatch.setattr(auto, "missing_from", missing.__contains__)
    reason = suited(profile).reason
    assert reason.startswith(expected)
    assert ("would probably add" in reason) == bool(missing)


def test_without_pytorch_it_is_combined_with_its_prior(monkeypatch):
    monkeypatch.setattr(auto, "missing_from", lambda extra: ["torch"])
    chosen, named = (
        suited(Profile(20, 1, 3), method=method, seed=3, crf_iterations=2) for method in ("auto", "combined")
    )
    assert chosen.choices == named.choices


def test_a_key_of_combined_chooses_it():
    assert suited(Profile(1, 0.01, 3), context_reach=0).keys.method == "combined"


def test_strokes_give_the_model_of_quick():
    image, truth = scene(0)
    strokes = np.where(np.arange(64) % 20, VOID, truth).astype(np.uint8)
    chosen, named = (pixlabel.train([image], [strokes], method, VOID) for method in ("auto", "quick"))
    np.testing.assert_array_equal(chosen.probabilities(image), named.probabilities(image))
    assert "`method: quick`" in chosen.choice


def test_members_that_err_in_different_places_are_blended():
    labels = np.arange(1000) % 2
    right = np.eye(2)[labels]

    def erring(where):
        return np.where(where[:, None], 0.6 - 0.2 * right, right)

    chances = {
        "quick": erring(labels > -1),
        "dinov2": erring(np.arange(1000) < 200),
        "unet": erring(np.arange(1000) > 800),
    }
    shares, score = best_shares(chances, labels, sparse=False)
    assert (shares.keys(), score) == ({"dinov2", "unet"}, 1)
    slightly_worse = {"quick": erring(np.arange(1000) < 10), "dinov2": right}
    assert best_shares(slightly_worse, labels, sparse=True)[0] == {"quick": 1}


def test_a_trial_holds_out_whole_groups_and_no_class_altogether():
    pixels = np.ones((16, 3), int)
    pixels[:-2, 2] = 0
    taught, held_out = divided(TrainingSet(range(16), pixels, np.ones(16), [str(n // 2) for n in range(16)]))
    assert sorted([*taught.examples, *held_out.examples]) == list(range(16))
    assert held_out.groups
    assert set(taught.groups).isdisjoint(held_out.groups)
    assert taught.class_pixels.any(axis=0).all()


def rings(seed):
    """The inside of a ring looks like the ground."""
    rng = np.random.default_rng(seed)
    inside = ndimage.gaussian_filter(rng.normal(size=(32, 32)), 3) > 0.03
    rim = inside & ~ndimage.binary_erosion(inside)
    return (100 + 80 * rim + rng.normal(0, 20, rim.shape)).clip(0, 255).astype(np.uint8), inside.astype(
        np.uint8
    )


def test_the_workflow_records_the_choice_and_its_pin_gives_the_same_model(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    write_backbone(tmp_path)
    for seed in range(10):
        for folder, array in zip(("images", "masks"), rings(seed), strict=True):
            save(tmp_path / folder / f"{seed}.png", array)
    split = {"split": {"train": 0.9, "validation": 0.1, "test": 0}}
    build(configuration("auto", split, backbone="backbone"), threads=2)
    model = pixlabel.load("results/one/model.h5")
    blend = json.loads(model.configuration)["blend"]
    assert "in short trials on held-out training data: quick" in model.choice
    assert ("tokens" in model.encoders) == bool(blend.keys() & {"dinov2", "unet_tokens"})
    pinned = pixlabel.train("images", "masks", blend=blend, backbone="backbone", threads=1)
    np.testing.assert_array_equal(pinned.probabilities(rings(99)[0]), model.probabilities(rings(99)[0]))


def test_without_a_network_it_does_without_the_backbone(monkeypatch, caplog):
    def offline(*_):
        raise dinov2.DownloadError("no network")

    pytest.importorskip("huggingface_hub")
    monkeypatch.setattr(dinov2, "download", offline)
    mask = (np.indices((40, 40)).sum(axis=0) // 10 % 2).astype(np.uint8)
    assert (pixlabel.train([200 * mask], [mask]).label(200 * mask) == mask).all()
    assert "could not be downloaded" in caplog.text
