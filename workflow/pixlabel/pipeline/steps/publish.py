"""Copies from the cache to `results/`, so that what users see always matches the present configuration."""

import shutil
from pathlib import Path

from pixlabel.io.files import PARTIAL, atomically, copy, write_text
from pixlabel.io.own_folders import AREAS
from pixlabel.pipeline import manifest
from pixlabel.pipeline.index import pool_of
from pixlabel.pipeline.steps.job import Job


def experiment(
    job: Job,
    destination: str,
    metrics: str,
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
    for source in new:
        copies |= _tree(Path(source), target / "new")
    copies.pop(target / "new" / AREAS, None)
    for stale in (target / "labels", target / "new"):
        if stale.exists():
            shutil.rmtree(stale)
    joined = [_join([Path(source, AREAS) for source in new], target / "new" / AREAS)] if new else []
    job.elsewhere += joined + _copy(
        copies | {target / "model.h5": Path(model), target / "metrics.json": Path(metrics)}
    )


def tree(job: Job, source: str, destination: str) -> None:
    """Also withdraws what it published last time and no longer has, such as an old sweep's table."""
    copies, record = _tree(Path(source), Path(destination)), job.folder / "published.txt"
    for earlier in map(Path, record.read_text(encoding="utf-8").splitlines() if record.exists() else ()):
        if earlier not in copies:
            earlier.unlink(missing_ok=True)
    write_text(record, "\n".join(map(str, copies)))
    job.elsewhere += _copy(copies)


def _tree(source: Path, destination: Path) -> dict[Path, Path]:
    files = [path for path in source.rglob("*") if path.is_file() and not path.name.startswith(PARTIAL)]
    return {destination / path.relative_to(source): path for path in files}


def _copy(copies: dict[Path, Path]) -> list[Path]:
    for destination, source in copies.items():
        copy(source, destination)
    return list(copies)


def _join(tables: list[Path], destination: Path) -> Path:
    """Each shard's table starts with the same header."""
    parts = [table.read_bytes().partition(b"\r\n") for table in tables]
    with atomically(destination) as partial:
        partial.write_bytes(b"".join([*parts[0][:2], *(rows for *_, rows in parts)]))
    return destination
