"""What YAML reads otherwise than people mean it, without a word: repeated keys, and text like a number."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from pixlabel.core.errors import InputError

ODD_NUMBER = re.compile(r"[-+]?0\d+|.*[_:].*")  # octal, with digit groups, or base 60
TEXT_KEYS = {"images", "masks", "label", "dataset", "cache", "backbone", "revision", "group"}


def refuse_yaml_traps(path: Path) -> None:
    root = yaml.compose(path.read_bytes().replace(b"\t", b" "), yaml.SafeLoader)  # JSON may hold tabs
    if root and (traps := list(_traps(root, set(), is_text=False))):
        raise InputError("\n".join(f"{path}: {trap}" for trap in traps))


def _traps(node: yaml.Node, visited: set[int], *, is_text: bool) -> Iterator[str]:
    if id(node) in visited:  # an alias
        return
    visited.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _traps(item, visited, is_text=is_text)
    elif isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines:
                yield f"'{name}' stands twice, on lines {lines[name]} and {line}. Keep one."
            lines[name] = line
            yield from _traps(key, visited, is_text=True)
            yield from _traps(value, visited, is_text=name in TEXT_KEYS)
    elif node.tag.endswith((":int", ":float", ":bool")):
        read = yaml.safe_load(node.value)
        if ODD_NUMBER.fullmatch(node.value) or (is_text and str(read) != node.value):
            yield f"line {node.start_mark.line + 1}: YAML reads {node.value} as {read}. Put it in quotes."
