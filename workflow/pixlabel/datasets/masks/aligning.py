"""A label raster with a grid of its own, brought onto its image's."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from rasterio import Affine, warp
from rasterio.errors import RasterioError

from pixlabel.datasets.masks.mask import UNMARKED, Mask, MaskValue
from pixlabel.io.geometry import Geometry
from pixlabel.io.places import CPLE_BaseError, largest_shift

UNKNOWN_CRS = "EPSG:3857"  # any will do, where both sides are taken to share one


def aligned(mask: Mask, image: Geometry) -> Mask:
    """Each of the image's pixels takes the mask's value under its centre. Off the mask it is void."""
    own = mask.grid
    assert own.place and image.place
    if own.shape == image.shape and largest_shift(own, image) < 0.5:
        return mask
    source_crs, crs = (
        own.place.crs or image.place.crs or UNKNOWN_CRS,
        image.place.crs or own.place.crs or UNKNOWN_CRS,
    )
    outside = len(mask.mask_values)
    codes = np.full(image.shape, outside, np.min_scalar_type(outside))
    with suppress(CPLE_BaseError, RasterioError):  # too far away for the image's projection
        warp.reproject(
            mask.codes.astype(codes.dtype, copy=False),
            codes,
            src_transform=Affine(*own.place.transform),
            src_crs=source_crs,
            dst_transform=Affine(*image.place.transform),
            dst_crs=crs,
            init_dest_nodata=False,
            tolerance=0,
        )
    moved = Mask.of_codes(codes, [*mask.mask_values, MaskValue(UNMARKED)])
    return replace(moved, nodata=mask.nodata, lossy=mask.lossy, off_the_map=bool((codes == outside).all()))
