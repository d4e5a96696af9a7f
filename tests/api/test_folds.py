"""Cross-validation: every pixel is scored once, by a model that has not seen its label."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import pixlabel
from pixlabel.config.dataset import Dataset
from pixlabel.core.grid import VOID
from pixlabel.datasets.survey import survey
from pixlabel.io.label_files import read_labels
from support import build, configuration, labels_in, read, save, scene, write_dataset
from support import pixlabel as command

pytestmark = pytest.mark.usefixtures("here")


def folds_of(count=3, **keys):
    return survey(
        Dataset(images="images", masks="masks", split={"folds": count}, **keys), Path("truth")
    ).folds


def test_folds_are_even_and_keep_groups_together(here):
    write_dataset(here, 40)
    folds = folds_of(2, group=r"^\d\d")
    assert sorted(sample.name for fold in folds for sample in fold.test) == [f"{n:03}" for n in range(40)]
    for train, test in folds:
        assert len(train) == len(test) == 20
        assert {sample.name[:2] for sample in train}.isdisjoint(sample.name[:2] for sample in test)
    assert len(folds_of(5, group=r"^\d\d")) == 4
    with pytest.raises(pixlabel.InputError, match="one group"):
        folds_of(group="^0")


def one_scene(here, polygons):
    image, mask = scene(0, (120, 160))
    if polygons:
        mask = np.where((np.indices(mask.shape) % 20 < 5).all(axis=0), mask, VOID).astype(np.uint8)
    save(here / "images/a.png", image), save(here / "masks/a.png", mask)
    return mask


@pytest.mark.parametrize("polygons", [False, True])
def test_one_scene_holds_out_blocks_or_whole_polygons(here, polygons):
    from scipy import ndimage

    mask, scored = one_scene(here, polygons), 0
    for (train,), (test,) in folds_of(void=[VOID] * polygons):
        taught, held_out = (read_labels(sample.truth_file("truth")) for sample in (train, test))
        for label in range(3):
            assert not (ndimage.binary_dilation(held_out == label) & (taught == label)).any()
            assert (taught == label).any()
        scored += held_out != VOID
    assert np.array_equal(scored, mask != VOID)


def test_the_workflow_pools_out_of_fold_labels_and_shares_features(here):
    write_dataset(here, 6)
    tasks = build(configuration("textonboost", {"split": {"folds": 3}}))
    steps = [task.step for task in tasks]
    assert (steps.count("train"), steps.count("vocabulary"), steps.count("encode")) == (4, 1, 1)
    metrics, labels = (
        json.loads(Path("results/one/metrics.json").read_text()),
        labels_in(here / "results/one/labels"),
    )
    right = {name[:3]: (read(here / "masks" / name) == found).mean() for name, found in labels.items()}
    assert len(labels) == metrics["images"] == 6
    assert metrics["pixel_accuracy"] == pytest.approx(np.mean(list(right.values())))
    with open("results/one/image_scores.csv") as file:
        assert {row["image"]: float(row["pixel_accuracy"]) for row in csv.DictReader(file)} == pytest.approx(
            right, abs=1e-6
        )
    keys = {"textons": 8, "rounds": 12, "candidates": 20}
    published, image = pixlabel.load("results/one/model.h5"), scene(99)[0]
    assert np.array_equal(
        published.label(image), pixlabel.train("images", "masks", "textonboost", **keys).label(image)
    )
    folded = pixlabel.train("images", "masks", "textonboost", folds=3, **keys)
    np.testing.assert_array_equal(published.probabilities(image), folded.probabilities(image))


def test_labels_that_cannot_be_learnt_score_as_chance(here):
    """Each image's class is arbitrary, so only a leak could tell it."""
    rng = np.random.default_rng(0)
    for number in range(12):
        save(here / f"images/{number}.png", rng.normal(20 * number + 20, 1, (24, 24)).astype(np.uint8))
        save(here / f"masks/{number}.png", np.full((24, 24), number % 2, np.uint8))
    build(configuration("quick", {"split": {"folds": 4}, "normalise": "once"}))
    assert json.loads(Path("results/one/metrics.json").read_text())["pixel_accuracy"] < 0.6


def test_the_command_and_snakemake_give_one_score_for_one_scene(here):
    one_scene(here, polygons=False)
    words = "train", "images", "masks", "-o", "model.h5", "--method", "quick", "--folds", "2"
    printed = command(here, *words).stdout
    (here / "config.yaml").write_text(json.dumps(configuration("quick", {"split": {"folds": 2}})))
    command(here, "run", "--cores", "2")
    scored = command(here, "score", "results/one/labels", "masks", "--table", "each.csv").stdout
    assert scored.partition("Class")[2].strip() in printed
    assert Path("each.csv").read_text() == Path("results/one/image_scores.csv").read_text()
