"""Nikon's ND2, Leica's LIF and Zeiss's CZI. A file may hold several images, which go by their names."""

import math
import re
import threading
import weakref
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from pixlabel.core.errors import InputError
from pixlabel.core.extras import require_extra
from pixlabel.core.grid import Array, Window
from pixlabel.core.problems import some
from pixlabel.core.units import in_metres, in_seconds
from pixlabel.io.decoding import check_size
from pixlabel.io.rasters.planes import from_planes
from pixlabel.io.rasters.raster import Raster, as_slice

ZSTD, ZSTD_WITH_HEADER = 5, 6  # kinds of compression in CZI

Images = dict[str, Callable[[], Raster]]


def image_names(path: str) -> list[str]:
    file, images = _opened(path)
    with file:
        return list(images)


def microscope_raster(path: str, name: str) -> Raster:
    file, images = _opened(path)
    if name not in images and (name or len(images) != 1):
        file.close()
        raise InputError(
            f"is not one image. Name one after the file and a slash, from: {some(images) or 'none'}."
        )
    raster = images[name or next(iter(images))]()
    weakref.finalize(raster.read, file.close)
    return raster


def _opened(path: str) -> tuple[Any, Images]:
    ending = path.rpartition(".")[2].lower()
    library, opening = {"nd2": ("nd2", _nd2), "lif": ("liffile", _lif), "czi": ("czifile", _czi)}[ending]
    require_extra("microscopes", "is in a microscope's own format, which", only=library)
    return opening(path)


def _raster(sizes: Mapping[str, int], dtype: Any, read: Callable[..., None]) -> Raster:
    """`read(place, window, samples, into)` takes an index for each axis but Y, X and S, the samples."""
    leading = {axis: size for axis, size in sizes.items() if axis not in ("Y", "X", "S")}
    axes = "".join(axis if axis in ("T", "Z", "C") else "Q" for axis in leading) + "YXS"
    shape, lock = (*leading.values(), sizes["Y"], sizes["X"], sizes.get("S", 1)), threading.Lock()

    def read_plane(plane: int, window: Window, samples: list[int], into: Array) -> None:
        place = dict(zip(leading, map(int, np.unravel_index(plane, shape[:-3] or 1)), strict=False))
        with lock:
            read(place, window, samples, into)

    return Raster.of(axes, shape, np.dtype(dtype), from_planes(read_plane, axes, shape, np.dtype(dtype)))


def _nd2(path: str) -> tuple[Any, Images]:
    import nd2

    file = nd2.ND2File(path)
    sizes = dict(file.sizes)
    loops = [axis for axis in sizes if axis not in "CYXS"]

    def raster(position: int) -> Raster:
        def read(place: dict[str, int], window: Window, samples: list[int], into: Array) -> None:
            indices = [(place | {"P": position})[axis] for axis in loops]
            frame = file.read_frame(
                int(np.ravel_multi_index(indices or [0], [sizes[axis] for axis in loops] or 1))
            )
            plane = frame.reshape(-1, sizes["Y"], sizes["X"], sizes.get("S", 1))[place.get("C", 0)]
            into[...] = plane[window.slices()][..., as_slice(samples)]

        found = _raster({axis: size for axis, size in sizes.items() if axis != "P"}, file.dtype, read)
        calibrated = (
            all(file.metadata.channels[0].volume.axesCalibrated[:2]) if file.metadata.channels else False
        )
        apart, down, across = (in_metres(step * calibrated, "um") for step in file.voxel_size()[::-1])
        period = next((loop.parameters.periodMs for loop in file.experiment if loop.type == "TimeLoop"), None)
        return found.measured(apart, down, across, in_seconds(period, "ms"))

    return file, {f"position{index + 1}": partial(raster, index) for index in range(sizes.get("P", 1))}


