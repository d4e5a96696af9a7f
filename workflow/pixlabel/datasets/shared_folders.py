"""Telling images from masks where they lie in one folder."""

import os
from collections.abc import Sequence
from functools import cache

from pixlabel.datasets.inventory import MASK_TYPES, find_files, stem
from pixlabel.datasets.name_rules import MARKED, MASK_AFFIX, plain_stem
from pixlabel.io.formats import PICTURES

_PHOTO_TYPES = (".jpg", ".jpeg", ".webp")


def find_masks(source: str, what: str) -> dict[str, str]:
    """Like `find_files`, but without the images that lie beside their masks."""
    files = find_files([source], MASK_TYPES, what)
    pictures = {path for path in files if path.lower().endswith(PICTURES)}
    images = _images_among(pictures, annotated=set(map(stem, files.keys() - pictures)))
    return {path: below for path, below in files.items() if path not in images}


def without_twins(files: dict[str, str]) -> dict[str, str]:
    """Labelling a folder of `a.png` and `a_mask.png` labels the mask too. Only `a` is a prediction."""
    plain = {(os.path.dirname(path), plain_stem(path)) for path in files}

    def is_twin(path: str) -> bool:
        bare = MASK_AFFIX.sub("", plain_stem(path))
        return bare != plain_stem(path) and (os.path.dirname(path), bare) in plain

    return {path: below for path, below in files.items() if not is_twin(path)}


def divide(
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
    elif any(path.lower().endswith(PICTURES) for path in as_mask - shared):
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
        path for path in pictures - images if stem(path) in photos or MARKED.search(stem(path)[len(root) :])
    }


def _images_among(pictures: set[str], annotated: set[str]) -> set[str]:
    """The pictures that have a mask beside them. `annotated` are the stems of masks that are no pictures."""
    owners = annotated | {MASK_AFFIX.sub("", name) for name in annotated}
    owners |= {MASK_AFFIX.sub("", stem(path)) for path in pictures if MASK_AFFIX.search(stem(path))}
    photos = {path for path in pictures if path.lower().endswith(_PHOTO_TYPES)}
    twinned = set(map(stem, pictures - photos))
    return {path for path in pictures if stem(path) in owners or (path in photos and stem(path) in twinned)}
