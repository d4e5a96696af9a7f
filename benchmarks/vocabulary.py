"""Our k-means and principal components against scikit-learn's, at the sizes that vocabularies have."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from pixlabel.api.stages.vocabulary import VECTORS
from pixlabel.core.grid import Array
from pixlabel.features.rootsift import RootSift
from pixlabel.learn.codebook import principal_components
from pixlabel.learn.kmeans import kmeans, nearest
from pixlabel.parts.encoding import sample


def rows(images: Sequence[Array]) -> Iterator[dict[str, object]]:
    """CPU seconds on one thread. Each vocabulary is a job of its own, and so pays for its imports."""
    sift = RootSift(8, (2, 3, 4, 5))
    points = np.concatenate([sample(sift, image, 0).reshape(-1, 128) for image in images])[:VECTORS]
    ours, theirs = _import_seconds("scipy.sparse"), _import_seconds("sklearn.cluster, sklearn.decomposition")
    yield {"What": "imports", "Ours": f"{ours:.2f}", "scikit-learn": f"{theirs:.2f}"}
    yield {
        "What": "48 principal components of 128",
        "Ours": f"{_timed(lambda: principal_components(points - points.mean(axis=0), 48))[1]:.2f}",
        "scikit-learn": f"{_timed(lambda: PCA(48).fit(points))[1]:.2f}",
    }
    for words, length in ((32, 48), (1000, 128)):
        yield _clusters(np.ascontiguousarray(points[:, :length]), words)


def _clusters(points: Array, words: int) -> dict[str, object]:
    """From random starts and with 15 iterations, in both."""
    theirs = KMeans(words, init="random", n_init=1, max_iter=15, tol=0, random_state=0)
    row: dict[str, object] = {"What": f"{words} words of {points.shape[1]}; mean squared distance"}
    for name, fit in {
        "Ours": lambda: kmeans(points, words, seed=0),
        "scikit-learn": lambda: theirs.fit(points).cluster_centers_,
    }.items():
        centres, seconds = _timed(fit)
        row[name] = (
            f"{seconds:.2f}; {np.square(points - centres[nearest(points, centres)]).sum(axis=1).mean():.4f}"
        )
    return row


def _timed(work: Callable[[], Array]) -> tuple[Array, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def _import_seconds(modules: str) -> float:
    code = (
        f"import numpy; from time import process_time as now; t = now(); import {modules}; print(now() - t)"
    )
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))
