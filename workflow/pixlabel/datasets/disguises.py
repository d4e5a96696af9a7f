"""Masks whose values are not what they seem: the numbers of objects, or scribbles on a ground of no class.

Both are valid masks, so the pictures have to tell. Only a few are read, and only where the counts suggest it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from shlex import quote
from typing import NamedTuple

import cv2
import numpy as np

from pixlabel.core.grid import Array, Box, Window
from pixlabel.datasets.masks.census import Census
from pixlabel.datasets.masks.legend import Legend
from pixlabel.datasets.masks.mask import Mask, MaskValue
from pixlabel.io.bands import Bands, filled

EXAMINED, SIDE, BANDS = 8, 1500, 8  # at most: pairs, pixels along each, and bands
MOST_SEARCHED = 20_000_000  # pixels
FEWEST_OBJECTS, FEWEST_TOUCHING = 5, 30  # in a mask: as islands on a ground, and in any arrangement
ALIKE = 3.0  # how far objects' means may spread, in units of the spread within them
GROUND_SHARE = 0.7
WIDEST_STROKE = 21  # pixels
# The share of an outline that is steeper than the square around it: 0.4 for strokes, 0.67 for cracks.
LEAST_EDGE, NEARBY = 0.53, 21


class Pair(NamedTuple):
    name: str
    image: Array  # (H, W, bands) float32, each standardised
    codes: Array
    values: list[MaskValue]

    @classmethod
    def of(cls, name: str, bands: Bands, mask: Mask) -> "Pair":
        """Around the middle one of the pixels that differ from the commonest value."""
        every = 1 + mask.codes.size // MOST_SEARCHED
        marked = every * np.flatnonzero(mask.codes.ravel()[::every] != mask.counts.argmax())
        plane, *centre = map(
            int, np.unravel_index(marked[len(marked) // 2] if len(marked) else 0, bands.geometry.box.shape)
        )
        codes, shape = mask.codes.reshape(bands.geometry.box.shape)[plane], bands.geometry.shape
        window = Window.square(centre, SIDE, shape)
        few = replace(bands, chosen=bands.chosen[:: -(-len(bands.chosen) // BANDS)])
        image = filled(*few.read(Box.flat(window, plane))).astype(np.float32)
        image = (image - image.mean(axis=(0, 1))) / (image.std(axis=(0, 1)) + 1e-20)
        return cls(name, image, codes[window.slices()], mask.mask_values)


def disguises(
    census: Census, legend: Legend, names: Sequence[str], read: Callable[[str], Pair]
) -> Iterator[str]:
    """For a legend whose classes were found, not declared."""
    (ground, ground_pixels), *_ = census.pixels.most_common(1)
    label, classes = legend.label_of(ground), list(legend.classes)
    is_class = label is not None and label < len(classes)
    maybe_objects = len(classes) > FEWEST_OBJECTS and not any(value.name for value in census.pixels)
    maybe_scribbles = is_class and len(classes) > 2 and ground_pixels > GROUND_SHARE * census.pixels.total()
    if not (maybe_objects or maybe_scribbles):
        return
    pairs = [read(name) for name in names[:: -(-len(names) // EXAMINED)]]
    if maybe_scribbles and _are_scribbles(pairs, ground):
        spelt = {name: values[0] for name, values in legend.classes.items()}
        options = " ".join(f"--class {quote(f'{name}={value}')}" for name, value in spelt.items())
        value = quote(str(spelt[classes[label or 0]]))
        yield (
            f"The masks look like scribbles: thin strokes that follow no edge in the images, and {value} on "
            f"{ground_pixels / census.pixels.total():.0%} of the pixels. If {value} means not marked, give "
            f"--void {value}. If it is a class, name the classes: {options}"
        )
    elif maybe_objects and (example := _numbered_objects(pairs, ground if is_class else None)):
        yield (
            f"{example} seems to number objects: each value is one patch, and the patches look alike. If so, "
            "give --instances (in a config, `instances: true`). If the values are classes, name them with "
            "--class NAME=VALUE (`classes`)."
        )


def _numbered_objects(pairs: Sequence[Pair], ground: MaskValue | None) -> str | None:
    """A mask that does so, if nearly all of the values in all masks are single patches."""
    from scipy import ndimage

    single, examples = [], []
    for pair in pairs:
        codes = pair.codes.astype(np.int32)
        on_ground = codes == (pair.values.index(ground) if ground in pair.values else -1)
        whole, shores, means, spreads = [], [], [], []
        for code, box in enumerate(ndimage.find_objects(codes + 1)):
            if box and pair.values[code] != ground:
                box = tuple(slice(max(0, span.start - 1), span.stop + 1) for span in box)
                inside = codes[box] == code
                pieces = np.bincount(ndimage.label(inside, np.ones((3, 3)))[0][inside])
                whole.append(pieces.max() > 0.9 * pieces.sum())
                around = on_ground[box][ndimage.binary_dilation(inside) & ~inside]
                shores.append(around.sum() / max(1, len(around)))
                means.append(pair.image[box][inside].mean(axis=0))
                spreads.append(pair.image[box][inside].var(axis=0))
        single += whole
        if len(whole) >= FEWEST_OBJECTS:
            alike = np.var(means, axis=0).sum() <= ALIKE**2 * np.median(np.sum(spreads, axis=1)) + 1e-6
            # In a mosaic of classes, 0 is one tile like the others.
            zero = np.isin(codes, [code for code, value in enumerate(pair.values) if value.level == 0]).mean()
            crowded = len(whole) >= FEWEST_TOUCHING and not 0 < zero < 3 / len(whole)
            if alike and (crowded or np.mean(shores) > 0.6):
                examples.append(pair.name)
    return examples[0] if examples and np.mean(single) >= 0.9 else None


def _are_scribbles(pairs: Sequence[Pair], ground: MaskValue) -> bool:
    """A crack or a vessel differs from what lies beside it. A stroke within a region does not."""
    outlines: dict[MaskValue, list[Array]] = defaultdict(list)  # whether each of its pixels is on an edge
    marked_pixels = broad_pixels = 0
    for pair in pairs:
        if ground not in pair.values:
            return False
        marked = (pair.codes != pair.values.index(ground)).view(np.uint8)
        radius = min(WIDEST_STROKE, max(5, min(marked.shape) // 8)) // 2 + 1
        marked_pixels += int(marked.sum())
        broad_pixels += int(_grown(cv2.erode(marked, _square(radius)), radius).sum())
        slope = _slope(pair.image)
        is_edge = slope > cv2.blur(slope, (NEARBY, NEARBY)) + 1e-4
        for code in np.unique(pair.codes[marked > 0]):
            outline = _grown((pair.codes == code).view(np.uint8), 1) & (marked == 0)
            outlines[pair.values[code]].append(is_edge[outline])
    each = [np.concatenate(pieces) for pieces in outlines.values()]
    flat = sum(len(edges) for edges in each if edges.sum() < LEAST_EDGE * len(edges))
    return broad_pixels < marked_pixels / 4 and flat > sum(map(len, each)) / 5


def _slope(image: Array) -> Array:
    squares = (
        np.square(cv2.Sobel(cv2.GaussianBlur(band, (0, 0), 0.8), cv2.CV_32F, across, 1 - across))
        for band in np.moveaxis(image, 2, 0)
        for across in (0, 1)
    )
    return np.sqrt(sum(squares))


def _grown(pixels: Array, radius: int) -> Array:
    return cv2.dilate(pixels, _square(radius)) > 0


def _square(radius: int) -> Array:
    return np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
