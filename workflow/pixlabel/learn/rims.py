"""Objects that touch are parted by their rims, which any classifier can learn as one more class."""

import numpy as np

from pixlabel.core.grid import Array

OBJECT, RIM = 1, 2  # the labels of an object's core and of its rim, on a ground of 0
RIM_SHARE = 0.3  # of the way from an object's outline to its deepest point
SMALLEST_CORE, SMALLEST_OBJECT = 0.06, 0.1  # of a usual object's pixels


def rims_of(numbers: Array) -> Array:
    """The rims of the objects in (slices, H, W): along their outlines in each slice, and where two touch."""
    import cv2

    square = np.ones((3, 3), np.uint8)
    inner = (((plane > 0) & (cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, square) == 0)) for plane in numbers)
    depths = np.stack([cv2.distanceTransform(plane.view(np.uint8), cv2.DIST_L2, 5) for plane in inner])
    deepest = np.zeros(int(numbers.max()) + 1, np.float32)
    np.maximum.at(deepest, numbers.ravel(), depths.ravel())
    rims = (numbers > 0) & (depths <= RIM_SHARE * deepest[numbers])
    touching = (numbers[1:] != numbers[:-1]) & (numbers[1:] > 0) & (numbers[:-1] > 0)
    rims[1:] |= touching
    rims[:-1] |= touching
    return np.asarray(rims)


def without_rims(labels: Array) -> Array:
    return np.where(labels == RIM, np.uint8(OBJECT), labels)


def parted(labels: Array, usual_pixels: float) -> tuple[Array, Array]:
    """The number of each pixel's object, and whether it is of the core. A rim joins the nearest core."""
    from skimage.segmentation import watershed

    inside = (labels == OBJECT) | (labels == RIM)
    cores = _components(labels == OBJECT, SMALLEST_CORE * usual_pixels)
    numbers = watershed(np.zeros(labels.shape, np.uint8), cores, mask=inside)
    coreless = _components(inside & (numbers == 0), SMALLEST_OBJECT * usual_pixels)
    return np.where(coreless > 0, coreless + numbers.max(), numbers), (cores > 0) | (coreless > 0)


def _components(pixels: Array, fewest: float) -> Array:
    from scipy import ndimage

    numbers = ndimage.label(pixels)[0]
    return np.where((np.bincount(numbers.ravel()) >= fewest)[numbers], numbers, 0)
