"""Softmax regression once for each held-out fold, all in the same passes over the data."""

import numpy as np

from pixlabel.core.grid import Array
from pixlabel.learn.network import BATCH, batches, softmax

RATE = 1.2  # for each sample, since a vector has unit length
DECAY = 1e-5
EPOCHS = 4
LEVELS = 127  # int8 steps to one


def packed(vectors: Array) -> Array:
    """Unit vectors in a quarter of the memory."""
    return np.rint(vectors * LEVELS).astype(np.int8)


def fit_folds(
    vectors: Array, labels: Array, folds: Array, fold_count: int, class_count: int, seed: int
) -> Array:
    """(fold_count, length + 1, class_count): weights, then biases. Model f never sees the samples of fold f.

    `vectors` are `packed`. Plain stochastic descent is enough, because Fisher vectors are nearly white.
    """
    mean = vectors.mean(axis=0, dtype=np.float32)
    weights = np.zeros((fold_count * class_count, len(mean)), np.float32)
    counts = np.bincount(labels, minlength=class_count)
    biases = np.tile(np.log((counts + 1e-3) / len(labels)), fold_count).astype(np.float32)
    steps = EPOCHS * -(-len(labels) // BATCH)
    for step, chosen in zip(range(steps), batches(len(labels), np.random.default_rng(seed)), strict=False):
        rate = RATE * (1 - step / steps)
        batch = vectors[chosen] - mean
        errors = softmax((batch @ weights.T / LEVELS + biases).reshape(BATCH, fold_count, class_count))
        errors[np.arange(BATCH), :, labels[chosen]] -= 1
        errors[folds[chosen, None] == np.arange(fold_count)] = 0
        errors = errors.reshape(BATCH, -1)
        weights *= 1 - rate * BATCH * DECAY
        weights -= (errors * (rate / LEVELS)).T @ batch
        biases -= errors.mean(axis=0) * rate
    models = np.column_stack([weights, biases - weights @ mean / LEVELS])
    return np.ascontiguousarray(models.reshape(fold_count, class_count, -1).transpose(0, 2, 1))
