"""How much memory the images and tiles that are worked on at once may take together."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

MB = 2**20
RESERVE = 1500 * MB  # of an allocation, for the libraries and the model
USUAL = 8000 * MB  # of a machine that does not tell


@cache
def memory_budget() -> int:
    """In bytes: half of the machine's, or less where Slurm or a container sets a limit."""
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else USUAL
    slurm = _megabytes("SLURM_MEM_PER_NODE") or _megabytes("SLURM_MEM_PER_CPU") * _number(
        "SLURM_CPUS_ON_NODE"
    )
    limits = [slurm] if slurm else []
    with suppress(OSError, ValueError):  # it says "max" where there is no limit
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min([machine // 2, *(limit - RESERVE for limit in limits)])


def _megabytes(variable: str) -> int:
    return _number(variable) * MB


def _number(variable: str) -> int:
    return int(os.environ.get(variable) or 0)
