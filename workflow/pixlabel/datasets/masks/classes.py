"""Settle a dataset's classes from what the user declared, its class list and what the masks hold."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pixlabel.config.values import BACKGROUND, Value, clean_name
from pixlabel.core.colours import INVALID_COLOUR, colour_of, default_ranks, spell
from pixlabel.core.grid import VOID
from pixlabel.core.problems import Problems
from pixlabel.datasets.masks.census import Census
from pixlabel.datasets.masks.class_checks import (
    advice_on_pictures,
    check_coverage,
    check_overlaps,
    unexplained,
)
from pixlabel.datasets.masks.class_lists import IGNORE, voc_colour
from pixlabel.datasets.masks.legend import VOC_BORDER, Legend
from pixlabel.datasets.masks.mask import OUTSIDE, UNMARKED, MaskValue
from pixlabel.datasets.masks.spans import REST, with_spans

Declared = dict[str, tuple[Value, ...]] | tuple[str, ...] | None
Classes = dict[str, list[Value]]
Aliases = dict[Any, list[Value]]  # by class name or listed index


def settle(
    census: Census, declared: Declared, void: Sequence[Value], listed: list[MaskValue], problems: Problems
) -> Legend:
    """Among masks of numbers or names, our default colours come from label files that were saved again."""
    declared = declared or _one_class_on_its_ground(census, void)
    ranks = default_ranks() | {spell(INVALID_COLOUR): VOID}
    ours = {value for value in census.pixels if value.colour in ranks}
    others = census.without(ours)
    named_colours = isinstance(declared, dict) and any(
        colour_of(value) for values in declared.values() for value in values
    )
    plain = [
        value.level is not None or value.name
        for value in others.pixels
        if value.colour is None or value.number is None
    ]
    if not (ours and plain and all(plain)) or named_colours or any(entry.colour in ranks for entry in listed):
        return _settle(census, declared, void, listed, problems)
    legend = _settle(others, declared, void, listed, problems)
    colours = list(ranks)
    for value in ours:
        if len(legend.classes) <= ranks[str(value.colour)] < VOID:
            problems.add(
                "values without a class",
                f"{census.example[value]} looks like labels of a model with more classes than the "
                "other masks hold. Name all in `classes`, in that model's order.",
            )
    classes = {
        name: [*values, colours[label]]
        for label, (name, values) in enumerate(legend.classes.items())
        if label < VOID
    }
    return replace(legend, classes=classes, void=[*legend.void, colours[VOID]])


def _one_class_on_its_ground(census: Census, void: Sequence[Value]) -> Declared:
    """Shapes of a single class can only have been meant to be all there is of it."""
    others = [value for value in census.pixels if value != OUTSIDE]
    if OUTSIDE not in census.pixels or len(others) != 1 or void or others[0].name == BACKGROUND:
        return None
    return {BACKGROUND: (str(OUTSIDE),), str(others[0]): (others[0].name or others[0].number or 0,)}


def objects_on_ground(census: Census) -> Declared:
    """The classes of masks that number their objects. Without a 0, the commonest colour is the ground."""
    if grounds := sorted({BACKGROUND, str(OUTSIDE)} & {value.name for value in census.pixels}):  # of shapes
        zero_is_taken = any(value.number == 0 and value.name not in grounds for value in census.pixels)
        return {BACKGROUND: (*grounds, *[0] * (not zero_is_taken)), "object": (REST,)}
    numbered = any(value.level == 0 for value in census.pixels) or not any(
        value.colour for value in census.pixels
    )
    ground = 0 if numbered else str(census.pixels.most_common(1)[0][0].colour)
    return {BACKGROUND: (ground,), "object": (1, "rest") if numbered else ("rest",)}


def _settle(
    census: Census, declared: Declared, void: Sequence[Value], listed: list[MaskValue], problems: Problems
) -> Legend:
    mask_values = list(census.pixels)
    named = _listed_values(listed, mask_values)
    aliases: Aliases = {
        **named,
        **{
            mask_value.number or 0: named[mask_value.name]
            for mask_value in listed
            if mask_value.name in named
        },
    }
    # A number that the masks hold means those pixels, whichever line of the list names them.
    by_list = Legend(named, [], by_index=True)
    for mask_value in mask_values:
        number = mask_value.level if mask_value.number is None else mask_value.number
        if (
            number in aliases
            and not mask_value.name
            and (label := by_list.label_of(mask_value)) not in (None, VOID)
        ):
            aliases[number] = list(named.values())[label or 0]
    classes = _declared_values(declared, mask_values, aliases) if declared else named
    voids = _expand(_triples_as_colours({"void": void}, mask_values), {**aliases, **classes})["void"]
    voids = with_spans(voids, census)
    if isinstance(declared, dict):
        classes = {name: with_spans(values, census) for name, values in classes.items()}
        own_void = with_spans((value for value in void if str(value) not in classes), census)
        check_overlaps(classes, own_void, problems)
    elif REST in voids and not classes:
        problems.add("classes", "`void: rest` leaves no class. Name the classes' values in `classes`.")
    if listed:
        voids += _voc_border(classes)
    voids += _nodata(census, classes)
    legend = Legend(_without(classes, voids), voids, _numbers_are_indices(mask_values, classes, voids))
    if legend.by_index and _is_reordered(mask_values) and not listed:
        message = "The masks' palettes differ in order, so one index means several colours."
        problems.add("palettes", f"{message} Give `classes` and `void` as colours.")
    legend = _with_commonest_of_rest(_with_palette_colours(legend, mask_values), census)
    if census.pictures and REST not in legend.labels:
        problems.add("masks", advice_on_pictures(census, legend))
        census = census.without({value for value, file in census.example.items() if file in census.pictures})
    if classes:
        check_coverage(legend, census, problems)
        if (
            listed
            and not declared
            and any(value.number == len(listed) for value in unexplained(legend, census))
        ):
            problems.add(
                "classes", "The list of classes counts from 0. If the masks count from 1, add a first line."
            )
    else:
        legend = with_found_classes(legend, census)
    if len(legend.classes) > VOID:
        message = f"The masks hold {len(legend.classes):,} values, and {VOID} classes is the limit."
        problems.add(
            "classes",
            f"{message} Give --instances if they number objects, or merge them: --class a=1-99.",
        )
    return legend


def _with_commonest_of_rest(legend: Legend, census: Census) -> Legend:
    """Label files need a value of the user's own for the class that takes the rest."""
    if REST not in legend.labels:
        return legend
    taken = census.near(legend.labels)
    rest = (
        value
        for value, _ in census.pixels.most_common()
        if legend.own_label_of(value) is None and value not in taken
    )
    commonest = next(rest, MaskValue())
    own = commonest.name or (commonest.number if legend.by_index else commonest.level)
    if (first := commonest.colour if own is None else own) is None:
        return legend
    classes = {name: [first, REST] if values == [REST] else values for name, values in legend.classes.items()}
    return replace(legend, classes=classes)


