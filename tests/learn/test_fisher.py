import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from pixlabel.core.grid import Grid
from pixlabel.learn.codebook import UNIT, Codebook
from pixlabel.learn.fisher import LinearModel, Windows, fisher_logits, fisher_vectors
from pixlabel.learn.folded_softmax import fit_folds, packed

WORDS, STRIDE = 5, 6


def logits(model, vectors):
    return vectors @ model[:-1] + model[-1]


def naive_fisher_vector(codes, centre, radii, skip):
    vector = np.zeros((WORDS, 2, codes.shape[-1] - 1))
    for row, column, scale in np.ndindex(codes.shape[:3]):
        if row % skip == 0 and column % skip == 0:
            distances = abs((np.array([row, column]) + 0.5) * STRIDE - centre)
            word, *residual = codes[row, column, scale]
            z = np.array(residual) / UNIT
            vector[word] += np.maximum(1 - distances / radii, 0).prod() * np.array([z, (z**2 - 1) / 2**0.5])
    roots = (np.sign(vector) * np.sqrt(abs(vector))).ravel()
    return roots / max(np.linalg.norm(roots), 1e-9)


@settings(max_examples=15)
@given(rows=st.integers(1, 9), columns=st.integers(1, 9), radius=st.integers(8, 80), skip=st.integers(1, 2))
def test_fisher_vectors_match_their_formula(rows, columns, radius, skip):
    rng = np.random.default_rng(radius)
    codes = rng.integers(-127, 128, (rows, columns, 2, 2 + radius % 40), np.int8)
    codes[..., 0] %= WORDS
    centres, radii = rng.uniform(0.4, 1, (51, 2)) * (rows, columns) * STRIDE, (radius, 1.5 * radius)
    expected = [naive_fisher_vector(codes, centre, radii, skip) for centre in centres]
    windows = Windows.of(Grid(codes, STRIDE), centres, radii, skip)
    np.testing.assert_allclose(fisher_vectors(windows, WORDS), expected, atol=1e-3)
    model = rng.standard_normal((len(expected[0]) + 1, 1 + radius % 21), np.float32)
    found = fisher_logits(windows, LinearModel.of(model, WORDS))
    np.testing.assert_allclose(found, logits(model, np.array(expected)), atol=2e-3)


def test_a_code_gives_back_its_descriptor():
    rng = np.random.default_rng(0)
    descriptors = (rng.standard_normal((2000, 4)) @ rng.standard_normal((4, 12)) + 3).astype(np.float32)
    book = Codebook.fit(descriptors, words=WORDS, dimensions=4, seed=0)
    words, residuals = np.split(book.encode(descriptors), [1], axis=1)
    points = book.centres[words[:, 0]] + residuals / UNIT * book.deviations[words[:, 0]]
    assert np.abs(points @ book.components.T + book.mean - descriptors).mean() < 0.02
    assert 0.8 < (residuals / UNIT).std() < 1


def test_one_repeated_descriptor_makes_a_codebook():
    descriptors = np.ones((3, 6), np.float32)
    assert not Codebook.fit(descriptors, words=WORDS, dimensions=32, seed=0).encode(descriptors).any()


def noisy_classes(count, rng):
    labels = rng.integers(3, size=count)
    vectors = rng.standard_normal((count, 300)).astype(np.float32) + 0.25 * (
        np.arange(300) % 3 == labels[:, None]
    )
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32), labels


def test_each_fold_is_as_accurate_as_scikit_learn():
    rng = np.random.default_rng(0)
    (vectors, labels), (new, truth) = noisy_classes(2000, rng), noisy_classes(2000, rng)
    folds = np.arange(2000) % 2
    for fold, model in enumerate(fit_folds(packed(vectors), labels, folds, 2, class_count=4, seed=0)):
        reference = LogisticRegression().fit(vectors[folds != fold], labels[folds != fold]).score(new, truth)
        assert (logits(model, new).argmax(axis=1) == truth).mean() > reference - 0.02


def test_a_model_never_sees_its_own_fold():
    vectors, labels = noisy_classes(600, np.random.default_rng(0))
    folds = np.arange(600) % 2
    wrong = np.where(folds == 0, (labels + 1) % 3, labels)
    blind, misled = fit_folds(packed(vectors), wrong, folds, 2, class_count=3, seed=0)
    assert (logits(blind, vectors).argmax(axis=1) == labels).mean() > 0.85
    assert (logits(misled, vectors).argmax(axis=1) == labels).mean() < 0.15
