from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pixlabel.core.threads import using_threads
from pixlabel.learn import jointboost
from pixlabel.learn.jointboost import Weighted, add_votes, boost
from pixlabel.learn.stumps import answers, best_stumps, histograms
from pixlabel.learn.texture_layout import LEVEL_OF, Layouts, random_filters

quick = settings(max_examples=25)
LEVELS = 6


@dataclass
class Table:
    """A candidate is the number of a row of levels."""

    rows: np.ndarray

    def __getitem__(self, which):
        return Table(self.rows[:, which])

    def levels(self, candidates):
        return np.ascontiguousarray(self.rows[candidates[:, 0]])


def problem(samples, classes, features, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(samples) % classes).astype(np.uint8)
    means = rng.uniform(1.5, LEVELS - 1.5, (features, classes))
    return rng.normal(means[:, labels], 1.5).clip(0, LEVELS - 1).astype(np.uint8, order="C"), labels


def naive_stump(levels, z, w, threshold, members):
    """Each (sample, class) pair's answer, and the weighted squared error."""
    shared = np.isin(np.arange(z.shape[1]), members)
    h = np.tile((w * z).sum(0) / w.sum(0), (len(z), 1))
    for side in levels <= threshold, levels > threshold:
        group = np.outer(side, shared)
        if group.any():
            h[group] = np.average(z[group], weights=w[group])
    return h, (w * (z - h) ** 2).sum()


@quick
@given(seed=st.integers(0, 1000), classes=st.integers(2, 4))
def test_the_stump_equals_a_naive_greedy_search_and_never_beats_brute_force(seed, classes):
    levels, labels = problem(40, classes, 1, seed)
    w = np.random.default_rng(seed).uniform(0.1, 2, (40, classes)).astype(np.float32)
    z = 2 * np.eye(classes)[labels] - 1

    def error(members):
        return min(naive_stump(levels[0], z, w, threshold, members)[1] for threshold in range(LEVELS))

    members, greedy = [], np.inf
    while len(members) < classes:
        members = min(([*members, c] for c in range(classes) if c not in members), key=error)
        greedy = min(greedy, error(members))
    brute_force = min(error(np.flatnonzero(subset)) for subset in product((0, 1), repeat=classes))

    sums = histograms(levels, labels, w, LEVELS)
    stumps = best_stumps(sums)
    threshold, shared = int(stumps.thresholds[0]), stumps.shared[0]
    h, ours = naive_stump(levels[0], z, w, threshold, np.flatnonzero(shared))
    assert ours == pytest.approx(greedy, rel=1e-5)
    assert ours >= brute_force - 1e-4
    assert w.sum() - stumps.gains[0] == pytest.approx(ours, rel=1e-5)
    np.testing.assert_allclose(answers(sums[0], threshold, shared)[1 * (levels[0] > threshold)], h, atol=1e-5)


def test_classes_that_a_feature_splits_alike_share_its_stump():
    labels = np.arange(4, dtype=np.uint8).repeat(10)
    levels = (labels < 2).astype(np.uint8)[None]
    shared = best_stumps(histograms(levels, labels, np.ones((40, 4), np.float32), 2)).shared[0]
    assert shared.tolist() in ([True, True, False, False], [False, False, True, True])


def train(levels, labels, first_sample, rounds=25):
    offers = [np.arange(len(levels))[:, None]] * rounds
    rng = np.random.default_rng(0)
    return list(boost(Table(levels), labels, offers, level_count=LEVELS, first_sample=first_sample, rng=rng))


def test_loss_falls_and_is_that_of_the_summed_answers():
    levels, labels = problem(3000, 5, 40)
    rounds = train(levels, labels, 256)
    assert (np.diff([each.loss for each in rounds]) < 0).all()
    scores = np.zeros((5, 3000), np.float32)
    for each in rounds:
        add_votes(levels[each.candidate], np.uint8([each.threshold]), each.answers[None], scores)
    z = 2 * np.eye(5)[labels] - 1
    assert rounds[-1].loss == pytest.approx(np.exp(-z * scores.T).sum(axis=1).mean(), rel=1e-4)
    assert rounds[-1].accuracy == pytest.approx((scores.argmax(axis=0) == labels).mean(), abs=1e-3)


