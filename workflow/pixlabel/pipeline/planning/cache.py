"""The folder of intermediates."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pixlabel.io.digests import digest, file_digests
from pixlabel.io.files import write_text
from pixlabel.io.own_folders import CACHE_SIGNATURE, CACHE_TAG

WITH_PICTURES = ("truth", "consistency", "download", "label", "report", "tables")


@dataclass(frozen=True)
class Cache:
    folder: Path
    read_only: bool  # as in a dry run, beside which a real one may be at work

    def digests(self, files: Iterable[str], subject: object) -> dict[str, str]:
        """Each file's. Those of one `subject` are remembered together."""
        memo = self.folder / "digests" / f"{digest(subject)}.json"
        return file_digests(files, memo, update=not self.read_only)

    def tag(self) -> None:
        """So that a search for images passes over ours. The folder itself may hold other things too."""
        for name in () if self.read_only else WITH_PICTURES:
            if not (self.folder / name / CACHE_TAG).exists():
                write_text(self.folder / name / CACHE_TAG, CACHE_SIGNATURE)
