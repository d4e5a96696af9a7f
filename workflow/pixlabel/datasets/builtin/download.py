"""Fetch or generate the files of the built-in datasets."""

import hashlib
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pixlabel.config.builtin import MSRC_LISTS, data_folder
from pixlabel.core.errors import InputError
from pixlabel.io.files import atomically

ATTEMPTS = 3
_MICROSOFT = "https://download.microsoft.com/download"
_DARWIN = "https://raw.githubusercontent.com/sgould/drwn/8dd0def109827a957067b633877b520a91593d2b"
# Version 2 keeps images and masks in two folders, beside finer masks that no published figure uses.
_MSRC_MEMBER = re.compile(r"[^/]+/(?:Images/|GroundTruth/)?(?P<file>\d+_\d+_s(?P<mask>_GT)?\.bmp)")


@dataclass(frozen=True)
class Download:
    url: str
    digest: str  # of the contents, since copies of one zip differ in how they are packed

    @property
    def file(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def is_zip(self) -> bool:
        return self.url.endswith(".zip")


DOWNLOADS = {
    "msrc21": (
        Download(
            f"{_MICROSOFT}/3/3/9/339D8A24-47D7-412F-A1E8-1A415BC48A15/msrc_objcategimagedatabase_v2.zip",
            "a61fffbb2bd8f7d7c27876a50ab83d470de6e0df14e89274c0ae86b758b5b666",
        ),
        Download(
            f"{_DARWIN}/projects/multiSeg/{MSRC_LISTS['train']}",
            "95a34ac56ad29aab85831f1641479941e2138094431d0b7ef14c3ef68f200db4",
        ),
        Download(
            f"{_DARWIN}/projects/multiSeg/{MSRC_LISTS['validation']}",
            "5cc1b410eeb09088ad6b0b81bf50c3c43066fcbe96574f8c3cbb1e42765935b3",
        ),
        Download(
            f"{_DARWIN}/projects/multiSeg/{MSRC_LISTS['test']}",
            "807f9892c4a8911a296b5a2a2a2d6f186c203f430b5c1a4ee9ebc5f146a3fd1a",
        ),
    ),
    "msrc9": (
        Download(
            f"{_MICROSOFT}/A/1/1/A116CD80-5B79-407E-B5CE-3D5C6ED8B0D5/msrc_objcategimagedatabase_v1.zip",
            "4f8d49bfcfa204ba93e070677416e7a976fe55cbf701db9ca407bda4d5abb8c3",
        ),
    ),
}


def obtain(name: str, folder: Path) -> None:
    """Lay out a built-in dataset in `folder`. Nothing is unpacked before every download is checked."""
    if name == "demo":
        from pixlabel.datasets.builtin.demo import write_demo

        write_demo(folder)
        return
    _fetch_all(DOWNLOADS[name], data_folder())
    for download in DOWNLOADS[name]:
        for member, content in _contents(data_folder() / download.file, download.is_zip):
            with atomically(folder / member) as partial:
                partial.write_bytes(content)


def content_digest(path: Path, is_zip: bool) -> str:
    """A digest of what is unpacked from `path`, or nothing if it cannot be unpacked."""
    digest = hashlib.sha256()
    try:
        for member, content in _contents(path, is_zip):
            digest.update(hashlib.sha256(content).digest() + (member.encode() if is_zip else b""))
    except (zipfile.BadZipFile, zlib.error, EOFError):
        return ""
    return digest.hexdigest()


def _contents(path: Path, is_zip: bool) -> Iterator[tuple[str, bytes]]:
    """Each file to lay out, by its path in the dataset's folder."""
    if not is_zip:
        yield path.name, b"\n".join(path.read_bytes().split()) + b"\n"  # whatever its line ends
        return
    with zipfile.ZipFile(path) as archive:
        matches = filter(None, map(_MSRC_MEMBER.fullmatch, archive.namelist()))
        for match in sorted(matches, key=lambda match: match["file"]):
            yield f"{'masks' if match['mask'] else 'images'}/{match['file']}", archive.read(match[0])


def _fetch_all(downloads: tuple[Download, ...], store: Path) -> None:
    missing = [download for download in downloads if not (store / download.file).exists()]
    for download in downloads:
        if (
            download not in missing
            and content_digest(store / download.file, download.is_zip) != download.digest
        ):
            raise InputError(
                f"{store / download.file} is damaged or is another file. Delete it, and it is fetched again "
                f"from {download.url}"
            )
    for position, download in enumerate(missing):
        if failure := _fetch(download, store):
            wanted = "".join(f"\n  {each.url}\n    as {store / each.file}" for each in missing[position:])
            raise InputError(
                f"{download.file} could not be downloaded: {failure}.\nFetch these files another way, "
                f"or set PIXLABEL_DATA to a folder that holds them:{wanted}"
            )


def _fetch(download: Download, store: Path) -> str:
    """Returns why the last attempt failed, or nothing."""
    import pooch

    transfer = pooch.HTTPDownloader(progressbar=True, timeout=30, chunk_size=1 << 16)

    def checked(url: str, partial: str, _: object) -> None:
        transfer(url, partial, None)
        if content_digest(Path(partial), download.is_zip) != download.digest:
            raise ValueError("what arrived is damaged or is another file")  # as pooch does, so it tries again

    source = pooch.Pooch(
        store, "", {download.file: None}, {download.file: download.url}, retry_if_failed=ATTEMPTS - 1
    )
    try:
        source.fetch(download.file, downloader=checked)
    except (OSError, ValueError) as error:  # the errors of `requests` are of the first kind
        return str(error)
    return ""
