"""Digests of our own source, so that a change reruns the steps that import it, and no others."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from pixlabel.io.digests import digest, file_digest

PACKAGE = Path(__file__).parents[2]
NEVER_CHANGE_RESULTS = {"pixlabel", "pixlabel.core.registry", "pixlabel.core.errors"}


def source_digest(modules: Iterable[str]) -> str:
    """Of these modules, and all of ours that they import."""
    return _source_digest(frozenset(modules))


@cache
def _source_digest(modules: frozenset[str]) -> str:
    return digest({module: _module_digest(module) for module in imported(modules)})


def imported(modules: Iterable[str]) -> set[str]:
    found: set[str] = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in found and module not in NEVER_CHANGE_RESULTS:
            found.add(module)
            waiting += [module.rpartition(".")[0], *_imports(module)]
    return found


@cache
def _path(module: str) -> Path | None:
    top, *names = module.split(".")
    candidates = PACKAGE.joinpath(*names, "__init__.py"), PACKAGE.joinpath(*names).with_suffix(".py")
    return next(filter(Path.is_file, candidates), None) if top == "pixlabel" else None


@cache
def _imports(module: str) -> list[str]:
    path = _path(module)
    assert path, f"{module} is not ours"
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    names: list[str] = []
    for statement in _statements(_up_to_the_last_import(path.read_bytes())):
        if isinstance(statement, ast.Import):
            names += (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            parent = resolve_name("." * statement.level + (statement.module or ""), package)
            names += [parent, *(f"{parent}.{alias.name}" for alias in statement.names)]
    return list(filter(_path, names))


def _up_to_the_last_import(source: bytes) -> ast.AST:
    """Parsing the rest would take a tenth of a run that has nothing to do."""
    head, word, tail = source.rpartition(b"import")
    try:
        return ast.parse(head + word + tail.partition(b"\n\n\n")[0])
    except SyntaxError:  # the blank lines lay within a statement
        return ast.parse(source)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """At any depth. `ast.walk` would visit every expression too, which takes as long as parsing."""
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for statement in getattr(node, block, ()):
            yield statement
            yield from _statements(statement)


@cache
def _module_digest(module: str) -> list[str]:
    # The report's templates are part of its code.
    templates = sorted(PACKAGE.glob("report/templates/*")) if module == "pixlabel.report.page" else []
    return [file_digest(file) for file in (_path(module), *templates) if file]
