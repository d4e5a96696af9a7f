"""The folder of a painting: its images, its classes, and a configuration that the workflow runs."""

import json
import os
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Self

import yaml

from pixlabel.config.dataset import Dataset
from pixlabel.config.validation import validated
from pixlabel.config.values import clean_name
from pixlabel.core.colours import Colour, default_colours
from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID
from pixlabel.datasets.band_files import for_model, one_ground, seem_bands
from pixlabel.datasets.band_names import by_image
from pixlabel.datasets.inventory import find_images, split_glob
from pixlabel.datasets.masks.legend import Legend
from pixlabel.datasets.series import named_images
from pixlabel.io.files import write_text
from pixlabel.io.own_folders import STATE
from pixlabel.io.reading import Reading
from pixlabel.io.sources import Source
from pixlabel.io.text import read_text

NAME = "painted"  # of the dataset and of the experiment
CONFIG, MASKS, MODEL, SNAKEFILE = "config.yaml", "masks", "model.h5", "Snakefile"
UNMARKED = 0  # as in napari. Classes count from 1.
MOST_BYTES = 10_000_000

_CONFIG = """\
# In this folder, `snakemake --cores all` trains on the strokes and labels all images.
# `pixlabel paint` rewrites `classes`, and leaves the rest to you.
datasets:
  {name}:
    images: {images}
    masks: {masks}
    classes: {{}}
    void: {unmarked}
    split: {{train: 1, validation: 0, test: 0}}
{more}
experiments:
  {name}:
    dataset: {name}
    label: {images}
"""
_SNAKEFILE = """\
from pixlabel.cli.run import WORKFLOW

workflow.include(WORKFLOW / "Snakefile", overwrite_default_target=True)
"""


class Project:
    def __init__(self, folder: Path) -> None:
        """One that exists."""
        self.folder = Path(os.path.abspath(folder))
        self.masks, self.state = self.folder / MASKS, self.folder / STATE
        self._path = self.folder / CONFIG
        entry = self.config()["datasets"][NAME]
        self.classes: list[str] = list(map(str, entry["classes"]))
        if entry["classes"] != _numbered(self.classes):
            raise InputError(f"{self._path}: painting needs `classes` to be numbered 1, 2, 3 in their order.")
        self.dataset = _dataset(entry)
        self.sources = [
            os.path.normpath(self.folder.resolve() / os.path.expanduser(each)) for each in self.dataset.images
        ]
        self.images = _images(self.sources)

    @classmethod
    def of(cls, images: Sequence[str], folder: Path, keys: Mapping[str, Any] | None = None) -> Self:
        """A new one or, where the folder holds one, that. `keys` are those of its dataset."""
        found, keys = find_images(images), keys or {}
        given = _dataset({"images": images, "masks": MASKS, **keys})
        if not ((folder / STATE).is_dir() and (folder / CONFIG).exists()):
            _begin(folder, images, keys)
        project = cls(folder)
        if set(map(os.path.realpath, found)) - set(map(os.path.realpath, find_images(project.sources))):
            raise InputError(
                f"{folder} holds the painting of other images. "
                f"Give -o another folder, or add these to `images` in {folder / CONFIG}."
            )
        if changed := [key for key in keys if getattr(given, key) != getattr(project.dataset, key)]:
            raise InputError(f"{folder} was begun with other {changed[0]}. Change them in {folder / CONFIG}.")
        return project

    def config(self) -> dict[str, Any]:
        try:
            config = yaml.safe_load(self._text())
            config["datasets"][NAME]["classes"].keys()
        except (yaml.YAMLError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{self._path} is not valid YAML with a dataset `{NAME}` that has `classes` ({error})."
            ) from None
        return dict(config)

    @property
    def colours(self) -> list[Colour]:
        return list(islice(default_colours(), len(self.classes)))

    @property
    def legend(self) -> Legend:
        classes = _numbered(self.classes).items()
        return Legend({name: [number] for name, number in classes}, [UNMARKED], by_index=True)

    def name_class(self, typed: str, index: int | None = None) -> None:
        """A new class, or a new name for the one at `index`."""
        name, index = clean_name(typed), len(self.classes) if index is None else index
        classes = [*self.classes[:index], name, *self.classes[index + 1 :]]
        if not name or classes.count(name) > 1:
            raise InputError("Give each class a name of its own.")
        if len(classes) > VOID:
            raise InputError(f"{VOID} classes is the limit.")
        self.config()  # the user may have edited it meanwhile
        write_text(self._path, _with_value(self._text(), ("datasets", NAME, "classes"), _numbered(classes)))
        self.classes = classes

    def _text(self) -> str:
        return read_text(str(self._path), "a configuration", MOST_BYTES)


def _numbered(classes: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(classes, 1)}


def _dataset(entry: Mapping[str, Any]) -> Dataset:
    """Without its classes, of which there may be none yet."""
    return validated(Dataset, {**entry, "classes": None}, f"datasets.{NAME}")


def _begin(folder: Path, images: Sequence[str], keys: Mapping[str, Any]) -> None:
    _check_free(folder, images)
    paths = _flow([_seen_from(folder, source) for source in images])
    more = "".join(f"    {key}: {_flow(value)}\n" for key, value in keys.items())
    config = _CONFIG.format(name=NAME, images=paths, masks=MASKS, unmarked=UNMARKED, more=more)
    (folder / STATE).mkdir(parents=True, exist_ok=True)
    write_text(folder / SNAKEFILE, _SNAKEFILE)
    write_text(folder / CONFIG, config)


def _images(sources: Sequence[str]) -> dict[str, Source]:
    files = find_images(sources)
    groups = (group for group in by_image(files).values() if seem_bands(group))
    bands = next(filter(None, map(one_ground, groups)), {})
    return for_model(named_images(files), Reading(band_names=tuple(bands)))


def _check_free(folder: Path, images: Sequence[str]) -> None:
    for name in (CONFIG, MASKS, MODEL, SNAKEFILE, STATE):
        if os.path.lexists(folder / name) and name not in _left_by_a_kill(folder):
            raise InputError(f"{folder / name} exists, and is not from painting. Give -o a new folder.")
    for source in map(os.path.expanduser, images):
        if Path(source if os.path.isdir(source) else split_glob(source)[0]).resolve() == folder.resolve():
            raise InputError(
                f"{folder} holds the images. Give -o a folder of its own, such as {folder / NAME}."
            )


def _left_by_a_kill(folder: Path) -> tuple[str, ...]:
    """The configuration is written last."""
    return (STATE, SNAKEFILE) if (folder / STATE).is_dir() and not any((folder / STATE).iterdir()) else ()


def _seen_from(folder: Path, source: str) -> str:
    """Relative where the two lie near each other, so that they can move to a cluster together."""
    parent, name = os.path.split(os.path.abspath(os.path.expanduser(source)))
    path, start = os.path.join(os.path.realpath(parent), name), os.path.realpath(folder)
    return path if os.path.commonpath([path, start]) == os.sep else os.path.relpath(path, start)


def _flow(value: Any) -> str:
    """JSON is YAML too, and quotes every text."""
    return json.dumps(value, ensure_ascii=False)


def _with_value(text: str, keys: Sequence[str], value: Any) -> str:
    """Comments and layout stay, which a load and a dump would lose."""
    node: Any = yaml.compose(text, yaml.SafeLoader)
    for key in keys:
        node = next(child for name, child in node.value if name.value == key)
    last = node if node.flow_style else node.value[-1][1]  # a block ends only where the next key starts
    return text[: node.start_mark.index] + _flow(value) + text[last.end_mark.index :]
