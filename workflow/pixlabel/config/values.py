"""How users spell what a mask holds: a number, a colour or a name."""

import re
import unicodedata

from pixlabel.core.colours import spell

Value = int | str  # a colour is the text `#rrggbb`, and any other text is a name
BACKGROUND = "background"


def clean_name(text: str) -> str:
    """One line without control codes, with accents in one form, so that equal names compare equal."""
    name = " ".join(re.sub(r"[\x00-\x1f]", " ", unicodedata.normalize("NFC", text)).split())
    return BACKGROUND if name == "_background_" else name


def parse_value(given: object) -> Value:
    """The one spelling of a value that came from YAML or the command line."""
    if given is None or given == "":
        raise ValueError('a value is empty. In YAML a bare # starts a comment, so quote colours: "#808000"')
    text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given).strip()
    if isinstance(given, bool | dict):
        raise ValueError(f"{text} is not a number, a colour or a name. If it is a name, put it in quotes")
    if re.fullmatch(r"[-+]?\d+(\.0*)?", text):
        return int(text.partition(".")[0])
    if re.fullmatch(r"[-+]?\d*\.\d+", text):
        raise ValueError(f"{text} is not a whole number")
    if re.fullmatch(r"#[0-9a-fA-F]{6}", text):
        return text.lower()
    if text.startswith("#") or re.fullmatch(r"[(\[]?[\d\s]+,[\d\s,]*[)\]]?", text):
        return _parse_triple(text)
    return clean_name(text)


def _parse_triple(text: str) -> str:
    levels = [int(level) for level in re.findall(r"\d+", text)]
    if text.startswith("#") or len(levels) != 3 or max(levels) > 255:
        raise ValueError(
            f'{text} is not a colour. Write "#808000" or "128,128,0", and several values as a list'
        )
    return spell((levels[0], levels[1], levels[2]))
