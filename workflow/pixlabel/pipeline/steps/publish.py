"""Copies from the cache to `results/`, so that what users see always matches the present configuration."""

from collections.abc import Container
from pathlib import Path

from pixlabel.io.files import PARTIAL, copy, files_in
from pixlabel.io.ledger import Ledger
from pixlabel.io.own_folders import AREAS, BATCHES, OBJECTS
from pixlabel.io.tables import join_tables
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
    objects: str | None,
    new: list[str],
) -> None:
    target, pool, samples = Path(destination), pool_of(labels), manifest.read_samples(shards)
    copies = {
        target / "labels" / f"{sample.name}{sample.label_suffix}": sample.label_file(pool)
        for sample in samples
    }
    copies[target / Path(image_scores).name] = Path(image_scores)
    if objects:
        numbered, by_name = pool_of(objects), sorted(samples, key=lambda sample: sample.name)
        copies |= {
            target / "objects" / f"{sample.name}.tif": sample.objects_file(numbered) for sample in samples
        }
        tables, names = (
            (sample.rows_file(numbered) for sample in by_name),
            (sample.name for sample in by_name),
        )
        copies[target / OBJECTS] = join_tables(tables, job.folder / f"test-{OBJECTS}", names)
    for source in new:
        copies |= _tree(Path(source), target / "new")
    for table in (AREAS, OBJECTS):
        if parts := list(filter(Path.exists, (Path(source, table) for source in new))):
            copies[target / "new" / table] = join_tables(parts, job.folder / table)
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
            if (
                ledger.state(path) == "edited"
                and path.is_file()
                and source.read_bytes().startswith(path.read_bytes())
            ):
                path.unlink()  # it was only cut short
            elif path in restored and ledger.state(path) == "edited":
                ledger.set_aside(path)
        ledger.put(copies, copy)
    job.elsewhere += copies


def _tree(source: Path, destination: Path) -> dict[Path, Path]:
    files = (path.relative_to(source) for path in files_in(source) if not path.name.startswith(PARTIAL))
    return {destination / path: source / path for path in files if path.parts[0] not in (BATCHES, "rims")}
