"""The pieces in which an image too large to hold is labelled. Every interface cuts it the same way."""

import math

from pixlabel.core.grid import Box, Window, runs, squares, widened
from pixlabel.core.workload import LARGE_PLANE

# Sides are multiples of a file's tiles, and margins of the cells of every grid that a part works on.
STEP = 256
SIDE, MARGIN, WIDEST_MARGIN = 3840, 320, 1280
VOLUME_SIDE, VOLUME_MARGIN, DEPTH, DEPTH_MARGIN = 1024, 128, 64, 16
PLAIN_BYTES = 2  # for each voxel, beyond which a volume's pieces are narrower


def pieces(
    shape: tuple[int, int], frames: int, slices: int, scale: float = 1, voxel_bytes: int = 0
) -> list[Box]:
    """A model that looks across slices gives `voxel_bytes`, and gets blocks. Any other gets whole planes."""
    growth, volumes = max(scale, 1), runs(range(frames * slices), slices)
    area = shape[0] * shape[1] * growth**2
    if area * slices <= LARGE_PLANE:
        together = slices * int(LARGE_PLANE // (area * slices))
        return [Box(planes, Window.whole(shape)) for planes in runs(range(frames * slices), together)]
    if voxel_bytes and slices > 1:
        depth, side = DEPTH, VOLUME_SIDE / growth / max(1, voxel_bytes / PLAIN_BYTES) ** 0.5
    else:
        depth, side = (
            max(1, int(LARGE_PLANE // area)),
            SIDE / growth if area > LARGE_PLANE else max(shape) + STEP,
        )
    windows = squares(shape, max(1, int(side // STEP)) * STEP)
    return [Box(planes, window) for volume in volumes for planes in runs(volume, depth) for window in windows]


def with_surroundings(piece: Box, shape: tuple[int, int], volume: range | None, scale: float) -> Box:
    """What is read to label a piece. `volume` is the one that holds it, if the model looks across slices."""
    margin = min(
        (VOLUME_MARGIN if volume and len(volume) > 1 else MARGIN) * math.ceil(1 / scale), WIDEST_MARGIN
    )
    planes = piece.planes
    if volume and planes.stop <= volume.stop:
        planes = widened(planes, DEPTH_MARGIN, volume)
    return Box(planes, piece.window.grown(margin, shape))
