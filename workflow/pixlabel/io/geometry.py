"""An image's grid: its size, its place in the world, and the size of its pixels."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    crs: str | None  # WKT
    transform: tuple[float, ...]  # six numbers, in rasterio's order, from column and row to x and y


@dataclass(frozen=True)
class Geometry:
    shape: tuple[int, int]
    place: Place | None = None
    spacing: tuple[float, float] | None = None  # metres between rows and between columns

    @property
    def pixel_size(self) -> float | None:
        """The side of a square of the same area."""
        return self.spacing and math.sqrt(self.spacing[0] * self.spacing[1])


def length_text(metres: float) -> str:
    unit, size = next(
        ((unit, size) for unit, size in (("m", 1), ("mm", 1e-3), ("µm", 1e-6)) if metres >= size / 10),
        ("nm", 1e-9),
    )
    return f"{metres / size:.3g} {unit}"
