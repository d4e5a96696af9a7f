"""Digests of our own source, so that a change reruns the steps that import it, and no others."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from pixlabel.io.digests import digest, file_digest

PACKAGE = Path(__file__).parents[2]
IMPORT = re.compile(r"^\s*from (pixlabel[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
NEVER_CHANGE_RESULTS = {"pixlabel", "pixlabel.core.registry", "pixlabel.core.errors"}


def source_digest(modules: Iterable[str]) -> str:
    """Of these modules, and all of ours that they import."""
    return digest({module: _module_digest(module) for module in imported(*modules)})


@cache
def imported(*modules: str) -> frozenset[str]:
    found: set[str] = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in found and module not in NEVER_CHANGE_RESULTS:
            found.add(module)
            waiting += _imports(module)
    return frozenset(found)


def _path(module: str) -> Path:
    path = PACKAGE.joinpath(*module.split(".")[1:])
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _imports(module: str) -> list[str]:
    candidates = []
    for parent, names in IMPORT.findall(_path(module).read_text(encoding="utf-8")):
        candidates += [parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
    return [candidate for candidate in candidates if _path(candidate).is_file()]


@cache
def _module_digest(module: str) -> list[str]:
    path = _path(module)
    # The report's templates are part of its code.
    templates = sorted(path.parent.glob("templates/*")) if module == "pixlabel.report.page" else []
    return [file_digest(file) for file in (path, *templates)]
