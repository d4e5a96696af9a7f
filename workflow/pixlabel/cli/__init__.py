"""The `pixlabel` command. A subcommand's module loads only when it runs, so `--help` answers at once."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module

from pixlabel.cli.arguments import parser
from pixlabel.core.errors import InputError
from pixlabel.core.process import tune_process


def main(words: Sequence[str] | None = None) -> int:
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a class name must not end a run on a plain terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments, rest = parser().parse_known_args(words)
    if arguments.command in ("run", "prune"):
        arguments.snakemake = rest
    elif rest:
        parser().error(f"unrecognised arguments: {' '.join(rest)}")
    try:
        return int(import_module(f"pixlabel.cli.{arguments.command}").main(arguments))
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
