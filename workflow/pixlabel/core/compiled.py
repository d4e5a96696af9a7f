"""The decorator for inner loops, and a cache of their machine code that many jobs can share.

numba has no public way to any of the three changes below. So pyproject.toml bounds its version, and
tests/core/test_compiled.py fails if a release changes what they rest on.
"""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.extending import _Intrinsic, is_jitted
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., object])

FAST_BUT_KEEPS_INFINITIES = {"contract", "reassoc", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL.

    The kernels that it calls are inlined, or a call would reach one copy when freshly compiled and another
    from the cache, which rounds differently. Import those of other files by name, so that they are watched.
    """
    compiled: Any = numba.njit(
        nogil=True, error_model="numpy", forceinline=True, fastmath=FAST_BUT_KEEPS_INFINITIES
    )(function)
    with suppress(RuntimeError):  # nowhere to write, not even the user's cache: compile in each process
        compiled._cache = _QuickCache(function)
        compiled._cache._cache_file.__class__ = _FilesNamedByKey
        compiled._cache._cache_file._source_stamp = _source_stamp(function.__module__)
    return cast(Function, compiled)


@cache
def _source_stamp(module: str) -> str:
    """Of a file and of those whose kernels it imports. numba itself would watch only the first."""
    names = vars(sys.modules[module])
    others = {each.__module__ for each in names.values() if is_jitted(each) or isinstance(each, _Intrinsic)}
    stamps = "".join(map(_source_stamp, sorted(others - {module})))
    return hashlib.sha256(Path(names["__file__"]).read_bytes() + stamps.encode()).hexdigest()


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
