"""Where PyTorch computes, in what numbers, and on how many threads."""

from collections.abc import Callable
from functools import partial

import torch
from llvmlite.binding import get_host_cpu_features

from pixlabel.core.borrowing import Borrowed
from pixlabel.core.devices import current_device


def hold_to_one_thread() -> Callable[[], None]:
    if (before := torch.get_num_threads()) == 1:
        return lambda: None  # setting it again would throw away torch's prepared kernels
    torch.set_num_threads(1)
    return partial(torch.set_num_threads, before)


ONE_THREAD = Borrowed(hold_to_one_thread, in_each_thread=True)  # OpenMP keeps a count for each thread


def placement() -> tuple[torch.device, torch.dtype]:
    """The current device, and bfloat16 only with instructions for it: emulated, it is slower."""
    if current_device() == "cuda":
        device, halved = "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        device, halved = "cpu", get_host_cpu_features().get("avx512bf16", False)
    return torch.device(device), torch.bfloat16 if halved else torch.float32
