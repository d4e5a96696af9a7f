"""When convolutions across slices pay. The survey's choice of a method and the U-Net both go by this."""

from collections.abc import Iterable
from statistics import median

COARSEST = 5  # pixels between slices
FEWEST_SLICES = 8  # labelled ones near each other


def is_solid(aspect: float, labelled_slices: Iterable[int]) -> bool:
    """Otherwise a network on planes does better, with the next slices as further bands."""
    return aspect <= COARSEST and median(labelled_slices) >= FEWEST_SLICES
