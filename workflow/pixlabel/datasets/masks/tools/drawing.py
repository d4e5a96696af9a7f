"""From shapes in an image's own pixels to the mask of that image, or of a piece of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import shapely
from rasterio import Affine, features

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Box
from pixlabel.datasets.masks.mask import Mask, MaskValue
from pixlabel.datasets.masks.stacks import whole_of
from pixlabel.io.decoding import check_size
from pixlabel.io.geometry import Geometry

REACH = 2  # times the image's side, beyond which a shape was drawn on something else


class Figure(NamedTuple):
    shape: Any  # shapely's, with (0, 0) at the corner of the first pixel
    value: MaskValue
    frame: int = 0
    slice: int = 0


def stored_grid(image: Geometry | None) -> Geometry:
    if not (whole := whole_of(image)):
        raise InputError("has no grid of its own, and its image cannot be read.")
    return whole.stored


def on_image(read: Callable[[Box], Array], image: Geometry | None) -> Array:
    """`read` gives a box of the stored grid. The planes come one below the other, as a mask holds them."""
    assert image
    check_size(*image.tall)
    whole, box = image.part_of or (image, image.box)
    return whole.stored.turned(whole.turn, read)[1](box).reshape(image.tall)


def drawn(figures: Sequence[Figure], ground: MaskValue, image: Geometry | None) -> Mask:
    """A shape covers the pixels whose centres it holds. Small shapes lie on large ones."""
    grid = stored_grid(image)
    ordered = sorted(figures, key=lambda figure: (-abs(figure.shape.area), str(figure.value)))
    shapes, stack = np.array([figure.shape for figure in ordered], object), grid.stack
    if not (np.abs(shapely.get_coordinates(shapes)) <= REACH * max(grid.shape)).all():
        raise InputError(
            f"has shapes far outside its image of {grid.size_text}. Was it drawn on a larger one?"
        )
    if any(not (0 <= figure.frame < stack.frames and 0 <= figure.slice < stack.slices) for figure in ordered):
        raise InputError(f"has shapes on a plane that its image of {grid.size_text} lacks. Check `axes`.")
    planes = np.array([figure.frame * stack.slices + figure.slice for figure in ordered])
    numbers = on_image(partial(_numbered, shapes, planes), image)
    mask = Mask.of_shapes(numbers, [ground, *(figure.value for figure in ordered)])
    return replace(mask, drawn=True, geometry=image)


def _numbered(shapes: Array, planes: Array, box: Box) -> Array:
    numbers = np.zeros(box.shape, np.min_scalar_type(len(shapes)))
    top, left, bottom, right = box.window
    near = shapely.intersects(shapely.envelope(shapes), shapely.box(left, top, right, bottom))
    for plane, canvas in zip(box.planes, numbers, strict=True):
        if own := np.flatnonzero(near & (planes == plane)).tolist():
            numbered = [(shapes[index], index + 1) for index in own]
            features.rasterize(numbered, out=canvas, transform=Affine.translation(left, top))
    return numbers
