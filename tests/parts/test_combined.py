from dataclasses import replace

import numpy as np
import pytest

from pixlabel.config.methods.combined import Combined
from pixlabel.config.methods.scene import Scene, SceneCalibration
from pixlabel.core.grid import VOID, Grid, Scores, Window
from pixlabel.core.protocols import Codes, Example, ScoredExample, TrainingSet
from pixlabel.core.registry import descriptor, part_class
from pixlabel.core.threads import using_threads
from pixlabel.io import storage
from pixlabel.parts.classifiers.context_network import ContextNetwork
from pixlabel.parts.classifiers.window_scores import holding_out
from pixlabel.parts.encoding import encode, sample
from pixlabel.parts.priors.scene_prior import ScenePrior

SMALL = {
    "fisher_words": 4,
    "context_radii": (12, 48),
    "context_reach": 64,
    "head_steps": 250,
    "pixel_samples": 8000,
}
SKY, ACROSS, DOWN, LINE, UNSEEN = range(5)


def scene(seed, shape=(60, 72)):
    """Sky over a field, whose stripes run across or down, with thin dark lines."""
    rng = np.random.default_rng(seed)
    rows, columns = np.indices(shape)
    labels = np.where(rows < rng.integers(15, 25), SKY, DOWN if seed % 2 else ACROSS).astype(np.uint8)
    labels[:, rng.integers(shape[1], size=2)] = LINE
    stripes = np.where(labels == DOWN, columns, rows * (labels == ACROSS)) // 3 % 2
    colours = np.array([(120, 160, 210), (90, 150, 70), (90, 150, 70), (20, 10, 10)])
    return (colours[labels] + 30 * stripes[..., None] + rng.integers(12, size=(*shape, 3))).astype(
        np.uint8
    ), labels


def fit_encoders(choice, images):
    def fit(part):
        descriptors = [descriptor(cue.kind, cue.settings) for cue in part.inputs.values()]
        samples = [np.concatenate([sample(cue, image, 0) for image in images]) for cue in descriptors]
        return part_class(part.kind).fit(descriptors, samples, part.settings)

    return {name: fit(part) for name, part in choice.part().inputs.items()}


def example(encoders, image, labels):
    codes = {name: encode(encoder, image) for name, encoder in encoders.items()}
    return Example(Codes.of(codes | {"image": Grid(image, 1)}), Window.whole(image.shape), labels)


def training_set(examples):
    pixels = np.array([np.bincount(e.labels.ravel(), minlength=VOID)[: UNSEEN + 1] for e in examples])
    return TrainingSet(examples, pixels, np.array([e.labels.size for e in examples]))


def fit(examples, **keys):
    return ContextNetwork.fit(training_set(examples), Combined(**SMALL | keys).part().settings)


def fit_prior(examples):
    return ScenePrior.fit(training_set(examples), Scene(fisher_words=4).part().settings)


def scores(classifier, example):
    return classifier.log_probabilities(example.codes, example.window)


@pytest.fixture(scope="module")
def encoders():
    return fit_encoders(Combined(**SMALL), [scene(seed)[0] for seed in range(6)])


@pytest.fixture(scope="module")
def training(encoders):
    return [example(encoders, *scene(seed)) for seed in range(20)]


@pytest.fixture(scope="module")
def new(encoders):
    return [example(encoders, *scene(seed)) for seed in range(100, 104)]


@pytest.fixture(scope="module")
def classifier(training):
    return fit(training)


@pytest.fixture(scope="module")
def prior(training):
    return fit_prior(training)


def test_textures_and_thin_lines_are_labelled(classifier, new):
    calibrated = classifier.calibrated(new[:2])
    for unseen in new[2:]:
        values = scores(calibrated, unseen)
        right = values.argmax(axis=2) == unseen.labels
        assert right.mean() > 0.97
        assert right[unseen.labels == LINE].mean() > 0.95
        assert np.isneginf(values[..., UNSEEN]).all()


