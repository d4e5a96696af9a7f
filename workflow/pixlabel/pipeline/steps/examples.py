"""Labelled examples, read from the cache as training asks for them."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pixlabel.core.grid import VOID, Array, Window
from pixlabel.core.protocols import Example, TrainingSet
from pixlabel.core.scaling import scaled_truth
from pixlabel.core.tiling import labelling_tiles
from pixlabel.core.workload import map_images
from pixlabel.datasets.records import Sample
from pixlabel.io.label_files import read_labels
from pixlabel.pipeline.steps.images import Images, StoredCodes, area

Item = TypeVar("Item")

CACHED_PIXELS = 20_000_000  # the tiles of a large image should not each read it again


class Lazy(Sequence[Item]):
    def __init__(self, length: int, item: Callable[[int], Item]) -> None:
        self._indices, self._item = range(length), item

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        found = self._indices[index]
        return list(map(self._item, found)) if isinstance(found, range) else self._item(found)


def training_set(argument: Mapping[str, Any], *, stride: int = 1, whole_images: bool = False) -> TrainingSet:
    """An example for each image or, of a large image, for each tile that holds labels."""
    images, pools, class_count = Images.of(argument), argument["codes"], argument["class_count"]
    names = ("image", *pools)
    kept = max(1, min(64, CACHED_PIXELS // max(map(area, images.samples))))
    code = lru_cache(kept * len(names))(partial(images.code, pools))

    @lru_cache(kept)
    def labels(sample: Sample) -> Array:
        return scaled_truth(read_labels(Path(argument["truth"], f"{sample.labels_digest}.png")), images.scale)

    def count(sample: Sample) -> list[tuple[Window, Array]]:
        shape = images.shape(sample)
        windows = [tile.core for tile in labelling_tiles(shape, stride, class_count)]
        if whole_images or (len(windows) == 1 and images.scale == 1):
            return [(Window.whole(shape), np.ceil(np.multiply(sample.class_pixels, images.scale**2)))]
        truth = labels(sample)
        return [(w, np.bincount(truth[w.slices()].ravel(), minlength=VOID)[:class_count]) for w in windows]

    counted = dict(map_images(lambda sample: (sample, count(sample)), images.samples, area))
    places = [(sample, *tile) for sample in images.samples for tile in counted[sample] if tile[1].any()]

    def example(index: int) -> Example:
        sample, window, _ = places[index]
        return Example(
            StoredCodes(names, partial(code, sample)), window, labels(sample)[window.slices()].copy()
        )

    return TrainingSet(
        Lazy(len(places), example),
        class_pixels=np.array([counts for *_, counts in places], np.int64).reshape(-1, class_count),
        pixels=np.array([window.shape for _, window, _ in places], np.int64).reshape(-1, 2).prod(axis=1),
    )
