"""The folder that batches label into. It holds one model's results, and loses nothing."""

import logging
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from filelock import FileLock, Timeout

from pixlabel.api.areas import Areas, write_areas
from pixlabel.core.errors import InputError
from pixlabel.core.problems import Problems, some
from pixlabel.core.threads import thread_map
from pixlabel.io.digests import digest, file_digest
from pixlabel.io.formats import companions, split_ending
from pixlabel.io.label_files import read_label_values
from pixlabel.io.ledger import Ledger
from pixlabel.io.own_folders import AREAS, BATCHES, OBJECTS, is_areas_table
from pixlabel.io.sources import Source, files_of
from pixlabel.io.tables import join_tables

log = logging.getLogger(__name__)

FORMATS = {"png": ".png", "tif": ".tif", "nifti": ".nii.gz", "zarr": ".zarr"}
ROWS = f"{BATCHES}/objects"  # each image's part of `objects.csv`
SUFFIXES = {
    "labels": tuple(FORMATS.values()),
    "overlays": (".png", ".tif"),
    "probabilities": (".h5", ".tif"),
    "objects": (".tif",),
    ROWS: (".csv",),
    "rims": tuple(FORMATS.values()),
}
ELSEWHERE = "Give -o another folder."


@dataclass(frozen=True)
class Outputs:
    folder: Path
    overlays: bool = False
    probabilities: bool = False
    format: str | None = None  # of the labels, in place of the one that suits each image
    outlines: bool = False  # are what the overlays show
    objects: bool = False
    # For the workflow: labels with the rims of objects, and folders of pieces that other jobs have labelled.
    rims: bool = False
    shared_pieces: Sequence[Path] = ()

    @property
    def kinds(self) -> list[str]:
        wanted = {"overlays": self.overlays, "probabilities": self.probabilities, "rims": self.rims}
        return ["labels", *filter(wanted.get, wanted), *["objects", ROWS] * self.objects]

    def file(self, kind: str, name: str, suffix: str) -> Path:
        return self.folder / kind / f"{name}{suffix}"

    def existing(self, kind: str, name: str) -> list[Path]:
        stem = f"{self.folder}/{kind}/{name}"
        return [Path(stem + suffix) for suffix in SUFFIXES[kind] if os.path.exists(stem + suffix)]


