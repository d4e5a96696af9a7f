"""Which mask belongs to which image. Names or places decide, never the order of files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pixlabel.core.errors import InputError
from pixlabel.core.problems import Problems, counted, some
from pixlabel.datasets.band_files import one_ground, single_band
from pixlabel.datasets.band_names import by_image, is_marked, named_like
from pixlabel.datasets.inventory import IMAGE_TYPES, MASK_TYPES, find_files, name_files
from pixlabel.datasets.masks.annotations import coco_sources
from pixlabel.datasets.masks.mask import MaskSource
from pixlabel.datasets.masks.sources import holds_shapes, mask_source, shapes_source
from pixlabel.datasets.name_rules import match_names, plain_stem
from pixlabel.datasets.shared_folders import divide
from pixlabel.io.sources import BandFiles, Source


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
    return pair_files(*divide(*found, apart), problems, field, join_bands=True)


def pair_files(
    image_files: dict[str, str],
    mask_paths: list[str],
    problems: Problems,
    field: str | None = None,
    *,
    join_bands: bool = False,
) -> Pairing:
    sources = _sources(mask_paths, {plain_stem(path) for path in image_files}, field, problems)
    matches = _matches(image_files, sources)
    joined = _joined_bands(image_files, matches, sources) if join_bands else {}
    if joined:
        parts = {file for _, files in joined.values() for file in files}
        image_files = {path: below for path, below in image_files.items() if path not in parts}
        image_files |= {path: below for path, (below, _) in joined.items()}
        matches = _matches(image_files, sources)
    named = name_files(image_files)
    images: dict[str, Source] = {
        name: joined[path][1] if path in joined else path for name, path in named.items()
    }
    claims = Counter(mask for found in matches.values() for mask in found)
    spare = [source for mask, source in enumerate(sources) if mask not in claims]
    paired = {}
    for name, path in named.items():
        found = matches[path]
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
    if not claims and (common := _for_all(spare, len(images), field)):
        # Beside an image of several files, a lone band is something else, such as a land-cover map.
        lone = {
            name for name, image in images.items() if joined and isinstance(image, str) and single_band(image)
        }
        return Pairing(images, {name: common for name in images if name not in lone}, [])
    if not claims and not problems:
        problems.add(
            "pairs",
            f"No image has a mask. Images: {some(named.values(), 3) or 'none'}. Masks: "
            f"{some((source.title for source in sources), 3) or 'none'}. "
            "Name each mask after its image, such as a.png or a_mask.png for a.jpg.",
        )
    return Pairing(images, paired, [source.title for source in spare])


def pair_in_order(images: Sequence[Source], masks: Sequence[Source], field: str | None) -> Pairing:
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
    paths: list[str], image_stems: set[str], field: str | None, problems: Problems
) -> list[MaskSource]:
    sources = []
    for path in paths:
        with problems.gathering("unreadable masks"):
            maybe_coco = path.lower().endswith(".json") and plain_stem(path) not in image_stems
            listed = coco_sources(path) if maybe_coco else None
            sources += [mask_source(path, field)] if listed is None else listed
    return sources


def _matches(images: Mapping[str, str], sources: Sequence[MaskSource]) -> dict[str, list[int]]:
    return dict(zip(images, match_names(list(images), [source.path for source in sources]), strict=True))


def _for_all(masks: Sequence[MaskSource], images: int, field: str | None) -> MaskSource | None:
    """Where no name fits: shapes or a map, whose place decides, or the only mask of the only image."""
    files = [mask.path for mask in masks if mask.is_file]
    if shapes := list(filter(holds_shapes, files)):
        return replace(shapes_source(shapes, field), is_shared=images > 1)
    if len(masks) == len(files) == 1 and (images == 1 or _is_on_a_map(files[0])):
        return replace(masks[0], is_shared=images > 1)
    return None


def _is_on_a_map(path: str) -> bool:
    grid = single_band(path)
    return bool(grid and grid.place)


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
    by_name = _matches(dict.fromkeys(candidates, ""), sources)
    joined = {}
    for path, (below, files) in candidates.items():
        first = next(iter(files.values()))
        sure = by_name[path] or (not owners and (all(map(is_marked, files)) or _is_on_a_map(first)))
        if sure and path not in images and (bands := one_ground(files)):
            joined[path] = below, BandFiles(bands.values())
    return joined
