"""Labelled examples, read from disk as training asks for them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from pixlabel.api.stages.images import Images
from pixlabel.core.grid import VOID, Array, Window
from pixlabel.core.lazy import Lazy
from pixlabel.core.protocols import Example, TrainingSet
from pixlabel.core.scaling import scaled_truth
from pixlabel.core.tiling import labelling_tiles
from pixlabel.core.workload import map_images
from pixlabel.datasets.records import Sample
from pixlabel.io.label_files import read_labels

CACHED_PIXELS = 20_000_000  # the tiles of a large image should not each read it again


@dataclass(frozen=True)
class LabelledImages:
    images: Images
    codes: Mapping[str, Path]  # the folder of each name
    truth: Path
    class_count: int

    @property
    def are_held_out(self) -> bool:
        return self.images.samples[0].split != "train"

    def examples(self, stride: int | None) -> TrainingSet:
        """The tiles that hold labels, for a classifier of this stride. Without one, whole images."""
        images, class_count = self.images, self.class_count
        largest = max(sample.area for sample in images.samples) * (1 + images.reading.normalised_bands // 3)
        kept = max(1, min(64, CACHED_PIXELS // largest))
        codes = lru_cache(kept)(partial(images.codes, folders=self.codes))

        @lru_cache(kept)
        def labels(sample: Sample) -> Array:
            return scaled_truth(read_labels(sample.truth_file(self.truth)), images.scale_of(sample))

        def count(sample: Sample) -> list[tuple[Window, Array]]:
            shape = images.shape(sample)
            windows = [
                tile.core
                for tile in labelling_tiles(shape, stride or 1, class_count, images.reading.normalised_bands)
            ]
            if not stride or (len(windows) == 1 and images.scale_of(sample) == 1):
                return [
                    (
                        Window.whole(shape),
                        np.ceil(np.multiply(sample.class_pixels, images.scale_of(sample) ** 2)),
                    )
                ]
            truth = labels(sample)
            return [
                (w, np.bincount(truth[w.slices()].ravel(), minlength=VOID)[:class_count]) for w in windows
            ]

        counted = dict(
            map_images(lambda sample: (sample, count(sample)), images.samples, lambda sample: sample.area)
        )
        places = [(sample, *tile) for sample in images.samples for tile in counted[sample] if tile[1].any()]

        def example(index: int) -> Example:
            sample, window, _ = places[index]
            return Example(codes(sample), window, labels(sample)[window.slices()].copy())

        return TrainingSet(
            Lazy(len(places), example),
            class_pixels=np.array([counts for *_, counts in places], np.int64).reshape(-1, class_count),
            pixels=np.array([window.shape for _, window, _ in places], np.int64).reshape(-1, 2).prod(axis=1),
            groups=[sample.group or sample.image_digest for sample, *_ in places],
        )
