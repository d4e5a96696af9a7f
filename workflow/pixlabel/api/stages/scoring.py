"""Labels against the truth that the survey stored."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pixlabel.core.grid import VOID, Array
from pixlabel.core.workload import map_images
from pixlabel.datasets.records import Sample
from pixlabel.evaluate.metrics import Tally, confusion
from pixlabel.evaluate.objects.matching import matches
from pixlabel.io.geometry import Geometry, Stack
from pixlabel.io.label_files import read_labels
from pixlabel.learn.rims import without_rims


def tally(
    samples: Iterable[Sample],
    labels: Callable[[Sample], Array],
    truth: Path,
    class_count: int,
    numbers: Callable[[Sample, Array], Array],
) -> Tally:
    """`labels` may have rims. `numbers` gives the objects of those labels, where the masks number theirs."""

    def compare(sample: Sample) -> tuple[Any, ...]:
        true, found = read_labels(sample.truth_file(truth)), labels(sample)
        if not sample.objects_digest:
            return sample.name, confusion(true, found, class_count)
        objects = read_labels(sample.true_objects_file(truth)), numbers(sample, found)
        return (
            sample.name,
            confusion(true, without_rims(found), class_count),
            matches(*objects, true != VOID, sample.frames),
        )

    by_name = sorted(samples, key=lambda sample: sample.name)
    return Tally.of(map_images(compare, by_name, lambda sample: sample.area), class_count)


def parted_objects(sample: Sample, labels: Array, usual_pixels: float) -> Array:
    """`usual_pixels` are at the image's own size."""
    from pixlabel.evaluate.objects.numbering import Objects, numbers_of

    grid = Geometry((sample.height, sample.width), stack=Stack(sample.frames, sample.slices))
    return numbers_of(Objects((), usual_pixels), labels, grid)
