"""The decorator for inner loops, and a cache of their machine code that many jobs can share.

numba has no public way to either of the two changes below. So pyproject.toml bounds its version, and
tests/core/test_compiled.py fails if a release changes what they rest on.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., object])

FAST_BUT_KEEPS_INFINITIES = {"contract", "reassoc", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL.

    A kernel calls only kernels of its own file, because numba's cache watches no other. They are inlined,
    or a call would reach one copy when freshly compiled and another from the cache, which rounds differently.
    """
    compiled: Any = numba.njit(
        nogil=True, error_model="numpy", forceinline=True, fastmath=FAST_BUT_KEEPS_INFINITIES
    )(function)
    with suppress(RuntimeError):  # nowhere to write, not even the user's cache: compile in each process
        compiled._cache = _QuickCache(function)
        compiled._cache._cache_file.__class__ = _FilesNamedByKey
    return cast(Function, compiled)


class _QuickCache(FunctionCache):
    def load_overload(self, signature: object, context: object) -> object:
        # numba would first import its whole compiler, and SciPy. Finished code needs only the allocator.
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class _FilesNamedByKey(IndexDataCacheFile):
    """numba numbers its files and lists them in an index. Jobs that compile at the same time, for two types
    or two kinds of processor, can take the same number, and later jobs then run the wrong code."""

    def save(self, key: object, data: object) -> None:
        self._save_data(self._name(key), data)

    def load(self, key: object) -> object:
        with suppress(OSError):
            return self._load_data(self._name(key))
        return None

    def _name(self, key: object) -> str:
        identity = repr((key, self._source_stamp, self._version)).encode()
        return str(self._data_name(int(hashlib.sha256(identity).hexdigest()[:16], 16)))
