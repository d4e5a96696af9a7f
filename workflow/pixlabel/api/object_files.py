"""An image's objects as files: a TIFF of their numbers, and their rows of `objects.csv`."""

from pathlib import Path

from pixlabel.core.grid import ReadBox
from pixlabel.evaluate.objects.measuring import write_rows
from pixlabel.evaluate.objects.numbering import Objects, numbering
from pixlabel.io.bands import Bands
from pixlabel.io.label_tiffs import write_tiff


def write_objects(
    numbers: Path, rows: Path, name: str, objects: Objects, labels: ReadBox, bands: Bands
) -> None:
    """Places and numbers follow the axes of the image's file."""
    geometry, labels = bands.geometry.as_stored(labels)
    values = bands.geometry.as_stored(lambda box: bands.read(box).values.reshape(*box.shape, -1))[1]
    numbers.parent.mkdir(parents=True, exist_ok=True)
    with numbering(objects, labels, geometry, numbers.parent) as found:
        write_rows(rows, name, found, objects.classes, geometry, values, bands.chosen)
        write_tiff(numbers, found.read, found.dtype, geometry)
