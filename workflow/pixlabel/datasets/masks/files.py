"""Masks from pictures, maps, arrays and text matrices."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from pixlabel.core.colours import SPARE_COLOUR, colour_of, default_ranks, spell
from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID, Array
from pixlabel.datasets.masks.mask import MOST_VALUES, UNMARKED, Mask, MaskValue, tabulate
from pixlabel.datasets.masks.stacks import on_planes, whole_of
from pixlabel.io.decoding import (
    check_size,
    decoding,
    deep_png,
    holds_levels,
    is_deep_png,
    is_tiff,
    opened,
    upright,
)
from pixlabel.io.formats import NIFTI, THROUGH_GDAL, is_zarr, placing_files, why_unread
from pixlabel.io.geometry import Geometry, Stack
from pixlabel.io.label_files import read_label_values
from pixlabel.io.rasters.arrays import array_raster, matlab_array
from pixlabel.io.rasters.opening import file_raster
from pixlabel.io.rasters.raster import Raster, is_our_palette, is_ramp
from pixlabel.io.sources import InMemory

GIF_ROUNDING = 4  # levels by which GIF's usual palettes miss black and white


def read_mask(
    path: str, image: Geometry | None = None, name_class: Callable[[str], MaskValue] | None = None
) -> Mask:
    """In a label file of ours, a class is the value that it was learnt from, or else `name_class(name)`."""
    with decoding(path, "a mask"):
        mask = _stored(path, image)
    if not (own := read_label_values(path)):
        return _by_its_numbers(mask) if mask.our_palette else mask
    classes = [
        name_class(name) if name_class else MaskValue.of(values[0])
        for name, values in own.legend["classes"].items()
    ]

    def meant(value: MaskValue) -> MaskValue:
        label = own.label_of(
            value.number if value.number is not None else value.level, colour_of(value.colour)
        )
        return value if label is None else MaskValue(UNMARKED) if label == VOID else classes[label]

    return replace(mask, mask_values=list(map(meant, mask.mask_values)), nodata=None)


def _by_its_numbers(mask: Mask) -> Mask:
    """A label file that lost its legend. Numbers that are not class indices are the user's own."""
    ranks = default_ranks()
    if all(ranks.get(str(value.colour), value.number) == value.number for value in mask.mask_values):
        return mask
    numbers = {value: MaskValue(value.number) for value in mask.mask_values if value.colour in ranks}
    return replace(mask, mask_values=[numbers.get(value, value) for value in mask.mask_values])


def mask_in_memory(source: InMemory, image: Geometry | None = None) -> Mask:
    """What a file of this array or Pillow image gives."""
    with decoding(source, "a mask"):
        if isinstance(source.content, Image.Image):
            return _from_picture(source.content)
        if (array := np.asanyarray(source.content)).dtype.kind not in "buif":
            raise InputError(f"has type {array.dtype}. Store one class number in each pixel.")
        if np.ma.is_masked(array):
            array = np.ma.filled(array.astype(np.result_type(array.dtype, np.int8)), UNMARKED)
        return _from_own_axes(np.asarray(array), image)


def _from_own_axes(array: Array, image: Geometry | None) -> Mask:
    """An array for a stack has its image's axes, without the bands."""
    whole = whole_of(image)
    stack = whole.stored.stack if whole else Stack()
    longer = "".join(axis for axis in stack.axes if stack.leading.get(axis) != 1)
    axes = next((axes for axes in (stack.axes, longer) if len(axes) == array.ndim), None)
    if axes is None or (axes == "YX" and whole is image):
        return _from_array(array)
    numbers = array.view(np.uint8) if array.dtype == bool else array
    return _from_raster(on_planes(lambda _: array_raster(numbers, axes), image))


def _stored(path: str, image: Geometry | None) -> Mask:
    suffix = Path(path).suffix.lower()
    if suffix == ".npy":
        return _from_own_axes(np.load(path, mmap_mode="r", allow_pickle=False), image)
    if suffix == ".mat":
        return _from_own_axes(matlab_array(path), image)
    if suffix in (".txt", ".csv"):
        text = Path(path).read_text(encoding="utf-8-sig").translate(str.maketrans(',;"', "   "))
        return _from_array(np.loadtxt(io.StringIO(text), ndmin=2))
    if path.lower().endswith((*THROUGH_GDAL, *NIFTI)) or is_zarr(path) or why_unread(path) or is_tiff(path):
        return _from_file(path, image)
    if is_deep_png(path):
        mask = _from_array(deep_png(path))
    else:
        with opened(path) as picture:
            mask = _from_picture(picture)
    return replace(mask, geometry=file_raster(path).geometry) if placing_files(path) else mask


