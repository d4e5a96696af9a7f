"""Copies from the cache to `results/`, so that what users see always matches the present configuration."""

from collections.abc import Container
from pathlib import Path

from pixlabel.io.files import PARTIAL, copy
from pixlabel.io.ledger import Ledger
from pixlabel.io.own_folders import AREAS, BATCHES
from pixlabel.pipeline import manifest
from pixlabel.pipeline.index import pool_of
from pixlabel.pipeline.steps.job import Job

JOURNAL = "journal.jsonl"


def experiment(
    job: Job,
    destination: str,
    metrics: str,
    image_scores: str,
    model: str,
    shards: list[str],
    labels: str | None,
    new: list[str],
) -> None:
    target, pool = Path(destination), pool_of(labels)
    copies = {
        target / "labels" / f"{sample.name}{sample.label_suffix}": sample.label_file(pool)
        for sample in manifest.read_samples(shards)
    }
    copies[target / Path(image_scores).name] = Path(image_scores)
    for source in new:
        copies |= _tree(Path(source), target / "new")
    copies.pop(target / "new" / AREAS, None)
    if new:
        copies[target / "new" / AREAS] = _join([Path(source, AREAS) for source in new], job.folder / AREAS)
    sound = {target / "model.h5": Path(model), target / "metrics.json": Path(metrics)}
    _publish(job, target, copies | sound, restored=sound)


def tree(job: Job, source: str, destination: str) -> None:
    _publish(job, Path(destination), _tree(Path(source), Path(destination)))


def _publish(job: Job, folder: Path, copies: dict[Path, Path], restored: Container[Path] = ()) -> None:
    """Also withdraws what it no longer has, such as an old sweep's table. `restored` files keep no edits."""
    ledger = Ledger(folder, job.folder / JOURNAL)
    with ledger.locked():
        for path in set(ledger.files) - copies.keys():
            ledger.withdraw(path)
        for path, source in copies.items():
            if ledger.state(path) == "edited" and source.read_bytes().startswith(path.read_bytes()):
                path.unlink()  # it was only cut short
            elif path in restored and ledger.state(path) == "edited":
                ledger.set_aside(path)
        ledger.put(copies, copy)
    job.elsewhere += copies


def _tree(source: Path, destination: Path) -> dict[Path, Path]:
    files = [path for path in source.rglob("*") if path.is_file() and not path.name.startswith(PARTIAL)]
    return {destination / path.relative_to(source): path for path in files if BATCHES not in path.parts}


def _join(tables: list[Path], destination: Path) -> Path:
    """Each shard's table starts with the same header."""
    parts = [table.read_bytes().partition(b"\r\n") for table in tables]
    destination.write_bytes(b"".join([*parts[0][:2], *(rows for *_, rows in parts)]))
    return destination
