"""An image and its label maps, reduced for display."""

import cv2
import numpy as np

from pixlabel.core.grid import VOID, Array, Box
from pixlabel.core.scaling import resized_labels
from pixlabel.datasets.records import Sample
from pixlabel.io.images import read_image
from pixlabel.io.label_files import open_labels, read_labels
from pixlabel.report.result import Result

LONGEST_SIDE = 1600


def reduced_size(sample: Sample) -> tuple[int, int]:
    """Width and height."""
    scale = min(1, LONGEST_SIDE / max(sample.width, sample.height))
    return max(1, round(sample.width * scale)), max(1, round(sample.height * scale))


def reduced_map(indices: Array, sample: Sample) -> Array:
    return resized_labels(indices, reduced_size(sample)[::-1])


def photo(result: Result, name: str, plane: int = 0) -> Array:
    sample = result.samples[name]
    image = read_image(sample.image, result.survey.reading, plane)
    return cv2.resize(image, reduced_size(sample), interpolation=cv2.INTER_AREA)


def truth(result: Result, name: str, plane: int = 0) -> Array:
    sample = result.samples[name]
    return reduced_map(read_labels(sample.truth_file(result.truth)).reshape(sample.box)[plane], sample)


def prediction(result: Result, name: str, plane: int = 0) -> Array:
    geometry, read = open_labels(result.labels[name])
    return reduced_map(read(Box.flat(geometry.box.window, plane))[0], result.samples[name])


def telling_planes(result: Result, name: str, count: int) -> list[int]:
    """Up to `count` of a stack's, spread over where its truth is neither void nor its commonest class."""
    if (sample := result.samples[name]).planes == 1:
        return [0]
    labels, commonest = read_labels(sample.truth_file(result.truth)), np.argmax(sample.class_pixels)
    planes = labels.reshape(sample.box)
    weights = np.cumsum(
        [np.count_nonzero((plane != VOID) & (plane != commonest)) + (plane.min() != VOID) for plane in planes]
    )
    return np.unique(weights.searchsorted((np.arange(count) + 0.5) / count * weights[-1])).tolist()


def plane_text(sample: Sample, plane: int) -> str:
    places = zip(
        ("frame", "slice"), divmod(plane, sample.slices), (sample.frames, sample.slices), strict=True
    )
    return ", ".join(f"{noun} {index + 1:,} of {count:,}" for noun, index, count in places if count > 1)


def palette(result: Result) -> Array:
    """(256, 3) uint8. Void is black."""
    colours = np.zeros((256, 3), np.uint8)
    colours[: len(result.survey.colours)] = result.survey.colours
    return colours