def _from_file(path: str, image: Geometry | None) -> Mask:
    raster = on_planes(partial(file_raster, path, as_shown=False), image)
    if raster.dtype != bool or raster.palette is not None or not is_tiff(path):
        return _from_raster(raster)
    raster = on_planes(partial(file_raster, path), image)  # only a viewer's way tells which bit is white
    mask = _from_palette(raster.whole().values[..., 0] // 255, [0, 0, 0, 255, 255, 255])
    return replace(mask, geometry=raster.geometry)


def _from_raster(raster: Raster) -> Mask:
    if raster.pages or raster.bands - (raster.alpha != "no") not in (1, 3):
        raise InputError(f"has {raster.bands} bands. Store one class number in each pixel.")
    values, valid = raster.whole()
    whole = raster.nodata is not None and float(raster.nodata).is_integer() and 0 <= raster.nodata < 2**31
    if raster.palette is not None and raster.bands == 1 and not is_ramp(raster.palette):
        mask = _from_palette(values[..., 0], raster.palette.ravel().tolist())
    elif valid is not None and raster.bands == 1 and not whole:
        mask = _from_array(
            np.where(valid[..., None], values.astype(np.result_type(values.dtype, np.int8)), UNMARKED)
        )
    else:
        mask = _from_array(values)
    return replace(mask, geometry=raster.geometry, nodata=int(raster.nodata or 0) if whole else None)


def _from_picture(picture: Image.Image) -> Mask:
    if picture.mode in ("1", "P"):
        palette = (picture.getpalette() or []) if picture.mode == "P" else [0, 0, 0, 255, 255, 255]
        if picture.format == "GIF":
            colours = np.reshape(palette, (-1, 3))
            (
                colours[colours.max(axis=1) <= GIF_ROUNDING],
                colours[colours.min(axis=1) >= 255 - GIF_ROUNDING],
            ) = 0, 255
            # Classes that differ by no more than that keep their colours.
            palette = colours.ravel().tolist() if _distinct_as_before(picture, palette, colours) else palette
        return _from_palette(upright(np.asarray(picture), picture).astype(np.uint8), palette)
    direct = picture if holds_levels(picture) else picture.convert("RGB")
    return _from_array(upright(np.asarray(direct), picture), lossy=picture.format == "JPEG")


def _distinct_as_before(picture: Image.Image, palette: list[int], rounded: Array) -> bool:
    used = np.flatnonzero(picture.histogram()[: len(rounded)])
    return len(np.unique(rounded[used], axis=0)) == len(np.unique(np.reshape(palette, (-1, 3))[used], axis=0))


def _from_palette(indices: Array, palette: list[int]) -> Mask:
    codes, numbers, counts = tabulate(indices)
    colours = ["#" + bytes(palette[3 * number : 3 * number + 3]).hex().ljust(6, "0") for number in numbers]
    meant = [None if colour == spell(SPARE_COLOUR) else colour for colour in colours]
    if len({*meant} - {None}) < len(meant) - meant.count(None):  # only the indices tell these classes apart
        return Mask(codes, list(map(MaskValue, numbers)), counts)
    ours = is_our_palette(np.reshape(palette, (-1, 3)))
    return Mask(codes, list(map(MaskValue, numbers, meant)), counts, our_palette=ours)


def _from_array(pixels: Array, *, lossy: bool = False) -> Mask:
    if pixels.ndim not in (2, 3) or pixels.size == 0 or np.atleast_3d(pixels).shape[2] > 4:
        raise InputError(f"has shape {pixels.shape}. Store one class number in each pixel of a 2-D array.")
    check_size(*pixels.shape[:2])
    pixels = np.atleast_3d(pixels.view(np.uint8) if pixels.dtype == bool else pixels)
    if pixels.dtype.kind == "f" and pixels.shape[2] == 1:
        pixels = np.where(np.isnan(pixels), UNMARKED, pixels)
    if pixels.shape[2] in (2, 4):
        pixels = _without_alpha(pixels[..., :-1], pixels[..., -1])
    if pixels.shape[2] == 1:
        codes, numbers, counts = tabulate(pixels[..., 0])
        return Mask(codes, list(map(MaskValue, numbers)), counts, lossy)
    if pixels.dtype != np.uint8 and (pixels == pixels[..., :1]).all():
        return _from_array(pixels[..., 0])
    codes, colours, counts = tabulate(_commonest(_packed(pixels)))
    return Mask(codes, [MaskValue(colour=f"#{colour:06x}") for colour in colours], counts, lossy)


def _commonest(colours: Array) -> Array:
    """A colour photograph under paint has more colours than a mask can list. The rarest are merged."""
    changes = np.count_nonzero(colours[:, 1:] != colours[:, :-1]) + len(colours)
    if changes <= max(MOST_VALUES, colours.size // 20):
        return colours
    counts = np.bincount(colours.ravel())
    found = np.flatnonzero(counts)
    rarest = found[np.argsort(-counts[found], kind="stable")[MOST_VALUES // 8 :]]
    if len(found) <= MOST_VALUES:
        return colours
    table = np.arange(len(counts), dtype=np.uint32)
    table[rarest] = np.resize(rarest[:256], len(rarest))  # spread out, so that they stay specks
    return table[colours]


def _without_alpha(paint: Array, alpha: Array) -> Array:
    """Transparency means nothing, unless it is all that tells paint from bare canvas."""
    if alpha.min() == alpha.max():
        return paint
    if (paint == paint[0, 0]).all():
        return alpha[..., None]
    canvas = paint[alpha == 0]
    one_canvas = len(canvas) > 0 and (canvas == canvas[0]).all()
    if one_canvas and (paint[alpha == alpha.max()] == canvas[0]).all(axis=1).mean() > 0.01:
        colour = ",".join(map(str, canvas[0]))
        raise InputError(f"uses {colour} both as paint and where it is transparent. Give those two colours.")
    return paint


def _packed(pixels: Array) -> Array:
    """Each colour as one number."""
    if pixels.dtype != np.uint8:
        widened = pixels.dtype == np.uint16 and not (pixels % 257).any()
        narrow = (pixels // 257 if widened else pixels).astype(np.uint8)
        if not widened and (narrow != pixels).any():
            raise InputError("holds colours that are not whole numbers from 0 to 255. Save it with 8 bits.")
        pixels = narrow
    packed = pixels[..., 0].astype(np.uint32)
    for band in (1, 2):
        packed <<= 8
        packed |= pixels[..., band]
    return packed
