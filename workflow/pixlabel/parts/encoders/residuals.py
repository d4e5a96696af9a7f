"""Descriptors in about one byte a dimension, from which the Fisher vector of any window can be summed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from pixlabel.core.grid import Array
from pixlabel.core.protocols import Descriptor
from pixlabel.learn.codebook import Codebook

if TYPE_CHECKING:
    from pixlabel.config.methods.fisher_codes import ResidualSettings

FINEST = 4  # the least stride: a per-pixel descriptor is thinned to it


@dataclass(frozen=True)
class Residuals:
    descriptor: Descriptor
    codebook: Codebook

    @property
    def stride(self) -> int:
        return FINEST if self.descriptor.stride == 1 else self.descriptor.stride

    @property
    def margin(self) -> int:
        return self.descriptor.margin

    @classmethod
    def fit(
        cls, descriptors: Sequence[Descriptor], samples: Sequence[Array], settings: "ResidualSettings"
    ) -> Self:
        (descriptor,), (sample,) = descriptors, samples
        sample = sample.reshape(-1, sample.shape[-1])
        words, dimensions = settings.fisher_words, settings.dimensions
        return cls(descriptor, Codebook.fit(sample, words=words, dimensions=dimensions, seed=settings.seed))

    def __call__(self, image: Array) -> Array:
        """(rows, columns, descriptors a cell, 1 + dimensions) int8: a word and its residual."""
        every = self.stride // self.descriptor.stride
        values = self.descriptor(image)[::every, ::every]
        codes = self.codebook.encode(values.reshape(-1, values.shape[-1]))
        return codes.reshape(*values.shape[:2], -1, codes.shape[-1])
