"""How much each further source of evidence should count beside a classifier's scores."""

import numpy as np

from pixlabel.core.grid import Array
from pixlabel.learn.network import softmax

LEAST_SHARPNESS = 0.25


def fusion_weights(scores: Array, evidence: Array, labels: Array, usual: Array, pull: float) -> Array:
    """The non-negative weights of `evidence` (n, classes, sources) under which the labels are likeliest.

    The scores' sharpness and their leaning to common classes are fitted too, so that no source is credited
    for mending those. `pull` draws the weights to `usual`.
    """
    from scipy.optimize import minimize

    commonness = np.log(np.bincount(labels, minlength=scores.shape[1]) + 1, dtype=np.float32)
    terms = np.dstack([scores, np.broadcast_to(commonness, scores.shape), evidence])
    true = np.arange(len(labels)), labels
    start = np.array([1, 0, *usual])

    def loss(weights: Array) -> tuple[float, Array]:
        errors = softmax(terms @ weights)
        value = -np.log(errors[true]).mean() + pull / 2 * np.square(weights - start).sum()
        errors[true] -= 1
        return value, np.tensordot(errors, terms) / len(labels) + pull * (weights - start)

    bounds = [(LEAST_SHARPNESS, None), (None, None), *[(0, None)] * len(usual)]
    sharpness, _, *weights = minimize(loss, start, jac=True, bounds=bounds).x
    return np.array(weights) / sharpness
