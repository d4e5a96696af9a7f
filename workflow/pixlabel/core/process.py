"""Settings for the processes that are ours alone: the command and the jobs. The API changes none of them."""

import atexit
import ctypes
import gc
import logging
import os
import sys
import time

M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8  # from glibc's malloc.h

may_fork = False  # a caller's process may hold anything, and other systems' libraries do not survive a fork


def cpu_seconds() -> float:
    """With those of the worker processes that have ended."""
    workers = os.times()
    return time.process_time() + workers.children_user + workers.children_system


def show_messages() -> None:
    """Our progress, and the warnings of libraries."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("pixlabel").setLevel(logging.INFO)
    logging.getLogger("tifffile").setLevel(logging.ERROR)  # it warns of GDAL's tags, which GDAL reads for us


def tune_process() -> None:
    """Call this before NumPy is imported."""
    global may_fork
    may_fork = sys.platform == "linux"
    # All threads come from `threads`, so no library needs a pool.
    os.environ.update(
        OMP_NUM_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
        MKL_NUM_THREADS="1",
        VECLIB_MAXIMUM_THREADS="1",
        OPENCV_FOR_THREADS_NUM="1",
        ZARR_THREADING__MAX_WORKERS="1",
    )
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # or it reads every installed package's metadata
    # Looking for cycles among the objects of large libraries takes a third of the time to start and to end.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        # Each tile needs the same large arrays as the last. Fresh pages for them cost a fifth of the time.
        mallopt(M_ARENA_MAX, 1)
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, 1 << 30)
