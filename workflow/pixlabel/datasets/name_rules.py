"""Which names of images and masks belong together."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import takewhile

from pixlabel.datasets.inventory import stem
from pixlabel.io.formats import PICTURES

_MASK_WORD = (
    "(?:mask|gt|groundtruth|ground_truth|truth|label|lab|lbl|seg|segmentation|annotation|annot|anno|region"
    "|scribble|target|gtfine|labelid|class|pred|prediction)s?"
)
MASK_AFFIX = re.compile(rf"^{_MASK_WORD}[ _.-]+|(?:[ _.-]+{_MASK_WORD}|_l)+$", re.IGNORECASE)
_IMAGE_AFFIX = re.compile(
    r"^(?:image|img|raw)[ _.-]+|[ _.-]+(?:image|img|raw|rgb|leftimg8bit)$", re.IGNORECASE
)
MARKED = re.compile(rf"(?:^|[/ _.-]){_MASK_WORD}\d*(?:$|[/ _.-])|annot/|_l$", re.IGNORECASE)
_FOLDER_ROLE = re.compile(rf"[ _.-]*(?:{_MASK_WORD}|images?|imgs?|photos?|raw)$", re.IGNORECASE)

Folders = tuple[str, ...]
Keys = Sequence[Hashable]


def plain_stem(path: str) -> str:
    return unicodedata.normalize("NFC", stem(os.path.basename(path)))


def match_names(images: list[str], masks: list[str]) -> list[list[int]]:
    """For each image, the masks that the first rule to find any gives it."""
    matches: list[list[int]] = [[] for _ in images]
    if not images or not masks:
        return matches
    image_stems, mask_stems = list(map(plain_stem, images)), list(map(plain_stem, masks))
    folder_rules = _folder_rules(images, masks)
    for image_names, mask_names in _name_rules(image_stems, mask_stems):
        for image_folders, mask_folders in folder_rules:
            taken = {mask for found in matches for mask in found}
            # Where other files pair by name, cat_3 and dog_3 share no more than a number.
            wary = bool(taken) and isinstance(mask_names[0], tuple)
            index = defaultdict(list)
            for mask, (folder, name) in enumerate(zip(mask_folders, mask_names, strict=True)):
                if name and mask not in taken and not (wary and _has_words(mask_stems[mask])):
                    index[folder, name].append(mask)
            keys = zip(image_folders, image_names, strict=True)
            matches = [found or index.get(key, []) for found, key in zip(matches, keys, strict=True)]
            if all(matches):
                return matches
    return matches


def _name_rules(images: list[str], masks: list[str]) -> Iterator[tuple[Keys, Keys]]:
    """What has to be equal in two names, from the strictest rule to the loosest."""
    exact = set(images)
    plain = [name if name in exact else _without_extension(MASK_AFFIX.sub("", name)) for name in masks]
    yield images, plain
    yield [_IMAGE_AFFIX.sub("", name) for name in images], plain
    yield images, _without_common_ending(masks)
    yield _without_common_ending(images), _without_common_ending(masks)
    image_numbers, mask_numbers = list(map(_numbers, images)), list(map(_numbers, masks))
    yield image_numbers, mask_numbers
    if len(image_numbers[0]) != len(mask_numbers[0]):
        yield _varying(image_numbers), _varying(mask_numbers)


def _folder_rules(images: list[str], masks: list[str]) -> list[tuple[Keys, Keys]]:
    """Folders have to agree, unless the two sides are not sorted into the same ones."""
    image_folders, mask_folders = _folders(images), _folders(masks)
    if not any(mask_folders):
        mask_folders = [_counterpart(masks[0], image_folders)] * len(masks)
    elif not any(image_folders):
        image_folders = [_counterpart(images[0], mask_folders)] * len(images)
    if any(image_folders) and any(mask_folders) and set(image_folders) & set(mask_folders):
        return [(image_folders, mask_folders)]
    return [(image_folders, mask_folders), ([()] * len(images), [()] * len(masks))]


def _folders(paths: list[str]) -> list[Folders]:
    """The folders that set each file apart from others of its side: `train` for `data/trainannot/a.png`."""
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


def _without_common_ending(names: list[str]) -> list[str]:
    common = names[0][len(names[0]) - _common_length(name[::-1] for name in names) :]
    ending = re.search(r"[ _.-][^\W\d_].*", common)
    return [name.removesuffix(ending[0]) for name in names] if ending else names


def _common_length(sequences: Iterable[Sequence[str]]) -> int:
    """How many leading items all the sequences share."""
    return len(list(takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))))


def _numbers(name: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", name)))


def _varying(numbers: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """Leave out numbers that are the same in every name, such as a year."""
    constant = {place for place, column in enumerate(zip(*numbers, strict=False)) if len(set(column)) == 1}
    return [tuple(number for place, number in enumerate(row) if place not in constant) for row in numbers]


def _has_words(name: str) -> bool:
    return bool(re.sub(rf"{_MASK_WORD}|[\W\d_]", "", name, flags=re.IGNORECASE))
