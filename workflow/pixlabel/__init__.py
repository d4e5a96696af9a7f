"""Semantic image labelling. `load` reads a trained model; `pixlabel train` or the workflow writes one."""

from typing import TYPE_CHECKING, Any

from pixlabel.core.errors import InputError

if TYPE_CHECKING:
    from pixlabel.api.model import Model, load

__all__ = ["InputError", "Model", "load"]


def __getattr__(name: str) -> Any:
    # NumPy and numba load on first use, so that `--help` and the workflow's planning do without them.
    if name in __all__:
        from pixlabel.api import model

        return getattr(model, name)
    raise AttributeError(f"module 'pixlabel' has no attribute {name!r}")
