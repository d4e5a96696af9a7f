"""Products of small matrices inside a kernel, where a call of BLAS would cost more than the arithmetic."""

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
from pixlabel.core.lanes import LANES, load, store

ROWS = 6  # whose sums fill the registers of AVX2
NO_FLOOR = np.float32(-np.inf)


@kernel
def multiply(left: Array, right: Array, start: Array, floor: np.float32, out: Array) -> None:
    """`out = maximum(start + left @ right, floor)`, where `start` has one row or all, and may be `out`.

    The columns of `right` are whole lanes. Surplus columns of `left` are ignored.
    """
    last, own = len(left) - 1, int(len(start) > 1)
    for r0 in range(0, len(left), ROWS):
        # Past the end, the last row is computed again.
        r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
        r4, r5 = min(r0 + 4, last), min(r0 + 5, last)
        for column in range(0, right.shape[1], LANES):
            s0, s1 = load(start, (r0 * own, column)), load(start, (r1 * own, column))
            s2, s3 = load(start, (r2 * own, column)), load(start, (r3 * own, column))
            s4, s5 = load(start, (r4 * own, column)), load(start, (r5 * own, column))
            for k in range(len(right)):
                weights = load(right, (k, column))
                s0, s1, s2 = (
                    s0 + left[r0, k] * weights,
                    s1 + left[r1, k] * weights,
                    s2 + left[r2, k] * weights,
                )
                s3, s4, s5 = (
                    s3 + left[r3, k] * weights,
                    s4 + left[r4, k] * weights,
                    s5 + left[r5, k] * weights,
                )
            store(out, (r0, column), max(s0, floor))
            store(out, (r1, column), max(s1, floor))
            store(out, (r2, column), max(s2, floor))
            store(out, (r3, column), max(s3, floor))
            store(out, (r4, column), max(s4, floor))
            store(out, (r5, column), max(s5, floor))
