"""Which masks may belong to each image. Names decide, or failing those a number that leaves nothing over."""

import filecmp
import os
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pixlabel.datasets import name_rules
from pixlabel.datasets.masks.mask import MaskSource
from pixlabel.datasets.name_rules import Folders, plain_stem

Found = list[list[int]]  # for each image, the places of its masks in their list


class Matches(NamedTuple):
    found: Found
    doubt: str = ""  # why they must not be used


def match(images: list[str], masks: Sequence[MaskSource], *, stand_ins: bool = False) -> Matches:
    """A file that names its image decides. The other masks share the other images.

    `stand_ins`, such as predictions, are only named after the images.
    """
    naming = [place for place, mask in enumerate(masks) if mask.names_image]
    others = [place for place, mask in enumerate(masks) if not mask.names_image]
    found = [
        [naming[mask] for mask in own]
        for own in _as_named(images, [masks[place] for place in naming], stand_ins)
    ]
    left = [image for image, own in enumerate(found) if not own]
    rest = _by_file_names([images[image] for image in left], [masks[place].path for place in others])
    for image, own in zip(left, rest.found, strict=True):
        found[image] = [others[mask] for mask in own]
    return Matches(found, rest.doubt)


def _as_named(images: list[str], masks: Sequence[MaskSource], stand_ins: bool) -> Found:
    """By the whole path where that leads to an image, and else by the file's name, since datasets move."""
    found: Found = [[] for _ in images]
    if not images or not masks:
        return found
    places = {os.path.abspath(path): image for image, path in enumerate(images)}
    paths = [mask.path for mask in masks]
    stems = list(map(plain_stem, images)), [plain_stem(mask.names_image or "") for mask in masks]
    exact = [places.get(os.path.abspath(mask.names_image or "")) for mask in masks]
    for image, own in enumerate(_equal(*stems, name_rules.folders(images, paths))):
        moved = (mask for mask in own if exact[mask] is None)
        found[image] += [mask for mask in moved if stand_ins or not _is_another(masks[mask], images[image])]
    for mask, owner in enumerate(exact):
        if owner is not None:
            found[owner].append(mask)
    return found


def _is_another(mask: MaskSource, image: str) -> bool:
    """Whether the file that the mask names is still there, and is not a copy of this one of the same name."""
    named = mask.names_image or ""
    alike = os.path.basename(named) == os.path.basename(image)
    return (
        alike
        and os.path.isfile(named)
        and os.path.isfile(image)
        and not filecmp.cmp(named, image, shallow=False)
    )


def _by_file_names(images: list[str], masks: list[str]) -> Matches:
    if not images or not masks:
        return Matches([[] for _ in images])
    ours, theirs = list(map(plain_stem, images)), list(map(plain_stem, masks))
    folders, names = name_rules.folders(images, masks), name_rules.without_role_words(ours, theirs)
    by_name = _equal(*names, folders)
    if not any(by_name):
        names = name_rules.without_common_ending(ours, theirs), name_rules.without_common_ending(theirs, ours)
        by_name = _equal(*names, folders)
    if all(by_name) or _claimed(by_name) == len(masks):
        return Matches(by_name)
    taken = {mask for own in by_name for mask in own}
    left = [image for image, own in enumerate(by_name) if not own]
    spare = [mask for mask in range(len(masks)) if mask not in taken]
    ours, theirs = [ours[image] for image in left], [theirs[mask] for mask in spare]
    places = [folders[0][image] for image in left], [folders[1][mask] for mask in spare]
    by_number = _equal(*name_rules.numbers(ours, theirs), places)
    wordy = name_rules.differ_in_words(ours, theirs, at_all=bool(taken))
    if not any(by_number) or (wordy and taken):
        shifted = bool(taken) and _count_from_different_starts(*names)
        return Matches(by_name, "the two sides seem to count from different numbers" * shifted)
    for image, own in zip(left, by_number, strict=True):
        by_name[image] = [spare[mask] for mask in own]
    if not all(by_number) or _claimed(by_number) < len(spare):
        return Matches(by_name, "only numbers match, and they leave files over")
    return Matches(by_name, "only numbers match, and the words beside them differ" * wordy)


def _equal(
    images: Sequence[Hashable], masks: Sequence[Hashable], folders: tuple[list[Folders], list[Folders]]
) -> Found:
    """Where both sides are sorted into the same folders, those must agree. Elsewhere they only break ties."""
    ours, theirs = list(zip(folders[0], images, strict=True)), list(zip(folders[1], masks, strict=True))
    mirrored = all(map(any, folders)) and not set(folders[0]).isdisjoint(folders[1])
    alike = set(ours) & set(theirs)

    def key(file: tuple[Folders, Hashable]) -> Hashable:
        return file if mirrored or file in alike else (None, file[1])

    index = defaultdict(list)
    for mask, file in enumerate(theirs):
        index[key(file)].append(mask)
    return [index.get(key(file), []) if file[1] else [] for file in ours]


def _claimed(found: Found) -> int:
    return len({mask for own in found for mask in own})


def _count_from_different_starts(images: list[str], masks: list[str]) -> bool:
    """One numbered series, of which the sides overlap in all but their ends."""
    if len({re.sub(r"\d+", "0", name, count=1) for name in images + masks}) > 1 or not re.search(
        r"\d", images[0]
    ):
        return False
    earlier, later = sorted(
        sorted(int(re.findall(r"\d+", name)[0]) for name in side) for side in (images, masks)
    )
    if images[0].isdecimal():
        return earlier[0] + 1 == later[0] and earlier[-1] < later[-1]
    return len(earlier) > 2 and [number + 1 for number in earlier] == later
