"""The global model of Omiya and Hotta: the classes of a whole image, from its bag of visual words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from pixlabel.core.grid import VOID, Array, cell_labels, cells
from pixlabel.core.protocols import Codes, ScoredExample, TrainingSet
from pixlabel.core.threads import thread_map
from pixlabel.learn.budget import within_budget
from pixlabel.learn.chi2_svm import Chi2Svm
from pixlabel.learn.fusion import fusion_weights

if TYPE_CHECKING:
    from pixlabel.config.methods.chi2 import GlobalSvmCalibration, GlobalSvmSettings

MOST_IMAGES = 2000  # memory and time grow with their square
FEWEST_IMAGES = 10  # below which only validation images can switch the prior on
USUAL_WEIGHT = 1.0  # the paper's plain product
PULL = 2.0  # of the usual weight, against the evidence of one validation image
CALIBRATION_SCORES = 500_000
LOWEST_SCORE = -20.0  # in calibration, below a cell's best


@dataclass(frozen=True)
class GlobalSvm:
    svm: Chi2Svm
    frequencies: Array  # (classes,): the share of training images with each. The SVM knows those above 0.
    weight: float  # the power of the global posterior in the product
    correction: float  # the power of the frequencies that the posterior is divided by

    @classmethod
    def fit(cls, training: TrainingSet, settings: "GlobalSvmSettings") -> Self:
        words, seed = settings.words, settings.seed
        chosen = within_budget(training.class_pixels, np.ones(len(training.pixels)), MOST_IMAGES, seed=seed)
        histograms = thread_map(lambda i: _histogram(training.examples[i].codes, words), chosen.tolist())
        pixels = training.class_pixels[chosen]
        frequencies = (pixels > 0).mean(axis=0)
        shares = pixels[:, frequencies > 0] / np.maximum(pixels.sum(axis=1, keepdims=True), 1)
        svm = Chi2Svm.fit(
            np.array(list(histograms)),
            shares,
            cost=settings.global_c,
            gamma=settings.global_gamma,
            folds=settings.global_folds,
            seed=seed,
        )
        return cls(svm, frequencies, USUAL_WEIGHT * (len(chosen) >= FEWEST_IMAGES), 0.0)

    def calibrated(self, examples: Sequence[ScoredExample], settings: "GlobalSvmCalibration") -> Self:
        corrected = replace(self, correction=settings.global_frequency_correction)
        weight = settings.global_weight
        if weight is None or not self.weight:  # from a few images, it must prove itself
            weight = corrected._likeliest_weight(examples)
        return replace(corrected, weight=weight)

    def log_prior(self, codes: Codes) -> Array:
        return np.float32(self.weight) * self.evidence(codes)[None, None]

    def evidence(self, codes: Codes) -> Array:
        """(classes,): the log of how much likelier each class is than usual. 0 for those never seen."""
        known = self.frequencies > 0
        histogram = _histogram(codes, self.svm.histograms.shape[1])
        usual = self.frequencies[known] ** self.correction
        evidence = np.zeros(len(known), np.float32)
        evidence[known] = self.svm.log_posteriors(histogram[None])[0] - np.log(usual / usual.sum())
        return evidence

    def _likeliest_weight(self, examples: Sequence[ScoredExample]) -> float:
        def sample(index: int) -> tuple[Array, Array, Array]:
            count = cells(CALIBRATION_SCORES, len(examples) * len(self.frequencies))
            scores, labels = _random_cells(examples[index], count, index)
            return scores, np.broadcast_to(self.evidence(examples[index].codes), scores.shape), labels

        samples = [found for found in thread_map(sample, range(len(examples))) if len(found[0])]
        if not samples:
            return self.weight
        scores, evidence, labels = map(np.concatenate, zip(*samples, strict=True))
        usual = np.array([self.weight])
        return float(fusion_weights(scores, evidence[..., None], labels, usual, PULL / len(samples))[0])


def _histogram(codes: Codes, words: int) -> Array:
    found = codes["words"].values
    return (np.bincount(found.ravel(), minlength=words) / found.size).astype(np.float32)


def _random_cells(example: ScoredExample, count: int, seed: int) -> tuple[Array, Array]:
    """The scores and labels of cells whose class the classifier knows."""
    labels = cell_labels(example.labels, example.scores.stride).ravel()
    picked = np.random.default_rng(seed).permutation(np.flatnonzero(labels != VOID))[:count]
    scores, labels = example.scores.values.reshape(len(labels), -1)[picked], labels[picked]
    known = np.isfinite(scores[np.arange(len(labels)), labels])
    return np.maximum(scores - scores.max(axis=1, keepdims=True), LOWEST_SCORE)[known], labels[known]
