"""The tasks that bring a dataset in, and what later tasks may know of it once it is surveyed."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from pixlabel.config.dataset import Dataset
from pixlabel.config.experiment import ExperimentKeys
from pixlabel.config.methods.auto import Profile
from pixlabel.config.parts import Needs
from pixlabel.config.project import BuiltIn
from pixlabel.core.splits import Split
from pixlabel.datasets.inventory import FILE_KEYS, inventory
from pixlabel.datasets.records import Survey
from pixlabel.io.digests import digest
from pixlabel.io.files import size_of
from pixlabel.pipeline import manifest
from pixlabel.pipeline.manifest import Shard
from pixlabel.pipeline.planning.cache import Cache
from pixlabel.pipeline.planning.resources import Load
from pixlabel.pipeline.planning.tasks import Input, Task

PIXELS_PER_BYTE = 2  # a guess: before the survey, only the files' sizes are known
MOST_SURVEYED = 400_000_000  # pixels at once. A larger image is read in pieces.
IN_DATA_ENVIRONMENT = Needs("data")


@dataclass(frozen=True)
class Source:
    """A dataset's files as they are now."""

    cache: Path
    name: str
    settings: Dataset
    files: Sequence[str]  # the user's own, which a built-in dataset has where keys name them
    content: Input  # of those, and of the download
    load: Load
    entry: dict[str, Any]  # the keys that name it in a configuration

    @classmethod
    def of(cls, cache: Cache, name: str, dataset: Dataset | BuiltIn) -> "Source":
        downloads: tuple[Task, ...] = ()
        own_keys: Collection[str] = FILE_KEYS
        if isinstance(dataset, BuiltIn):
            entry = {"base": dataset.name, **dataset.changes}
            download = Task(
                cache.folder,
                "download",
                "download:dataset",
                {"name": dataset.name},
                dataset.name,
                needs=IN_DATA_ENVIRONMENT,
            )
            downloads, own_keys, dataset = (
                (download,),
                dataset.changes,
                dataset.at(str(download.folder / "data")),
            )
        else:
            entry = dataset.model_dump(mode="json", exclude_defaults=True)
        files = inventory(dataset, own_keys)
        digests = cache.digests(files, dataset.model_dump(mode="json", include=set(FILE_KEYS)))
        content = Input(None, [digest(digests), *(task.key for task in downloads)], downloads)
        load = _load(files) if "images" in own_keys else Load(pixels=2_000_000)
        return cls(cache.folder, name, dataset, files, content, load, entry)

    def survey(self, keys: ExperimentKeys, shards: int | None) -> Task:
        dataset = self.settings.model_dump(mode="json", exclude={"scale"}, exclude_defaults=True)
        arguments = {
            "dataset": Input(dataset, [dataset, self.content.identity], self.content.tasks),
            "truth": Input(str(self.cache / "truth")),
            "shards": shards,
            "training_images": keys.training_images,
            "scribbles": keys.scribbles,
        }
        return Task(
            self.cache, "survey", "survey:check", arguments, self.name, self.load, needs=IN_DATA_ENVIRONMENT
        )


def _load(files: Sequence[str]) -> Load:
    sizes = [PIXELS_PER_BYTE * size_of(file) for file in files[:: 1 + len(files) // 500]]
    return Load(sum(sizes) * len(files) // len(sizes), min(max(sizes), MOST_SURVEYED))


@dataclass(frozen=True)
class Surveyed:
    source: Source
    task: Task
    summary: Survey  # without its samples
    shards: list[Shard]
    profile: Profile

    @classmethod
    def of(cls, source: Source, task: Task) -> "Surveyed":
        return cls(source, task, *manifest.read_summary(task.folder))

    @property
    def reading(self) -> dict[str, Any]:
        return {"reading": asdict(self.summary.reading), "scale": self.source.settings.scale}

    @property
    def truth(self) -> Input:
        given: Input = self.task.arguments["truth"]
        return given

    @property
    def folds(self) -> list[int]:
        return sorted({shard.fold for shard in self.shards if shard.fold is not None})

    def split(self, *splits: Split, fold: int | None = None) -> list[Shard]:
        return [shard for shard in self.shards if shard.split in splits and shard.fold == fold]

    def files(self, shards: Sequence[Shard], identity: str) -> Input:
        """The shards' lists of samples, of which a task depends only on `identity`."""
        locations = [str(self.task.folder / shard.file) for shard in shards]
        return Input(locations, [getattr(shard, identity) for shard in shards], (self.task,))

    def images(self, shards: Sequence[Shard], identity: str = "images") -> dict[str, Any]:
        return {"shards": self.files(shards, identity), **self.reading}

    def legend(self) -> Input:
        """The summary, for a task that depends on what the classes are and how images are read."""
        described = replace(self.summary, notes=())
        return Input(str(self.task.folder), asdict(described) | self.reading, (self.task,))

    def load(self, shards: Sequence[Shard]) -> Load:
        pixels = sum(shard.pixels for shard in shards) * self.source.settings.scale**2
        return Load(
            round(pixels),
            max((shard.largest for shard in shards), default=0),
            len(self.summary.learnt_classes),
        )
