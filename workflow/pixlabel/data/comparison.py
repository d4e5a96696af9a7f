"""Two folders of masks, of any formats, as class indices that can be compared."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from pixlabel.data.annotations import MaskSource, Shape
from pixlabel.data.census import Census, inspect_mask
from pixlabel.data.class_lists import IGNORE, read_class_lists
from pixlabel.data.classes import settle, with_found_classes
from pixlabel.data.inventory import MASK_TYPES, find_class_lists
from pixlabel.data.label_maps import read_labels, read_legend
from pixlabel.data.legend import Legend
from pixlabel.data.masks import Ink, Mask, tabulate
from pixlabel.data.noise import examine
from pixlabel.data.pairing import Pairing, file_source, pair
from pixlabel.data.problems import Problems, counted, some
from pixlabel.data.settings import Dataset
from pixlabel.data.values import Value
from pixlabel.errors import InputError
from pixlabel.grid import VOID, Array
from pixlabel.parallel import thread_map

log = logging.getLogger(__name__)
_OURS = "class:"  # sets the names in our files apart from values, since a class may be called `#808000`
Sources = dict[str, tuple[MaskSource, MaskSource]]


def paired_masks(
    predicted: str, truth: str, void: Sequence[str], classes: Any = None
) -> tuple[tuple[str, ...], Iterator[tuple[str, Array, Array]]]:
    """Class names, and (name, predicted, truth) for each pair. `classes` is as in a dataset's settings.

    Our own label files carry the legend of their model, which says what the truth's values mean.
    """
    settings = _settings(predicted, truth, void, classes)
    problems = Problems()
    pairing = pair([predicted], [truth], problems, image_types=MASK_TYPES)
    _warn_of_unpaired(pairing)
    stored: dict[str, None] = {}
    sources: Sources = {}
    for name, source in pairing.masks.items():
        with problems.gathering("unusable masks"):
            sources[name] = _by_name(file_source(pairing.images[name]), stored), _by_name(source, stored)
    census, shapes = _inspect_all(sources, problems)
    if stored:
        legend = _from_models(list(map(Legend.from_json, stored)), settings, census, problems)
    else:
        listed = read_class_lists(find_class_lists([truth]))
        legend = settle(census, settings.classes, settings.void, listed, problems)
    problems.raise_if_any()

    def translate(name: str) -> tuple[str, Array, Array]:
        ours, theirs = (source.read(shapes[name]) for source in sources[name])
        return name, ours.translated(legend.table(ours)[0]), theirs.translated(legend.table(theirs)[0])

    return tuple(legend.classes), thread_map(translate, sources)


def _settings(predicted: str, truth: str, void: Sequence[str], classes: Any) -> Dataset:
    try:
        return Dataset.model_validate({"images": predicted, "masks": truth, "void": void, "classes": classes})
    except ValidationError as error:
        raise InputError(
            "\n".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        ) from None


def _warn_of_unpaired(pairing: Pairing) -> None:
    for files, noun, lack in (
        (pairing.unmasked, "prediction", "truth"),
        (pairing.spare, "mask", "a prediction"),
    ):
        if files and pairing.masks:
            log.warning("Not scored: %s without %s: %s", counted(len(files), noun), lack, some(files, 3))


def _by_name(source: MaskSource, stored: dict[str, None]) -> MaskSource:
    """Read a file of ours by its classes' names, and note its legend in `stored`."""
    text = read_legend(source.path) if source.path == source.title else ""
    if not text:
        return source
    stored[text] = None

    def read(_: Shape | None) -> Mask:
        names = dict(enumerate(Legend.from_json(text).classes))
        codes, labels, counts = tabulate(read_labels(source.path))
        return Mask(
            codes, [Ink(name=_OURS + names[label] if label in names else IGNORE) for label in labels], counts
        )

    return replace(source, read=read)


def _inspect_all(sources: Sources, problems: Problems) -> tuple[Census, dict[str, Shape]]:
    census, shapes = Census(), {}
    for name, (ours, theirs) in sources.items():
        with problems.gathering("unusable masks"):
            mask = ours.read(None)
            shapes[name] = mask.codes.shape
            census.add(examine(mask, ours.title), ours.title)
            census.add(inspect_mask(theirs, ours.title, shapes[name]), theirs.title)
    return census, shapes


def _from_models(models: list[Legend], settings: Dataset, census: Census, problems: Problems) -> Legend:
    """The model's classes in its order, then any others that the truth holds."""
    names = list(dict.fromkeys(name for model in models for name in model.classes))
    foreign = [ink for ink in census.pixels if not (ink.name or "").startswith((_OURS, IGNORE))]
    legend = (
        models[0]
        if settings.classes is None
        else settle(census.only(foreign), settings.classes, settings.void, [], problems)
    )
    values: dict[str, list[Value]] = {name: [_OURS + name, name] for name in names}
    for name, own in legend.classes.items():
        values.setdefault(name, []).extend(own)
    if all(ink.colour is None and ink.name is None for ink in foreign) and _has_only_colours(legend):
        for label, name in enumerate(names):  # the truth was converted to the model's indices
            values[name].append(label)
    void = [*legend.void, *(part for value in settings.void for part in (value, *values.get(str(value), [])))]
    void += [part for own in values.values() if set(own[2:]) and set(own[2:]) <= set(void) for part in own]
    known = Legend(
        {name: own for name, own in values.items() if not set(own) <= set(void)}, void, legend.by_index
    )
    whole = with_found_classes(known, census)
    if extra := [name for name in whole.classes if name not in known.classes]:
        if len(whole.classes) > VOID or all(known.label_of(ink) in (None, VOID) for ink in foreign):
            problems.add(
                "classes", f"The truth holds {some(extra)}, and none of the model's values. Give `classes`."
            )
        log.warning("The truth holds values that the model has no class for: %s. Are they void?", some(extra))
    return whole


def _has_only_colours(legend: Legend) -> bool:
    return not any(isinstance(value, int) for values in legend.classes.values() for value in values)
