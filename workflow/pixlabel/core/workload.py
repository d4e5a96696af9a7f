"""How many images are worked on at once, so that memory does not grow with the number of cores."""

from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

from pixlabel.core.threads import thread_map

Item = TypeVar("Item")
Result = TypeVar("Result")

PIXELS_AT_ONCE = 6_000_000
LARGE_PLANE = 40_000_000  # pixels, beyond which an image is labelled piece by piece
SCORES_PER_TILE = 22_000_000  # many classes or bands make tiles smaller
TILES_AT_ONCE = 4  # bounds memory on machines with many cores
_TILE_PIXELS = 1_000_000


def fitting_threads(largest: int) -> int:
    """How many may fit a part at once, on images of up to this many pixels. Each holds an image or a tile."""
    return PIXELS_AT_ONCE // min(max(largest, 1), _TILE_PIXELS)


def map_images(
    function: Callable[[Item], Result], items: Iterable[Item], pixels: Callable[[Item], int]
) -> Generator[Result, None, None]:
    """Small images go side by side. Large ones follow, one by one, and their tiles share the threads."""
    sized = [(item, pixels(item)) for item in items]
    small = [(item, size) for item, size in sized if size <= PIXELS_AT_ONCE // 2]
    at_once = PIXELS_AT_ONCE // max([1, *(size for _, size in small)])
    yield from thread_map(function, [item for item, _ in small], at_most=at_once)
    yield from (function(item) for item, size in sized if size > PIXELS_AT_ONCE // 2)
