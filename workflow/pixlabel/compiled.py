"""The decorator for inner loops."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL.

    A kernel calls only kernels of its own file, because numba's cache watches no other.
    """
    fast_but_keeps_infinities = {"contract", "reassoc", "nsz", "arcp"}
    compile_lazily = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fast_but_keeps_infinities)
    return cast(Function, compile_lazily(function))
