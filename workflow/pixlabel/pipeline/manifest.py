"""A survey on disk: a file of samples for each shard, and a small summary that planning reads."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from pixlabel.config.methods.auto import Profile
from pixlabel.core.splits import SPLITS, Split
from pixlabel.datasets.records import Sample, Survey
from pixlabel.io.digests import digest
from pixlabel.io.files import write_text
from pixlabel.io.reading import Familiar, Look, Normalisation, Reading
from pixlabel.io.sources import stored_source

SUMMARY = "summary.json"
SHARD_PIXELS = 32_000_000
MOST_SHARDS = 16  # in a split, unless the configuration asks for more


@dataclass(frozen=True)
class Shard:
    file: str
    split: Split
    pixels: int
    largest: int
    # Three identities, so that a step depends on no more than it reads.
    images: str
    images_and_labels: str
    everything: str
    fold: int | None  # None for those of the model itself


def write(survey: Survey, folder: Path, shard_count: int | None) -> None:
    # With folds, every image trains the model, and is a test image too.
    tested = [replace(sample, split="test") for sample in survey.samples] if survey.folds else []
    sets = {None: [*survey.samples, *tested]} | {
        fold: [*train, *test] for fold, (train, test) in enumerate(survey.folds)
    }
    shards = []
    for (fold, own), split in product(sets.items(), SPLITS):
        for index, samples in enumerate(_buckets([s for s in own if s.split == split], shard_count)):
            name = split if fold is None else f"fold{fold + 1}-{split}"
            shards.append(_shard(f"{name}-{index}.json", samples, fold))
            write_text(folder / shards[-1].file, json.dumps(list(map(vars, samples)), default=vars))
    summary = vars(survey) | {
        "reading": asdict(survey.reading),
        "familiar": survey.familiar and asdict(survey.familiar),
        "samples": [],
        "folds": [],
        "profile": asdict(survey.profile()),
        "shards": list(map(vars, shards)),
    }
    write_text(folder / SUMMARY, json.dumps(summary, indent=1))


def read_summary(folder: Path) -> tuple[Survey, list[Shard], Profile]:
    """The survey without its samples, and the shards that hold them."""
    summary = json.loads((folder / SUMMARY).read_bytes())
    shards = [Shard(**shard) for shard in summary.pop("shards")]
    profile = Profile(**summary.pop("profile"))
    familiar = Familiar(**{bound: Look(**_with_tuples(look)) for bound, look in summary["familiar"].items()})
    survey = Survey(
        **_with_tuples(summary) | {"reading": as_reading(summary["reading"]), "familiar": familiar}
    )
    return survey, shards, profile


def read_survey(folder: Path) -> Survey:
    """With folds, its samples are all test images."""
    survey, shards, _ = read_summary(folder)
    folded = any(shard.fold is not None for shard in shards)
    own = [shard for shard in shards if shard.fold is None and not (folded and shard.split == "train")]
    samples = read_samples(folder / shard.file for shard in own)
    return replace(survey, samples=tuple(sorted(samples, key=lambda sample: sample.name)))


def read_samples(files: Iterable[str | Path]) -> list[Sample]:
    """Ordered by content, so that neither names nor shards affect training."""
    samples = [
        Sample(
            **entry | {"class_pixels": tuple(entry["class_pixels"]), "image": stored_source(entry["image"])}
        )
        for file in files
        for entry in json.loads(Path(file).read_bytes())
    ]
    return sorted(samples, key=lambda sample: sample.content)


def as_reading(entry: dict[str, Any]) -> Reading:
    normalisation = entry["normalisation"] and Normalisation(**_with_tuples(entry["normalisation"]))
    return Reading(**_with_tuples(entry) | {"normalisation": normalisation})


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_tuples(item) for key, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


def _buckets(samples: Sequence[Sample], count: int | None) -> list[list[Sample]]:
    """By hash, in a power of two of buckets, so that a new image seldom changes any shard but its own."""
    if count is None:
        needed = max(1, sum(sample.area for sample in samples) / SHARD_PIXELS)
        count = min(MOST_SHARDS, 2 ** math.ceil(math.log2(needed)))
    buckets: dict[int, list[Sample]] = {}
    for sample in sorted(samples, key=lambda sample: sample.content):
        buckets.setdefault(int(sample.image_digest[:8], 16) % count, []).append(sample)
    return [buckets[index] for index in sorted(buckets)]


def _shard(file: str, samples: Sequence[Sample], fold: int | None) -> Shard:
    areas = [sample.area for sample in samples]
    return Shard(
        file,
        samples[0].split,
        pixels=sum(areas),
        largest=max(areas),
        images=digest([sample.image_digest for sample in samples]),
        images_and_labels=digest([(sample.split, sample.group, *sample.content) for sample in samples]),
        everything=digest([(sample.name, sample.region_digest, *sample.content) for sample in samples]),
        fold=fold,
    )
