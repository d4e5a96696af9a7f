"""Users' text stays text, in every format that gives some characters a meaning."""

import re

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # else read as an option of the `\\` before
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "χ": r"$\chi$",
        "²": r"\textsuperscript{2}",
    }
)


def spreadsheet_text(text: str) -> str:
    """A CSV cell that no spreadsheet runs as a formula."""
    return "'" + text if re.match(r"\s*[=+\-@]|[\t\r]", text) else text


def markdown_text(text: str) -> str:
    # An underscore inside a word is plain already, and experiments' names are full of them.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))


def latex_text(text: str) -> str:
    return _one_line(text).translate(_LATEX)


def _one_line(text: str) -> str:
    return " ".join(text.split())
