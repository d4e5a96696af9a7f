"""Gaussian filtering over position and colour on the permutohedral lattice (Adams, Baek and Davis 2010).

Each pixel lies in a simplex of six lattice points. Filtering spreads values onto those points, blurs along
the lattice's six directions, and reads the result back.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array

DIMENSIONS = 5
CORNERS = DIMENSIONS + 1

# A point's key is a linear function of its coordinates, modulo 2⁶⁴. So a step on the lattice adds a constant
# to the key, and the key is its own hash. Two points share a key with a chance of about 2⁻⁶⁰.
KEY_FACTORS = np.random.default_rng(0).integers(2**63, size=CORNERS) * 2 + 1
KEY_STEPS = KEY_FACTORS.sum() - CORNERS * KEY_FACTORS
NOWHERE = 0  # the number of a point that no pixel touches. Its value stays zero.
NEGLIGIBLE = 1e-4


@dataclass(frozen=True)
class Lattice:
    corners: Array  # (pixels, CORNERS): the points around each pixel
    weights: Array  # (pixels, CORNERS): its barycentric coordinates
    neighbours: Array  # (CORNERS, points, 2): along each direction
    totals: Array  # (pixels,): the sum of each pixel's Gaussian weights

    @classmethod
    def of(cls, image: Array, top: int, left: int, position_sigma: float, colour_sigma: float) -> Self:
        """For pixels whose corner is at (top, left) of a larger image. All its tiles share one lattice."""
        basis = elevation() / np.array([position_sigma] * 2 + [colour_sigma] * 3)[:, None]
        keys, weights = enclosing_simplices(np.ascontiguousarray(image), top, left, basis)
        corners, neighbours = connect(keys)
        totals = gaussian_sums(np.ones(len(keys), np.float32), corners, weights, neighbours)
        return cls(corners, weights, neighbours, totals)

    def mean(self, plane: Array) -> Array:
        """For each pixel i, the plane's mean over all pixels j, weighted by about exp(−|fᵢ − fⱼ|² / 2)."""
        sums = gaussian_sums(plane.ravel(), self.corners, self.weights, self.neighbours)
        return (sums / self.totals).reshape(plane.shape)


def gaussian_sums(plane: Array, corners: Array, weights: Array, neighbours: Array) -> Array:
    return read_back(blur(splat(plane, corners, weights, neighbours.shape[1]), neighbours), corners, weights)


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
    rest, by_rank = np.empty(CORNERS), np.empty(CORNERS)
    steps = np.empty(CORNERS, np.int64)
    for y in range(height):
        for x in range(width):
            # The nearest point whose coordinates are multiples of CORNERS, which may lie off the plane.
            key, excess = 0, 0
            for i in range(CORNERS):
                elevated = (top + y) * basis[0, i] + (left + x) * basis[1, i]
                for c in range(3):
                    elevated += image[y, x, c] * basis[2 + c, i]
                nearest = np.floor(elevated / CORNERS + 0.5)
                rest[i] = elevated / CORNERS - nearest
                key += int(nearest) * CORNERS * KEY_FACTORS[i]
                excess += int(nearest)
            # The order of the remainders names the simplex. Ranks that wrap bring the point onto the plane.
            for i in range(CORNERS):
                rank = excess
                for j in range(CORNERS):
                    rank += rest[j] >= rest[i] if j < i else rest[j] > rest[i]
                wrap = int(rank < 0) - int(rank >= CORNERS)
                key += wrap * CORNERS * KEY_FACTORS[i]
                place = np.uint64(DIMENSIONS - rank - wrap * CORNERS)
                by_rank[place], steps[place] = rest[i] - wrap, KEY_STEPS[i]
            below = by_rank[DIMENSIONS] - 1
            for corner in range(CORNERS):
                keys[y * width + x, corner], weights[y * width + x, corner] = key, by_rank[corner] - below
                key, below = key + steps[corner], by_rank[corner]
    return keys, weights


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
def splat(plane: Array, corners: Array, weights: Array, points: int) -> Array:
    values = np.zeros(points, np.float32)
    for pixel in range(len(plane)):
        value = plane[pixel]
        if abs(value) > NEGLIGIBLE:  # in a large tile, most classes are absent from most places
            for corner in range(CORNERS):
                values[corners[pixel, corner]] += weights[pixel, corner] * value
    return values


@kernel
def blur(values: Array, neighbours: Array) -> Array:
    spare = np.empty_like(values)
    for direction in range(CORNERS):
        for point in range(len(values)):
            beside = values[neighbours[direction, point, 0]] + values[neighbours[direction, point, 1]]
            spare[point] = values[point] + np.float32(0.5) * beside
        values, spare = spare, values
    return values


@kernel
def read_back(values: Array, corners: Array, weights: Array) -> Array:
    plane = np.empty(len(corners), np.float32)
    for pixel in range(len(plane)):
        total = np.float32(0)
        for corner in range(CORNERS):
            total += weights[pixel, corner] * values[corners[pixel, corner]]
        plane[pixel] = total
    return plane
