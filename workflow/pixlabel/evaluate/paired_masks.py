"""Two folders of masks, of any formats, as class indices that can be compared."""

import json
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from pixlabel.config.dataset import Dataset
from pixlabel.config.values import Value
from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID, Array
from pixlabel.core.problems import Problems, counted, some
from pixlabel.core.threads import thread_map
from pixlabel.datasets.inventory import MASK_TYPES, find_class_lists, find_files, listed_pairs, stem
from pixlabel.datasets.masks.census import Census, checked_mask
from pixlabel.datasets.masks.class_lists import read_class_lists
from pixlabel.datasets.masks.classes import objects_on_ground, settle, with_found_classes
from pixlabel.datasets.masks.legend import Legend
from pixlabel.datasets.masks.mask import UNMARKED, Mask, MaskSource, MaskValue
from pixlabel.datasets.masks.noise import examine
from pixlabel.datasets.masks.sources import mask_source
from pixlabel.datasets.masks.spans import with_spans
from pixlabel.datasets.notes import skipped_shapes
from pixlabel.datasets.pairing import Pairing, pair_files
from pixlabel.datasets.shared_folders import find_masks, without_twins
from pixlabel.datasets.truth import object_numbers
from pixlabel.evaluate.metrics import Tally, confusion
from pixlabel.evaluate.objects.matching import matches
from pixlabel.io.label_files import read_label_values, read_labels
from pixlabel.io.own_folders import AREAS, is_areas_table
from pixlabel.learn.rims import OBJECT

log = logging.getLogger(__name__)
KEPT_PIXELS = 30_000_000  # pairs beyond these are read again, so that memory stays bounded
_OURS = "class:"  # marks the names in our own files, since a class may be called `#808000`


def tally_of_folders(*sides: Any, instances: bool = False) -> tuple[tuple[str, ...], Tally]:
    """With the arguments of `paired_masks`."""
    classes, pairs = paired_masks(*sides, instances=instances)
    matrices = (
        (name, confusion(truth, found, len(classes)), *objects) for name, found, truth, *objects in pairs
    )
    return classes, Tally.of(matrices, len(classes))


def paired_masks(
    predicted: str,
    truth: str,
    void: Sequence[str],
    classes: Any = None,
    field: str | None = None,
    *,
    instances: bool = False,
) -> tuple[tuple[str, ...], Iterator[tuple[Any, ...]]]:
    """Class names, and (name, predicted, truth) for each pair, with its `matches` for `instances`.

    `classes` is as in a dataset's settings.
    Our own label files carry the legend of their model, which says what the truth's values mean.
    """
    settings, problems = _settings(predicted, truth, void, classes), Problems()
    masks = list(find_masks(truth, "masks"))
    pairing = pair_files(
        _predictions(predicted), masks, problems, field, listed_pairs([truth]), predictions=True
    )
    _warn_of_unpaired(pairing)
    pairs = _Pairs(pairing, problems)
    if instances:
        settings = _settings(predicted, truth, void, objects_on_ground(pairs.truth))
    for note in skipped_shapes(pairs.truth):
        log.warning(note)
    if pairs.models:
        legend = _legend_of_models(pairs, settings, read_class_lists(find_class_lists([truth])), problems)
    else:
        census = pairs.truth if settings.classes else pairs.truth + pairs.predicted
        listed = read_class_lists(find_class_lists([truth]) or find_class_lists([predicted]))
        classes = settings.classes or (None if listed or settings.void else _two_spellings(pairs))
        legend = settle(census, classes, settings.void, listed, problems)
        _warn_of_strangers(pairs, legend)
    problems.raise_if_any()

    def translate(name: str) -> tuple[Any, ...]:
        ours, theirs = pairs.masks[name]()
        predicted, true = (mask.translated(legend.table(mask)[0]) for mask in (ours, theirs))
        no_data = np.array([value == MaskValue(UNMARKED) for value in ours.mask_values])
        if no_data.any():
            true[ours.translated(no_data)] = VOID
        if not instances:
            return name, predicted, true
        found = _found_objects(str(pairing.images[name]), name, ours, predicted)
        objects = object_numbers(theirs, true == OBJECT), found, true != VOID, ours.grid.stack.frames
        return name, predicted, true, matches(*objects)

    return tuple(legend.classes), thread_map(translate, pairs.masks)


def _found_objects(path: str, name: str, mask: Mask, labels: Array) -> Array:
    """A label file of ours holds classes. `--objects` wrote their numbers beside it."""
    if read_label_values(path):
        folder = next((each for each in Path(path).absolute().parents if each.name == "labels"), None)
        beside = folder and folder.with_name("objects") / f"{stem(os.path.relpath(path, folder))}.tif"
        if beside and beside.exists():
            return read_labels(beside, mask.grid.turn)
        log.warning(
            "%s has no numbered objects, so those that touch count as one. Label with --objects.", name
        )
    return object_numbers(mask, labels == OBJECT)


def _predictions(source: str) -> dict[str, str]:
    if is_areas_table(os.path.join(source, AREAS)):  # the whole output of `pixlabel label`
        source = os.path.join(source, "labels")
    files = find_files([source], MASK_TYPES, "predictions")
    ours = {path: below for path, below in files.items() if read_label_values(path)}
    return without_twins(ours) if len(ours) == len(files) else find_masks(source, "predictions")


