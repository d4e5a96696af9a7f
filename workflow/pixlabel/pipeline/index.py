"""A job's receipt, `index.json`, lists what it wrote. It appears last, and says that the job is done."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from pixlabel.io.files import PARTIAL, write_text

RECEIPT = "index.json"
BOOKKEEPING = {RECEIPT, "job.json", "log.txt", "benchmark.tsv"}


def issue(folder: Path, elsewhere: Iterable[Path], **timing: float) -> None:
    """List the job's own folder, and the files that it wrote elsewhere."""
    own = [path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(PARTIAL)]
    sizes: dict[str, dict[str, int]] = {}
    for file in [*(path for path in own if path.name not in BOOKKEEPING), *elsewhere]:
        sizes.setdefault(str(file.parent), {})[file.name] = file.stat().st_size
    # Relative paths let the cache move.
    listed = {os.path.relpath(parent, folder): names for parent, names in sizes.items()}
    write_text(folder / RECEIPT, json.dumps(timing | {"files": listed}))


def seconds(folder: Path) -> float:
    return float(json.loads((folder / RECEIPT).read_bytes())["seconds"])


def files(folder: Path) -> dict[str, int]:
    """The path and size of each file on the receipt."""
    listed = json.loads((folder / RECEIPT).read_bytes())["files"]
    parents = {parent: os.path.normpath(folder / parent) for parent in listed}
    return {f"{parents[parent]}/{name}": size for parent in listed for name, size in listed[parent].items()}


def audit(folder: Path) -> None:
    """Withdraw the receipt if one of its files has gone or has been cut short, so that the job runs again."""
    try:
        if all(os.stat(path).st_size == size for path, size in files(folder).items()):
            return
    except (FileNotFoundError, ValueError):
        pass
    (folder / RECEIPT).unlink(missing_ok=True)
