"""Why Snakemake could not load a config file. Its own errors give a traceback, or no line and a wrong cause.

It loads the files of `--configfile` before the Snakefile, so the default profile runs this file as a script.
That is why nothing else of pixlabel is imported here.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

import yaml

DEEPEST = 30
MOST_VALUES = 1_000_000  # with every alias spelt out


def check_named_files(words: Sequence[str]) -> None:
    """Those after `--configfile` on a command line."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", action="extend", default=[])
    for file in parser.parse_known_args(words)[0].configfile:
        if fault := fault_of(Path(file)):
            sys.exit(f"Error: {fault}")


def fault_of(path: Path) -> str | None:
    try:
        content = _load(path.read_text(encoding="utf-8"))
    except FileNotFoundError:
        return f"{path}: no such config file."
    except OSError as error:
        return f"{path} cannot be read: {error.strerror}."
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        return f"{path}, line {line}: this is not UTF-8. Save the file as UTF-8."
    except yaml.reader.ReaderError as error:
        line = path.read_text(encoding="utf-8")[: error.position].count("\n") + 1
        return f"{path}, line {line}: this has a control character. Save the file as plain text in UTF-8."
    except yaml.MarkedYAMLError as error:
        return f"{path}, {_explained(error)}"
    except (ValueError, LookupError, TypeError) as error:  # a date that does not exist, or a wrong tag
        return f"{path}: YAML cannot read a value ({error}). Put it in quotes."
    return None if isinstance(content, dict) else f"{path} holds no keys. config.yaml shows what it needs."


def _load(text: str) -> object:
    """As JSON or else as YAML, like Snakemake."""
    _check_structure(text.replace("\t", " ") if text.lstrip().startswith("{") else text)  # JSON may hold tabs
    try:
        return json.loads(text)
    except ValueError:
        return yaml.load(text, yaml.FullLoader)


def _check_structure(text: str) -> None:
    """From the parser's events, because building the values would recurse without end."""
    sizes: dict[str | None, int] = {}  # by anchor
    opened: list[tuple[str | None, int]] = []  # each collection's anchor, and the values before it
    values = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        fault = None
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        elif isinstance(event, yaml.AliasEvent) and event.anchor in dict(opened):
            fault = f"*{event.anchor} lies inside &{event.anchor}, and so refers to itself"
        if len(opened) > DEEPEST:
            fault = f"this is nested more than {DEEPEST} deep"
        elif values > MOST_VALUES:
            fault = f"up to here, the file stands for more than {MOST_VALUES:,} values"
        if fault:
            raise yaml.MarkedYAMLError(problem=fault, problem_mark=event.start_mark)  # type: ignore[arg-type]


def _explained(error: yaml.MarkedYAMLError) -> str:
    mark, cause = error.problem_mark, str(error.problem)
    assert mark
    if "alias" in f"{error.context} {cause}":
        cause = 'YAML takes a leading * for a reference. Put the value in quotes, as in "*.png"'
    elif "'\\t'" in cause:
        cause = "YAML allows no tab here. Use spaces"
    elif error.context and error.context_mark:
        cause += f", {error.context} from line {error.context_mark.line + 1}"
    return f"line {mark.line + 1}: {cause}."


if __name__ == "__main__":
    check_named_files(sys.argv[1:])
