"""Short trials of `auto`'s candidates, on a quarter of the training data that they have not seen."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pixlabel.core.grid import VOID, Array, Window
from pixlabel.core.lazy import Lazy
from pixlabel.core.protocols import Classifier, Example, TrainingSet
from pixlabel.core.threads import thread_map
from pixlabel.learn.budget import affordable_turns, taking_turns
from pixlabel.learn.network import softmax
from pixlabel.learn.quality import mean_iou, tally
from pixlabel.learn.temperature import honest_temperature
from pixlabel.parts.classifiers.context_network import ContextNetwork
from pixlabel.parts.classifiers.filter_network import FilterNetwork
from pixlabel.parts.classifiers.patch_network import PatchNetwork
from pixlabel.parts.classifiers.unet import Course

if TYPE_CHECKING:
    from pixlabel.config.methods.auto import Candidate, Trials

KINDS: dict[str, Any] = {"quick": FilterNetwork, "combined": ContextNetwork, "dinov2": PatchNetwork}
TRIAL_EFFORT, FINAL_EFFORT = 0.15, 0.62
JUDGED_PIXELS, JUDGED_SCORES = 2_500_000, 3_000_000
PARTS = 4  # shares come in quarters

FULL_TRAINING = 0.06  # of its errors, about what a U-Net loses after its trial, beyond what the others do

# In mean IoU
FLAWLESS = 0.985  # which leaves slower methods nothing to add
OUT_OF_REACH = 0.1  # behind the best. Such a candidate could help a blend only by chance.
LEAST_GAIN = 0.001  # for which one more member is worth its time
SPARSE_LEAD = 0.05  # over `quick`. Strokes avoid borders, and so flatter methods that blur them.


class Outcome(NamedTuple):
    shares: dict["Candidate", float]
    why: str = ""  # it goes on from the choice
    temperature: float = 1.0  # that suited the held-out data


class Contest:
    """The candidates. A U-Net's trial is the start of its training, so it can afford to be long."""

    def __init__(self, training: TrainingSet, settings: "Trials") -> None:
        self._training, self._settings = training, settings
        self.taught, self.held_out = divided(training)
        self._courses: dict[Candidate, Course] = {}

    @property
    def is_possible(self) -> bool:
        return bool(self.taught.class_pixels.any() and self.held_out.class_pixels.any())

    def trial(self, name: "Candidate") -> Classifier:
        if name in KINDS:
            return self._fitted(name, self.taught)
        self._courses[name] = Course(self._training, self._keys(name))
        return self._courses[name].teach(self.taught, TRIAL_EFFORT)

    def final(self, name: "Candidate", unets: int) -> Classifier:
        """On all the examples. The `unets` that go on share what the trials leave of the effort."""
        if name in KINDS:
            return self._fitted(name, self._training)
        if name not in self._courses and self.is_possible:  # so that a pinned choice gives the same model
            self.trial(name)
        course = self._courses.get(name) or Course(self._training, self._keys(name))
        return course.teach(self._training, FINAL_EFFORT / unets)

    def _fitted(self, name: "Candidate", training: TrainingSet) -> Classifier:
        fitted: Classifier = KINDS[name].fit(training, self._keys(name))
        return fitted

    def _keys(self, name: "Candidate") -> Any:
        return self._settings.candidate(name).settings


