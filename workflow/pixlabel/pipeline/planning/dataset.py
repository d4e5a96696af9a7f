"""The tasks that bring a dataset in, and what later tasks may know of it once it is surveyed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pixlabel.config.dataset import Dataset
from pixlabel.config.experiment import ExperimentKeys
from pixlabel.config.project import BuiltIn
from pixlabel.core.splits import Split
from pixlabel.datasets.inventory import inventory
from pixlabel.datasets.records import Survey
from pixlabel.io.digests import digest, file_digests
from pixlabel.pipeline import manifest
from pixlabel.pipeline.manifest import Shard
from pixlabel.pipeline.planning.resources import Load
from pixlabel.pipeline.planning.tasks import Input, Task

PIXELS_PER_BYTE = 2  # a guess: before the survey, only the files' sizes are known


def memo_file(cache: Path, subject: object) -> Path:
    return cache / "digests" / f"{digest(subject)}.json"


@dataclass(frozen=True)
class Source:
    """A dataset's files as they are now."""

    cache: Path
    name: str
    settings: Dataset
    content: Input  # the memo of its files' digests
    load: Load
    files: Sequence[str] = ()

    @classmethod
    def of(cls, cache: Path, name: str, dataset: Dataset | BuiltIn) -> "Source":
        if isinstance(dataset, BuiltIn):
            download = Task(
                cache,
                "download",
                "download:dataset",
                {"name": dataset.name},
                dataset.name,
                environment="data",
            )
            settings = dataset.at(str(download.folder / "data"))
            content = Input(str(memo_file(cache, download.key)), download.key, (download,))
            return cls(cache, name, settings, content, Load(pixels=2_000_000))
        files = inventory(dataset)
        memo = memo_file(cache, dataset.model_dump(mode="json", include={"images", "masks"}))
        content = Input(str(memo), digest(file_digests(files, memo)))
        sizes = [PIXELS_PER_BYTE * Path(file).stat().st_size for file in files[:: 1 + len(files) // 500]]
        return cls(
            cache, name, dataset, content, Load(sum(sizes) * len(files) // len(sizes), max(sizes)), files
        )

    def survey(self, keys: ExperimentKeys, shards: int | None) -> Task:
        arguments = {
            "dataset": self.settings.model_dump(mode="json", exclude={"scale"}, exclude_defaults=True),
            "memo": self.content,
            "truth": Input(str(self.cache / "truth")),
            "shards": shards,
            "training_images": keys.training_images,
            "scribbles": keys.scribbles,
        }
        return Task(self.cache, "survey", "survey:check", arguments, self.name, self.load, environment="data")


@dataclass(frozen=True)
class Surveyed:
    source: Source
    task: Task
    summary: Survey  # without its samples
    shards: list[Shard]

    @classmethod
    def of(cls, source: Source, task: Task) -> "Surveyed":
        return cls(source, task, *manifest.read_summary(task.folder))

    @property
    def reading(self) -> dict[str, Any]:
        return {"reading": vars(self.summary.reading), "scale": self.source.settings.scale}

    @property
    def truth(self) -> Input:
        given: Input = self.task.arguments["truth"]
        return given

    def split(self, *splits: Split) -> list[Shard]:
        return [shard for shard in self.shards if shard.split in splits]

    def files(self, shards: Sequence[Shard], identity: str) -> Input:
        """The shards' lists of samples, of which a task depends only on `identity`."""
        locations = [str(self.task.folder / shard.file) for shard in shards]
        return Input(locations, [getattr(shard, identity) for shard in shards], (self.task,))

    def images(self, shards: Sequence[Shard], identity: str = "images") -> dict[str, Any]:
        return {"shards": self.files(shards, identity), **self.reading}

    def legend(self) -> Input:
        """The summary, for a task that depends on what the classes are and how images are read."""
        described = replace(self.summary, notes=())
        return Input(str(self.task.folder), vars(described) | self.reading, (self.task,))

    def load(self, shards: Sequence[Shard]) -> Load:
        pixels = sum(shard.pixels for shard in shards) * self.source.settings.scale**2
        return Load(round(pixels), max((shard.largest for shard in shards), default=0))
