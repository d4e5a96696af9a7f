"""The small text files that users write: lists of names, classes and pairs."""

import os
from pathlib import Path

from pixlabel.core.errors import InputError

MOST_BYTES = 100_000_000
NOT_UTF8 = "is not UTF-8 text. Open it in an editor, and save it as UTF-8."


def read_text(path: str, what: str, most_bytes: int = MOST_BYTES) -> str:
    try:
        if os.path.getsize(path) > most_bytes:
            raise InputError(f"{path} is larger than {most_bytes // 10**6} MB, so it is not {what}.")
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} {NOT_UTF8}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if "\0" in text:  # as in UTF-16 without a byte-order mark
        raise InputError(f"{path} {NOT_UTF8}")
    return text
