"""Scores on the test and validation images. They see labels only."""

import json
from pathlib import Path

from pixlabel.core.grid import Array
from pixlabel.core.threads import thread_map
from pixlabel.datasets.records import Sample
from pixlabel.evaluate.metrics import Tally, confusion, summarise
from pixlabel.io import storage
from pixlabel.io.files import write_text
from pixlabel.io.label_files import read_labels
from pixlabel.pipeline import manifest


def measure(folder: Path, shards: dict[str, list[str]], labels: str, truth: str, classes: list[str]) -> None:
    def compare(sample: Sample) -> tuple[str, Array]:
        true = read_labels(Path(truth, f"{sample.labels_digest}.png"))
        return sample.name, confusion(
            true, read_labels(Path(labels, f"{sample.image_digest}.png")), len(classes)
        )

    def tally(files: list[str]) -> Tally:
        samples = sorted(manifest.read_samples(files), key=lambda sample: sample.name)
        return Tally.of(thread_map(compare, samples), len(classes))

    tallies = {split: tally(files) for split, files in shards.items()}
    storage.save(folder / "tallies.h5", tallies)
    metrics = summarise(tallies["test"], classes) | {"validation": summarise(tallies["validation"], classes)}
    write_text(folder / "metrics.json", json.dumps(metrics, indent=2, ensure_ascii=False) + "\n")
