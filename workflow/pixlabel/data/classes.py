"""Settle a dataset's classes from what the user declared, its class list and what the masks hold."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pixlabel.data.census import Census
from pixlabel.data.class_lists import IGNORE, voc_colour
from pixlabel.data.legend import VOC_BORDER, Legend
from pixlabel.data.masks import Ink
from pixlabel.data.problems import Problems, counted, some
from pixlabel.data.values import BACKGROUND, Value, clean_name, colour_of, spell
from pixlabel.grid import VOID

Declared = dict[str, tuple[Value, ...]] | tuple[str, ...] | None
Classes = dict[str, list[Value]]
Aliases = dict[Any, list[Value]]  # by class name or listed index


def settle(
    census: Census, declared: Declared, void: Sequence[Value], listed: list[Ink], problems: Problems
) -> Legend:
    inks = list(census.pixels)
    named = _listed_values(listed, inks)
    aliases: Aliases = {**named, **{ink.number or 0: named[ink.name] for ink in listed if ink.name in named}}
    classes = _declared_values(declared, inks, aliases) if declared else named
    voids = _expand(_triples_as_colours({"void": void}, inks), {**aliases, **classes})["void"]
    if isinstance(declared, dict):
        _check_overlaps(classes, [value for value in void if str(value) not in classes], problems)
    if listed:
        voids += _voc_border(classes)
    legend = Legend(_without(classes, voids), voids, _numbers_are_indices(inks, classes, voids))
    if legend.by_index and _is_reordered(inks) and not listed:
        message = "The masks' palettes differ in order, so one index means several colours."
        problems.add("palettes", f"{message} Give `classes` and `void` as colours.")
    legend = _with_palette_colours(legend, inks)
    if classes:
        _check_coverage(legend, census, problems)
    else:
        legend = with_found_classes(legend, census)
    if len(legend.classes) > VOID:
        message = f"The masks hold {len(legend.classes):,} values, and {VOID} classes is the limit."
        problems.add("classes", f"{message} If they number objects, merge them with `classes`.")
    return legend


def with_found_classes(legend: Legend, census: Census) -> Legend:
    """Add a class for each value that the legend does not know, ordered by value and named by it."""
    inks = _unexplained(legend, census)
    coloured = any(ink.level is None and not (legend.by_index and ink.number is not None) for ink in inks)
    palettes_only = all(ink.colour for ink in inks) and any(ink.level is None for ink in inks)

    def identity(ink: Ink) -> Value:
        if ink.name is None and (coloured or palettes_only) and ink.look:
            return ink.look
        number = ink.number if legend.by_index and ink.number is not None else ink.level
        return ink.name or number or 0

    def rank(ink: Ink) -> tuple[bool, bool, Value, str]:
        value = identity(ink)
        place = (ink.number or 0) if ink.name else value
        return ink.name != BACKGROUND, isinstance(place, str), place, str(value)

    found = {str(value): [value] for value in map(identity, sorted(inks, key=rank))}
    merged = {name: legend.classes.get(name, []) + found.get(name, []) for name in legend.classes | found}
    return replace(legend, classes=merged)


def _unexplained(legend: Legend, census: Census) -> list[Ink]:
    return census.unexplained(lambda ink: legend.label_of(ink) is not None, list(map(Ink.of, legend.labels)))


def _listed_values(listed: list[Ink], inks: list[Ink]) -> Classes:
    """What each name of a class list stands for: its colour if the masks use those, and else its index."""
    painted = [ink for ink in inks if ink.name is None]
    if not painted:
        return {}
    colours = {ink.look for ink in painted if ink.level != 0}
    rgb = any(ink.number is None and ink.level is None for ink in painted)
    names, indices = [str(entry.name) for entry in listed], [entry.number or 0 for entry in listed]
    classes = _in_index_order(names, painted, indices)
    if rgb or any(entry.colour in colours for entry in listed if entry.colour):
        classes = {str(entry.name): [entry.colour or voc_colour(entry.number or 0)] for entry in listed}
    if len(painted) < len(inks):  # shapes, which go by name, beside painted masks
        classes = {name: [*values, name] for name, values in classes.items()}
    return classes


def _in_index_order(names: Sequence[str], inks: list[Ink], indices: Sequence[int] = ()) -> Classes:
    levels = {ink.level for ink in inks}
    binary = len(names) == 2 and 255 in levels and not levels & {1, None}
    return {
        name: [index]
        for name, index in zip(names, (0, 255) if binary else indices or range(VOID), strict=False)
    }


def _declared_values(
    declared: Mapping[str, Sequence[Value]] | Sequence[str], inks: list[Ink], aliases: Aliases
) -> Classes:
    if isinstance(declared, Mapping):
        classes = _expand(_triples_as_colours(declared, inks), aliases)
    elif aliases.keys() >= set(declared) or any(ink.name for ink in inks):
        classes = _expand({name: [clean_name(name)] for name in declared}, aliases)
    else:
        classes = _in_index_order(declared, inks)
    return _with_background(classes) if any(ink.name == BACKGROUND for ink in inks) else classes


def _expand(classes: Classes, aliases: Aliases) -> Classes:
    """Replace each class name, and each index of a class list, by the values that it stands for."""
    return {
        name: [part for value in values for part in aliases.get(value, [value])]
        for name, values in classes.items()
    }


def _triples_as_colours(classes: Mapping[str, Sequence[Value]], inks: list[Ink]) -> Classes:
    """`[128, 64, 0]` is three values, unless such lists spell the masks' colours."""
    triples = {
        name: spell((int(values[0]), int(values[1]), int(values[2])))
        for name, values in classes.items()
        if len(values) == 3 and all(isinstance(value, int) and 0 <= value <= 255 for value in values)
    }
    if not {ink.colour for ink in inks} & set(triples.values()):
        triples = {}
    return {name: [triples[name]] if name in triples else list(values) for name, values in classes.items()}


