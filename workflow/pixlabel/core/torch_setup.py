"""Where PyTorch computes, in what numbers, and on how many threads."""

from collections.abc import Callable
from functools import partial

import torch
from llvmlite.binding import get_host_cpu_features

from pixlabel.core.borrowing import Borrowed


def _hold_to_one_thread() -> Callable[[], None]:
    if (before := torch.get_num_threads()) == 1:
        return lambda: None  # setting it again would throw away torch's prepared kernels
    torch.set_num_threads(1)
    return partial(torch.set_num_threads, before)


ONE_THREAD = Borrowed(_hold_to_one_thread, in_each_thread=True)  # OpenMP keeps a count for each thread


def fastest(*, exact: bool = False) -> tuple[torch.device, torch.dtype]:
    """A GPU where there is one. bfloat16 is used only with instructions for it: emulated, it is slower."""
    if torch.cuda.is_available():
        return torch.device("cuda"), torch.float32
    halved = not exact and get_host_cpu_features().get("avx512bf16", False)
    return torch.device("cpu"), torch.bfloat16 if halved else torch.float32
