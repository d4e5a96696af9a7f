"""Where the declared classes and the masks do not fit, and what to say then."""

from collections.abc import Mapping

from pixlabel.config.values import Value
from pixlabel.core.colours import colour_of
from pixlabel.core.grid import VOID
from pixlabel.core.problems import Problems, counted, some
from pixlabel.datasets.masks.census import Census
from pixlabel.datasets.masks.legend import Legend
from pixlabel.datasets.masks.mask import MaskValue
from pixlabel.datasets.masks.spans import REST, range_of


def advice_on_pictures(census: Census, legend: Legend) -> str:
    common = [
        value for value, count in census.pixels.most_common() if value not in census.speckled and count >= 25
    ]
    paint = [value for value in common if value.level is None][:5] or common[:2]
    options = " ".join(f"--class 'NAME={value.colour or value.number}'" for value in paint)
    options = options or "--class NAME=VALUE"
    naming = "" if legend.classes else f"Name each paint's class, as in {options}. Paint must be opaque. "
    return (
        f"{min(census.pictures)} looks like a picture, perhaps with paint on it, whose every level would be "
        f"a class. {naming}`rest` stands for all other values: add --void rest to leave them out, or "
        "--class background=rest. If nothing is painted, check that images and masks are not swapped."
    )


def unexplained(legend: Legend, census: Census) -> list[MaskValue]:
    return census.unexplained(
        lambda mask_value: legend.label_of(mask_value) is not None, list(map(MaskValue.of, legend.labels))
    )


def check_overlaps(classes: Mapping[str, list[Value]], void: list[Value], problems: Problems) -> None:
    owners: dict[Value, str] = {}
    ranges: list[tuple[range, str]] = []
    for name, values in [
        *classes.items(),
        ("void", [value for value in void if not MaskValue.of(value).name]),
    ]:
        for value in values:
            if span := range_of(value):
                ranges.append((span, name))
            if owners.setdefault(value, name) != name:
                hint = "" if colour_of(value) else ' Write a colour as "128,0,0", in quotes.'
                problems.add(
                    "values given twice", f"{value} is given to both {owners[value]} and {name}.{hint}"
                )
    for span, name in ranges:  # of two that overlap, one holds the other's first number
        for value, owner in owners.items():
            if isinstance(value, int) and value in span and owner != name:
                problems.add("values given twice", f"{value} is given to both {owner} and {name}.")


def check_coverage(legend: Legend, census: Census, problems: Problems) -> None:
    unknown = unexplained(legend, census)
    # With `rest`, no value is unknown, but a mistyped one still matches nothing.
    idle = {None, VOID, legend.labels.get(REST)}
    own = [value for value, label in legend.labels.items() if label not in idle]
    if (unknown or (REST in legend.labels and not census.near(own))) and set(
        map(legend.label_of, census.pixels)
    ) <= idle:
        declared = some(value for values in legend.classes.values() for value in values)
        found = some(unknown or census.pixels, 30)
        problems.add("classes", f"The classes ({declared}) match nothing. The masks hold {found}.")
        return
    for mask_value in unknown:
        problems.add(
            "values without a class",
            f"The value {mask_value} belongs to no class. "
            f"It covers {counted(census.pixels[mask_value], 'pixel')}, "
            f"for example in {census.example[mask_value]}. "
            "Add it to `classes` or to `void`, where `rest` stands for all others.",
        )
