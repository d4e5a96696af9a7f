"""Random patches of the training images, turned, scaled and dimmed as their layout allows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np

from pixlabel.core.grid import VOID, Array, Window, in_groups_of_bands
from pixlabel.learn.unet.layout import Layout, Scene

ON_A_CLASS = 0.4  # the share of patches that lie on a class drawn evenly. The rest lie on any labelled pixel.
WARPED = 0.3  # the share of patches that are also turned by any angle, and zoomed
MOST_ZOOM, MOST_TILT = 0.25, 0.1  # in e-folds; and in radians, for images that have an up
PLAIN = 0.2  # the last share of training
TOKEN_DROPOUT = 0.3
PLACES = 200  # kept of each class in each image


class Patches:
    overhang = 8  # pixels by which a patch may pass its image's edge

    def __init__(self, scenes: Sequence[Scene], layout: Layout, token_stride: float) -> None:
        self._scenes, self._layout, self._token_stride = scenes, layout, token_stride
        rng, places, weights = np.random.default_rng(0), [], []
        for index, (_, labels, _) in enumerate(scenes):
            for label in np.setdiff1d(labels, VOID):
                pixels = np.flatnonzero(labels == label)
                rows, columns, *slices = np.unravel_index(rng.choice(pixels, PLACES), labels.shape)
                places.append(np.column_stack([np.full(PLACES, index), columns, rows, *slices]))
                weights.append((label, len(pixels)))
        self._places = places
        label, pixels = np.array(weights).T
        totals = np.bincount(label, pixels)
        evenly = pixels / totals[label] / np.count_nonzero(totals)
        self._chances = ON_A_CLASS * evenly + (1 - ON_A_CLASS) * pixels / pixels.sum()

    def batch(self, rng: np.random.Generator, progress: float = 0) -> tuple[Array, Array, Array | None]:
        """Late in `progress`, from 0 to 1, patches stay upright, since light and shadow have a direction."""
        layout, plain = self._layout, progress >= 1 - PLAIN
        images, labels, tokens = [], [], []
        for group in rng.choice(len(self._places), layout.batch, p=self._chances):
            index, *pixel = self._places[group][rng.integers(PLACES)]
            scene = self._scenes[index]
            way = self._way(np.array(pixel[:2]), scene.labels.shape[:2], rng, plain=plain)
            bands, classes = self._cut(scene, pixel, way, rng, plain=plain)
            images.append(self._dimmed(bands, layout.jitter * (0.3 if plain else 1), rng))
            labels.append(classes)
            if scene.tokens is not None:
                coarsest = 2 ** (layout.levels - 1)
                found = tokens_at(scene.tokens, self._token_stride, way, (layout.patch,) * 2, coarsest)
                tokens.append(
                    found * (rng.random(found.shape, np.float32) >= TOKEN_DROPOUT) / (1 - TOKEN_DROPOUT)
                )
        return np.stack(images), np.stack(labels), np.stack(tokens) if tokens else None

    def _way(self, pixel: Array, shape: tuple[int, ...], rng: np.random.Generator, *, plain: bool) -> Array:
        """The (2, 3) matrix from a patch's x and y to the image's."""
        layout, half = self._layout, self._layout.patch // 2
        centre = self._centre(pixel, half, shape[::-1], rng)
        angle, zoom = np.pi / 2 * rng.integers(4) * layout.turns, 1.0
        if rng.random() < WARPED:
            angle += rng.uniform(-1, 1) * (np.pi / 4 if layout.turns else MOST_TILT)
            zoom = np.exp(rng.uniform(-MOST_ZOOM, MOST_ZOOM))
        turn = zoom * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        turn[:, 0] *= rng.choice([-1, 1]) if layout.mirrors else 1
        turn = np.eye(2) if plain else turn
        return np.column_stack([turn, centre - 0.5 - turn @ np.full(2, half - 0.5)])

    def _centre(self, pixel: Array, half: int, sides: Sequence[int], rng: np.random.Generator) -> Array:
        low, high = half - self.overhang, np.array(sides) - half + self.overhang
        moved = pixel + rng.integers(-2 * half // 3, 2 * half // 3, len(pixel))
        return np.clip(moved, np.minimum(low, high), np.maximum(low, high))

    def _cut(
        self, scene: Scene, pixel: Sequence[int], way: Array, rng: np.random.Generator, *, plain: bool
    ) -> tuple[Array, Array]:
        """A patch's bands and labels. The slices on either side of it may change places."""
        near, moved = self._surroundings(way, scene.labels.shape)
        bands = self._smoothly(scene.bands[near], moved)
        if (slices := self._layout.slices) > 1 and self._layout.flips and not plain and rng.random() < 0.5:
            bands = np.dstack(np.split(bands, slices, axis=2)[::-1])
        return bands, self._warped(scene.labels, way, cv2.INTER_NEAREST, borderValue=VOID)

    def _surroundings(self, way: Array, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], Array]:
        """Only these are widened to float32. Also the way that leads into them."""
        corners = way @ np.array([[0, 0, 1, 1], [0, 1, 0, 1], [0, 0, 0, 0]]) * self._layout.patch + way[:, 2:]
        (left, top), (right, bottom) = corners.min(axis=1).astype(int), corners.max(axis=1).astype(int)
        near = Window(top, left, bottom, right).grown(4, shape)
        return near.slices(), way - [[0, 0, near.left], [0, 0, near.top]]

    def _smoothly(self, bands: Array, way: Array) -> Array:
        warp = partial(self._warped, way=way, how=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        return in_groups_of_bands(warp, bands.astype(np.float32), 4)

    def _warped(self, values: Array, way: Array, how: int, **border: Any) -> Array:
        size = self._layout.patch, self._layout.patch
        return cv2.warpAffine(values, way, size, flags=how | cv2.WARP_INVERSE_MAP, **border)  # type: ignore[call-overload, no-any-return]

    @staticmethod
    def _dimmed(bands: Array, jitter: float, rng: np.random.Generator) -> Array:
        gain, offset = jitter * (rng.normal(size=(2, 1)) + rng.normal(size=(2, bands.shape[-1])) / 3)
        return bands * np.exp(gain, dtype=np.float32) + offset.astype(np.float32)


class VolumePatches(Patches):
    """Scenes have their slices after the rows and columns, so that a patch's slices are warped like bands."""

    overhang = 2

    def _cut(
        self, scene: Scene, pixel: Sequence[int], way: Array, rng: np.random.Generator, *, plain: bool
    ) -> tuple[Array, Array]:
        layout, depth = self._layout, scene.labels.shape[2]
        half = layout.slices // 2
        slices = self._centre(np.array(pixel[2:]), half, [depth], rng) + np.arange(-half, half)
        slices = slices[::-1] if layout.flips and not plain and rng.random() < 0.5 else slices
        inside, (near, moved) = slices.clip(0, depth - 1), self._surroundings(way, scene.labels.shape)
        stacked = scene.bands[near][:, :, inside]
        bands = self._smoothly(stacked.reshape(*stacked.shape[:2], -1), moved)
        warp = partial(self._warped, way=moved, how=cv2.INTER_NEAREST, borderValue=(VOID,) * 4)
        labels = in_groups_of_bands(warp, scene.labels[near][..., inside], 4)
        labels[..., inside != slices] = VOID
        return np.moveaxis(bands.reshape(*labels.shape, -1), 2, 0), np.moveaxis(labels, 2, 0)


def tokens_at(tokens: Array, stride: float, way: Array, shape: tuple[int, ...], cell: int) -> Array:
    """Interpolated at the middles of a patch's cells. `way` leads from the patch to the tokens' image."""
    rows, columns = np.mgrid[: shape[0] // cell, : shape[1] // cell] * cell + (cell - 1) / 2
    across, down = (np.tensordot(way, [columns, rows, np.ones_like(rows)], axes=1) + 0.5) / stride - 0.5
    found = np.zeros((*rows.shape, tokens.shape[2]), np.float32)
    for row in (np.floor(down), np.floor(down) + 1):
        for column in (np.floor(across), np.floor(across) + 1):
            share = ((1 - abs(row - down)) * (1 - abs(column - across))).astype(np.float32)
            at = (
                index.astype(int).clip(0, side - 1)
                for index, side in zip((row, column), tokens.shape, strict=False)
            )
            found += share[..., None] * tokens[*at]
    return found
