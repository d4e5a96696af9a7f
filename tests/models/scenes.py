"""Scenes that no single cue can label, so that every part of a model has work to do.

Integer arithmetic draws them, because NumPy's random streams may change between releases.
"""

import numpy as np

# Two pairs of classes share a colour, and differ by their stripes.
COLOURS = np.array([(150, 110, 90), (150, 110, 90), (100, 135, 110), (100, 135, 110), (115, 115, 150)])
STRIPES = np.array([(1, 0), (0, 1), (1, 1), (0, 0), (1, -1)])
SEVERAL_TILES = (150, 2100)


def noise(seed, rows, columns, levels):
    """A whole number below `levels` for each place."""
    mixed = (rows * 73856093 ^ columns * 19349663 ^ seed * 83492791).astype(np.uint32)
    for _ in range(2):
        mixed = (mixed ^ mixed >> 15) * np.uint32(2246822519)
    return ((mixed >> 8) % levels).astype(np.int64)


def scene(seed, shape=(72, 96)):
    """An RGB image and its labels. Every 96 columns hold three of five classes, and the last lies on top."""
    rows, columns = np.indices(shape)
    ragged = rows + abs(columns % 22 - 11), columns + abs(rows % 14 - 7)
    offsets = noise(seed, ragged[0] // 26, ragged[1] // 30, 2)
    labels = np.where(ragged[0] < 20, 4, (seed + columns // 96 + offsets) % 4)
    down, across = np.moveaxis(STRIPES[labels], 2, 0)
    stripes = (rows * down + columns * across) // 3 % 2
    light = 22 * stripes + noise(seed + 1, rows // 9, columns // 9, 30) - 60
    grain = np.dstack([noise(seed + 2 + band, rows, columns, 70) for band in range(3)])
    return (COLOURS[labels] + light[..., None] + grain).astype(np.uint8), labels.astype(np.uint8)


def deep(image):
    """The same picture as a camera's 12 bits, in the last three of four bands."""
    return np.dstack([255 - image[..., 0], image]).astype(np.uint16) * 13 + 40


def spectra(image):
    """The same picture in 20 narrow, noisy bands."""
    bands = np.arange(20)
    grain = np.dstack([noise(band, *np.indices(image.shape[:2]), 200) for band in bands.tolist()])
    return (image @ np.array([bands, 20 - bands, bands % 5]) + grain).astype(np.int16)


def volume(seed, shape=(72, 96), slices=10):
    """Rows, columns and slices of a grey scene that drifts, and their labels."""
    image, labels = scene(seed, (shape[0] + slices, shape[1]))
    grain = [noise(seed + index, *np.indices(shape), 40) for index in range(slices)]
    planes = [image[index:][: shape[0], :, 1] + grain[index] for index in range(slices)]
    return np.dstack(planes).astype(np.uint16), np.dstack([labels[at:][: shape[0]] for at in range(slices)])


def picture(model):
    """The scene of several tiles, in the form that this model takes."""
    if model.endswith("volume"):
        return volume(99, (44, 150))[0]
    image = scene(99, SEVERAL_TILES)[0]
    return deep(image) if model.endswith("deep") else spectra(image) if model.endswith("spectra") else image
