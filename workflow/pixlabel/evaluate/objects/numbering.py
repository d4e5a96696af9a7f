"""Numbers the objects of labels of any size, block by block. An object that crosses blocks has one number."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from skimage.measure import label as components

from pixlabel.core.grid import VOID, Array, Box, ReadBox, reader_of, runs, squares, widened
from pixlabel.io import storage
from pixlabel.io.geometry import Geometry
from pixlabel.io.label_values import is_ground
from pixlabel.learn.rims import OBJECT, parted

SIDE, VOLUME_SIDE, DEPTH = 2048, 256, 64  # of a block
RIM_REACH = 32  # pixels from which a core can claim a rim in another block
NOWHERE = -1  # the first pixel of a number that lies outside its block


@dataclass(frozen=True)
class Objects:
    """What counts as an object."""

    classes: Sequence[str]
    usual_pixels: float = 0  # for labels with rims

    def within(self, labels: Array) -> tuple[Array, Array]:
        """Numbers for one block, and where they are sure. Pixels that share a corner belong together."""
        if self.usual_pixels:
            return parted(labels, self.usual_pixels)
        codes = np.zeros(VOID + 1, np.uint8)
        codes[: len(self.classes)] = [
            (not is_ground(name)) * (at + 1) for at, name in enumerate(self.classes)
        ]
        numbers = components(codes[labels[0]])[None] if len(labels) == 1 else components(codes[labels])
        return numbers, numbers > 0


class Numbered(NamedTuple):
    read: ReadBox  # numbers from 1, in the order of each object's first pixel
    labels: Array  # the class of each object

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.uint16 if len(self.labels) < 1 << 16 else np.uint32)


def blocks_of(geometry: Geometry) -> list[Box]:
    stack = geometry.stack
    volumes, side = runs(geometry.box.planes, stack.slices), SIDE if stack.slices == 1 else VOLUME_SIDE
    return [
        Box(planes, window)
        for volume in volumes
        for planes in runs(volume, DEPTH)
        for window in squares(geometry.shape, side)
    ]


@contextmanager
def numbering(
    objects: Objects, labels: ReadBox, geometry: Geometry, scratch: Path | None = None
) -> Iterator[Numbered]:
    """Each frame has objects of its own. Without a folder for `scratch`, all numbers are kept in memory."""
    with ExitStack() as stack:
        draft: Any
        if scratch and geometry.box.size > SIDE**2:
            folder = stack.enter_context(TemporaryDirectory(".pixlabel", ".", scratch))
            chunks = 1, *(min(side, VOLUME_SIDE) for side in geometry.shape)
            file = stack.enter_context(storage.scratch(Path(folder, "numbers.h5")))
            draft = file.create_dataset(
                "numbers", geometry.box.shape, np.uint32, chunks=chunks, compression="lzf"
            )
        else:
            draft = np.zeros(geometry.box.shape, np.uint32)
        final, classes = _joined(*_drafted(objects, labels, geometry, draft))
        found = Numbered(lambda box: narrow[draft[box.slices()]], classes)
        narrow = final.astype(found.dtype)
        yield found


def numbers_of(objects: Objects, labels: Array, geometry: Geometry) -> Array:
    """For labels in memory, in their shape."""
    with numbering(objects, reader_of(labels.reshape(geometry.box.shape)), geometry) as found:
        return found.read(geometry.box).reshape(labels.shape)


def _drafted(objects: Objects, labels: ReadBox, geometry: Geometry, draft: Any) -> tuple[Array, Array, Array]:
    """Numbers each block by itself. Gives each number's first pixel and class, and the pairs that are one."""
    firsts, classes, links = [np.full(1, NOWHERE)], [np.zeros(1, np.uint8)], [np.zeros((2, 0), np.int64)]
    count, cores_elsewhere = 0, dict[int, tuple[int, ...]]()
    for block in blocks_of(geometry):
        around, beside = (_grown(block, by, geometry) for by in (RIM_REACH if objects.usual_pixels else 1, 1))
        seen, inner = labels(around), block.within(around).slices()
        numbers, sure = objects.within(seen)
        cores, total = numbers * sure, int(numbers.max())
        inside, places = _first_pixels(numbers[inner], total)
        whole = tuple(place + span.start for place, span in zip(places, block.slices(), strict=True))
        firsts.append(np.where(inside, np.ravel_multi_index(whole, geometry.box.shape), NOWHERE))
        classes.append(np.full(total, OBJECT, np.uint8) if objects.usual_pixels else seen[inner][places])
        links.append(
            _overlaps(draft[beside.slices()], cores[beside.within(around).slices()])
            + np.array([[0], [count]])
        )
        if objects.usual_pixels:  # a block may hold only an object's rim
            found = np.column_stack(_first_pixels(cores, total)[1]) + [span.start for span in around.slices()]
            for index in np.flatnonzero(inside & ~_first_pixels(cores[inner], total)[0]).tolist():
                cores_elsewhere[count + index + 1] = tuple(found[index].tolist())
        draft[block.slices()] = np.where(numbers[inner], numbers[inner] + count, 0)
        count += total
    rims = [(number, owner) for number, place in cores_elsewhere.items() if (owner := draft[place])]
    links.append(np.array(rims, np.int64).reshape(-1, 2).T)
    return np.concatenate(firsts), np.concatenate(classes), np.concatenate(links, axis=1)


def _first_pixels(numbers: Array, total: int) -> tuple[Array, tuple[Array, ...]]:
    """For each number from 1: whether it occurs, and where it first does."""
    first, flat = np.full(total + 1, numbers.size), numbers.ravel()
    np.minimum.at(first, flat[marked := np.flatnonzero(flat)], marked)
    occurs = first[1:] < numbers.size
    return occurs, np.unravel_index(first[1:] * occurs, numbers.shape)


def _grown(block: Box, margin: int, geometry: Geometry) -> Box:
    planes = widened(block.planes, margin, geometry.stack.volume_of(block.planes.start))
    return Box(planes, block.window.grown(margin, geometry.shape))


def _overlaps(earlier: Array, cores: Array) -> Array:
    """(2, n): earlier blocks' numbers, and ours whose cores reach into them."""
    shared = np.nonzero((earlier > 0) & (cores > 0))
    pairs = np.unique(earlier[shared].astype(np.int64) << 32 | cores[shared])
    return np.stack([pairs >> 32, pairs & 0xFFFFFFFF])


def _joined(firsts: Array, classes: Array, links: Array) -> tuple[Array, Array]:
    """The final number for each of the draft's, and the class of each final one."""
    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), shape=(len(firsts),) * 2)
    groups = connected_components(graph, directed=False)[1]
    drawn = np.flatnonzero(firsts != NOWHERE)
    in_order = drawn[np.argsort(firsts[drawn], kind="stable")]
    leaders = in_order[np.sort(np.unique(groups[in_order], return_index=True)[1])]
    final = np.zeros(groups.max() + 1, np.uint32)
    final[groups[leaders]] = np.arange(1, len(leaders) + 1)
    return final[groups], classes[leaders]
