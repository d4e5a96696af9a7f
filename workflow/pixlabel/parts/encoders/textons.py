"""The texton map: each pixel's nearest cluster of whitened cues."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from pixlabel.core.grid import Array, cells
from pixlabel.core.protocols import Descriptor
from pixlabel.features.strips import filler_of
from pixlabel.learn.kmeans import kmeans
from pixlabel.learn.texton_search import Search, approximate_search, exact_search, whitening

if TYPE_CHECKING:
    from pixlabel.config.methods.textonboost import TextonSettings

STRIP = 2048  # pixels: they fit in the processor's cache, and threads seldom meet at the GIL


@dataclass(frozen=True)
class Textons:
    cues: tuple[Descriptor, ...]
    lengths: tuple[int, ...]  # of each cue
    mean: Array  # (length,) of the joined cues
    whitener: Array  # (length, length), with one block for each cue
    centres: Array  # (textons, length), whitened
    search: str
    tolerance: float  # an approximate match is at most 1 + tolerance times as far as the nearest

    @property
    def stride(self) -> int:
        return 1

    @property
    def margin(self) -> int:
        return max(cue.margin for cue in self.cues)

    @classmethod
    def fit(
        cls, descriptors: Sequence[Descriptor], samples: Sequence[Array], settings: "TextonSettings"
    ) -> Self:
        from scipy.linalg import block_diag  # labelling starts sooner without SciPy

        points = np.concatenate(samples, axis=1, dtype=np.float32)
        mean = points.mean(axis=0, dtype=np.float64).astype(np.float32)
        whitener = block_diag(*map(whitening, samples))
        centres = kmeans((points - mean) @ whitener, settings.textons, seed=settings.seed)
        lengths = tuple(sample.shape[1] for sample in samples)
        return cls(
            tuple(descriptors), lengths, mean, whitener, centres, settings.search, settings.search_tolerance
        )

    def __call__(self, image: Array) -> Array:
        """(H, W): uint8 for up to 256 textons, else uint16."""
        height, width = image.shape[:2]
        fillers = [filler_of(cue, image) for cue in self.cues]
        ends = np.cumsum(self.lengths).tolist()
        nearest = self._searcher()
        texton_map = np.empty((height, width), np.min_scalar_type(len(self.centres) - 1))
        step = cells(STRIP, width)
        for top in range(0, height, step):
            strip = np.empty((ends[-1], min(step, height - top), width), np.float32)
            for fill, length, end in zip(fillers, self.lengths, ends, strict=True):
                fill(top, strip[end - length : end])
            texton_map[top : top + step] = nearest(strip.reshape(len(strip), -1)).reshape(-1, width)
        return texton_map

    def _searcher(self) -> Search:
        if self.search == "exact":
            return exact_search(self.centres, self.mean, self.whitener)
        return approximate_search(self.centres, self.mean, self.whitener, tolerance=self.tolerance)
