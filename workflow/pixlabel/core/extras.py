"""Which of the optional libraries are installed."""

from importlib.util import find_spec

from pixlabel.core.errors import InputError

EXTRAS = {
    "unet": ("torch",),
    "pretrained": ("torch", "safetensors", "huggingface_hub"),
    "microscopes": ("nd2", "liffile", "czifile"),
    "paint": ("napari", "qtpy"),
}


def missing_from(extra: str) -> list[str]:
    return [module for module in EXTRAS[extra] if not find_spec(module)]


def require_extra(extra: str, who: str, *, only: str = "") -> None:
    """`only` names the one module of it that is needed."""
    if missing := [module for module in missing_from(extra) if module == (only or module)]:
        raise InputError(
            f"{who} needs {', '.join(missing)}, from the extra `{extra}`. "
            f'Install it with `pip install ".[{extra}]"` in the pixlabel checkout.'
        )
