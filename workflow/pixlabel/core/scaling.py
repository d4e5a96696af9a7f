"""Working at another size than the file's."""

import numpy as np

from pixlabel.core.grid import VOID, Array


def working_shape(shape: tuple[int, ...], scale: float) -> tuple[int, int]:
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def scaled_image(image: Array, scale: float) -> Array:
    if scale == 1:
        return image
    import cv2  # most jobs never scale, and start sooner without it

    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(image, working_shape(image.shape, scale)[::-1], interpolation=interpolation)


def nearest_indices(source: int, target: int) -> Array:
    """For each of `target` pixels, the one of `source` pixels under its centre."""
    return (2 * np.arange(target) + 1) * source // (2 * target)


def resized_labels(labels: Array, shape: tuple[int, ...]) -> Array:
    if labels.shape[:2] == shape[:2]:
        return labels
    rows, columns = nearest_indices(labels.shape[0], shape[0]), nearest_indices(labels.shape[1], shape[1])
    return labels.take(columns, axis=1).take(rows, axis=0)


def scaled_truth(labels: Array, scale: float) -> Array:
    """Like `resized_labels`, but a thin stroke on void survives shrinking."""
    scaled = resized_labels(labels, working_shape(labels.shape, scale))
    if scale < 1:
        row, column = np.nonzero((labels != VOID) & (resized_labels(scaled, labels.shape) == VOID))
        rows, columns = map(nearest_indices, scaled.shape, labels.shape)
        scaled[rows[row], columns[column]] = labels[row, column]
    return scaled
