"""Semantic image labelling. `train` learns a model from images and masks, and `load` reads a saved one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pixlabel.core.errors import InputError

if TYPE_CHECKING:
    from pixlabel.api.model import Model, load
    from pixlabel.api.train import train

__all__ = ["InputError", "Model", "load", "train"]

_MODULES = {"Model": "model", "load": "model", "train": "train"}


def __getattr__(name: str) -> Any:
    # NumPy and numba load on first use, so that `--help` and the workflow's planning do without them.
    if name in _MODULES:
        return getattr(import_module(f"pixlabel.api.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'pixlabel' has no attribute {name!r}")
