"""Which mask belongs to which image. Only names decide, never the order of files."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile

from pixlabel.core.errors import InputError
from pixlabel.core.problems import Problems, counted, some
from pixlabel.datasets.inventory import IMAGE_TYPES, MASK_TYPES, find_files, name_files, stem
from pixlabel.datasets.masks.annotations import MaskSource, coco_sources, read_labelme
from pixlabel.datasets.masks.mask import mask_in_memory, read_mask
from pixlabel.io.in_memory import InMemory

_PHOTO_TYPES = (".jpg", ".jpeg", ".webp")
_MASK_WORD = (
    "(?:mask|gt|groundtruth|ground_truth|truth|label|lab|lbl|seg|segmentation|annotation|annot|anno|region"
    "|scribble|target|gtfine|labelid|class|pred|prediction)s?"
)
_MASK_AFFIX = re.compile(rf"^{_MASK_WORD}[ _.-]+|(?:[ _.-]+{_MASK_WORD}|_l)+$", re.IGNORECASE)
_IMAGE_AFFIX = re.compile(
    r"^(?:image|img|raw)[ _.-]+|[ _.-]+(?:image|img|raw|rgb|leftimg8bit)$", re.IGNORECASE
)
_MARKED = re.compile(rf"(?:^|[/ _.-]){_MASK_WORD}\d*(?:$|[/ _.-])|annot/|_l$", re.IGNORECASE)
_FOLDER_ROLE = re.compile(rf"[ _.-]*(?:{_MASK_WORD}|images?|imgs?|photos?|raw)$", re.IGNORECASE)

Folders = tuple[str, ...]
Keys = Sequence[Hashable]


@dataclass(frozen=True)
class Pairing:
    images: Mapping[str, str | InMemory]  # by name, with or without a mask
    masks: dict[str, MaskSource]  # by the image's name
    spare: list[str]  # masks without an image

    @property
    def unmasked(self) -> list[str]:
        return [str(image) for name, image in self.images.items() if name not in self.masks]


def pair(
    images: Sequence[str], masks: Sequence[str], problems: Problems, apart: Sequence[str] = ()
) -> Pairing:
    """`apart` are files that may lie among the masks but are none, such as split lists."""
    image_files, mask_files = (
        find_files(images, IMAGE_TYPES, "images"),
        find_files(masks, MASK_TYPES, "masks"),
    )
    return pair_files(*_divide(image_files, list(mask_files), apart), problems)


def pair_files(image_files: dict[str, str], mask_paths: list[str], problems: Problems) -> Pairing:
    named = name_files(image_files)
    sources = _sources(mask_paths, {_stem(path) for path in image_files}, problems)
    matches = _match(list(named.values()), [source.path for source in sources])
    paired, claims = {}, Counter(mask for found in matches for mask in found)
    for (name, path), found in zip(named.items(), matches, strict=True):
        titles = some(sources[mask].title for mask in found)
        if len(found) > 1:
            problems.add(
                "unclear pairs", f"{path} has several masks: {titles}. Choose with a glob, or rename them."
            )
        elif found and claims[found[0]] > 1:
            problems.add(
                "unclear pairs", f"{path} is one of several images that {titles} may belong to. Rename it."
            )
        elif found:
            paired[name] = sources[found[0]]
    if not claims and not problems:
        problems.add(
            "pairs",
            f"No image has a mask. Images: {some(named.values(), 3) or 'none'}. Masks: "
            f"{some((source.title for source in sources), 3) or 'none'}. "
            "Name each mask after its image, such as a.png or a_mask.png for a.jpg.",
        )
    return Pairing(named, paired, [source.title for mask, source in enumerate(sources) if mask not in claims])


def pair_in_order(images: Sequence[str | InMemory], masks: Sequence[str | InMemory]) -> Pairing:
    """Two lists that the caller has paired. A file is named by its stem, and an array by its place."""
    if len(images) != len(masks) or not images:
        raise InputError(
            f"{counted(len(images), 'image')} and {counted(len(masks), 'mask')} were given. Give pairs."
        )
    stems = [_stem(image) if isinstance(image, str) else str(image) for image in images]
    uses = Counter(stems)
    names = [name if uses[name] == 1 else f"{name} ({place})" for place, name in enumerate(stems)]
    return Pairing(
        dict(zip(names, images, strict=True)), dict(zip(names, map(mask_source, masks), strict=True)), []
    )


def find_masks(source: str, what: str) -> dict[str, str]:
    """Like `find_files`, but without the images that lie beside their masks."""
    files = find_files([source], MASK_TYPES, what)
    pictures = {path for path in files if path.lower().endswith(IMAGE_TYPES)}
    images = _images_among(pictures, annotated=set(map(stem, files.keys() - pictures)))
    return {path: below for path, below in files.items() if path not in images}


def without_twins(files: dict[str, str]) -> dict[str, str]:
    """Labelling a folder of `a.png` and `a_mask.png` labels the mask too. Only `a` is a prediction."""
    plain = {(os.path.dirname(path), _stem(path)) for path in files}

    def is_twin(path: str) -> bool:
        bare = _MASK_AFFIX.sub("", _stem(path))
        return bare != _stem(path) and (os.path.dirname(path), bare) in plain

    return {path: below for path, below in files.items() if not is_twin(path)}


def mask_source(mask: str | InMemory) -> MaskSource:
    if isinstance(mask, InMemory):
        return MaskSource("", mask.title, lambda _: mask_in_memory(mask))
    if mask.lower().endswith(".json"):
        return MaskSource(mask, mask, partial(read_labelme, mask))
    return MaskSource(mask, mask, lambda _: read_mask(mask))


def _stem(path: str) -> str:
    return unicodedata.normalize("NFC", stem(os.path.basename(path)))


def _sources(paths: list[str], image_stems: set[str], problems: Problems) -> list[MaskSource]:
    sources = []
    for path in paths:
        with problems.gathering("unreadable masks"):
            maybe_coco = path.lower().endswith(".json") and _stem(path) not in image_stems
            listed = coco_sources(path) if maybe_coco else None
            sources += [mask_source(path)] if listed is None else listed
    return sources


def _divide(
    images: dict[str, str], masks: list[str], apart: Sequence[str]
) -> tuple[dict[str, str], list[str]]:
    """Give each file that both sides found to one of them."""
    real_folder = cache(os.path.realpath)

    def place(path: str) -> str:
        folder, file = os.path.split(path)
        return f"{real_folder(folder)}/{file}"

    as_image, as_mask = set(map(place, images)), set(map(place, masks))
    shared = as_image & as_mask
    if shared != as_image:
        mask_places = shared
    elif any(path.lower().endswith(IMAGE_TYPES) for path in as_mask - shared):
        mask_places = set()
    else:
        mask_places = _masks_among(shared, annotated=set(map(stem, as_mask - shared)))
    excluded = (shared - mask_places) | set(map(place, apart))
    kept = {path: below for path, below in images.items() if place(path) not in mask_places}
    return kept, [path for path in masks if place(path) not in excluded]


def _masks_among(pictures: set[str], annotated: set[str]) -> set[str]:
    """In one folder, a mask is marked by its name or its sub-folder, or is the lossless twin of a photo."""
    root = os.path.commonpath([os.path.dirname(path) for path in pictures])
    images = _images_among(pictures, annotated)
    photos = {stem(path) for path in images if path.lower().endswith(_PHOTO_TYPES)}
    return {
        path for path in pictures - images if stem(path) in photos or _MARKED.search(stem(path)[len(root) :])
    }


def _images_among(pictures: set[str], annotated: set[str]) -> set[str]:
    """The pictures that have a mask beside them. `annotated` are the stems of masks that are no pictures."""
    owners = annotated | {_MASK_AFFIX.sub("", name) for name in annotated}
    owners |= {_MASK_AFFIX.sub("", stem(path)) for path in pictures if _MASK_AFFIX.search(stem(path))}
    photos = {path for path in pictures if path.lower().endswith(_PHOTO_TYPES)}
    twinned = set(map(stem, pictures - photos))
    return {path for path in pictures if stem(path) in owners or (path in photos and stem(path) in twinned)}


def _match(images: list[str], masks: list[str]) -> list[list[int]]:
    """For each image, the masks that the first rule to find any gives it."""
    matches: list[list[int]] = [[] for _ in images]
    if not images or not masks:
        return matches
    image_stems, mask_stems = list(map(_stem, images)), list(map(_stem, masks))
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
    plain = [name if name in exact else _without_extension(_MASK_AFFIX.sub("", name)) for name in masks]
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
    return stem(name) if name.lower().endswith(IMAGE_TYPES) else name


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
