"""One image under one model, piece by piece: from pixels to labels and probabilities at full size."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pixlabel.core.grid import VOID, Array, Box, Scores, Window
from pixlabel.core.pieces import pieces, with_surroundings
from pixlabel.core.protocols import Codes
from pixlabel.core.scaling import nearest_indices
from pixlabel.core.tiling import Tile, decide
from pixlabel.io.images import OpenImage, codes_of
from pixlabel.learn.confidence import expected_tally
from pixlabel.learn.network import softmax
from pixlabel.learn.rims import OBJECT, RIM
from pixlabel.parts.encoding import encode
from pixlabel.parts.inference import PartOfPrior, Planes, scored_tiles

if TYPE_CHECKING:
    from pixlabel.api.model import Model

SAMPLED_APART = 3  # pixels, for the uncertainty
SHARPER = 0.7  # or faint doubt over a wide ground would outweigh real doubt about a thin class

Keep = Callable[[Box, Array], None]
"""Takes a tile, counted from its piece's corner, and its (H, W, classes) probabilities or NaN."""


class Labelled(NamedTuple):
    labels: Array  # (planes, H, W), with the rims of objects
    expected: Array  # as `expected_tally` gives it


class _Tile(NamedTuple):
    box: Box
    labels: Array
    expected: Array
    probabilities: Array | None


@dataclass(frozen=True)
class Labelling:
    model: "Model"
    image: OpenImage
    _priors: dict[int, Array] = field(default_factory=dict)  # by plane

    @property
    def pieces(self) -> list[Box]:
        image, stack = self.image, self.image.geometry.stack
        voxel_bytes = len(image.bands.chosen) * image.bands.raster.dtype.itemsize if image.aspect else 0
        return pieces(image.geometry.shape, stack.frames, stack.slices, image.scale, voxel_bytes)

    def label(self, piece: Box, keep: Keep | None = None) -> Labelled:
        model, whole = self.model, self.image.geometry
        volume = whole.stack.volume_of(piece.planes.start) if self.image.aspect else None
        around = with_surroundings(piece, whole.shape, volume, self.image.scale)
        image, core = self.image.cropped(around), piece.within(around)
        # For each row and column of the core: the one of the working size that it takes its label from.
        sources = [
            nearest_indices(small, full)[span]
            for small, full, span in zip(image.shape, image.geometry.shape, core.window.slices(), strict=True)
        ]
        wanted = Window(*(int(own[0]) for own in sources), *(int(own[-1]) + 1 for own in sources))

        def finish(plane: int, codes: Codes, tile: Tile, scores: Scores) -> _Tile:
            decided = decide(scores, model.consistency, codes, tile.core)
            spans = [
                slice(*own.searchsorted([at.start, at.stop]).tolist())
                for own, at in zip(sources, tile.core.slices(), strict=True)
            ]
            box = Box.of([slice(plane - core.planes.start, plane - core.planes.start + 1), *spans])
            valid = image.plane(plane).valid_over(box.window.moved(core.window)) if box.size else None
            picks = [own[span] - start for own, span, start in zip(sources, spans, tile.core, strict=False)]
            return self._at_full_size(decided, box, picks, valid, with_probabilities=keep is not None)

        prior: Any = model.prior
        if prior and around.window != whole.box.window:
            prior = PartOfPrior(self._whole_prior(piece.planes.start), whole.shape, around.window)
        planes = Planes(
            lambda index: self._codes(image, index), Box(core.planes, wanted), image.geometry.stack.slices
        )
        labels, expected = np.empty(piece.shape, np.uint8), np.zeros((3, len(model.classes)))
        for tile in scored_tiles(model.classifier, prior, planes, model.learnt_classes, then=finish):
            labels[tile.box.slices()] = tile.labels
            expected += tile.expected
            if keep and tile.probabilities is not None and tile.box.size:
                keep(tile.box, tile.probabilities)
        return Labelled(labels, expected)

    def _codes(self, image: OpenImage, index: int) -> Codes:
        """Encoded now, while the threads are free for it."""
        grids = {
            name: encode(encoder, image.plane(index).rgb()) for name, encoder in self.model.encoders.items()
        }
        encoded = {name: partial(grids.__getitem__, name) for name in grids}
        return codes_of(
            image.plane, index, image.shape, image.reading, encoded, image.geometry.stack.slices, image.aspect
        )

    def _whole_prior(self, plane: int) -> Array:
        """A prior counts what occurs, and roughly where. A mosaic of samples tells it that."""
        if plane not in self._priors:
            assert self.model.prior
            self._priors[plane] = self.model.prior.log_prior(self._codes(self.image.mosaic(plane), 0))
        return self._priors[plane]

    def _at_full_size(
        self, scores: Scores, box: Box, picks: list[Array], valid: Array | None, *, with_probabilities: bool
    ) -> _Tile:
        def enlarged(values: Array, invalid: float) -> Array:
            if self.image.scale != 1 or values.shape[:2] != box.window.shape:
                values = values.take(picks[0], axis=0).take(picks[1], axis=1)
            if valid is not None:
                values[~valid] = invalid
            return values

        count, temperature = self.model.learnt_classes, self.model.confidence.temperature
        probabilities = (
            enlarged(self._shown(scores.probabilities(count, temperature)), np.nan)
            if with_probabilities
            else None
        )
        rows, columns = (own[::SAMPLED_APART] // scores.stride for own in picks)
        step = max(1, round(1 / self.image.scale), scores.stride // SAMPLED_APART)
        sampled = scores.values.take(rows[::step], axis=0).take(columns[::step], axis=1)
        apart = step * SAMPLED_APART
        kept = sampled.reshape(-1, sampled.shape[2]) if valid is None else sampled[valid[::apart, ::apart]]
        # Classes first in memory, since NumPy is slow along a short last axis.
        chances = np.zeros((len(kept), count), np.float32, order="F")
        chances[:, scores.classes] = softmax(np.asfortranarray(kept) / np.float32(SHARPER * temperature))
        return _Tile(
            box, enlarged(scores.labels(), VOID), expected_tally(self._shown(chances)), probabilities
        )

    def _shown(self, probabilities: Array) -> Array:
        if self.model.object_pixels:
            probabilities[..., OBJECT] += probabilities[..., RIM]
        return probabilities[..., : len(self.model.classes)]
