"""YAML lets a repeated key replace the first without a word, which would lose an experiment or a class."""

from pathlib import Path

import yaml

from pixlabel.errors import InputError


def refuse_repeated_keys(path: Path) -> None:
    waiting, visited = [yaml.compose(path.read_bytes().replace(b"\t", b" "), yaml.SafeLoader)], set()
    while waiting:
        node = waiting.pop()
        if not isinstance(node, yaml.MappingNode) or id(node) in visited:
            continue
        visited.add(id(node))
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines:
                raise InputError(
                    f"{path}: '{name}' stands twice, on lines {lines[name]} and {line}. Keep one."
                )
            lines[name] = line
            waiting.append(value)
