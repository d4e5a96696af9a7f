"""Whether U-Nets and pretrained backbones run on the CPU or on a GPU. All else runs on the CPU."""

import ctypes
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from functools import cache, partial
from importlib.util import find_spec
from typing import Literal, TypeVar, get_args

from pixlabel.core.errors import InputError
from pixlabel.core.lazy import once

Device = Literal["auto", "cpu", "cuda"]
Made = TypeVar("Made")

_device: ContextVar[str] = ContextVar("device", default="cpu")


class NetworkWeights:
    """Marks the weights of what can run on a GPU."""


def holds_network(part: object) -> bool:
    if isinstance(part, Mapping):
        return any(map(holds_network, part.values()))
    return isinstance(part, NetworkWeights) or (
        is_dataclass(part) and any(holds_network(getattr(part, field.name)) for field in fields(part))
    )


def current_device() -> str:
    return _device.get()


@contextmanager
def using_device(wish: str, *, runs_networks: bool = True) -> Iterator[None]:
    if wish not in get_args(Device):
        raise InputError(f"device: '{wish}' is unknown. Choose from: {', '.join(get_args(Device))}.")
    on_gpu = runs_networks and wish != "cpu" and has_gpu()
    if runs_networks and wish == "cuda" and not on_gpu:
        raise InputError(
            "device: cuda needs an NVIDIA GPU and a CUDA build of PyTorch, and one of them is missing here. "
            "Choose cpu, or in the workflow leave `gpus` out."
        )
    token = _device.set("cuda" if on_gpu else "cpu")
    try:
        yield
    finally:
        _device.reset(token)


@cache
def has_gpu() -> bool:
    """PyTorch takes seconds to import, so it is asked only where NVIDIA's driver is installed."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    if not find_spec("torch"):
        return False
    import torch

    return torch.cuda.is_available()


def once_for_each_device(make: Callable[[str], Made]) -> Callable[[], Made]:
    made = {device: once(partial(make, device)) for device in ("cpu", "cuda")}
    return lambda: made[current_device()]()
