"""Read and check a whole dataset once, and leave its truth in one clean form."""

import hashlib
import os
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from pixlabel.config.dataset import Dataset
from pixlabel.core.colours import Colour
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.core.problems import Problems, some
from pixlabel.core.splits import Split
from pixlabel.core.threads import thread_map
from pixlabel.datasets import notes
from pixlabel.datasets.inventory import find_class_lists
from pixlabel.datasets.masks.annotations import MaskSource, Shape
from pixlabel.datasets.masks.census import Census, inspect_mask
from pixlabel.datasets.masks.class_lists import read_class_lists
from pixlabel.datasets.masks.classes import settle
from pixlabel.datasets.masks.legend import Legend
from pixlabel.datasets.masks.mask import MaskValue
from pixlabel.datasets.masks.noise import Findings
from pixlabel.datasets.masks.palette import class_colours
from pixlabel.datasets.pairing import Pairing, pair
from pixlabel.datasets.records import Sample, Survey
from pixlabel.datasets.split_lists import named_splits
from pixlabel.datasets.splitter import Member, divide
from pixlabel.io.decoding import pixel_count
from pixlabel.io.depth import Range, check_units, common_scale, value_range
from pixlabel.io.digests import file_digest
from pixlabel.io.images import Channels, read_bands, three_bands
from pixlabel.io.in_memory import InMemory
from pixlabel.io.label_files import is_intact, write_labels
from pixlabel.io.reading import Reading

_PIXELS_AT_ONCE = 150_000_000  # over all threads; a pixel takes about 13 bytes while its files are decoded


@dataclass(frozen=True, slots=True)
class _Picture:
    shape: Shape
    digest: str  # of the pixels, so equal across file formats
    file_digest: str
    values: Range | None  # of a file deeper than 8 bits
    floating: bool


@dataclass(frozen=True, slots=True)
class _Truth:
    digest: str
    class_pixels: tuple[int, ...]
    noise: int


def survey(dataset: Dataset, truth: Path) -> Survey:
    """Raises one InputError that lists every problem. Writes `truth/<labels_digest>.png` for each image."""
    problems = Problems()
    return survey_pairs(pair_dataset(dataset, problems), dataset, truth, problems)


def pair_dataset(dataset: Dataset, problems: Problems) -> Pairing:
    lists = [path for paths in dataset.split.named().values() for path in paths]
    return pair(dataset.images, dataset.masks, problems, apart=lists)


def survey_pairs(pairing: Pairing, dataset: Dataset, truth: Path, problems: Problems) -> Survey:
    """Where nothing is tested, an image is known by its pixels alone, so arrays train as their files do.

    With a test split it is known by its name and its file, so that an edit moves no image out of the test.
    """
    by_pixels = not dataset.split.has_test
    paths = {name: str(image) for name, image in pairing.images.items()}
    fixed = named_splits(dataset.split.named(), paths, problems)
    groups = _groups(dataset.group, pairing, problems)
    workers = _affordable_threads(pairing)
    pictures, census = _inspect_all(pairing, dataset.channels, workers, problems)
    listed: list[MaskValue] = []
    with problems.gathering("unreadable class lists"):
        listed = read_class_lists(find_class_lists(dataset.masks))
    legend = settle(census, dataset.classes, dataset.void, listed, problems)
    problems.raise_if_any()

    colours = class_colours(legend, (mask_value for mask_value, _ in census.pixels.most_common()), listed)

    def store(name: str) -> _Truth:
        return _store_truth(pairing.masks[name], pictures[name].shape, legend, colours, truth)

    truths = dict(zip(pictures, thread_map(store, pictures, at_most=workers), strict=True))
    members = [
        Member(
            name, frozenset(np.flatnonzero(found.class_pixels).tolist()), groups[name], pictures[name].digest
        )
        for name, found in truths.items()
        if any(found.class_pixels)
    ]
    splits = _split(members, fixed, dataset, by_pixels)
    _check_learnable([member for member in members if splits.get(member.name) == "train"], legend)
    samples = tuple(
        Sample(
            name,
            path,
            pictures[name].file_digest,
            pictures[name].digest if by_pixels else pictures[name].file_digest,
            truths[name].digest,
            splits[name],
            *pictures[name].shape,
            truths[name].class_pixels,
        )
        for name, path in pairing.images.items()
        if name in splits
    )
    reading = _reading(samples, pictures, dataset.channels)
    remarks = (
        *notes.left_out(pairing, {member.name for member in members}, splits),
        *notes.noise({name: found.noise for name, found in truths.items() if found.noise}),
        *notes.idle_void(dataset.void, legend, census),
        *notes.leaks(members, splits),
        *notes.missing_classes(samples, list(legend.classes)),
    )
    return Survey(tuple(legend.classes), colours, reading, samples, remarks, legend.to_json())


