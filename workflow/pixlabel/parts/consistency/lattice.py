"""Gaussian filtering over position and colour on the permutohedral lattice (Adams, Baek and Davis 2010).

Each pixel lies in a simplex of six lattice points. Filtering spreads values onto those points, blurs along
the lattice's six directions, and reads the result back.
"""

from typing import NamedTuple, Self

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
from pixlabel.core.lanes import LANES, load, spread, store

DIMENSIONS = 5
CORNERS = DIMENSIONS + 1

# A point's key is a linear function of its coordinates, modulo 2⁶⁴. So a step on the lattice adds a constant
# to the key, and the key is its own hash. Two points share a key with a chance of about 2⁻⁶⁰.
KEY_FACTORS = np.random.default_rng(0).integers(2**63, size=CORNERS) * 2 + 1
KEY_STEPS = KEY_FACTORS.sum() - CORNERS * KEY_FACTORS
NOWHERE = 0  # the number of a point that no pixel touches. Its value stays zero.


class Lattice(NamedTuple):
    corners: Array  # (pixels, CORNERS): the points around each pixel
    weights: Array  # (pixels, CORNERS): its barycentric coordinates
    neighbours: Array  # (CORNERS, points, 2): along each direction

    @classmethod
    def of(cls, image: Array, top: int, left: int, position_sigma: float, colour_sigma: float) -> Self:
        """For pixels whose corner is at (top, left) of a larger image. All its tiles share one lattice."""
        basis = elevation() / np.array([position_sigma] * 2 + [colour_sigma] * 3)[:, None]
        keys, weights = enclosing_simplices(np.ascontiguousarray(image), top, left, basis)
        corners, neighbours = connect(keys)
        return cls(corners, weights, neighbours)

    @classmethod
    def without_points(cls) -> Self:
        shape = 0, CORNERS
        return cls(
            np.empty(shape, np.uint32), np.empty(shape, np.float32), np.empty((CORNERS, 0, 2), np.uint32)
        )