def run_trials(contest: Contest, settings: "Trials") -> Outcome:
    held_out = contest.held_out
    if not contest.is_possible:
        return Outcome({settings.candidates[0]: 1.0}, ": there are too few labels for a trial")
    judged = affordable_turns(held_out.class_pixels, held_out.pixels, JUDGED_PIXELS)
    count = JUDGED_SCORES // held_out.class_count // len(judged)
    share = min(1.0, count * len(judged) / held_out.class_pixels[judged].sum())

    def picked(index: int) -> Array:
        labels = held_out.examples[index].labels
        return (labels != VOID) & (np.random.default_rng(index).random(labels.shape) < share)

    def trial(name: "Candidate") -> Array:
        fitted, found = contest.trial(name), []
        for index in judged:
            example = held_out.examples[index]
            found.append(softmax(fitted.log_probabilities(example.codes, example.window)[picked(index)]))
        return np.concatenate(found)

    labels = np.concatenate([held_out.examples[index].labels[picked(index)] for index in judged])
    first, *others = settings.candidates
    chances = {first: trial(first)}
    if _score(chances[first], labels) < FLAWLESS:
        chances |= zip(others, thread_map(trial, others), strict=True)
    shares, score = best_shares(chances, labels, sparse=settings.sparse)
    each = ", ".join(f"{name} {100 * _score(own, labels):.1f}" for name, own in chances.items())
    together = f", the blend {100 * score:.1f}" if len(shares) > 1 else ""
    why = f". Mean IoU in short trials on held-out training data: {each}{together}"
    return Outcome(shares, why, honest_temperature(np.log(_mixed(chances, shares)), labels))


def best_shares(
    chances: Mapping["Candidate", Array], labels: Array, *, sparse: bool
) -> tuple[dict["Candidate", float], float]:
    """From each candidate's (n, classes) probabilities. Also their mean IoU together."""
    alone = {name: _score(own, labels) for name, own in chances.items()}
    close = [name for name in chances if alone[name] > max(alone.values()) - OUT_OF_REACH]
    blends = [
        {name: part / PARTS for name, part in zip(close, parts, strict=True) if part}
        for parts in product(range(PARTS, -1, -1), repeat=len(close))
        if sum(parts) == PARTS
    ]
    scores = [_score(_mixed(chances, blend), labels) for blend in blends]

    def merit(index: int) -> float:
        blend = blends[index]
        unets = sum(share for name, share in blend.items() if name not in KINDS)
        lead = SPARSE_LEAD * (sparse and blend == {"quick": 1})
        return scores[index] + FULL_TRAINING * (1 - max(scores)) * unets - LEAST_GAIN * len(blend) + lead

    best = max(range(len(blends)), key=merit)
    return blends[best], scores[best]


def _mixed(chances: Mapping["Candidate", Array], shares: Mapping["Candidate", float]) -> Array:
    return np.asarray(np.sum([share * chances[name] for name, share in shares.items()], axis=0))


def _score(chances: Array, labels: Array) -> float:
    return mean_iou(tally(labels, chances.argmax(axis=1)))


def divided(training: TrainingSet) -> tuple[TrainingSet, TrainingSet]:
    """What a trial learns from, and what judges it: whole images or groups, or else a side of each image."""
    _, groups = np.unique(
        training.groups if len(training.groups) else range(len(training.pixels)), return_inverse=True
    )
    if groups.max() + 1 < PARTS:
        return _side(training, held_out=False), _side(training, held_out=True)
    pixels = np.zeros((groups.max() + 1, training.class_count))
    np.add.at(pixels, groups, training.class_pixels)
    held_out = np.zeros(len(pixels), bool)
    for group in taking_turns(pixels, seed=0)[PARTS - 1 :: PARTS]:
        held_out[group] = True
        # No class may leave training.
        held_out[group] = pixels[~held_out].sum(axis=0)[pixels[group] > 0].all()
    return training.only(np.flatnonzero(~held_out[groups])), training.only(np.flatnonzero(held_out[groups]))


def _side(training: TrainingSet, *, held_out: bool) -> TrainingSet:
    def example(index: int) -> Example:
        whole = training.examples[index]
        height, width = whole.labels.shape
        labels, right = np.full_like(whole.labels, VOID), width - width // PARTS
        kept = Window(0, right, height, width) if held_out else Window(0, 0, height, right)
        labels[kept.slices()] = whole.labels[kept.slices()]
        return replace(whole, labels=labels)

    examples = Lazy(len(training.pixels), example)
    counts = np.array(
        [np.bincount(each.labels.ravel(), minlength=VOID)[: training.class_count] for each in examples]
    )
    side = replace(training, examples=examples, class_pixels=counts)
    return side.only(np.flatnonzero(counts.any(axis=1)))
