"""sRGB to CIELab (D65) by table. Grey has a and b of exactly zero, so whitening finds no noise to amplify."""

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array

BITS = 15  # of the fixed-point linear light and of the matrix
ONE = 1 << BITS

_srgb = np.arange(256) / 255
_linear = np.where(_srgb > 0.04045, ((_srgb + 0.055) / 1.055) ** 2.4, _srgb / 12.92)
LINEAR = np.rint(ONE * _linear).astype(np.uint32)

# XYZ relative to white: each row sums to ONE exactly.
TO_XYZ = np.array([[14220, 12328, 6220], [6969, 23434, 2365], [582, 3587, 28599]], np.uint32)

_light = np.arange(ONE + 1) / ONE
CUBE_ROOT = np.where(_light > (6 / 29) ** 3, np.cbrt(_light), _light * 841 / 108 + 4 / 29).astype(np.float32)


def cielab(image: Array) -> Array:
    """(3, H, W) float32 planes of L (0 to 100), a and b."""
    pixels = np.require(image, requirements=("C", "W")).reshape(-1, 3)  # one type, so one compilation
    planes = np.empty((3, len(pixels)), np.float32)
    _convert(pixels, LINEAR, TO_XYZ, CUBE_ROOT, planes)
    return planes.reshape(3, *image.shape[:2])


@kernel
def _convert(pixels: Array, linear: Array, to_xyz: Array, cube_root: Array, planes: Array) -> None:
    for i in range(len(pixels)):
        red, green, blue = linear[pixels[i, 0]], linear[pixels[i, 1]], linear[pixels[i, 2]]
        x = cube_root[(to_xyz[0, 0] * red + to_xyz[0, 1] * green + to_xyz[0, 2] * blue) >> BITS]
        y = cube_root[(to_xyz[1, 0] * red + to_xyz[1, 1] * green + to_xyz[1, 2] * blue) >> BITS]
        z = cube_root[(to_xyz[2, 0] * red + to_xyz[2, 1] * green + to_xyz[2, 2] * blue) >> BITS]
        planes[0, i] = np.float32(116) * y - np.float32(16)
        planes[1, i] = np.float32(500) * (x - y)
        planes[2, i] = np.float32(200) * (y - z)
