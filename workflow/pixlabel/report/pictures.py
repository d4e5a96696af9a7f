"""An image and its label maps, reduced for display."""

import cv2
import numpy as np

from pixlabel.core.grid import Array
from pixlabel.datasets.records import Sample
from pixlabel.io.images import read_image
from pixlabel.io.label_files import read_labels
from pixlabel.report.result import Result

LONGEST_SIDE = 400


def reduced_size(sample: Sample) -> tuple[int, int]:
    """Width and height."""
    scale = min(1, LONGEST_SIDE / max(sample.width, sample.height))
    return max(1, round(sample.width * scale)), max(1, round(sample.height * scale))


def reduced_map(indices: Array, sample: Sample) -> Array:
    """The index under the centre of each reduced pixel, since indices cannot be averaged."""
    columns, rows = (
        ((np.arange(reduced) + 0.5) * full / reduced).astype(int)
        for reduced, full in zip(reduced_size(sample), indices.shape[1::-1], strict=True)
    )
    return indices[np.ix_(rows, columns)]


def photo(result: Result, name: str) -> Array:
    sample = result.samples[name]
    image = read_image(sample.image, result.survey.reading)
    return cv2.resize(image, reduced_size(sample), interpolation=cv2.INTER_AREA)


def truth(result: Result, name: str) -> Array:
    sample = result.samples[name]
    return reduced_map(read_labels(sample.truth_file(result.truth)), sample)


def prediction(result: Result, name: str) -> Array:
    return reduced_map(read_labels(result.labels[name]), result.samples[name])


def palette(result: Result) -> Array:
    """(256, 3) uint8. Void is black."""
    colours = np.zeros((256, 3), np.uint8)
    colours[: len(result.survey.colours)] = result.survey.colours
    return colours
