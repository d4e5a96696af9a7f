"""k-means, with sums that do not depend on the number of threads."""

import numpy as np

from pixlabel.core.grid import Array
from pixlabel.core.threads import thread_map

BLOCK = 1024  # points whose distances stay in the processor's cache


def nearest(points: Array, centres: Array) -> Array:
    """The index of each float32 point's nearest centre, by one matrix product for each block."""
    half_norms = 0.5 * np.einsum("ij,ij->i", centres, centres)
    transposed = np.ascontiguousarray(centres.T)
    indices = np.empty(len(points), np.intp)
    for start in range(0, len(points), BLOCK):
        closeness = points[start : start + BLOCK] @ transposed
        closeness -= half_norms
        closeness.argmax(axis=1, out=indices[start : start + BLOCK])
    return indices


def kmeans(points: Array, count: int, *, seed: int, iterations: int = 15) -> Array:
    """(count, length) centres by Lloyd's method. With too few points, some centres repeat."""
    from scipy import sparse  # labelling needs `nearest` only, and starts sooner without SciPy

    rng = np.random.default_rng(seed)
    centres = points[rng.choice(len(points), count, replace=len(points) < count)]
    pieces = np.split(points, range(8 * BLOCK, len(points), 8 * BLOCK))
    for _ in range(iterations):
        assigned = np.concatenate(list(thread_map(lambda piece: nearest(piece, centres), pieces)))
        members = sparse.csc_array(
            (np.ones(len(points), np.float32), assigned, np.arange(len(points) + 1)),
            shape=(count, len(points)),
        )
        sizes = np.bincount(assigned, minlength=count)
        used = sizes > 0
        centres[used] = (members @ points)[used] / sizes[used, None]
    return centres
