"""What has to be equal in the names of an image and its mask."""

import os
import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from itertools import takewhile

from pixlabel.datasets.inventory import stem
from pixlabel.io.annotation_files import LABELING, ROIS
from pixlabel.io.formats import PICTURES

_MASK_WORD = (
    "(?:mask|gt|groundtruth|ground_truth|truth|label|lab|lbl|seg|segmentation|annotation|annot|anno|region"
    "|scribble|target|gtfine|labelid|class|pred|prediction)s?"
)
MASK_AFFIX = re.compile(rf"^{_MASK_WORD}[ _.-]+|(?:[ _.-]+{_MASK_WORD}|_l)+$", re.IGNORECASE)
_IMAGE_AFFIX = re.compile(
    r"^(?:image|img|raw)[ _.-]+|[ _.-]+(?:image|img|raw|rgb|leftimg8bit)$", re.IGNORECASE
)
_ROI_AFFIX = re.compile(r"^roi_?(?:set|s)?[ _.-]+|[ _.-]*roi_?(?:set|s)?$", re.IGNORECASE)
MARKED = re.compile(rf"(?:^|[/ _.-]){_MASK_WORD}\d*(?:$|[/ _.-])|annot/|_l$", re.IGNORECASE)
_FOLDER_ROLE = re.compile(rf"[ _.-]*(?:{_MASK_WORD}|images?|imgs?|photos?|raw)$", re.IGNORECASE)
_SPLIT_WORD = re.compile(r"(?<![a-z])(train|val|test)(?:ing|id|idation)?(?![a-z])")

Folders = tuple[str, ...]


def plain_stem(path: str) -> str:
    return unicodedata.normalize("NFC", stem(os.path.basename(path)))


def named_after(path: str, image_stems: Container[str]) -> str | None:
    """The image of `a.czi.labeling`, `a.svs.geojson` or `a_RoiSet.zip`, as their tools name these files."""
    own = plain_stem(path)
    if own in image_stems or not path.lower().endswith((*ROIS, LABELING, "json")):
        return None
    bare = _ROI_AFFIX.sub("", own)
    found = next((name for name in (bare, stem(bare)) if name in image_stems), None)
    return found and os.path.join(os.path.dirname(path), f"{found}.image")


def without_role_words(images: list[str], masks: list[str]) -> tuple[list[str], list[str]]:
    """`a` for `a_img`, `a_mask` and `a.jpg.png`. A name that the other side has too stays whole."""
    exact = set(images)
    masks = [name if name in exact else _without_extension(MASK_AFFIX.sub("", name)) for name in masks]
    wanted = set(masks)
    return [name if name in wanted else _IMAGE_AFFIX.sub("", name) for name in images], masks


def without_common_ending(names: list[str], others: list[str]) -> list[str]:
    """`21` for `21_manual1`, if all names end so, unless the other side's names go on from these."""
    common = names[0][len(names[0]) - _common_length(name[::-1] for name in names) :]
    ending = re.search(r"[ _.-][^\W\d_].*", common)
    if not ending or any(other.startswith(names[0]) for other in others):
        return names
    return [name.removesuffix(ending[0]) for name in names]


def numbers(images: list[str], masks: list[str]) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
    """The numbers in each name. Where one side has more, not those that never change, such as a year."""
    ours, theirs = ([tuple(map(int, re.findall(r"\d+", name))) for name in side] for side in (images, masks))
    return (ours, theirs) if len(ours[0]) == len(theirs[0]) else (_varying(ours), _varying(theirs))


def differ_in_words(images: list[str], masks: list[str], *, at_all: bool) -> bool:
    """Whether more than a number tells files apart, as in `cat_3` and `dog_3`, or `val_0` and `train_0`.

    Each side may have one word of its own throughout, as `t000` and `man_seg000` do, unless `at_all`.
    """
    ours, theirs = (
        {re.sub(rf"{_MASK_WORD}|[\W\d_]+", " ", name.lower()).strip() for name in side}
        for side in (images, masks)
    )
    our_splits, their_splits = (set(_SPLIT_WORD.findall(" ".join(side))) for side in (ours, theirs))
    if our_splits and their_splits and our_splits != their_splits:
        return True
    return theirs != {""} and (max(len(ours), len(theirs)) > 1 or (at_all and ours != theirs))


def folders(images: list[str], masks: list[str]) -> tuple[list[Folders], list[Folders]]:
    """The folders that set each file apart from others of its side: `train` for `data/trainannot/a.png`."""
    ours, theirs = _own_folders(images), _own_folders(masks)
    if not any(theirs):
        return ours, [_counterpart(masks[0], ours)] * len(masks)
    return ours if any(ours) else [_counterpart(images[0], theirs)] * len(images), theirs


def _own_folders(paths: list[str]) -> list[Folders]:
    parts = {folder: os.path.abspath(folder).split("/") for folder in set(map(os.path.dirname, paths))}
    head = _common_length(parts.values())
    tail = _common_length(names[head:][::-1] for names in parts.values())
    own = {folder: _without_roles(names[head : len(names) - tail]) for folder, names in parts.items()}
    return [own[os.path.dirname(path)] for path in paths]


def _counterpart(path: str, others: list[Folders]) -> Folders:
    """Which of the other side's folders a side with a single folder mirrors, if any."""
    own = _without_roles(os.path.abspath(path).split("/")[:-1])
    return max((folders for folders in set(others) if own[-len(folders) :] == folders), key=len, default=())


def _without_roles(folders: list[str]) -> Folders:
    return tuple(filter(None, (_FOLDER_ROLE.sub("", name) for name in folders)))


def _without_extension(name: str) -> str:
    """Some tools call the mask of `a.jpg` `a.jpg.png`."""
    return stem(name) if name.lower().endswith(PICTURES) else name


def _common_length(sequences: Iterable[Sequence[str]]) -> int:
    """How many leading items all the sequences share."""
    return len(list(takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))))


def _varying(numbers: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """Leave out numbers that are the same in every name, such as a year."""
    constant = {place for place, column in enumerate(zip(*numbers, strict=False)) if len(set(column)) == 1}
    return [tuple(number for place, number in enumerate(row) if place not in constant) for row in numbers]
