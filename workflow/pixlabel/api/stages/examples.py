"""Labelled examples, read from disk as training asks for them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pixlabel.api.stages.images import Images
from pixlabel.core.grid import VOID, Array, Window
from pixlabel.core.lazy import Lazy
from pixlabel.core.protocols import Example, TrainingSet
from pixlabel.core.scaling import resized_labels, scaled_truth
from pixlabel.core.threads import thread_map
from pixlabel.core.tiling import labelling_tiles
from pixlabel.core.workload import working_bytes
from pixlabel.datasets.records import Sample
from pixlabel.io.label_files import read_labels
from pixlabel.learn.rims import OBJECT, RIM, rims_of

CACHED_PIXELS = 20_000_000  # the tiles of a large image should not each read it again
LONGEST_SLAB, WIDEST_GAP = 64, 8  # in slices


class _Place(NamedTuple):
    sample: Sample
    window: Window
    plane: int
    class_pixels: Array


@dataclass(frozen=True)
class LabelledImages:
    images: Images
    codes: Mapping[str, Path]  # the folder of each name
    truth: Path
    class_count: int  # with that of rims

    @property
    def largest(self) -> int:
        """In pixels, of which three bands make one."""
        return max(sample.area for sample in self.images.samples) * (
            1 + self.images.reading.normalised_bands // 3
        )

    @property
    def are_held_out(self) -> bool:
        return self.images.samples[0].split != "train"

    def examples(self, stride: int | None) -> TrainingSet:
        """The tiles that hold labels, for a classifier of this stride. Without one, whole images."""
        images, class_count = self.images, self.class_count
        kept = max(1, min(64, CACHED_PIXELS // self.largest))
        planes = lru_cache(kept)(partial(images.planes, folders=self.codes))
        codes = lru_cache(kept)(lambda sample, plane: planes(sample).codes(plane))
        labels = lru_cache(kept)(self._labels)

        def places_in(sample: Sample) -> list[_Place]:
            shape, scale = images.shape(sample), images.scale_of(sample)
            tiles = labelling_tiles(shape, stride or 1, class_count, images.reading.normalised_bands)
            windows = [tile.core for tile in tiles] if stride else [Window.whole(shape)]
            if (
                sample.planes == len(windows) == 1
                and not sample.objects_digest
                and (scale == 1 or not stride)
            ):
                return [_Place(sample, windows[0], 0, np.ceil(np.multiply(sample.class_pixels, scale**2)))]
            return [
                _Place(
                    sample,
                    window,
                    index,
                    np.bincount(plane[window.slices()].ravel(), minlength=VOID)[:class_count],
                )
                for window in windows
                for index, plane in enumerate(labels(sample))
            ]

        found = thread_map(places_in, images.samples, bytes_each=working_bytes(self.largest))
        places = [place for own in found for place in own if place.class_pixels.any()]

        def example(index: int) -> Example:
            sample, window, plane, _ = places[index]
            return Example(codes(sample, plane), window, labels(sample)[plane][window.slices()].copy())

        return TrainingSet(
            Lazy(len(places), example),
            class_pixels=np.array([place.class_pixels for place in places], np.int64).reshape(
                -1, class_count
            ),
            pixels=np.array([place.window.shape for place in places], np.int64).reshape(-1, 2).prod(axis=1),
            groups=[place.sample.group or place.sample.image_digest for place in places],
            slabs=list(_slabs(places)) if images.reading.aspect else (),
        )

    def _labels(self, sample: Sample) -> list[Array]:
        """Of each plane, at the working size."""
        scale, truth = self.images.scale_of(sample), read_labels(sample.truth_file(self.truth))
        planes = [scaled_truth(plane, scale) for plane in truth.reshape(sample.box)]
        if not sample.objects_digest:
            return planes
        numbers = read_labels(sample.true_objects_file(self.truth)).reshape(sample.box)
        numbers = np.stack([resized_labels(plane, planes[0].shape) for plane in numbers])
        rims = np.concatenate(list(map(rims_of, np.split(numbers, sample.frames))))
        return [
            np.where(rim & (plane == OBJECT), np.uint8(RIM), plane)
            for plane, rim in zip(planes, rims, strict=True)
        ]


def _slabs(places: Sequence[_Place]) -> Iterator[int]:
    """For each place, the index of the first of its slab."""
    start = 0
    for index, place in enumerate(places):
        first, before = places[start], places[index - 1]
        if (
            (place.sample, place.window) != (first.sample, first.window)
            or place.plane // place.sample.slices != first.plane // first.sample.slices
            or place.plane - first.plane >= LONGEST_SLAB
            or place.plane - before.plane > WIDEST_GAP
        ):
            start = index
        yield start
