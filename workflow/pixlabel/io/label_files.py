"""Our own label files: numbers to a program and colours to a person, in the format that suits the image."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from pixlabel.core.colours import Colour
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Box, ReadBox, reader_of
from pixlabel.io.decoding import MOST_PIXELS, decoding, open_header, opened
from pixlabel.io.files import atomically
from pixlabel.io.formats import NIFTI, ZARR, is_zarr
from pixlabel.io.geometry import Geometry, Turn
from pixlabel.io.label_values import LabelValues
from pixlabel.io.sources import Source, files_of

LEGEND_KEY = "pixlabel legend"


def label_suffix(source: Source, geometry: Geometry, values: LabelValues) -> str:
    """A PNG holds one plane of bounded size, and no place, pixel size, or negative or huge number."""
    if geometry.header:
        return ".nii.gz"
    if any(map(is_zarr, files_of(source))):
        return ZARR
    fits = values.dtype in (np.uint8, np.uint16) and not (geometry.place or geometry.spacing)
    return ".png" if fits and geometry.stack.planes == 1 and geometry.box.size <= MOST_PIXELS else ".tif"


def write_label_file(
    path: Path, labels: Array | ReadBox, values: LabelValues, geometry: Geometry | None
) -> None:
    """From class indices. The legend travels in the file, so it can be scored against any masks."""
    if isinstance(labels, np.ndarray):
        geometry = geometry or Geometry(labels.shape)
        labels = reader_of(labels.reshape(geometry.box.shape))
    assert geometry
    indices, legend = labels, f"{LEGEND_KEY} {values.to_json()}"
    geometry, read = geometry.as_stored(lambda box: values.stored(indices(box)))
    if path.suffix == ".png":
        if geometry.stack.planes > 1 or geometry.box.size > MOST_PIXELS:
            raise InputError(f"A PNG cannot hold labels of {geometry.size_text}. Leave --format out.")
        _write_png(path, read(geometry.box)[0], values.palette(), values.to_json())
    elif path.suffix == ".tif":
        from pixlabel.io.label_tiffs import write_label_tiff

        write_label_tiff(path, read, values, geometry, legend)
    elif path.suffix == ZARR:
        from pixlabel.io.label_zarrs import write_label_zarr

        write_label_zarr(path, read, values, geometry, {LEGEND_KEY: values.to_json()})
    else:
        from pixlabel.io.label_scans import write_label_nifti

        write_label_nifti(path, read, values.dtype, geometry, legend)


def write_labels(path: str | Path, labels: Array, colours: Sequence[Colour]) -> None:
    """Plain class indices as a palette PNG. Void is black."""
    _write_png(Path(path), labels.astype(np.uint8, copy=False), dict(enumerate(colours)), "")


def store_labels(folder: Path, labels: Array, colours: Sequence[Colour]) -> str:
    """As `<digest>.png`, unless that is there. Gives the digest. It takes uint16 too."""
    content = hashlib.sha256(repr(labels.shape).encode())
    content.update(np.ascontiguousarray(labels).data)
    path = folder / f"{content.hexdigest()[:32]}.png"
    if not is_intact(path):
        _write_png(path, labels, dict(enumerate(colours)), "")
    return path.stem


def read_labels(path: str | Path, turn: Turn = Turn()) -> Array:  # noqa: B008 (a tuple)
    """Class indices or objects' numbers, of a file as we wrote it, with its planes one below the other.

    `turn` is that of a scan, for a file that lies as the scan is stored and has no header to say so.
    """
    stored, read = open_labels(path)
    geometry, read = stored.turned(turn, read)
    return read(geometry.box).reshape(geometry.tall)


def open_labels(path: str | Path) -> tuple[Geometry, ReadBox]:
    with decoding(path, "labels"):
        if Path(path).suffix == ".png":
            with opened(path) as picture:
                stored, values = np.array(picture), _parsed(picture.info.get(LEGEND_KEY))
            return Geometry(stored.shape), reader_of((values.indices(stored) if values else stored)[None])
        from pixlabel.io.rasters.opening import file_raster

        raster, values = file_raster(str(path), as_shown=False), read_label_values(path)

    def read(box: Box) -> Array:
        with decoding(path, "labels"):
            stored = raster.read(box, [0]).values.reshape(box.shape)
        return values.indices(stored) if values else stored

    return raster.geometry, read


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
                return _legend_among([str(tiff.pages.first.tags.valueof("DocumentName", ""))])
        if str(path).lower().endswith(NIFTI):
            from pixlabel.io.label_scans import comments_in

            return _legend_among(comments_in(path))
        if suffix == ZARR:
            import zarr

            return _parsed(zarr.open(path, mode="r").attrs.get(LEGEND_KEY))
    return None


def _legend_among(texts: Iterable[str]) -> LabelValues | None:
    return next(
        (_parsed(text.removeprefix(LEGEND_KEY)) for text in texts if text.startswith(LEGEND_KEY)), None
    )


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