def connect(keys: Array) -> tuple[Array, Array]:
    """Number the keys' points, and find their neighbours. The hash table starts small, to stay in cache."""
    corners = np.empty(keys.shape, np.uint32)
    table = np.zeros(2 ** max(4, (len(keys) // 2).bit_length()), np.uint32)
    while not len(points := number_points(keys.ravel(), table, corners.ravel())):
        table = np.zeros(4 * len(table), np.uint32)
    return corners, find_neighbours(points, table)


def elevation() -> Array:
    """(DIMENSIONS, CORNERS): an orthogonal basis of the lattice's plane, scaled to give the filter σ = 1."""
    basis = np.tri(DIMENSIONS, CORNERS)
    basis[range(DIMENSIONS), range(1, CORNERS)] = -np.arange(1, CORNERS)
    return basis / np.linalg.norm(basis, axis=1, keepdims=True) * CORNERS * np.sqrt(2 / 3)


@kernel
def enclosing_simplices(image: Array, top: int, left: int, basis: Array) -> tuple[Array, Array]:
    """The keys of each pixel's corners, and their weights."""
    height, width, _ = image.shape
    keys = np.empty((height * width, CORNERS), np.int64)
    weights = np.empty((height * width, CORNERS), np.float32)
    nearest, ranks = np.empty((CORNERS, width), np.int32), np.empty((CORNERS, width), np.int32)
    rests, by_rank, steps = (
        np.empty((CORNERS, width), np.float32),
        np.empty(CORNERS, np.float32),
        KEY_STEPS.copy(),
    )
    for y in range(height):
        _round_row(image[y], top + y, left, basis, nearest, rests)
        _rank_row(nearest, rests, ranks)
        for x in range(width):
            key = 0
            for i in range(CORNERS):
                key += nearest[i, x] * (CORNERS * KEY_FACTORS[i])
                place = np.uintp(DIMENSIONS - ranks[i, x])
                by_rank[place], steps[place] = rests[i, x], KEY_STEPS[i]
            below, pixel = by_rank[DIMENSIONS] - np.float32(1), np.uintp(y * width + x)
            for corner in range(CORNERS):
                keys[pixel, corner], weights[pixel, corner] = key, by_rank[corner] - below
                key, below = key + steps[corner], by_rank[corner]
    return keys, weights


@kernel
def _round_row(pixels: Array, y: int, left: int, basis: Array, nearest: Array, rests: Array) -> None:
    """The nearest point whose coordinates are multiples of CORNERS, which may lie off the plane."""
    colours = np.empty((3, len(pixels)), np.float32)
    for x in range(len(pixels)):
        colours[0, x], colours[1, x], colours[2, x] = pixels[x, 0], pixels[x, 1], pixels[x, 2]
    for i in range(CORNERS):
        corner, across = y * basis[0, i] + left * basis[1, i], basis[1, i]
        red, green, blue = basis[2, i], basis[3, i], basis[4, i]
        for x in range(len(pixels)):
            colour = red * colours[0, x] + green * colours[1, x] + blue * colours[2, x]
            elevated = (corner + np.int32(x) * across + colour) * (1 / CORNERS)
            rounded = np.floor(elevated + 0.5)
            nearest[i, x], rests[i, x] = np.int32(rounded), elevated - rounded


@kernel
def _rank_row(nearest: Array, rests: Array, ranks: Array) -> None:
    """The order of the remainders names the simplex. Ranks that wrap bring the point onto the plane."""
    width = ranks.shape[1]
    ranks.fill(0)
    for i in range(CORNERS):
        for j in range(CORNERS):
            for x in range(width):
                ahead = rests[j, x] >= rests[i, x] if j < i else rests[j, x] > rests[i, x]
                ranks[i, x] += np.int32(nearest[j, x] + np.int32(ahead))
    for i in range(CORNERS):
        for x in range(width):
            wrap = np.int32(np.int32(ranks[i, x] < 0) - np.int32(ranks[i, x] >= CORNERS))
            nearest[i, x] += wrap
            ranks[i, x] += np.int32(wrap * CORNERS)
            rests[i, x] -= np.float32(wrap)


@kernel
def slot_of(key: int, points: Array, table: Array) -> int:
    """Where the open-addressed table holds the key's point, or would."""
    mask = len(table) - 1
    slot = ((key ^ (key >> 29)) >> 8) & mask
    while table[slot] != NOWHERE and points[table[slot]] != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def number_points(keys: Array, table: Array, numbers: Array) -> Array:
    """Fill the table and the keys' numbers. Returns the points' keys, or none if the table is too small."""
    points = np.zeros(len(table) // 2, np.int64)
    count = 1
    for i in range(len(keys)):
        slot = slot_of(keys[i], points, table)
        if table[slot] == NOWHERE:
            if count == len(points):
                return points[:0]
            table[slot], points[count] = count, keys[i]
            count += 1
        numbers[i] = table[slot]
    return points[:count]


@kernel
def find_neighbours(points: Array, table: Array) -> Array:
    neighbours = np.zeros((CORNERS, len(points), 2), np.uint32)
    for direction in range(CORNERS):
        for point in range(1, len(points)):
            ahead = table[slot_of(points[point] + KEY_STEPS[direction], points, table)]
            neighbours[direction, point, 0] = ahead
            neighbours[direction, ahead, 1] = point
        neighbours[direction, NOWHERE, 1] = NOWHERE
    return neighbours


@kernel
def splat(lattice: Lattice, first: int, values: Array, points: Array) -> None:
    """Add the values of the pixels from `first` on, in whole lanes, to their points."""
    corners, weights = lattice.corners[first:], lattice.weights[first:]
    for c in range(0, values.shape[1], LANES):
        for i in range(len(values)):
            own = load(values, (i, c))
            for corner in range(CORNERS):
                at = corners[i, corner], c
                store(points, at, load(points, at) + weights[i, corner] * own)


@kernel
def blur(lattice: Lattice, points: Array) -> Array:
    """It overwrites `points`."""
    neighbours, spare = lattice.neighbours, np.empty_like(points)
    for direction in range(CORNERS):
        for c in range(0, points.shape[1], LANES):
            for point in range(len(points)):
                ahead, behind = neighbours[direction, point, 0], neighbours[direction, point, 1]
                beside = load(points, (ahead, c)) + load(points, (behind, c))
                store(spare, (point, c), load(points, (point, c)) + 0.5 * beside)
        points, spare = spare, points
    return points


@kernel
def read_back(lattice: Lattice, first: int, points: Array, out: Array) -> None:
    """For each pixel i from `first` on, the sum over all pixels j, weighted by about exp(−|fᵢ − fⱼ|² / 2)."""
    corners, weights = lattice.corners[first:], lattice.weights[first:]
    for c in range(0, out.shape[1], LANES):
        for i in range(len(out)):
            found = spread(0)
            for corner in range(CORNERS):
                found += weights[i, corner] * load(points, (corners[i, corner], c))
            store(out, (i, c), found)
