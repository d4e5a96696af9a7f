"""Validation errors as messages that name the key and what was probably meant."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from pixlabel.core.errors import InputError

Validated = TypeVar("Validated", bound=BaseModel)


def suggestion(word: object, known: Collection[str]) -> str:
    close = get_close_matches(str(word).lower(), known, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(known)}."


def one_of(word: str, known: Collection[str]) -> str:
    """For validators."""
    if word not in known:
        raise ValueError(f"'{word}' is unknown. {suggestion(word, known)}")
    return word


def validated(model: type[Validated], entry: Mapping[str, Any], where: str) -> Validated:
    entry = {key: None if value == "null" else value for key, value in entry.items()}  # from --config
    for key, value in entry.items():
        field = model.model_fields.get(key)
        if isinstance(value, bool) and field and field.annotation in (int, float, int | None, float | None):
            raise InputError(f"{where}.{key}: give a number, not {value}.".lstrip("."))
    try:
        return model.model_validate(entry)
    except ValidationError as error:
        lines = dict.fromkeys(_complaint(problem, model, where) for problem in error.errors())
        raise InputError("\n".join(lines)) from error


def _complaint(problem: Mapping[str, Any], model: type[BaseModel], where: str) -> str:
    key = ".".join(filter(None, [where, *map(str, problem["loc"])]))
    match problem["type"]:
        case "extra_forbidden":
            *parents, unknown = problem["loc"]
            holder: Any = model
            for parent in parents:
                holder = holder.model_fields[parent].annotation
            return f"{key}: unknown key. {suggestion(unknown, holder.model_fields)}"
        case "missing":
            return f"{key}: this key is required."
        case "value_error":
            return f"{key}: {problem['ctx']['error']}"
    return f"{key}: {problem['msg']}, but it is {problem['input']!r:.80}."


class Complaints:
    """Gathers the problems of several entries, so that users see them all at once."""

    def __init__(self) -> None:
        self.lines: dict[str, None] = {}

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.lines.update(dict.fromkeys(str(error).splitlines()))

    def raise_any(self) -> None:
        if self.lines:
            raise InputError("\n".join(self.lines))