@pytest.mark.parametrize("window", [Window(0, 0, 1, 1), Window(163, 190, 200, 231), Window(300, 5, 371, 410)])
def test_scores_do_not_depend_on_the_window(classifier, encoders, window):
    image, labels = (
        np.hstack(halves) for halves in zip(scene(50, (371, 200)), scene(51, (371, 210)), strict=True)
    )
    large = example(encoders, image, labels)
    assert classifier.reach
    part = classifier.log_probabilities(large.codes, window)
    np.testing.assert_allclose(part, scores(classifier, large)[window.slices()], atol=1e-3)


def test_one_scribbled_image_trains(encoders):
    image, labels = scene(0)
    scribbles = np.where(np.eye(*labels.shape, dtype=bool) | np.eye(*labels.shape, 12, bool), labels, VOID)
    one = example(encoders, image, scribbles)
    assert (scores(fit([one]), one).argmax(axis=2) == labels).mean() > 0.9


def test_one_flat_pixel_trains_with_the_papers_cues():
    image, labels = np.zeros((1, 1, 3), np.uint8), np.uint8([[DOWN]])
    keys = {"fisher_cues": ("glcm", "hog", "filterbank", "hsv_lbp"), "head_steps": 5}
    dot = example(fit_encoders(Combined(**SMALL | keys), [image]), image, labels)
    assert scores(fit([dot], **keys).calibrated([dot]), dot).argmax() == DOWN


def test_threads_do_not_change_the_model(training, new):
    with using_threads(3):
        threaded = fit(training[:3], head_steps=20)
    np.testing.assert_array_equal(scores(threaded, new[0]), scores(fit(training[:3], head_steps=20), new[0]))


def test_a_small_memory_budget_is_reported(training, caplog):
    fit(training, memory_mb=1, head_steps=1)
    assert "windows" in caplog.text


def test_a_class_in_one_fold_is_never_held_out():
    assert holding_out(np.uint8([0, 0, 2, 2]), np.array([0, 1, 1, 1])).tolist() == [0, 1, -1, -1]


def test_parts_survive_storage(classifier, prior, encoders, new, tmp_path):
    def stored(part):
        storage.save(tmp_path / "part.h5", part)
        return storage.load(tmp_path / "part.h5")

    again = example({name: stored(encoder) for name, encoder in encoders.items()}, *scene(100))
    np.testing.assert_array_equal(scores(stored(classifier), again), scores(classifier, new[0]))
    np.testing.assert_array_equal(stored(prior).log_prior(again.codes), prior.log_prior(new[0].codes))


def test_the_prior_and_the_classifier_share_their_codes():
    assert Scene().part().inputs == Combined().part().inputs


def test_the_prior_knows_what_an_image_holds_and_where(prior, new):
    across, down = (prior.log_prior(unseen.codes) for unseen in new[:2])
    assert np.isfinite(across).all()
    assert (across[-1].argmax(axis=1) == ACROSS).all()
    assert (down[-1].argmax(axis=1) == DOWN).all()
    assert (down[0, :, SKY] > down[-1, :, SKY] + 1).all()


def test_a_handful_of_images_gives_no_prior(training, new):
    prior = fit_prior(training[:3]).calibrated([], SceneCalibration())
    assert not prior.log_prior(new[0].codes).any()


def undecided(example):
    values = np.zeros((*example.labels.shape, UNSEEN + 1), np.float32)
    values[..., UNSEEN] = -np.inf
    return ScoredExample(**vars(example), scores=Scores(values, 1, np.arange(UNSEEN + 1), example.window))


def test_calibration_keeps_what_helps_and_drops_what_misleads(prior, new):
    def weights(examples, presence=True):
        return prior.calibrated(
            list(map(undecided, examples)), SceneCalibration(scene_presence=presence)
        ).weights

    assert (weights(new) > 0.5).all()
    assert weights(new, presence=False)[0] == 0
    upside_down = weights([replace(unseen, labels=unseen.labels[::-1]) for unseen in new])
    assert upside_down[0] > 0.3
    assert upside_down[1] == 0
