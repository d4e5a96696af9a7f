"""An image that is too large to train on at once becomes several: those of its pieces that hold labels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from pixlabel.config.values import Value
from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID, Box
from pixlabel.core.pieces import pieces
from pixlabel.core.problems import Problems
from pixlabel.core.threads import thread_map
from pixlabel.core.workload import PIECE_BYTES
from pixlabel.datasets.masks.census import checked_mask
from pixlabel.datasets.masks.legend import Legend
from pixlabel.datasets.masks.mask import MaskSource
from pixlabel.datasets.pairing import Pairing
from pixlabel.io.bands import Bands
from pixlabel.io.decoding import MOST_PIXELS, pixel_count
from pixlabel.io.formats import PICTURES
from pixlabel.io.reading import Reading
from pixlabel.io.sources import Piece, Source


class Cut(NamedTuple):
    pairing: Pairing
    wholes: dict[str, str]  # the name of each piece's image


def cut(pairing: Pairing, reading: Reading, void: Sequence[Value], problems: Problems) -> Cut:
    images, masks, wholes = dict(pairing.images), dict(pairing.masks), {}
    for name, mask in pairing.masks.items():
        source = pairing.images[name]
        if bands := _too_large(source, reading):
            assert not isinstance(source, Piece)
            del images[name], masks[name]
            boxes = []
            with problems.gathering("unusable masks"):
                boxes = _labelled_pieces(bands, mask, Legend({}, list(void), by_index=True))
            for box in boxes:
                plane, top, left = (span.start for span in box.slices())
                own = f"{name}/{f'z{plane}_' * (bands.geometry.stack.planes > 1)}y{top}_x{left}"
                images[own] = Piece(source, tuple((span.start, span.stop) for span in box.slices()))
                masks[own], wholes[own] = mask, name
    return Cut(replace(pairing, images=images, masks=masks), wholes)


def _too_large(source: Source, reading: Reading) -> Bands | None:
    if (
        isinstance(source, str)
        and source.lower().endswith(PICTURES)
        and (pixel_count(source) or 0) <= MOST_PIXELS
    ):
        return None
    with suppress(InputError):  # the inspection says what is wrong
        bands = Bands.of(source, reading, any_count=True)
        return bands if bands.geometry.box.size > MOST_PIXELS else None
    return None


def _labelled_pieces(bands: Bands, mask: MaskSource, voids: Legend) -> list[Box]:
    whole = bands.geometry
    boxes = pieces(whole.shape, whole.stack.frames, whole.stack.slices, voxel_bytes=len(bands.chosen) * 4)

    def is_labelled(box: Box) -> bool:
        values = checked_mask(mask, str(bands.source), whole.cropped(box)).mask_values
        return any(voids.label_of(value) != VOID for value in values)

    labelled = [
        box
        for box, kept in zip(boxes, thread_map(is_labelled, boxes, bytes_each=PIECE_BYTES), strict=True)
        if kept
    ]
    return labelled or boxes[:1]
