"""Rewrites the tables of keys in configuration.md from the config models: `python docs/reference.py`."""

import ast
import inspect
import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from pixlabel.config.dataset import Dataset
from pixlabel.config.experiment import ExperimentKeys
from pixlabel.config.methods.catalogue import CHOICES
from pixlabel.config.project import Configuration

PAGE = Path(__file__).with_name("configuration.md")
START = "<!-- docs/reference.py writes the rest of this page. -->"


def table(title: str, model: type[BaseModel]) -> str:
    rows = [f"### {title}\n", "| Key | Default | Meaning |", "|---|---|---|"]
    meanings = dict(entry for base in reversed(model.mro()) for entry in _docstrings(base))
    for key, field in model.model_fields.items():
        default = field.get_default(call_default_factory=True)
        if isinstance(default, BaseModel):
            default = default.model_dump()
        shown = (
            "required" if field.is_required() else "" if default in (None, (), {}) else f"`{_yaml(default)}`"
        )
        rows.append(f"| `{key}` | {shown} | {' '.join(meanings.get(key, '').split())} |")
    return "\n".join(rows) + "\n"


def _docstrings(model: type) -> Iterator[tuple[str, str]]:
    """pydantic could read these, but it would then do so at the start of every job."""
    if model.__module__.startswith("pixlabel."):
        (definition,) = ast.parse(inspect.getsource(model)).body
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(ast.Name(key)), ast.Expr(ast.Constant(str(meaning))):
                    yield key, meaning


def _yaml(value: object) -> str:
    return re.sub('"', "", json.dumps(value))


def page() -> str:
    models = {"The top level": Configuration, "A dataset": Dataset, "Every experiment": ExperimentKeys}
    models |= {f"`{line}`": choice for line, choice in CHOICES.items()}
    introduction = PAGE.read_text(encoding="utf-8").partition(START)[0]
    return "\n".join([f"{introduction}{START}\n", *(table(title, model) for title, model in models.items())])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