def with_found_classes(legend: Legend, census: Census) -> Legend:
    """Add a class for each value that the legend does not know, ordered by value and named by it."""
    mask_values = unexplained(legend, census)
    coloured = any(
        mask_value.colour
        and mask_value.level is None
        and not (legend.by_index and mask_value.number is not None)
        for mask_value in mask_values
    )
    palettes_only = all(mask_value.colour for mask_value in mask_values) and any(
        mask_value.level is None for mask_value in mask_values
    )

    def identity(mask_value: MaskValue) -> Value:
        if mask_value.name is None and (coloured or palettes_only) and mask_value.look:
            return mask_value.look
        number = mask_value.number if legend.by_index and mask_value.number is not None else mask_value.level
        return mask_value.name or number or 0

    def rank(mask_value: MaskValue) -> tuple[bool, bool, Value, str]:
        value = identity(mask_value)
        place = (mask_value.number or 0) if mask_value.name else value
        return mask_value.name != BACKGROUND, isinstance(place, str), place, str(value)

    found = {str(value): [value] for value in map(identity, sorted(mask_values, key=rank))}
    codes = {(value.number or 0, str(value.name)) for value in mask_values if value.coded}
    if len(codes) == len(dict(codes)) == len({name for _, name in codes}) == len(found):
        found |= {name: [code, name] for code, name in codes}
    merged = {name: legend.classes.get(name, []) + found.get(name, []) for name in legend.classes | found}
    return replace(legend, classes=merged)


def _listed_values(listed: list[MaskValue], mask_values: list[MaskValue]) -> Classes:
    """What each name of a class list stands for: its colour if the masks use those, and else its index."""
    painted = [value for value in mask_values if value.name is None and value != MaskValue(UNMARKED)]
    if not painted:
        return {}
    colours = {mask_value.look for mask_value in painted if mask_value.level != 0}
    rgb = any(mask_value.number is None and mask_value.level is None for mask_value in painted)
    names, indices = [str(entry.name) for entry in listed], [entry.number or 0 for entry in listed]
    classes = _in_index_order(names, painted, indices)
    if rgb or any(entry.colour in colours for entry in listed if entry.colour):
        classes = {str(entry.name): [entry.colour or voc_colour(entry.number or 0)] for entry in listed}
    if len(painted) < len(mask_values):  # shapes, which go by name, beside painted masks
        classes = {name: [*values, name] for name, values in classes.items()}
    return classes


