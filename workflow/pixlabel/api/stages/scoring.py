"""Labels against the truth that the survey stored."""

from collections.abc import Callable, Iterable
from pathlib import Path

from pixlabel.core.grid import Array
from pixlabel.core.workload import map_images
from pixlabel.datasets.records import Sample
from pixlabel.evaluate.metrics import Tally, confusion
from pixlabel.io.label_files import read_labels


def tally(
    samples: Iterable[Sample], labels: Callable[[Sample], Array], truth: Path, class_count: int
) -> Tally:
    def compare(sample: Sample) -> tuple[str, Array]:
        return sample.name, confusion(read_labels(sample.truth_file(truth)), labels(sample), class_count)

    by_name = sorted(samples, key=lambda sample: sample.name)
    return Tally.of(map_images(compare, by_name, lambda sample: sample.area), class_count)
