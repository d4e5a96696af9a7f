"""Visual words: each descriptor's nearest k-means centre."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from pixlabel.core.grid import Array
from pixlabel.core.protocols import Descriptor
from pixlabel.learn.kmeans import kmeans, nearest

if TYPE_CHECKING:
    from pixlabel.config.methods.chi2 import WordSettings


@dataclass(frozen=True)
class Words:
    descriptor: Descriptor
    centres: Array  # (words, length), shared by all scales

    @property
    def stride(self) -> int:
        return self.descriptor.stride

    @property
    def margin(self) -> int:
        return self.descriptor.margin

    @classmethod
    def fit(
        cls, descriptors: Sequence[Descriptor], samples: Sequence[Array], settings: "WordSettings"
    ) -> Self:
        (descriptor,), (sample,) = descriptors, samples
        points = sample.reshape(-1, sample.shape[-1]).astype(np.float32, copy=False)
        return cls(descriptor, kmeans(points, settings.words, seed=settings.seed))

    def __call__(self, image: Array) -> Array:
        """(rows, columns, scales) uint16."""
        descriptors = self.descriptor(image)
        words = nearest(descriptors.reshape(-1, descriptors.shape[-1]), self.centres)
        return words.astype(np.uint16).reshape(descriptors.shape[:-1])
