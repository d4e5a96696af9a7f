"""Classes for the pixels that nobody marked, from two learners that err in different ways."""

import numpy as np

from pixlabel.core.grid import Array
from pixlabel.learn.network import softmax

PATCH_PENALTY, PLAIN_PENALTY, COST = 2.0, 1.0, 0.04
TREES, LEAF = 24, 3
LEAST_VOTE = 0.02  # so that the trees veto no class
TOWARDS_SHARES = 0.3


def pseudo_logits(marked: Array, labels: Array, unmarked: Array, patch_means: Array, seed: int) -> Array:
    """(len(unmarked), classes), for the classes of `np.unique(labels)`.

    All are standardised features. `unmarked` is an even sample of the images, and `patch_means` one of means
    over small squares.
    """
    from sklearn import config_context
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.linear_model import LogisticRegression

    # A direction costs as much as it varies over the images. One that varies slowly costs more: a stroke
    # shows only one value of it, and so seems to tell the classes apart by chance.
    penalty = (
        _moments(unmarked) + PATCH_PENALTY * _moments(patch_means) + PLAIN_PENALTY * np.eye(marked.shape[1])
    )
    whitening = np.linalg.inv(np.linalg.cholesky(penalty)).T
    linear = LogisticRegression(C=COST, class_weight="balanced", max_iter=1000, tol=1e-3).fit(
        marked @ whitening, labels
    )
    trees = ExtraTreesClassifier(TREES, min_samples_leaf=LEAF, class_weight="balanced", random_state=seed)
    with config_context(skip_parameter_validation=True):  # of each tree, which a painter would wait for
        votes = trees.fit(marked, labels).predict_proba(unmarked)
    logits = np.log(linear.predict_proba(unmarked @ whitening) + 1e-12) + np.log(votes + LEAST_VOTE)
    # Strokes say little about how common a class is. The predictions say more.
    return logits + TOWARDS_SHARES * np.log(softmax(logits).mean(axis=0))


def _moments(samples: Array) -> Array:
    return samples.T.astype(np.float64) @ samples / len(samples)
