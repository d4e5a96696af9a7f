"""Which mask belongs to which image. Names or places decide, never the order of files."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pixlabel.core.errors import InputError
from pixlabel.core.problems import SHOWN, Problems, counted, some
from pixlabel.datasets.band_files import is_on_a_map, one_ground, seem_bands, single_band
from pixlabel.datasets.band_names import by_image, named_like
from pixlabel.datasets.inventory import IMAGE_TYPES, MASK_TYPES, find_files, listed_pairs, name_files
from pixlabel.datasets.masks.annotations import annotation_sources
from pixlabel.datasets.masks.mask import MaskSource
from pixlabel.datasets.masks.sources import holds_shapes, mask_source, names_its_images, shapes_source
from pixlabel.datasets.matching import match
from pixlabel.datasets.name_rules import named_after, plain_stem
from pixlabel.datasets.pair_lists import as_pair_list
from pixlabel.datasets.series import as_images
from pixlabel.datasets.shared_folders import divide
from pixlabel.io.annotation_files import is_qupath
from pixlabel.io.sources import BandFiles, Source

_WAY_OUT = "Or give, as the masks, a CSV file with the columns image and mask."


@dataclass(frozen=True)
class Pairing:
    images: Mapping[str, Source]  # by name, with or without a mask
    masks: dict[str, MaskSource]  # by the image's name
    spare: list[str]  # masks without an image

    @property
    def unmasked(self) -> list[str]:
        return [str(image) for name, image in self.images.items() if name not in self.masks]


def pair(
    images: Sequence[str],
    masks: Sequence[str],
    problems: Problems,
    apart: Sequence[str] = (),
    field: str | None = None,
) -> Pairing:
    """`apart` are files that may lie among the masks but are none, such as split lists."""
    found = find_files(images, IMAGE_TYPES, "images"), list(find_files(masks, MASK_TYPES, "masks"))
    return pair_files(*divide(*found, apart), problems, field, listed_pairs(masks))


def pair_files(
    image_files: dict[str, str],
    mask_paths: list[str],
    problems: Problems,
    field: str | None = None,
    listed: Sequence[tuple[str, str]] = (),
    *,
    predictions: bool = False,
) -> Pairing:
    """`listed` are the images and masks that a list of pairs names."""
    image_files, series = as_images(image_files)
    sources = _sources(mask_paths, listed, set(map(plain_stem, image_files)), field, problems)
    matches, doubt = _matches(image_files, sources, predictions)
    joined = _joined_bands(image_files, {} if doubt else matches, sources) if not predictions else {}
    if joined:
        parts = {file for _, files in joined.values() for file in files}
        image_files = {path: below for path, below in image_files.items() if path not in parts}
        image_files |= {path: below for path, (below, _) in joined.items()}
        matches, doubt = _matches(image_files, sources)
    named = name_files(image_files)
    images: dict[str, Source] = {
        name: joined[path][1] if path in joined else series.get(path, path) for name, path in named.items()
    }
    if (doubt or not any(matches.values())) and (common := _for_all(sources, len(images), field)):
        # Beside an image of several files, a lone band is something else, such as a land-cover map.
        lone = {
            name for name, image in images.items() if joined and isinstance(image, str) and single_band(image)
        }
        return Pairing(images, {name: common for name in images if name not in lone}, [])
    if doubt:
        problems.add("pairs", _in_doubt(doubt, matches, sources))
        return Pairing(images, {}, [])
    claims = Counter(mask for found in matches.values() for mask in found)
    paired = {}
    for name, path in named.items():
        found = matches[path]
        titles = some(sources[mask].title for mask in found)
        if len(found) > 1:
            problems.add(
                "unclear pairs",
                f"{path} has several masks: {titles}. Keep one, by a glob or in a list of pairs.",
            )
        elif found and claims[found[0]] > 1:
            problems.add(
                "unclear pairs",
                f"{path} is one of several images that {titles} may belong to. Rename it. {_WAY_OUT}",
            )
        elif found:
            paired[name] = sources[found[0]]
    spare = [source for mask, source in enumerate(sources) if mask not in claims]
    for image in {source.names_image for source in spare} & {image for image, _ in listed}:
        problems.add("unknown images", f"The list of pairs names {image}, which is not among the images.")
    if not claims and not problems:
        problems.add(
            "pairs",
            f"No image has a mask. Images: {some(named.values(), 3) or 'none'}. "
            f"Masks: {some(map(_with_its_image, sources), 3) or 'none'}. "
            f"Name each mask after its image, such as a.png or a_mask.png for a.jpg. {_WAY_OUT}",
        )
    return Pairing(images, paired, list(map(_with_its_image, spare)))


def _with_its_image(mask: MaskSource) -> str:
    named = mask.is_file and mask.names_image
    return f"{mask.title} (which names {os.path.basename(named)})" if named else mask.title


def _in_doubt(why: str, matches: Mapping[str, list[int]], sources: Sequence[MaskSource]) -> str:
    pairs = [(path, sources[mask].title) for path, found in matches.items() for mask in found]
    taken = {mask for _, mask in pairs}
    over = [path for path, found in matches.items() if not found]
    over += [source.title for source in sources if source.title not in taken]
    lines = [
        f"The pairs are in doubt: {why}. They would be:",
        *as_pair_list(pairs[:SHOWN]).splitlines(),
        *([f"... and {len(pairs) - SHOWN:,} more"] if len(pairs) > SHOWN else []),
        *([f"Left over: {some(over)}."] if over else []),
        f"Name each mask after its image. {_WAY_OUT}",
    ]
    return "\n    ".join(lines)


def pair_in_order(images: Sequence[Source], masks: Sequence[Any], field: str | None) -> Pairing:
    """Two lists that the caller has paired. A file is named by its stem, and an array by its place."""
    if len(images) != len(masks) or not images:
        given = f"{counted(len(images), 'image')} and {counted(len(masks), 'mask')}"
        raise InputError(f"{given} were given. Give a mask for each image.")
    stems = [plain_stem(image) if isinstance(image, str) else str(image) for image in images]
    uses = Counter(stems)
    names = [name if uses[name] == 1 else f"{name} ({place})" for place, name in enumerate(stems)]
    sources = [
        shapes_source(mask, field) if isinstance(mask, BandFiles) else mask_source(mask, field)
        for mask in masks
    ]
    return Pairing(dict(zip(names, images, strict=True)), dict(zip(names, sources, strict=True)), [])


def _sources(
    paths: list[str],
    listed: Sequence[tuple[str, str]],
    image_stems: set[str],
    field: str | None,
    problems: Problems,
) -> list[MaskSource]:
    sources = [replace(mask_source(mask, field), names_image=image) for image, mask in listed]
    for path in sorted(set(paths) - {mask for _, mask in listed}):
        with problems.gathering("unreadable masks"):
            if names_its_images(path):
                sources += annotation_sources(path, image_stems)
            else:
                source = mask_source(path, field)
                sources.append(
                    replace(source, names_image=source.names_image or named_after(path, image_stems))
                )
    return sources


def _matches(
    images: Mapping[str, str], sources: Sequence[MaskSource], stand_ins: bool = False
) -> tuple[dict[str, list[int]], str]:
    found, doubt = match(list(images), sources, stand_ins=stand_ins)
    return dict(zip(images, found, strict=True)), doubt


def _for_all(masks: Sequence[MaskSource], images: int, field: str | None) -> MaskSource | None:
    """Where no name fits: shapes or a map, whose place decides, or the only mask of the only image."""
    files = [mask.path for mask in masks if mask.is_file and not mask.names_image]
    if shapes := [file for file in files if holds_shapes(file) and not is_qupath(file)]:
        return replace(shapes_source(shapes, field), is_shared=images > 1)
    if len(masks) == len(files) == 1 and (images == 1 or is_on_a_map(files[0])):
        return replace(masks[0], is_shared=images > 1)
    return None


def _joined_bands(
    images: dict[str, str], matches: dict[str, list[int]], sources: Sequence[MaskSource]
) -> dict[str, tuple[str, BandFiles]]:
    """By its path: each image whose files have no masks of their own, but have one together."""
    claims = Counter(mask for found in matches.values() for mask in found)
    owners = {path for path, found in matches.items() if any(claims[mask] == 1 for mask in found)}
    if len(owners) == len(images):
        return {}
    candidates = {}
    for image, files in by_image(images).items():
        if owners.isdisjoint(files.values()):
            path, below = named_like(image, images[next(iter(files.values()))])
            candidates[path] = below, files
    by_name, _ = _matches(dict.fromkeys(candidates, ""), sources)
    joined = {}
    for path, (below, files) in candidates.items():
        sure = by_name[path] or (not owners and seem_bands(files))
        if sure and path not in images and (bands := one_ground(files)):
            joined[path] = below, BandFiles(bands.values())
    return joined
