"""The state of a long fit, on disk, so that it can go on after a kill."""

from dataclasses import dataclass
from pathlib import Path

from pixlabel.core.grid import Array
from pixlabel.io import storage
from pixlabel.io.digests import digest


@dataclass(frozen=True)
class CheckpointFiles:
    folder: Path
    identity: str = ""  # of all that decides the fit, unless the folder says that

    def load(self, name: str) -> dict[str, Array] | None:
        try:
            arrays: dict[str, Array] = storage.load(self._path(name), dict[str, Array])
        except (OSError, KeyError):  # none, or one that a power cut has damaged
            return None
        return arrays

    def save(self, name: str, arrays: dict[str, Array]) -> None:
        storage.save(self._path(name), arrays)

    def _path(self, name: str) -> Path:
        return self.folder / f"{digest([self.identity, name])}.h5"
