"""Lengths and times, as files name their units and as messages spell them."""

import re

_METRES = {
    "m": 1,
    "cm": 1e-2,
    "mm": 1e-3,
    "um": 1e-6,
    "micron": 1e-6,
    "nm": 1e-9,
    "Å": 1e-10,
    "angstrom": 1e-10,
}
_METRES |= {"meter": 1, "centimeter": 1e-2, "millimeter": 1e-3, "micrometer": 1e-6, "nanometer": 1e-9}
_SECONDS: dict[str, float] = {
    "s": 1,
    "sec": 1,
    "second": 1,
    "min": 60,
    "minute": 60,
    "h": 3600,
    "hr": 3600,
    "hour": 3600,
}
_SECONDS |= {"ms": 1e-3, "msec": 1e-3, "millisecond": 1e-3, "usec": 1e-6, "day": 86400}


def in_metres(length: object, unit: object) -> float | None:
    """None for what is no measurement."""
    return _converted(length, _METRES.get(re.sub(r"\\u00B5|[µμ]", "u", str(unit)).removesuffix("s")))


def in_seconds(time: object, unit: object) -> float | None:
    return _converted(time, _SECONDS.get(str(unit)))


def _converted(given: object, factor: float | None) -> float | None:
    try:
        value = abs(float(str(given))) * (factor or 0)
    except ValueError:
        return None
    return value if 0 < value < 1e6 else None


def length_text(metres: float) -> str:
    unit, size = next(
        ((unit, size) for unit, size in (("m", 1), ("mm", 1e-3), ("µm", 1e-6)) if metres >= size / 10),
        ("nm", 1e-9),
    )
    return f"{metres / size:.3g} {unit}"
