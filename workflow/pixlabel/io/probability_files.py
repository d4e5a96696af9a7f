"""Class probabilities at an image's full size: GeoTIFF on a map, and else HDF5."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from pixlabel.core.grid import ReadBox
from pixlabel.io import storage
from pixlabel.io.geometry import Geometry

CHUNK = 256


def probability_suffix(geometry: Geometry) -> str:
    return ".tif" if geometry.place else ".h5"


def write_probabilities(
    path: Path, of_class: Callable[[int], ReadBox], geometry: Geometry, classes: Sequence[str]
) -> None:
    """`of_class(label)` reads NaN where the image has no data."""
    if path.suffix == ".tif":
        from rasterio.windows import Window as Span

        from pixlabel.io.label_tiffs import creating_geotiff

        with creating_geotiff(
            path, geometry, count=len(classes), dtype="float32", nodata=np.nan, interleave="band"
        ) as dataset:
            dataset.descriptions = tuple(classes)
            for label in range(len(classes)):
                for box in geometry.strips(CHUNK):
                    dataset.write(
                        of_class(label)(box)[0], label + 1, window=Span.from_slices(*box.window.slices())
                    )
        return
    stored_as = geometry.stored
    stack, leading = stored_as.stack, stored_as.stack.leading
    with storage.creating(path) as file:
        file.attrs["classes"] = list(classes)
        chunks = *[1] * len(leading), *(min(CHUNK, side) for side in stored_as.shape), 1
        shape = *leading.values(), *stored_as.shape, len(classes)
        stored = file.create_dataset("probabilities", shape, np.float16, chunks=chunks)
        stored.attrs["axes"] = "".join(leading) + "YXC"
        for label in range(len(classes)):
            read = geometry.as_stored(of_class(label))[1]
            for box in stored_as.strips(CHUNK):
                for index, plane in zip(box.planes, np.nan_to_num(read(box)), strict=True):
                    if plane.any():  # or it takes no room
                        stored[*stack.index_of(index), *box.window.slices(), label] = plane