class OutputFolder:
    """One batch's view of it. An image's files are written out of sight, and moved in together."""

    def __init__(self, outputs: Outputs, model: str, classes: Sequence[str], images: Mapping[str, Source]):
        """`model` is a digest of all that decides the labels, apart from the image."""
        self.outputs, self._model, self._classes, self._images = outputs, model, classes, images
        self._ledger = Ledger(outputs.folder, outputs.folder / BATCHES / "journal.jsonl")
        self._records: dict[str, dict[str, Any]] = {}  # by name: how each image was last labelled
        self._done: dict[str, Areas] = {}
        self._contents: dict[str, str] = {}

    def pending(self) -> list[str]:
        """The images that are left to label. Raises if that would lose or mix anything."""
        if (self.outputs.folder / BATCHES).exists():
            with self._ledger.locked() as records:
                self._records = {record["name"]: record for record in records}
        known = [name for name in self._images if self._is_labelled(name)]
        for name, is_current in zip(known, thread_map(self._is_current, known), strict=True):
            if is_current and self._is_complete(name):
                self._done[name] = Areas(*self._records[name]["areas"])
        pending, problems = [name for name in self._images if name not in self._done], Problems()
        with problems.gathering("conflicts"):
            self._check_the_others()
        for name in pending:
            with problems.gathering("conflicts"):
                self._check(name)
        problems.raise_if_any()
        labels = (path for name in pending for path in self.outputs.existing("labels", name))
        if edited := [path for path in labels if self._ledger.state(path) == "edited"]:
            log.warning(
                "Your edits stay in %s. The other results are those of the model's labels.", some(edited)
            )
        return pending

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A folder to write in. Those of killed batches, which no one holds a lock on, are cleared."""
        home = self.outputs.folder / BATCHES
        with self._up_to_date():
            of_others = (path for path in home.glob("pieces-*") if self._model not in path.name)
            for abandoned in (*home.glob("staging-*"), *of_others):
                with suppress(Timeout), FileLock(abandoned / "lock", timeout=0):
                    shutil.rmtree(abandoned, ignore_errors=True)
            folder = Path(mkdtemp(prefix="staging-", dir=home))
            (lock := FileLock(folder / "lock")).acquire()
        try:
            yield folder
        finally:
            lock.release()
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def pieces_of(self, name: str) -> Iterator[Path]:
        """A folder that stays after a kill or an error, for the same command to go on from."""
        home, kept = (
            self.outputs.folder / BATCHES,
            digest([self.content(name), name, self.outputs.probabilities]),
        )
        folder = home / f"pieces-{self._model}-{kept}"
        folder.mkdir(exist_ok=True)
        with FileLock(folder / "lock"):
            yield folder
            shutil.rmtree(folder, ignore_errors=True)

    def content(self, name: str) -> str:
        """A digest of the image's files. Ask before reading them, so that a later change is seen."""
        if name not in self._contents:
            files = [file for own in files_of(self._images[name]) for file in (own, *companions(own))]
            try:
                self._contents[name] = digest(list(map(file_digest, files)))
            except OSError:  # its reader will say why
                return ""
        return self._contents[name]

    def move_in(self, name: str, content: str, staged: Mapping[Path, Path], areas: Areas) -> None:
        """`content` is the image's when it was read. `staged` has the written file for each path."""
        self._contents[name] = content
        with self._up_to_date():
            self._check(name)
            earlier = self._records.get(name)
            outdated = not self._is_current(name)
            # The labels of an image that has since changed could not be made again.
            irreplaceable = not earlier or earlier["content"] != self.content(name)
            for kind in SUFFIXES if outdated else self.outputs.kinds:
                for path in self.outputs.existing(kind, name):
                    if irreplaceable and (kind in self.outputs.kinds or path in self._ledger):
                        self._ledger.set_aside(path)
                    elif path not in staged:
                        self._ledger.withdraw(path)
            record: dict[str, Any] = {
                "name": name,
                "source": self._place(name),
                "content": self.content(name),
            }
            record |= {"model": self._model, "format": self.outputs.format}
            if self.outputs.overlays or not outdated:
                record["outlines"] = (
                    self.outputs.outlines if self.outputs.overlays else self._has_outlines(name)
                )
            self._ledger.put(staged, shutil.move, record | {"areas": areas})
            self._done[name] = areas

    def write_areas(self, staging: Path) -> None:
        path = self.outputs.folder / AREAS
        with self._up_to_date():
            if self._done:
                write_areas(staging / AREAS, path, dict(sorted(self._done.items())), self._classes)
                self._ledger.put({path: staging / AREAS}, shutil.move)

    def write_objects(self, staging: Path) -> None:
        """The rows of every image that has its objects here, whichever batch numbered them."""
        path = self.outputs.folder / OBJECTS
        with self._up_to_date():
            if not (self.outputs.objects or path in self._ledger):
                return
            if tables := [
                table for name in sorted(self._records) for table in self.outputs.existing(ROWS, name)
            ]:
                self._ledger.put({path: join_tables(tables, staging / OBJECTS)}, shutil.move)
            else:
                self._ledger.withdraw(path)

    @contextmanager
    def _up_to_date(self) -> Iterator[None]:
        with self._ledger.locked() as records:
            self._records |= {record["name"]: record for record in records}
            if any(record["model"] != self._model for record in records):
                raise InputError(f"Another model is labelling into {self.outputs.folder}. {ELSEWHERE}")
            yield

    def _is_labelled(self, name: str) -> bool:
        return name in self._records and bool(self.outputs.existing("labels", name))

    def _is_current(self, name: str) -> bool:
        record = self._records.get(name, {})
        return bool(record.get("model") == self._model and record["content"] == self.content(name))

    def _is_complete(self, name: str) -> bool:
        files = [self.outputs.existing(kind, name) for kind in self.outputs.kinds]
        whole = all(
            own and all(path in self._ledger and path.stat().st_size for path in own) for own in files
        )
        drawn = not self.outputs.overlays or self._has_outlines(name) == self.outputs.outlines
        return whole and drawn and self._records[name]["format"] == self.outputs.format

    def _has_outlines(self, name: str) -> bool:
        return bool(self._records[name].get("outlines"))

    def _place(self, name: str) -> str:
        source = self._images[name]
        return os.path.realpath(source if isinstance(source, str) else files_of(source)[0])

    def _check_the_others(self) -> None:
        folder = self.outputs.folder
        if (folder / AREAS).exists() and not is_areas_table(folder / AREAS):
            raise InputError(f"{folder / AREAS} has columns that pixlabel did not write. {ELSEWHERE}")
        self._check_for_other_names()
        if others := self._of_other_models():
            raise InputError(
                f"{folder} holds another model's labels of {some(others, 3)}, and the two would be mixed. "
                "Label those images too, or give -o another folder."
            )

    def _check_for_other_names(self) -> None:
        new = (name for name in self._images if name not in self._records) if self._records else ()
        places = {self._place(name): name for name in new}
        for name, record in self._records.items():
            if record["source"] in places and name not in self._images and self._is_labelled(name):
                raise InputError(
                    f"{self.outputs.folder} has {record['source']} as {name}, and would count it again as "
                    f"{places[record['source']]}. {ELSEWHERE}"
                )

    def _of_other_models(self) -> list[str]:
        folder = self.outputs.folder
        # Without a journal, only the files can tell.
        for path in (
            (folder / "labels").glob("*.*") if (folder / AREAS).exists() and not self._records else ()
        ):
            if (name := split_ending(path.name)[0]) not in self._images and (
                values := read_label_values(path)
            ):
                return [name] * (list(values.legend["classes"]) != list(self._classes))
        return [
            name
            for name, record in self._records.items()
            if name not in self._images and record["model"] != self._model and self._is_labelled(name)
        ]

    def _check(self, name: str) -> None:
        record, labels = self._records.get(name), self.outputs.existing("labels", name)
        if (
            record
            and labels
            and record["content"] != self.content(name)
            and record["source"] != self._place(name)
        ):
            raise InputError(
                f"{labels[0]} belongs to {record['source']}, and {self._place(name)} has the same name. "
                "Give -o a folder for each."
            )
        # Datasets often keep their masks in a folder named labels. Ours carry a legend.
        unrecorded = not record and labels and all(map(read_label_values, labels))
        for path in (path for kind in self.outputs.kinds for path in self.outputs.existing(kind, name)):
            state = self._ledger.state(path)
            if state == "foreign" and not unrecorded:
                raise InputError(f"{path} was not written by pixlabel, and would be lost. {ELSEWHERE}")
            if state == "edited" and not self._is_current(name):
                raise InputError(f"{path} was edited, and would be lost. Move it, or give -o another folder.")
