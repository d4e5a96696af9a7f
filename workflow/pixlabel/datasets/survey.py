"""Read and check a whole dataset once, and leave its truth in one clean form."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from pixlabel.config.dataset import Dataset
from pixlabel.core.colours import Colour
from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID
from pixlabel.core.problems import Problems, some
from pixlabel.core.splits import Split
from pixlabel.core.workers import process_map
from pixlabel.core.workload import DECODED_BYTES, PIECE_BYTES
from pixlabel.datasets import notes
from pixlabel.datasets.choice_of_reading import choose_reading
from pixlabel.datasets.cutting import cut
from pixlabel.datasets.disguises import Pair, disguises
from pixlabel.datasets.folds import with_folds
from pixlabel.datasets.inspection import ImageFacts, inspect
from pixlabel.datasets.inventory import find_class_lists
from pixlabel.datasets.masks.census import Census
from pixlabel.datasets.masks.class_lists import read_class_lists
from pixlabel.datasets.masks.classes import objects_on_ground, settle
from pixlabel.datasets.masks.legend import Legend
from pixlabel.datasets.masks.mask import MaskValue
from pixlabel.datasets.masks.palette import class_colours
from pixlabel.datasets.pairing import Pairing, pair
from pixlabel.datasets.records import Sample, Survey
from pixlabel.datasets.split_lists import named_splits
from pixlabel.datasets.splitter import Member, divide, shared_groups
from pixlabel.datasets.truth import Truth, TruthStore
from pixlabel.datasets.volumes import Painted, only_some_planes_labelled
from pixlabel.io.bands import Bands
from pixlabel.io.decoding import pixel_count
from pixlabel.io.digests import digest
from pixlabel.io.formats import companions
from pixlabel.io.geometry import Stack
from pixlabel.io.label_files import label_suffix
from pixlabel.io.label_values import LabelValues
from pixlabel.io.looks import familiar_with
from pixlabel.io.rasters.raster import both_valid
from pixlabel.io.reading import Reading
from pixlabel.io.sources import Source, files_of


def survey(dataset: Dataset, truth: Path) -> Survey:
    """Raises one InputError that lists every problem. Writes `truth/<labels_digest>.png` for each image."""
    problems = Problems()
    return survey_pairs(pair_dataset(dataset, problems), dataset, truth, problems)


def pair_dataset(dataset: Dataset, problems: Problems) -> Pairing:
    lists = [path for paths in dataset.split.named().values() for path in paths]
    return pair(dataset.images, dataset.masks, problems, lists, dataset.field)


def survey_pairs(pairing: Pairing, dataset: Dataset, truth: Path, problems: Problems) -> Survey:
    """Where nothing is tested, an image is known by its pixels alone, so arrays train as their files do.

    With a test split it is known by its name and its file, so that an edit moves no image out of the test.
    """
    by_pixels = not dataset.split.has_test
    paths = {name: str(image) for name, image in pairing.images.items()}
    fixed = named_splits(dataset.split.named(), paths, problems)
    groups = _groups(dataset.group, pairing, problems)
    chosen = Reading(dataset.channels, axes=dataset.axes)
    pairing, wholes = cut(pairing, chosen, dataset.void, problems)
    fixed |= {name: fixed[whole] for name, whole in wholes.items() if whole in fixed}
    groups |= {name: groups[whole] for name, whole in wholes.items()}
    each = PIECE_BYTES if wholes else DECODED_BYTES * _largest_pixels(pairing)
    images, census, painted = _inspect_all(pairing, chosen, each, problems)
    legend, colours = _classes(dataset, pairing, chosen, census, problems)
    ground = legend.label_of(census.pixels.most_common(1)[0][0])
    skipped = ground != VOID and only_some_planes_labelled(painted.values())
    store = TruthStore(truth, legend, colours, dataset.instances)
    truths = _store_truths(store, pairing, chosen, images, painted if skipped else {}, each)
    members = [
        Member(
            name,
            frozenset(np.flatnonzero(found.class_pixels).tolist()),
            groups[name],
            images[name].pixels_digest,
        )
        for name, found in truths.items()
        if any(found.class_pixels)
    ]
    splits = _split(members, fixed, dataset, by_pixels)
    training = [name for name, split in splits.items() if split == "train"]
    _check_learnable(training, legend, gaps=any(image.has_gaps for image in images.values()))
    values = LabelValues.of(legend.to_json(), colours)
    shared = shared_groups(members)
    samples = tuple(
        replace(
            _sample(name, pairing.images[name], images[name], truths[name], splits[name], values, by_pixels),
            group=shared.get(name, ""),
        )
        for name in pairing.images
        if name in splits
    )
    used = {
        pairing.images[name]: images[name]
        for name in sorted(splits, key=lambda name: images[name].pixels_digest)
    }
    reading = choose_reading(
        used,
        [pairing.images[name] for name in sorted(training, key=lambda name: images[name].pixels_digest)],
        dataset,
        legend,
    )
    looks = {
        name: images[name].look_as_picture if reading.bands is None else images[name].look for name in splits
    }
    familiar = familiar_with([look for name in training if (look := looks[name])])
    remarks = (
        *notes.left_out(pairing, {member.name for member in members}, splits),
        *notes.noise({name: found.noise for name, found in truths.items() if found.noise}),
        *notes.stacks(wholes, skipped_planes=skipped),
        *notes.skipped_shapes(census),
        *notes.idle_void(dataset.void, legend, census),
        *notes.leaks(members, splits),
        *notes.missing_classes(samples, list(legend.classes)),
        *notes.strangers(
            {name: looks[name] for name in sorted(splits) if splits[name] != "train"}, familiar, reading
        ),
    )
    usual = _usual_object([truths[name] for name in training]) if dataset.instances else 0
    found = Survey(
        tuple(legend.classes),
        colours,
        reading,
        samples,
        remarks,
        legend.to_json(),
        familiar,
        object_pixels=usual,
    )
    return (
        with_folds(found, members, dataset.split.folds, dataset.seed, truth) if dataset.split.folds else found
    )


def _classes(
    dataset: Dataset, pairing: Pairing, reading: Reading, census: Census, problems: Problems
) -> tuple[Legend, tuple[Colour, ...]]:
    """Raises all the problems that were found so far."""
    listed: list[MaskValue] = []
    with problems.gathering("unreadable class lists"):
        listed = read_class_lists(find_class_lists(dataset.masks))
    legend = settle(
        census,
        objects_on_ground(census) if dataset.instances else dataset.classes,
        dataset.void,
        listed,
        problems,
    )
    problems.raise_if_any()
    if census.pixels and not (dataset.classes or dataset.instances or listed):
        _refuse_disguises(pairing, reading, census, legend)
    if not legend.classes:
        raise InputError(
            "No image with labelled pixels is left. Check `void`, and that maps overlap their images."
        )
    return legend, class_colours(
        legend, (mask_value for mask_value, _ in census.pixels.most_common()), listed
    )


def _store_truths(
    truth_store: TruthStore,
    pairing: Pairing,
    reading: Reading,
    images: Mapping[str, ImageFacts],
    partly_painted: Mapping[str, Painted | None],
    bytes_each: int,
) -> dict[str, Truth]:
    """Pixels without data are void, and so are the empty planes of a `partly_painted` stack."""

    def store(name: str) -> Truth:
        geometry, valid = images[name].geometry, None
        if images[name].has_gaps:
            valid = Bands.of(pairing.images[name], reading, any_count=True).valid()
        if (own := partly_painted.get(name)) and own.pixels.any():
            valid = both_valid(
                valid, np.broadcast_to((own.pixels > 0).repeat(geometry.shape[0])[:, None], geometry.tall)
            )
        return truth_store.store(pairing.masks[name].read(geometry), valid)

    return dict(zip(images, process_map(store, images, bytes_each=bytes_each), strict=True))


def _refuse_disguises(pairing: Pairing, reading: Reading, census: Census, legend: Legend) -> None:
    def read(name: str) -> Pair:
        bands, mask = Bands.of(pairing.images[name], reading, any_count=True), pairing.masks[name]
        return Pair.of(mask.title, bands, mask.read(bands.raster.geometry))

    for message in disguises(census, legend, list(pairing.masks), read):
        raise InputError(message)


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


def _largest_pixels(pairing: Pairing) -> int:
    """Judged by the largest file. If that cannot be read, the inspection says so."""
    paths = filter(
        os.path.exists, (file for name in pairing.masks for file in files_of(pairing.images[name]))
    )
    return pixel_count(max(paths, key=os.path.getsize, default="")) or 0


def _inspect_all(
    pairing: Pairing, reading: Reading, bytes_each: int, problems: Problems
) -> tuple[dict[str, ImageFacts], Census, dict[str, Painted | None]]:
    images, census, painted = {}, Census(), {}
    inspections = process_map(
        lambda name: inspect(pairing.images[name], pairing.masks[name], reading),
        pairing.masks,
        bytes_each=bytes_each,
    )
    for name, found in zip(pairing.masks, inspections, strict=True):
        for kind, message in found.faults.items():
            problems.add(kind, message)
        painted[name] = found.painted
        if found.image:
            images[name] = found.image
        if found.mask:
            census.add(found.mask, pairing.masks[name].title)
    return images, census, painted


def _usual_object(truths: Sequence[Truth]) -> float:
    """A power of two, so that one more image seldom changes it."""
    sizes = [truth.object_pixels for truth in truths if truth.object_pixels]
    return 2.0 ** round(math.log2(median(sizes))) if sizes else 1.0


def _sample(
    name: str,
    source: Source,
    image: ImageFacts,
    truth: Truth,
    split: Split,
    values: LabelValues,
    by_pixels: bool,
) -> Sample:
    geometry = image.geometry
    # A file's bytes do not say what its companions add, such as nodata or a place.
    plain = (
        not (by_pixels or geometry.place or image.has_gaps)
        and isinstance(source, str)
        and files_of(source) == (source,)
        and not companions(source)
    )
    on_its_grid = digest(repr(geometry))[:8] if geometry.place or geometry.spacing else ""
    if geometry.stack != Stack() or geometry.header or geometry.origin:
        on_its_grid = digest(repr((geometry, geometry.stack, geometry.header, *geometry.origin)))[:8]
    identity = image.file_digest if plain else image.pixels_digest + on_its_grid
    return Sample(
        name,
        source,
        image.file_digest,
        identity,
        truth.digest,
        split,
        *geometry.shape,
        truth.class_pixels,
        geometry.pixel_size,
        image.has_gaps,
        label_suffix(source, geometry, values),
        frames=geometry.stack.frames,
        slices=geometry.stack.slices,
        marked_planes=truth.marked_planes,
        objects_digest=truth.objects_digest,
    )


def _split(
    members: list[Member], fixed: dict[str, Split], dataset: Dataset, by_pixels: bool
) -> dict[str, Split]:
    """Named splits stand as they are. Shares are carved from the images that would otherwise train."""
    unnamed = None if "train" in dataset.split.named() else "train"
    pool = [member for member in members if fixed.get(member.name, unnamed) == "train"]
    named = {member.name: fixed[member.name] for member in members if member.name in fixed}
    return named | (divide(pool, dataset.split.held_out(), dataset.seed, by_pixels=by_pixels) if pool else {})


def _check_learnable(training: list[str], legend: Legend, *, gaps: bool) -> None:
    if not training and gaps:
        raise InputError(
            "No labelled pixel of a training image has data in all its bands. "
            "If a band is empty, leave it out with `channels`."
        )
    if not training:
        raise InputError("No image with labelled pixels is left for training. Check `split` and `void`.")
    if len(legend.classes) < 2:
        raise InputError(
            f"The masks hold only the class {some(legend.classes)}, and labelling needs two. "
            "Mark a second class. The background is one only if it is neither nodata nor in `void`."
        )
