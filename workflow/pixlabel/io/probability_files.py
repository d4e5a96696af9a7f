"""Class probabilities at an image's full size, written tile by tile: GeoTIFF on a map, and else HDF5."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pixlabel.core.grid import Array, Window
from pixlabel.io import storage
from pixlabel.io.geometry import Geometry

WriteProbabilities = Callable[[Window, int, Array, Array | None], None]
"""`write(window, label, plane, valid)`."""


def probability_suffix(geometry: Geometry) -> str:
    return ".tif" if geometry.place else ".h5"


@contextmanager
def probability_writer(
    path: Path, geometry: Geometry, classes: Sequence[str]
) -> Iterator[WriteProbabilities]:
    if path.suffix == ".tif":
        from rasterio.windows import Window as Span

        from pixlabel.io.label_tiffs import creating_geotiff

        with creating_geotiff(
            path, geometry, count=len(classes), dtype="float32", nodata=np.nan, interleave="band"
        ) as dataset:
            dataset.descriptions = tuple(classes)

            def write_map(window: Window, label: int, plane: Array, valid: Array | None) -> None:
                plane = plane if valid is None else np.where(valid, plane, np.float32(np.nan))
                dataset.write(plane, label + 1, window=Span.from_slices(*window.slices()))

            yield write_map
        return
    with storage.creating(path) as file:
        file.attrs["classes"] = list(classes)
        chunks = *(min(256, side) for side in geometry.shape), 1
        stored = file.create_dataset(
            "probabilities", (*geometry.shape, len(classes)), np.float16, chunks=chunks
        )

        def write(window: Window, label: int, plane: Array, valid: Array | None) -> None:
            if plane.any():  # or it takes no room
                stored[*window.slices(), label] = (plane if valid is None else plane * valid).astype(
                    np.float16
                )

        yield write
