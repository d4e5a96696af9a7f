"""Validation errors as messages that name the key and what was probably meant."""

from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from pixlabel.core.problems import Problems

Validated = TypeVar("Validated", bound=BaseModel)

BAD_KEYS = "mistakes in the configuration"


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
    problems = Problems()
    for key, value in entry.items():
        field = model.model_fields.get(key)
        if isinstance(value, bool) and field and field.annotation in (int, float, int | None, float | None):
            problems.add(BAD_KEYS, f"{where}.{key}: give a number, not {value}.".lstrip("."))
    problems.raise_if_any()
    try:
        result = model.model_validate(entry)
    except ValidationError as error:
        for fault in _causes(error.errors()):
            problems.add(BAD_KEYS, _message(fault, model, where))
    problems.raise_if_any()
    return result


def _causes(faults: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """pydantic drops a list's bad items, and then finds the list too short as well."""
    with_bad_items = {fault["loc"][:-1] for fault in faults}
    return [fault for fault in faults if fault["type"] != "too_short" or fault["loc"] not in with_bad_items]


def _message(fault: Mapping[str, Any], model: type[BaseModel], where: str) -> str:
    key = ".".join(filter(None, [where, *map(str, fault["loc"])]))
    match fault["type"]:
        case "extra_forbidden":
            *parents, unknown = fault["loc"]
            holder: Any = model
            for parent in parents:
                holder = holder.model_fields[parent].annotation
            return f"{key}: unknown key. {suggestion(unknown, holder.model_fields)}"
        case "missing":
            return f"{key}: this key is required."
        case "value_error":
            return f"{key}: {fault['ctx']['error']}"
    return f"{key}: {fault['msg']}, but it is {fault['input']!r:.80}."