def _lif(path: str) -> tuple[Any, Images]:
    import liffile

    def raster(image: Any, tile: dict[str, int]) -> Raster:
        def read(place: dict[str, int], window: Window, samples: list[int], into: Array) -> None:
            into[...] = np.atleast_3d(image.frame(**place, **tile))[window.slices()][..., as_slice(samples)]

        check_size(image.sizes["Y"], image.sizes["X"])
        steps = {axis: places[1] - places[0] for axis, places in image.coords.items() if len(places) > 1}
        apart, down, across = (in_metres(steps.get(axis), "m") for axis in "ZYX")
        found = _raster({axis: size for axis, size in image.sizes.items() if axis != "M"}, image.dtype, read)
        return found.measured(apart, down, across, in_seconds(steps.get("T"), "s"))

    file, images, uses = liffile.LifFile(path), Images(), Counter[str]()
    for image in file.images:
        if not image.is_flim and image.frames.frame_dims[:2] == ("Y", "X"):
            name = re.sub(r"[/\\]", "_", image.name).lstrip(".") or "image"
            uses[name] += 1
            name += f" ({uses[name]})" * (uses[name] > 1)
            tiles = {f"{name}_tile{index + 1}": {"M": index} for index in range(image.sizes.get("M", 0))}
            images |= {title: partial(raster, image, tile) for title, tile in (tiles or {name: {}}).items()}
    return file, images


def _czi(path: str) -> tuple[Any, Images]:
    import czifile

    file, scenes = czifile.CziFile(path), defaultdict(list)
    for entry in file.filtered_subblock_directory:
        if entry.stored_shape == entry.shape:  # the others are a pyramid's coarser levels
            scenes[dict(zip(entry.axes, entry.start, strict=True)).get("S", 0)].append(entry)
    return file, {f"scene{scene + 1}": partial(_czi_scene, file, scenes[scene]) for scene in sorted(scenes)}


def _czi_scene(file: Any, entries: list[Any]) -> Raster:
    """Each entry is a tile of a plane. The last of its axes holds the samples."""
    starts, shapes = (np.array([getattr(entry, name) for entry in entries]) for name in ("start", "shape"))
    starts -= starts.min(axis=0)
    axes = ["S" if axis == "0" else axis.replace("S", "scene") for axis in entries[0].axes]
    ends = dict(zip(axes, (starts + shapes).max(axis=0).tolist(), strict=True))
    sizes = {axis: size for axis, size in ends.items() if size > 1 or axis in ("Y", "X")}
    leading, tiles = [axis for axis in sizes if axis not in ("Y", "X", "S")], defaultdict(list)
    for entry, start, shape in zip(entries, starts.tolist(), shapes.tolist(), strict=True):
        at, size = (dict(zip(axes, each, strict=True)) for each in (start, shape))
        if math.prod(shape) != size["Y"] * size["X"] * size["S"]:
            raise InputError("holds blocks of several planes. Save it as TIFF, for example in Fiji.")
        place = Window(at["Y"], at["X"], at["Y"] + size["Y"], at["X"] + size["X"])
        tiles[tuple(at[axis] for axis in leading)].append((place, entry))

    def read(place: dict[str, int], window: Window, samples: list[int], into: Array) -> None:
        for tile, entry in tiles[tuple(place.values())]:
            if min((shared := tile.overlap(window)).shape) > 0:
                values = _czi_tile(entry).reshape(*tile.shape, -1)[shared.within(tile).slices()]
                into[shared.within(window).slices()] = values[..., as_slice(samples)]

    stated = dict(re.findall(r'<Distance Id="(\w)">\s*<Value>([^<]*)<', file.metadata() or ""))
    increment = re.search(r"<T>.*?<Increment>([^<]*)<.*?</T>", file.metadata() or "", re.DOTALL)
    apart, down, across = (in_metres(stated.get(axis), "m") for axis in "ZYX")
    return _raster(sizes, file.dtype, read).measured(
        apart, down, across, in_seconds(increment and increment[1], "s")
    )


def _czi_tile(entry: Any) -> Array:
    """czifile knows no Zstandard, which ZEN now uses by default."""
    if entry.compression not in (ZSTD, ZSTD_WITH_HEADER):
        return np.asarray(entry.data_segment().data())
    from imagecodecs import zstd_decode

    stored = entry.data_segment().data(raw=True)
    header = stored[: stored[0]] if entry.compression == ZSTD_WITH_HEADER else b""
    content = np.frombuffer(zstd_decode(stored[len(header) :]), np.uint8)
    if header == b"\3\1\1":  # all low bytes come before all high ones
        content = content.reshape(2, -1).T.ravel()
    return content.view(np.dtype(entry.dtype).base).reshape(entry.shape)[..., ::-1]  # colour is BGR
