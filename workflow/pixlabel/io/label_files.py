"""Our own label files: numbers to a program and colours to a person, in the format that suits the image."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from pixlabel.core.colours import Colour
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.io.decoding import decoding, open_header, opened
from pixlabel.io.files import atomically
from pixlabel.io.geometry import Geometry
from pixlabel.io.label_values import LabelValues

LEGEND_KEY = "pixlabel legend"


def label_suffix(geometry: Geometry, values: LabelValues) -> str:
    """A PNG holds neither a place, nor a pixel size, nor negative or very large numbers."""
    fits = values.dtype in (np.uint8, np.uint16) and not (geometry.place or geometry.spacing)
    return ".png" if fits else ".tif"


def write_label_file(path: Path, labels: Array, values: LabelValues, geometry: Geometry | None) -> None:
    """From class indices. The legend travels in the file, so it can be scored against any masks."""
    if path.suffix == ".png":
        _write_png(path, values.stored(labels), values.palette(), values.to_json())
        return
    from pixlabel.io.label_tiffs import write_label_tiff

    write_label_tiff(
        path,
        values.stored(labels),
        values,
        geometry or Geometry(labels.shape),
        f"{LEGEND_KEY} {values.to_json()}",
    )


def write_labels(path: str | Path, labels: Array, colours: Sequence[Colour]) -> None:
    """Plain class indices as a palette PNG. Void is black."""
    _write_png(Path(path), labels.astype(np.uint8, copy=False), dict(enumerate(colours)), "")


def store_labels(folder: Path, labels: Array, colours: Sequence[Colour]) -> str:
    """As `<digest>.png`, unless that is there. Gives the digest."""
    content = hashlib.sha256(repr(labels.shape).encode())
    content.update(np.ascontiguousarray(labels).data)
    path = folder / f"{content.hexdigest()[:32]}.png"
    if not is_intact(path):
        write_labels(path, labels, colours)
    return path.stem


def read_labels(path: str | Path) -> Array:
    """(H, W) uint8 class indices, of a file as we wrote it."""
    with decoding(path, "labels"):
        if Path(path).suffix == ".tif":
            import tifffile

            stored, values = tifffile.imread(path, maxworkers=1), read_label_values(path)
        else:
            with opened(path) as picture:
                stored, values = np.array(picture), _parsed(picture.info.get(LEGEND_KEY))
        return values.indices(stored) if values else stored.astype(np.uint8, copy=False)


def read_label_values(path: str | Path) -> LabelValues | None:
    """None for any file that we did not write."""
    suffix = Path(path).suffix.lower()
    with decoding(path, "labels"):
        if suffix == ".png":
            with open_header(path) as picture:
                return _parsed(picture.info.get(LEGEND_KEY))
        if suffix in (".tif", ".tiff"):
            import tifffile

            with tifffile.TiffFile(path) as tiff:
                name = str(tiff.pages.first.tags.valueof("DocumentName", ""))
            return _parsed(name.removeprefix(LEGEND_KEY)) if name.startswith(LEGEND_KEY) else None
    return None


def is_intact(path: Path) -> bool:
    """Whether a PNG is there and its checksums hold."""
    try:
        with open_header(path) as picture:
            picture.verify()
    except (OSError, SyntaxError):
        return False
    return True


@lru_cache(8)
def _parsed(text: str | None) -> LabelValues | None:
    return LabelValues.from_json(text) if text else None


def _write_png(path: Path, stored: Array, palette: Mapping[int, Colour], legend: str) -> None:
    if stored.dtype not in (np.uint8, np.uint16):
        raise InputError("A PNG cannot hold these classes' numbers. Choose the format tif.")
    picture, text = Image.fromarray(np.ascontiguousarray(stored)), PngInfo()
    if stored.dtype == np.uint8:
        picture.putpalette(bytes(level for number in range(256) for level in palette.get(number, (0, 0, 0))))
    if legend:
        text.add_itxt(LEGEND_KEY, legend, zip=True)
    with atomically(path) as partial:
        picture.save(partial, format="PNG", compress_level=1, pnginfo=text)