class _Pairs:
    """A first reading of all the pairs."""

    def __init__(self, pairing: Pairing, problems: Problems) -> None:
        self.models: dict[str, Legend] = {}
        self.masks: dict[str, Callable[[], tuple[Mask, Mask]]] = {}
        self._pixels = 0
        self.predicted, self.truth = Census(), Census()
        for name, source in pairing.masks.items():
            with problems.gathering("unusable masks"):
                self._add(name, self._by_name(mask_source(str(pairing.images[name]))), self._by_name(source))

    def _add(self, name: str, ours: MaskSource, theirs: MaskSource) -> None:
        mask = ours.read(None)
        grid = mask.grid
        true = checked_mask(theirs, ours.title, grid)
        self.predicted.add(examine(mask), ours.title)
        self.truth.add(examine(true), theirs.title)
        self._pixels += mask.codes.size
        if self._pixels <= KEPT_PIXELS:
            self.masks[name] = lambda: (mask, true)
        else:
            self.masks[name] = lambda: (ours.read(None), theirs.read(grid))

    def _by_name(self, source: MaskSource) -> MaskSource:
        """A label file of ours is read by its classes' names."""
        own = read_label_values(source.path) if source.is_file else None
        if not own:
            return source
        self.models.setdefault(json.dumps(own.legend), Legend(**own.legend))
        return replace(
            source, read=mask_source(source.path, name_class=lambda name: MaskValue(name=_OURS + name)).read
        )


def _settings(predicted: str, truth: str, void: Sequence[str], classes: Any) -> Dataset:
    try:
        return Dataset.model_validate({"images": predicted, "masks": truth, "void": void, "classes": classes})
    except ValidationError as error:
        raise InputError(
            "\n".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        ) from None


def _legend_of_models(
    pairs: _Pairs, settings: Dataset, listed: list[MaskValue], problems: Problems
) -> Legend:
    """The model's classes in its order, then any others that the truth holds."""
    models = list(pairs.models.values())
    source = models[0]
    foreign = all(source.label_of(mask_value) in (None, VOID) for mask_value in pairs.truth.pixels)
    if settings.classes or (listed and foreign):
        source = settle(pairs.truth, settings.classes, settings.void, listed, problems)
    values = {name: source.classes.get(name, []) for model in (*models, source) for name in model.classes}
    if _holds_indices(pairs.truth, source):
        values = {name: [label] for label, name in enumerate(values)}
    void = [*source.void, *with_spans(settings.void, pairs.truth)]
    classes: dict[str, list[Value]] = {}
    for name, own in values.items():
        if name in map(str, settings.void) or (own and set(own) <= set(void)):
            void += [*own, name, _OURS + name]
        else:
            classes[name] = [*own, name, _OURS + name]
    known = Legend(classes, void, source.by_index)
    whole = with_found_classes(known, pairs.truth)
    if extra := [name for name in whole.classes if name not in classes]:
        if len(whole.classes) > VOID or all(
            known.label_of(mask_value) in (None, VOID) for mask_value in pairs.truth.pixels
        ):
            problems.add(
                "classes",
                f"The truth's values ({some(extra)}) are not those that the model learnt from. "
                "Name them with --class NAME=VALUE.",
            )
        else:
            log.warning(
                "The model has no class for %s in the truth, so those pixels count as wrong.", some(extra)
            )
    return whole


def _two_spellings(pairs: _Pairs) -> dict[str, tuple[Value, ...]] | None:
    """Masks of 0 and 1 on one side, and of 0 and 255 on the other, have the same two classes."""
    true, predicted = (
        {value.level for value in side.pixels} - {0} for side in (pairs.truth, pairs.predicted)
    )
    if (true, predicted) not in (({1}, {255}), ({255}, {1})):
        return None
    return {"0": (0,), str(*true): (1, 255)}


def _holds_indices(truth: Census, legend: Legend) -> bool:
    """Whether a model of colours or names meets truth that was converted to its class indices."""
    plain = all(mask_value.colour is None and mask_value.name is None for mask_value in truth.pixels)
    numbered = any(isinstance(value, int) for values in legend.classes.values() for value in values)
    return plain and not numbered and any(legend.label_of(mask_value) is None for mask_value in truth.pixels)


def _warn_of_unpaired(pairing: Pairing) -> None:
    for files, noun, lack in (
        (pairing.unmasked, "prediction", "truth"),
        (pairing.spare, "mask", "a prediction"),
    ):
        if files and pairing.masks:
            log.warning("Not scored: %s without %s: %s.", counted(len(files), noun), lack, some(files, 3))


def _warn_of_strangers(pairs: _Pairs, legend: Legend) -> None:
    """Predictions in other values than the truth's would otherwise just score badly."""
    true = {legend.label_of(mask_value) for mask_value in pairs.truth.pixels} | {VOID}
    if strangers := [
        mask_value for mask_value in pairs.predicted.pixels if legend.label_of(mask_value) not in true
    ]:
        log.warning(
            "The predictions hold %s, which the truth never does. Those pixels count as wrong.",
            some(strangers),
        )
