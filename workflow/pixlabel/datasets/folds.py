"""Cross-validation: which fold holds out each image or, where there is only one, each polygon or block."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from pixlabel.core.colours import Colour
from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID, Array, cells
from pixlabel.datasets.records import Fold, Sample, Survey
from pixlabel.datasets.splitter import Member, deal
from pixlabel.io.bands import filled
from pixlabel.io.digests import digest
from pixlabel.io.label_files import read_labels, store_labels

BLOCKS_IN_A_FOLD = 5
GAP = 4  # pixels around what is held out, which training does not see the labels of
MOSTLY_VOID = 0.5


def with_folds(survey: Survey, members: Sequence[Member], count: int, seed: int, truth: Path) -> Survey:
    if len(survey.samples) == 1:
        return _within_one_image(survey, count, seed, truth)
    fold_of = deal(members, count, seed)
    if (found := len(set(fold_of.values()))) < 2:
        raise InputError(
            "All images are one group or one picture, so no fold can be held out. Check `group`."
        )
    folds = tuple(
        Fold(
            *(
                tuple(
                    replace(each, split=split)
                    for each in survey.samples
                    if (fold_of[each.name] == fold) == (split == "test")
                )
                for split in ("train", "test")
            )
        )
        for fold in range(found)
    )
    fewer = (f"There are only {found} images or groups, and so {found} folds.",) * (found < count)
    return replace(survey, folds=folds, notes=survey.notes + fewer)


def _within_one_image(survey: Survey, count: int, seed: int, truth: Path) -> Survey:
    (sample,) = survey.samples
    if sample.planes > 1:
        raise InputError(f"{sample.name} is the only stack, and a stack is never split. Leave `folds` out.")
    labels = read_labels(sample.truth_file(truth))
    by_polygons = _polygons(labels, count, seed) if (labels == VOID).mean() > MOSTLY_VOID else None
    owners = _blocks(labels, count, seed) if by_polygons is None else by_polygons
    folds = []
    for fold in np.unique(owners[labels != VOID]):
        held_out = owners == fold
        near = cv2.dilate(held_out.view(np.uint8), np.ones((2 * GAP + 1,) * 2, np.uint8)) > 0
        unseen = near if by_polygons is None else held_out
        train, test = (
            _with_labels(sample, np.where(hidden, VOID, labels), survey.colours, truth)
            for hidden in (unseen, ~held_out)
        )
        if not any(train.class_pixels):
            raise InputError(f"{sample.name} has too few labels to hold some out. Leave `folds` out.")
        region = store_labels(truth, held_out.view(np.uint8), survey.colours)
        folds.append(Fold((train,), (replace(test, split="test", region_digest=region),)))
    pieces = "blocks" if by_polygons is None else "whole polygons"
    note = f"There is one image, so the folds hold out its {pieces}."
    return replace(survey, folds=tuple(folds), notes=(*survey.notes, note))


def _with_labels(sample: Sample, labels: Array, colours: Sequence[Colour], truth: Path) -> Sample:
    counts = np.bincount(labels.ravel(), minlength=VOID)[: len(colours)]
    return replace(
        sample,
        labels_digest=store_labels(truth, labels.astype(np.uint8), colours),
        class_pixels=tuple(counts.tolist()),
    )


def _polygons(labels: Array, count: int, seed: int) -> Array | None:
    """Each class's patches are dealt round. Other pixels go with the nearest. None if the patches are few."""
    owners, rng, dealt, classes = (
        np.zeros_like(labels),
        np.random.default_rng(seed),
        0,
        np.setdiff1d(labels, VOID),
    )
    for label in classes:
        patches, numbers = cv2.connectedComponents((labels == label).view(np.uint8))
        turns = (dealt + rng.permutation(patches - 1)) % count
        owners[numbers > 0], dealt = turns[numbers[numbers > 0] - 1], dealt + patches - 1
    return filled(owners, labels != VOID) if dealt >= max(count, 2 * len(classes)) else None


def _blocks(labels: Array, count: int, seed: int) -> Array:
    """Squares, dealt round in the order of their classes, so that each fold gets some of each."""
    side = max(4 * GAP, math.isqrt(labels.size // (BLOCKS_IN_A_FOLD * count)))
    side = cells(min(labels.shape), max(1, round(min(labels.shape) / side)))
    rows, columns = (np.arange(length) // side for length in labels.shape)
    grid = np.zeros((rows[-1] + 1, columns[-1] + 1), np.uint8)
    rarity = np.argsort(np.argsort(np.bincount(labels.ravel(), minlength=VOID + 1)[:VOID], kind="stable"))

    def order(block: tuple[int, ...]) -> tuple[int, str]:
        held = np.setdiff1d(labels[block[0] * side :, block[1] * side :][:side, :side], VOID)
        return int(rarity[held].min(initial=VOID)), digest([seed, *block])

    for turn, block in enumerate(sorted(np.ndindex(grid.shape), key=order)):
        grid[block] = turn % count
    return grid[np.ix_(rows, columns)]
