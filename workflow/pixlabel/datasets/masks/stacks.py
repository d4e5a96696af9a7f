"""A mask's raster, brought onto the planes of its image, or of a piece of that."""

from collections.abc import Callable

import numpy as np

from pixlabel.core.errors import InputError
from pixlabel.io.geometry import Geometry, Stack, Turn
from pixlabel.io.rasters.raster import Raster


def whole_of(image: Geometry | None) -> Geometry | None:
    return image.part_of[0] if image and image.part_of else image


def on_planes(opened: Callable[[str | None], Raster], image: Geometry | None) -> Raster:
    """`opened(axes)` gives the mask. It has no bands to take pages for, so they are its image's planes."""
    whole, raster = whole_of(image), opened(None)
    planes = whole.stack.planes if whole else 1
    if raster.pages or (planes > 1 and raster.geometry.stack.planes == 1 and raster.bands == planes):
        raster = _as_planes(raster, opened, whole)
    if whole and whole.header and raster.geometry.header:
        _check_place(raster.geometry.header, whole.header)
    if whole and whole.turn != raster.geometry.turn:
        raster = _turned_like(raster, whole)
    if image and image.part_of and whole and _share_a_grid(raster.geometry, whole):
        return raster.cropped(image.part_of[1])
    return raster


def _as_planes(mask: Raster, opened: Callable[[str], Raster], image: Geometry | None) -> Raster:
    if mask.geometry.header:
        return opened("XYZT")
    stack = image.stored.stack if image else Stack()
    if not (image and image.header) and stack.axes not in ("YX", "ZYX", "TYX", "TZYX"):
        return opened(stack.axes)
    return mask.with_bands_as_planes(
        stack if stack.planes == mask.bands else Stack(slices=mask.bands, axes="ZYX")
    )


def _check_place(mask: bytes, image: bytes) -> None:
    """Programs that forget a scan's place leave the origin at 0 or 1."""
    from pixlabel.io.rasters.nifti import affine_of, middle_of

    apart, voxel = (
        np.linalg.norm(middle_of(mask) - middle_of(image)),
        np.linalg.norm(affine_of(image)[:3, :3]),
    )
    if apart > voxel and np.abs(affine_of(mask)[:3, 3]).max() > 1:
        raise InputError(
            f"lies {apart:.0f} mm from its image. Check that they belong together, or resample it onto that."
        )


def _turned_like(mask: Raster, image: Geometry) -> Raster:
    """Without a place of its own in the body, a mask lies as its image is stored."""
    own = mask.geometry
    if own.header and image.header:
        from pixlabel.io.rasters.nifti import affine_of, middle_of

        if np.linalg.norm(middle_of(own.header) - middle_of(image.header)) < 1:
            return mask
        if not np.array_equal(np.abs(affine_of(own.header)[:3, :3]), np.eye(3)):
            raise InputError(
                "points another way than its image, and lies elsewhere. Resample it onto the image."
            )
    stored = mask.turned(own.turn.back) if own.turn != Turn() else mask
    slices = image.stored.stack.slices
    return stored.turned(image.turn) if stored.geometry.stack.slices == slices else stored


def _share_a_grid(mask: Geometry, image: Geometry) -> bool:
    if (mask.shape, mask.tall) != (image.shape, image.tall):
        return False
    if not (mask.place and image.place):
        return True
    from pixlabel.io.places import largest_shift

    return largest_shift(mask, image) < 0.5