def _in_index_order(
    names: Sequence[str], mask_values: list[MaskValue], indices: Sequence[int] = ()
) -> Classes:
    levels = {mask_value.level for mask_value in mask_values}
    binary = len(names) == 2 and 255 in levels and not levels & {1, None}
    return {
        name: [index]
        for name, index in zip(names, (0, 255) if binary else indices or range(VOID), strict=False)
    }


def _declared_values(
    declared: Mapping[str, Sequence[Value]] | Sequence[str], mask_values: list[MaskValue], aliases: Aliases
) -> Classes:
    if isinstance(declared, Mapping):
        classes = _expand(_triples_as_colours(declared, mask_values), aliases)
    elif aliases.keys() >= set(declared) or any(mask_value.name for mask_value in mask_values):
        classes = _expand({name: [clean_name(name)] for name in declared}, aliases)
    else:
        classes = _in_index_order(declared, mask_values)
    return (
        _with_background(classes)
        if any(mask_value.name == BACKGROUND for mask_value in mask_values)
        else classes
    )


def _expand(classes: Classes, aliases: Aliases) -> Classes:
    """Replace each class name, and each index of a class list, by the values that it stands for."""
    return {
        name: [part for value in values for part in aliases.get(value, [value])]
        for name, values in classes.items()
    }


def _triples_as_colours(classes: Mapping[str, Sequence[Value]], mask_values: list[MaskValue]) -> Classes:
    """`[128, 64, 0]` is three values, unless such lists spell the masks' colours."""
    triples = {
        name: spell((int(values[0]), int(values[1]), int(values[2])))
        for name, values in classes.items()
        if len(values) == 3 and all(isinstance(value, int) and 0 <= value <= 255 for value in values)
    }
    if not {mask_value.colour for mask_value in mask_values} & set(triples.values()):
        triples = {}
    return {name: [triples[name]] if name in triples else list(values) for name, values in classes.items()}


def _with_background(classes: Classes) -> Classes:
    if any(value in (BACKGROUND, 0) for values in classes.values() for value in values):
        return classes
    return classes | {BACKGROUND: [*classes.get(BACKGROUND, []), BACKGROUND]}


def _nodata(census: Census, classes: Classes) -> list[Value]:
    """Unless `classes` names it, or it is the ground around a single class, as GIS tools often write that."""
    taken = {value for values in classes.values() for value in values}
    others = {
        value.number
        for value in census.pixels
        if value.number not in census.nodata and (value.number or 0) >= 0
    }
    return (
        [value for value in sorted(census.nodata) if value not in taken] if classes or len(others) > 1 else []
    )


def _voc_border(classes: Classes) -> list[Value]:
    taken = {value for values in classes.values() for value in values}
    return [value for value in (255, str(VOC_BORDER.colour)) if value not in taken]


def _without(classes: Classes, void: list[Value]) -> Classes:
    kept = {name: [value for value in values if value not in void] for name, values in classes.items()}
    return {name: values for name, values in kept.items() if values and name != IGNORE}


def _numbers_are_indices(mask_values: list[MaskValue], classes: Classes, void: list[Value]) -> bool:
    """A number can mean a palette's index or its grey level. Take the reading that accounts for more."""
    palette = [
        mask_value for mask_value in mask_values if mask_value.number is not None and mask_value.colour
    ]
    numbers = {value for values in classes.values() for value in values if isinstance(value, int)}
    if not numbers and _is_reordered(mask_values):
        return False
    numbers |= {value for value in void if isinstance(value, int)}
    numbers |= {
        mask_value.number
        for mask_value in mask_values
        if mask_value.colour is None and mask_value.number is not None
    }
    indices, levels = (
        numbers & {mask_value.number for mask_value in palette},
        numbers & {mask_value.level for mask_value in palette},
    )
    return len(indices) > len(levels) or (len(indices) == len(levels) > 0 and _in_colour(palette))


def _in_colour(mask_values: Iterable[MaskValue]) -> bool:
    return any(mask_value.level is None for mask_value in mask_values)


def _is_reordered(mask_values: list[MaskValue]) -> bool:
    colours = [
        mask_value.colour for mask_value in mask_values if mask_value.number is not None and mask_value.colour
    ]
    return len(set(colours)) < len(colours)


def _with_palette_colours(legend: Legend, mask_values: list[MaskValue]) -> Legend:
    """What a palette's index means, its colour means too, so that RGB files agree with palette files."""
    open_colours = {
        mask_value.colour for mask_value in mask_values if mask_value.number is None
    } - legend.labels.keys()
    entries = [
        mask_value
        for mask_value in mask_values
        if mask_value.number is not None and mask_value.colour and mask_value.colour in open_colours
    ]

    def colours(label: int) -> list[Value]:
        return [str(mask_value.colour) for mask_value in entries if legend.label_of(mask_value) == label]

    classes = {name: values + colours(label) for label, (name, values) in enumerate(legend.classes.items())}
    return replace(legend, classes=classes, void=legend.void + colours(VOID))
