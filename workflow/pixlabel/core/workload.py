"""The memory that an image or a tile takes while it is worked on, and so how many go side by side."""

from collections.abc import Callable, Generator, Iterable

from pixlabel.core.threads import Item, Result
from pixlabel.core.workers import process_map

SMALL_PLANE = 3_000_000  # pixels
LARGE_PLANE = 40_000_000  # beyond which an image is labelled piece by piece
WIDENED_PIXELS = 1 << 22  # of a large array, that are copied into a wider type at once
SCORES_PER_TILE = 22_000_000  # many classes or bands make tiles smaller

_TILE_PIXELS = 1_300_000  # with its margin
_IN_A_TILE, _IN_AN_IMAGE = 400, 40  # bytes for each pixel
TILE_BYTES = _IN_A_TILE * _TILE_PIXELS
DECODED_BYTES = 13  # for each pixel, while an image and its mask are only read
PIECE_BYTES = DECODED_BYTES * LARGE_PLANE


def working_bytes(pixels: int) -> int:
    """Of one worker on an image of this size: the image and its codes, and one tile of it."""
    return _IN_AN_IMAGE * pixels + _IN_A_TILE * min(pixels, _TILE_PIXELS)


def map_images(
    function: Callable[[Item], Result], items: Iterable[Item], pixels: Callable[[Item], int]
) -> Generator[Result, None, None]:
    """In worker processes, small images first, so that one large image does not hold their number down.

    The largest follow one by one. Cores that are left over go to the tiles.
    """
    sized = [(item, pixels(item)) for item in items]
    for least, most in ((-1, SMALL_PLANE), (SMALL_PLANE, LARGE_PLANE)):
        if alike := [(item, size) for item, size in sized if least < size <= most]:
            own, sizes = zip(*alike, strict=True)
            yield from process_map(function, own, bytes_each=working_bytes(max(sizes)))
    yield from (function(item) for item, size in sized if size > LARGE_PLANE)