def test_racing_on_samples_learns_as_much_as_the_plain_pass():
    levels, labels = problem(6000, 5, 40)
    assert train(levels, labels, 512)[-1].loss < 1.03 * train(levels, labels, 0)[-1].loss


def test_threads_do_not_change_the_result(monkeypatch):
    monkeypatch.setattr(jointboost, "PIECE", 500)
    levels, labels = problem(3000, 4, 30)
    alone = train(levels, labels, 128, rounds=6)
    with using_threads(3):
        together = train(levels, labels, 128, rounds=6)
    np.testing.assert_array_equal([each.answers for each in alone], [each.answers for each in together])


def test_separable_classes_stay_right_after_their_weights_vanish():
    labels = np.uint8([0, 1] * 5)
    last = train(labels[None], labels, 0, rounds=150)[-1]
    assert last.accuracy == 1
    assert 0 < last.loss < 1e-17


@quick
@given(totals=st.lists(st.floats(1e-6, 1e3), min_size=1, max_size=50), size=st.integers(1, 200))
def test_samples_are_drawn_in_proportion_to_their_weight(totals, size):
    totals, identities = np.array(totals), np.arange(len(totals), dtype=np.uint8)
    everything = Weighted(Table(identities[None]), identities, np.float32(totals[:, None] * [0.25, 0.75]))
    sample = everything.sample(totals, size, np.random.default_rng(size))
    drawn = np.bincount(sample.labels, minlength=len(totals))
    assert np.abs(drawn - size * totals / totals.sum()).max() <= 1
    np.testing.assert_allclose(sample.weights, [[0.25, 0.75]] * size, rtol=1e-5)


@quick
@given(height=st.integers(1, 60), width=st.integers(1, 60), seed=st.integers(0, 99))
def test_layout_filters_count_the_pixels_of_their_texton(height, width, seed):
    rng = np.random.default_rng(seed)
    maps = [rng.integers(4, size=shape, dtype=np.uint8) for shape in ((height, width), (11, 17))]
    chosen = [rng.integers(0, -(-np.array(each.shape) // 5), (6, 2)) for each in maps]
    textons = np.array([1, 3])
    filters = random_filters(rng, 10, textons=2, smallest=5, largest=60, reach=40)

    def count(texton_map, cell, row):
        top, left, bottom, right = (5 * (np.tile(cell, 2) + row[1:])).clip(0)
        return (texton_map[top:bottom, left:right] == textons[row[0]]).sum()

    places = [(each, cell) for each, wanted in zip(maps, chosen, strict=True) for cell in wanted]
    expected = [[count(*place, row) for place in places] for row in filters]
    np.testing.assert_array_equal(Layouts.of(maps, chosen, textons).levels(filters), LEVEL_OF[expected])


def test_counts_are_exact_where_the_integral_image_wraps():
    layouts = Layouts.of([np.zeros((600, 600), np.uint8)], [np.argwhere(np.ones((60, 60)))], np.array([0]))
    levels = layouts.levels(np.int32([[0, 0, 0, 51, 51], [0, 30, 30, 31, 31]]))
    assert (levels == LEVEL_OF[[[255 * 255], [25]]]).all()


def test_random_rectangles_keep_to_their_limits():
    filters = random_filters(np.random.default_rng(0), 9000, textons=3, smallest=10, largest=50, reach=20)
    sides, centres = filters[:, 3:] - filters[:, 1:3], (filters[:, 3:] + filters[:, 1:3] - 1) / 2
    assert (sides.min(), sides.max()) == (2, 10)
    assert np.abs(centres).max() <= 4.5
