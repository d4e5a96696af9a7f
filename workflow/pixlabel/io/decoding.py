"""What the readers of images and masks share: a decoder's errors, the size limit, and Pillow's ways."""

import errno
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import cast

import numpy as np
from PIL import ExifTags, Image

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.io.formats import NIFTI
from pixlabel.io.sources import InMemory, Source, files_of
from pixlabel.io.text import NOT_UTF8

MOST_PIXELS = 400_000_000  # of what must be decoded whole
MOST_IN_PIECES = 10**12

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_DEPTH_OFFSET = 24
_UNSUPPORTED = re.compile(r"support|requires the|known COMPRESSION|pickle|Python objects", re.IGNORECASE)
_PLUGINS = {
    b"\x89PNG": "Png",
    b"\xff\xd8": "Jpeg",
    b"BM": "Bmp",
    b"RIFF": "WebP",
}


@contextmanager
def decoding(path: Source | Path, what: str) -> Iterator[None]:
    """Turn a decoder's failure into a message that names the file."""
    try:
        if (file := _file_of(path)) and os.path.isfile(file) and os.path.getsize(file) == 0:
            raise InputError("is empty. Replace or remove it.")
        yield
    except InputError as error:
        raise InputError(f"{path} {error}") from None
    except KeyError as error:
        raise InputError(f"{path} cannot be read as {what}: it lacks {error}. Export it again.") from None
    except MemoryError:
        raise
    except UnicodeDecodeError:
        raise InputError(f"{path} {NOT_UTF8}") from None
    except Exception as error:  # on damaged files, decoders raise nearly every kind
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None
        cause = str(error.__cause__ or error)[:200]
        raise InputError(f"{path} cannot be read as {what} ({cause}). {_advice(path, error)}") from None


def _file_of(source: Source | Path) -> str:
    return str(source) if isinstance(source, Path) else next(iter(files_of(source)), "")


def _advice(path: Source | Path, error: Exception) -> str:
    """Only a file of a type that we read, which breaks off or contradicts itself, is called damaged."""
    if isinstance(path, InMemory):
        return "Check its shape and type."
    if str(path).lower().endswith((".json", ".geojson", ".txt", ".csv")):
        return "Mend it, or export it again."
    unsupported = isinstance(error, NotImplementedError | ImportError) or _UNSUPPORTED.search(str(error))
    if (
        _header(_file_of(path)).startswith((*_TIFF_SIGNATURES, *_PLUGINS, b"GIF8", b"\x93NUMPY", b"\x1f\x8b"))
        and not unsupported
    ):
        return "It is damaged. Replace or remove it."
    return "If another program opens it, save it from there as a plain TIFF or PNG."


def check_size(height: int, width: int) -> None:
    if height * width > MOST_PIXELS:
        raise InputError(
            f"is {width}×{height}, past the limit of {MOST_PIXELS // 10**6} megapixels at once. "
            "Save it as a tiled TIFF or as OME-Zarr."
        )


def is_tiff(path: str | Path) -> bool:
    return _header(path).startswith(_TIFF_SIGNATURES)


def is_deep_png(path: str | Path) -> bool:
    header = _header(path)
    return header.startswith(b"\x89PNG") and header[_PNG_DEPTH_OFFSET:] == b"\x10"


def open_header(path: str | Path) -> Image.Image:
    """`Image.open` without Pillow's size guard, which is lower than ours, and is the caller's to set."""
    header = _header(path)
    for signature, name in _PLUGINS.items():
        if header.startswith(signature):
            reader = getattr(import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")
            return cast(Image.Image, reader(path))
    return Image.open(path)


def pixel_count(path: str | Path) -> int | None:
    """From the header alone, or None if that cannot be read."""
    with suppress(Exception):
        if str(path).lower().endswith(NIFTI):
            import nibabel

            return math.prod(nibabel.load(path).shape)  # type: ignore[attr-defined]
        if is_tiff(path):
            import tifffile

            with tifffile.TiffFile(path) as tiff:
                return max(
                    math.prod(
                        size for axis, size in zip(series.axes, series.shape, strict=True) if axis not in "CS"
                    )
                    for series in tiff.series
                )
        with open_header(path) as picture:
            return picture.height * picture.width
    return None


@contextmanager
def opened(path: str | Path) -> Iterator[Image.Image]:
    with open_header(path) as picture:
        check_size(picture.height, picture.width)
        frames = getattr(picture, "n_frames", 1)
        if frames > 1:
            raise InputError(f"holds {frames} frames. Save each as a file of its own.")
        picture.load()
        yield picture


def holds_levels(picture: Image.Image) -> bool:
    """Whether NumPy gets its grey or colour levels, and not a palette's indices or inks."""
    return picture.mode in ("L", "LA", "RGB", "RGBA", "I", "F") or picture.mode.startswith("I;")


def upright(pixels: Array, picture: Image.Image) -> Array:
    """Turn the pixels of a loaded `picture` as viewers do."""
    return turned(pixels, picture.getexif().get(ExifTags.Base.Orientation, 1))


def turned(pixels: Array, orientation: int) -> Array:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels[:, ::-1] if orientation in (2, 3, 6, 7) else pixels


def deep_png(path: str | Path) -> Array:
    """(H, W, bands) uint16. Pillow would drop the low byte of 16-bit colour."""
    import imagecodecs

    with opened(path) as picture:
        return upright(np.atleast_3d(imagecodecs.png_decode(Path(path).read_bytes())), picture)


def _header(path: str | Path) -> bytes:
    if os.path.isdir(path):
        return b""
    with open(path, "rb") as file:
        return file.read(_PNG_DEPTH_OFFSET + 1)
