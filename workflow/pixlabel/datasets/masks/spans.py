"""Values of `classes` and `void` that stand for many: a range such as `3-9`, and `rest` for all others."""

import re
from collections.abc import Iterable

from pixlabel.config.values import Value
from pixlabel.datasets.masks.census import Census

REST = "<rest>"  # as legends store it


def with_spans(values: Iterable[Value], census: Census) -> list[Value]:
    """In their stored form. Where the annotations have a class of that very name, it is that class."""
    names = {mask_value.name for mask_value in census.pixels}
    stored: list[Value] = []
    for value in values:
        if value not in names and (span := range_of(f"<{value}>")):
            stored += [span[0], f"<{value}>"]  # label files hold a class's first number
        else:
            stored.append(REST if value == "rest" and value not in names else value)
    return stored


def range_of(value: Value) -> range | None:
    ends = re.fullmatch(r"<(\d{1,18}) ?- ?(\d{1,18})>", str(value))
    return range(int(ends[1]), int(ends[2]) + 1) if ends else None
