"""Our own label files: palette PNGs, which are indices to a program and colours to a person."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from pixlabel.core.colours import Colour
from pixlabel.core.grid import Array
from pixlabel.io.decoding import decoding, open_header, opened
from pixlabel.io.files import atomically

LEGEND_KEY = "pixlabel legend"


def write_labels(path: str | Path, labels: Array, colours: Sequence[Colour], legend: str = "") -> None:
    """Void is black. `legend` travels in the file, so that it can be scored against masks of any format."""
    picture = Image.fromarray(np.ascontiguousarray(labels, dtype=np.uint8))
    picture.putpalette(bytes(level for colour in colours for level in colour).ljust(3 * 256, b"\0"))
    text = PngInfo()
    if legend:
        text.add_itxt(LEGEND_KEY, legend, zip=True)
    with atomically(Path(path)) as partial:
        picture.save(partial, format="PNG", compress_level=1, pnginfo=text)


def read_labels(path: str | Path) -> Array:
    """(H, W) uint8 class indices."""
    with decoding(path, "labels"), opened(path) as picture:
        return np.array(picture, dtype=np.uint8)


def read_legend(path: str | Path) -> str:
    """The legend that `write_labels` stored, or nothing for any other file."""
    if Path(path).suffix.lower() != ".png":
        return ""
    with decoding(path, "labels"), open_header(path) as picture:
        return str(picture.info.get(LEGEND_KEY, ""))


def is_intact(path: Path) -> bool:
    """Whether a PNG is there and its checksums hold."""
    try:
        with open_header(path) as picture:
            picture.verify()
    except (OSError, SyntaxError):
        return False
    return True