def _with_background(classes: Classes) -> Classes:
    if any(value in (BACKGROUND, 0) for values in classes.values() for value in values):
        return classes
    return classes | {BACKGROUND: [*classes.get(BACKGROUND, []), BACKGROUND]}


def _voc_border(classes: Classes) -> list[Value]:
    taken = {value for values in classes.values() for value in values}
    return [value for value in (255, str(VOC_BORDER.colour)) if value not in taken]


def _without(classes: Classes, void: list[Value]) -> Classes:
    kept = {name: [value for value in values if value not in void] for name, values in classes.items()}
    return {name: values for name, values in kept.items() if values and name != IGNORE}


def _numbers_are_indices(inks: list[Ink], classes: Classes, void: list[Value]) -> bool:
    """A number can mean a palette's index or its grey level. Take the reading that accounts for more."""
    palette = [ink for ink in inks if ink.number is not None and ink.colour]
    numbers = {value for values in classes.values() for value in values if isinstance(value, int)}
    if not numbers and _is_reordered(inks):
        return False
    numbers |= {value for value in void if isinstance(value, int)}
    numbers |= {ink.number for ink in inks if ink.colour is None and ink.number is not None}
    indices, levels = numbers & {ink.number for ink in palette}, numbers & {ink.level for ink in palette}
    return len(indices) > len(levels) or (len(indices) == len(levels) > 0 and _in_colour(palette))


def _in_colour(inks: Iterable[Ink]) -> bool:
    return any(ink.level is None for ink in inks)


def _is_reordered(inks: list[Ink]) -> bool:
    colours = [ink.colour for ink in inks if ink.number is not None and ink.colour]
    return len(set(colours)) < len(colours)


def _with_palette_colours(legend: Legend, inks: list[Ink]) -> Legend:
    """What a palette's index means, its colour means too, so that RGB files agree with palette files."""
    open_colours = {ink.colour for ink in inks if ink.number is None} - legend.labels.keys()
    entries = [ink for ink in inks if ink.number is not None and ink.colour and ink.colour in open_colours]

    def colours(label: int) -> list[Value]:
        return [str(ink.colour) for ink in entries if legend.label_of(ink) == label]

    classes = {name: values + colours(label) for label, (name, values) in enumerate(legend.classes.items())}
    return replace(legend, classes=classes, void=legend.void + colours(VOID))


def _check_overlaps(classes: Classes, void: list[Value], problems: Problems) -> None:
    owners: dict[Value, str] = {}
    for name, values in [*classes.items(), ("void", [value for value in void if not Ink.of(value).name])]:
        for value in values:
            if owners.setdefault(value, name) != name:
                hint = "" if colour_of(value) else ' Write a colour as "128,0,0", in quotes.'
                problems.add(
                    "values given twice", f"{value} is given to both {owners[value]} and {name}.{hint}"
                )


def _check_coverage(legend: Legend, census: Census, problems: Problems) -> None:
    unknown = _unexplained(legend, census)
    if unknown and all(legend.label_of(ink) in (None, VOID) for ink in census.pixels):
        declared = some(value for values in legend.classes.values() for value in values)
        found = some(unknown, 30)
        problems.add("classes", f"The classes ({declared}) match nothing. The masks hold {found}.")
        return
    for ink in unknown:
        problems.add(
            "values without a class",
            f"The value {ink} belongs to no class. It covers {counted(census.pixels[ink], 'pixel')}, "
            f"for example in {census.example[ink]}. Add it to `classes` or to `void`.",
        )
