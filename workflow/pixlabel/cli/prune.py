"""`pixlabel prune`: the workflow's `prune` rule, which reads the configuration as a run does."""

from argparse import Namespace
from typing import NoReturn

from pixlabel.cli import run


def main(arguments: Namespace) -> NoReturn:
    run.main(
        Namespace(snakemake=["--quiet", "rules", "progress", "--cores", "1", "prune", *arguments.snakemake])
    )
