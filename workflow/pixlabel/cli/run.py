"""`pixlabel run`: the installed workflow, in any folder."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from pixlabel.config.file_check import check_named_files

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the workflow inside the package. In a checkout it lies around it.
WORKFLOW = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parent.parent


def main(arguments: Namespace) -> NoReturn:
    check_named_files(arguments.snakemake)
    # Snakemake takes this process over, so that signals reach it.
    os.execv(sys.executable, snakemake(arguments.snakemake))


def snakemake(words: Sequence[str]) -> list[str]:
    return [
        sys.executable,
        "-m",
        "snakemake",
        "--snakefile",
        str(WORKFLOW / "Snakefile"),
        *_own_profiles(words),
    ]


def _own_profiles(words: Sequence[str]) -> list[str]:
    """`--profile slurm` finds the profile that ships with the workflow, unless this folder has its own."""
    resolved = list(words)
    for index, word in enumerate(words[1:], start=1):
        shipped = WORKFLOW / "profiles" / word.removeprefix("profiles/")
        if words[index - 1] == "--profile" and not Path(word).exists() and shipped.is_dir():
            resolved[index] = str(shipped)
    return resolved
