"""What the survey tells the user about a dataset that it can use."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter

from pixlabel.config.values import Value
from pixlabel.core.problems import SHOWN, counted, some
from pixlabel.core.splits import Split
from pixlabel.datasets.masks.census import Census
from pixlabel.datasets.masks.legend import Legend
from pixlabel.datasets.pairing import Pairing
from pixlabel.datasets.records import Sample
from pixlabel.datasets.splitter import Member
from pixlabel.io.looks import strangeness
from pixlabel.io.reading import Familiar, Look, Reading


def left_out(pairing: Pairing, labelled: set[str], splits: dict[str, Split]) -> Iterator[str]:
    for noun, reason, files in (
        ("image", "without a mask", pairing.unmasked),
        ("mask", "without an image", pairing.spare),
        ("image", "whose mask is all void", [name for name in pairing.masks if name not in labelled]),
        ("image", "in no split", sorted(labelled - splits.keys())),
    ):
        if files:
            yield f"Left out {counted(len(files), noun)} {reason}: {some(files)}."


def noise(pixels: dict[str, int]) -> Iterator[str]:
    if pixels:
        yield (
            f"Mask noise (blends, JPEG): {counted(sum(pixels.values()), 'pixel')} went to a class "
            f"or to void, in {some(pixels, 5)}. If a thin class was taken for noise, name it in `classes`."
        )


def stacks(wholes: Mapping[str, str], *, skipped_planes: bool) -> Iterator[str]:
    for name, count in Counter(wholes.values()).items():
        yield f"{name} is large, so it is read as the {counted(count, 'piece')} of it with labels."
    if skipped_planes:
        yield "The masks stop short at planes that are empty, so those count as not labelled."


def skipped_shapes(census: Census) -> Iterator[str]:
    if count := census.skipped.total():
        yield f"Skipped {counted(count, 'shape')} without an area, in {some(census.skipped, 5)}."


def idle_void(void: Sequence[Value], legend: Legend, census: Census) -> Iterator[str]:
    spellings = {
        value
        for mask_value in census.pixels
        for value in (mask_value.number, mask_value.name, mask_value.level, mask_value.look)
    }
    if idle := [value for value in void if value in legend.void and value not in spellings]:
        yield f"No mask holds the void value {some(idle)}."


def leaks(members: list[Member], splits: dict[str, Split]) -> Iterator[str]:
    for what, key in (
        ("A duplicate picture is", attrgetter("picture")),
        ("One group is", attrgetter("group")),
    ):
        alike = defaultdict(list)
        for member in members:
            if member.name in splits:
                alike[key(member)].append(member.name)
        leaks = [names for names in alike.values() if len({splits[name] for name in names}) > 1]
        if leaks:
            sets = (
                " = ".join(f"{name} ({splits[name]})" for name in _one_of_each(names, splits))
                for names in leaks
            )
            yield f"{what} in more than one split, which flatters the scores: {some(sets)}."


def _one_of_each(names: list[str], splits: dict[str, Split]) -> list[str]:
    return list({splits[name]: name for name in names}.values())


def strangers(looks: Mapping[str, Look | None], familiar: Familiar, reading: Reading) -> Iterator[str]:
    remarks = [
        f"{name} {remark}"
        for name, look in looks.items()
        if look
        for remark in strangeness(look, familiar, reading)
    ]
    yield from remarks[:SHOWN]
    if len(remarks) > SHOWN:
        yield f"{len(remarks) - SHOWN:,} more held-out images are unlike the training images."


def missing_classes(samples: tuple[Sample, ...], classes: list[str]) -> Iterator[str]:
    consequences = {
        "train": "training image, so never predicted",
        "test": "test image, so left out of the means",
    }
    for split, consequence in consequences.items():
        counts = [sample.class_pixels for sample in samples if sample.split == split]
        if absent := [
            name for name, *pixels in zip(classes, *counts, strict=True) if pixels and not any(pixels)
        ]:
            yield f"In no {consequence}: {some(absent, 30)}."
