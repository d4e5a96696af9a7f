"""The filters of `quick` on tiles, kept while there is room, and a starting model's probabilities."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pixlabel.api.labelling import Labelling
from pixlabel.api.model import Model
from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID, Array, Box, Window, cells, widened
from pixlabel.core.lazy import once
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.datasets.choice_of_reading import choose_reading
from pixlabel.datasets.inspection import ImageFacts, image_facts
from pixlabel.datasets.volumes import seeming_aspect
from pixlabel.features.shape_filters import MARGIN
from pixlabel.io.images import OpenImage, codes_of
from pixlabel.io.reading import Reading
from pixlabel.io.sources import InMemory
from pixlabel.paint.canvas import Canvas, Tile
from pixlabel.paint.project import Project
from pixlabel.parts.classifiers.band_filters import BandFilters
from pixlabel.parts.classifiers.filter_samples import fit_filters

KEPT_BYTES = 1_200_000_000
OPEN_IMAGES = 4
TYPICAL_IMAGES = 3  # on which the bands' ranges and components are fitted
SLICES_AROUND = 12


class Described(NamedTuple):
    codes: Codes
    window: Window  # of the tile, in `codes`
    features: Array  # (length, height, width)
    suggested: Array | None  # the labels of the model that painting started from


class TileFeatures:
    def __init__(self, project: Project, model: Model | None) -> None:
        self._project, self._model, self._lock = project, model, threading.Lock()
        self._own_labels = np.full(VOID + 1, VOID, np.uint8)  # for the model's. They outlast a renaming.
        for label, name in enumerate(model.classes if model else ()):
            self._own_labels[label] = project.classes.index(name)
        self._typical = _typical(project)
        self._reading = _reading(project, self._typical)
        self._opened = lru_cache(OPEN_IMAGES)(lambda name: once(lambda: self._open(name)))
        self._kept: OrderedDict[Tile, Described] = OrderedDict()
        self.filters = self._fitted_filters()

    def image(self, name: str) -> OpenImage:
        return self._opened(name)()[0]

    def __call__(self, tile: Tile, *, keep: bool = True) -> Described:
        with self._lock:
            found = self._kept.get(tile)
        found = found or self._describe(tile)
        if keep:
            with self._lock:
                self._kept[tile] = found
                self._kept.move_to_end(tile)
                while sum(each.features.nbytes for each in self._kept.values()) > KEPT_BYTES:
                    self._kept.popitem(last=False)
        return found

    def _open(self, name: str) -> tuple[OpenImage, Labelling | None]:
        source, model = self._project.images[name], self._model
        return OpenImage.of(source, self._reading), Labelling(model, model.open(source)) if model else None

    def _describe(self, tile: Tile) -> Described:
        image, labelling = self._opened(tile.image)()
        codes, window = _codes_around(image, tile.plane, tile.window)
        features = self.filters(codes, window).copy()  # without its margin
        if not labelling:
            return Described(codes, window, features, None)
        chances = np.zeros((len(labelling.model.classes), *window.shape), np.float32)

        def keep(box: Box, probabilities: Array) -> None:
            chances[:, *box.window.slices()] = np.moveaxis(np.nan_to_num(probabilities), 2, 0)

        labels = labelling.model.without_rims(labelling.label(tile.box, keep).labels[0])
        return Described(codes, window, np.concatenate([features, chances]), self._own_labels[labels])

    def _fitted_filters(self) -> BandFilters:
        examples = []
        for image in map(self.image, self._typical):
            middle = image.geometry.stack.slices // 2
            codes, window = _codes_around(sample := image.mosaic(middle), 0, sample.geometry.box.window)
            examples.append(Example(codes, window, np.full(window.shape, VOID, np.uint8)))
        return fit_filters(TrainingSet(examples, np.empty(0), np.empty(0)), np.arange(len(examples)))


def _codes_around(image: OpenImage, plane: int, window: Window) -> tuple[Codes, Window]:
    """Only the window's surroundings are read. Also gives its place among them."""
    whole, volume = image.geometry, image.geometry.stack.volume_of(plane)
    reach = SLICES_AROUND if image.aspect else 0
    planes = widened(range(plane, plane + 1), reach, volume)
    around = Box(planes, window.grown(MARGIN, whole.shape))
    part = image.cropped(around)
    codes = codes_of(
        part.plane, plane - planes.start, part.shape, image.reading, {}, len(planes), image.aspect
    )
    return codes, window.within(around.window)


def _typical(project: Project) -> dict[str, ImageFacts]:
    """Of evenly spread images. One that cannot be read is named when it is opened."""
    names, facts = list(project.images), {}
    for name in dict.fromkeys([*names[:: cells(len(names), TYPICAL_IMAGES)], *names]):
        with suppress(InputError):
            facts[name] = _facts(Canvas(name, project.images[name], project.dataset))
        if len(facts) == TYPICAL_IMAGES:
            break
    return facts


def _reading(project: Project, typical: Mapping[str, ImageFacts]) -> Reading:
    """As training would choose it, from samples. No image is resampled: strokes lie on its pixels."""
    facts = {project.images[name]: own for name, own in typical.items()}
    return replace(
        choose_reading(facts, list(facts), project.dataset, project.legend), pixel_size=None, overruled=None
    )


def _facts(canvas: Canvas) -> ImageFacts:
    geometry = canvas.geometry
    sample = replace(canvas.bands.overview(), source=InMemory(None, str(canvas.source)))
    aspect = (geometry.aspect or seeming_aspect(canvas.bands)) if geometry.stack.slices > 1 else None
    return replace(image_facts(sample, None)[0], geometry=geometry, aspect=aspect)