def _groups(pattern: str | None, pairing: Pairing, problems: Problems) -> dict[str, str]:
    groups = {name: name for name in pairing.masks}
    for name in groups if pattern else ():
        if match := re.search(pattern or "", name):
            groups[name] = "/".join(match.groups("")) or match[0]
        else:
            problems.add(
                "names without a group", f"`group` ({pattern}) does not match {name}. Widen the pattern."
            )
    return groups


def _affordable_threads(pairing: Pairing) -> int | None:
    """Judged by the largest file. If that cannot be read, the inspection says so."""
    paths = filter(os.path.exists, (str(pairing.images[name]) for name in pairing.masks))
    pixels = pixel_count(max(paths, key=os.path.getsize, default=""))
    return max(_PIXELS_AT_ONCE // pixels, 1) if pixels else None


def _inspect_all(
    pairing: Pairing, channels: Channels, workers: int | None, problems: Problems
) -> tuple[dict[str, _Picture], Census]:
    pictures, census = {}, Census()
    inspected = thread_map(partial(_inspect, pairing, channels), pairing.masks, at_most=workers)
    for name, (picture, findings, faults) in zip(pairing.masks, inspected, strict=True):
        for kind, message in faults.items():
            problems.add(kind, message)
        if picture:
            pictures[name] = picture
        if findings:
            census.add(findings, pairing.masks[name].title)
    return pictures, census


def _inspect(
    pairing: Pairing, channels: Channels, name: str
) -> tuple[_Picture | None, Findings | None, dict[str, str]]:
    picture, findings, faults = None, None, {}
    try:
        picture = _picture(pairing.images[name], channels)
    except InputError as error:
        faults["unusable images"] = str(error)
    try:
        findings = inspect_mask(
            pairing.masks[name], str(pairing.images[name]), picture.shape if picture else None
        )
    except InputError as error:
        faults["unusable masks"] = str(error)
    return picture, findings, faults


def _picture(image: str | InMemory, channels: Channels) -> _Picture:
    pixels = three_bands(bands := read_bands(image, channels))
    values = None if bands.dtype == np.uint8 else value_range(bands)
    of_file = file_digest(image) if isinstance(image, str) else ""
    return _Picture(pixels.shape[:2], _digest(pixels), of_file, values, bands.dtype.kind == "f")


def _digest(pixels: Array) -> str:
    digest = hashlib.sha256(repr(pixels.shape).encode())
    digest.update(pixels.data)
    return digest.hexdigest()[:32]


def _store_truth(
    source: MaskSource, shape: Shape, legend: Legend, colours: tuple[Colour, ...], folder: Path
) -> _Truth:
    mask = source.read(shape)
    table, noise = legend.table(mask)
    labels = mask.translated(table)
    class_pixels = np.bincount(table, mask.counts, len(colours))[: len(colours)].astype(np.int64)
    digest = _digest(labels)
    if class_pixels.any() and not is_intact(folder / f"{digest}.png"):
        write_labels(folder / f"{digest}.png", labels, colours)
    return _Truth(digest, tuple(class_pixels.tolist()), noise)


def _split(
    members: list[Member], fixed: dict[str, Split], dataset: Dataset, by_pixels: bool
) -> dict[str, Split]:
    """Named splits stand as they are. Shares are carved from the images that would otherwise train."""
    unnamed = None if "train" in dataset.split.named() else "train"
    pool = [member for member in members if fixed.get(member.name, unnamed) == "train"]
    named = {member.name: fixed[member.name] for member in members if member.name in fixed}
    return named | (divide(pool, dataset.split.held_out(), dataset.seed, by_pixels=by_pixels) if pool else {})


def _reading(samples: tuple[Sample, ...], pictures: dict[str, _Picture], channels: Channels) -> Reading:
    deep = {sample: values for sample in samples if (values := pictures[sample.name].values)}
    training = [values for sample, values in deep.items() if sample.split == "train"]
    if not training:
        return Reading(channels)
    black, white = common_scale(training)
    problems = Problems()
    for sample, values in deep.items():
        with problems.gathering("images on another scale"):
            if pictures[sample.name].floating:
                check_units(values, white, str(sample.image))
    problems.raise_if_any()
    return Reading(channels, black, white)


def _check_learnable(training: list[Member], legend: Legend) -> None:
    if not training:
        raise InputError("No image with labelled pixels is left for training. Check `split` and `void`.")
    if len(legend.classes) < 2:
        raise InputError(
            f"The masks hold only the class {some(legend.classes)}, and labelling needs two. "
            "Mark a second class, or take the background out of `void`."
        )
