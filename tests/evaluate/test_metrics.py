import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from pixlabel.core.grid import VOID
from pixlabel.evaluate.metrics import METRICS, Tally, confusion, score_table, summarise


def tally_of(pairs, class_count):
    maps = [[np.array(labels, np.uint8, ndmin=2) for labels in pair] for pair in pairs]
    return Tally.of(((str(i), confusion(*pair, class_count)) for i, pair in enumerate(maps)), class_count)


@settings(max_examples=15)
@given(st.sampled_from([2, 17, 150, 255]), st.integers(1, 4), st.integers(0, 1000))
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_scores_agree_with_scikit_learn(class_count, images, seed):
    random = np.random.default_rng(seed)
    truth, noise = random.choice([*range(class_count), VOID], (2, images, 9, 11))
    predicted = np.where(random.random(truth.shape) < 0.6, truth, noise)
    tally = tally_of(zip(truth, predicted, strict=True), class_count)

    scored = truth[truth != VOID], predicted[truth != VOID]
    present = np.unique(scored[0])
    assert tally.scores() == pytest.approx(
        {
            "pixel_accuracy": metrics.accuracy_score(*scored),
            "class_average_accuracy": metrics.recall_score(*scored, labels=present, average="macro"),
            "mean_iou": metrics.jaccard_score(*scored, labels=present, average="macro"),
        }
    )
    expected = metrics.confusion_matrix(*scored, labels=[*range(class_count), VOID])
    assert np.array_equal(tally.confusion, expected[:-1])
    assert np.array_equal(tally.predicted.sum(axis=0), expected.sum(axis=0)[:-1])


def test_void_truth_is_ignored_and_a_void_prediction_is_wrong():
    assert tally_of([([0, 0, VOID, 1], [0, VOID, 1, 1])], 2).scores()["pixel_accuracy"] == 2 / 3


def test_a_class_that_the_truth_lacks_is_null_and_out_of_the_means():
    summary = summarise(tally_of([([0, 0, 2, 2], [0, 1, 2, 2])], 3), ["a", "b", "c"])
    assert summary["per_class"]["b"] == {
        "accuracy": None,
        "precision": None,
        "iou": None,
        "dice": None,
        "pixels": 0,
    }
    assert summary["class_average_accuracy"] == summary["mean_iou"] == 0.75
    assert summary["intervals"]["mean_iou"] is None  # one image has no spread
    lines = [line.split() for line in score_table(summary).splitlines()]
    assert ["a", "50.0%", "100.0%", "50.0%", "66.7%", "2"] in lines
    assert ["b", "-", "-", "-", "-", "0"] in lines


@pytest.mark.parametrize("pairs", [[], [([VOID], [0]), ([VOID], [1])]])
def test_a_split_without_labelled_pixels_is_null(pairs):
    summary = json.loads(json.dumps(summarise(tally_of(pairs, 2), ["a", "b"]), allow_nan=False))
    assert [summary[metric] for metric in METRICS] == [None] * 3
    assert score_table(summary).splitlines()[-1].split() == ["Cohen's", "kappa", "-"]


def test_maps_of_different_shapes_are_refused():
    with pytest.raises(ValueError, match=r"\(2, 3\).*\(1, 3\)"):
        confusion(np.zeros((2, 3), np.uint8), np.zeros((1, 3), np.uint8), 2)


def test_a_large_map_is_counted_in_little_memory():
    labels = np.ones((3001, 4000), np.uint8)
    tracemalloc.start()
    matrix = confusion(labels, labels, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matrix[1, 1] == labels.size
    assert peak < labels.nbytes / 2


@pytest.mark.parametrize("images", [100, 3000])
def test_intervals_match_the_standard_error_over_images(images):
    right = np.sort(np.random.default_rng(0).integers(200, 1000, images))
    tally = Tally.of(((str(i), np.array([[n, 1000 - n, 0], [0, 0, 0]])) for i, n in enumerate(right)), 2)
    low, high = tally.intervals()["pixel_accuracy"]
    assert low < tally.scores()["pixel_accuracy"] < high
    assert high - low == pytest.approx(2 * 1.96 * np.std(right / 1000) / np.sqrt(images), rel=0.12)
    assert tally.intervals() == tally.intervals()


def test_dice_and_kappa_agree_with_scikit_learn():
    from sklearn.metrics import cohen_kappa_score, f1_score

    rng = np.random.default_rng(0)
    truth = rng.choice(3, (40, 50), p=[0.7, 0.2, 0.1]).astype(np.uint8)
    predicted = np.where(rng.random(truth.shape) < 0.3, rng.integers(3, size=truth.shape), truth)
    summary = summarise(Tally.of([("a", confusion(truth, predicted.astype(np.uint8), 3))], 3), "xyz")
    assert summary["kappa"] == pytest.approx(cohen_kappa_score(truth.ravel(), predicted.ravel()))
    assert summary["mean_dice"] == pytest.approx(f1_score(truth.ravel(), predicted.ravel(), average="macro"))


def test_no_draw_of_an_interval_loses_a_rare_class():
    def image(label, right):
        matrix = np.zeros((10, 11), np.int64)
        matrix[label, [label, (label + 1) % 9]] = right, 100 - right
        return matrix

    matrices = [image(index % 9, 85) for index in range(108)] + [image(9, 9)] * 3
    tally = Tally.of(((str(index), matrix) for index, matrix in enumerate(matrices)), 10)
    assert tally.intervals()["class_average_accuracy"] == pytest.approx((0.774, 0.774))
