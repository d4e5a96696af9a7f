"""How settings become a description of parts. Nothing here imports numerical code."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict


@dataclass(frozen=True)
class Part:
    """A part before it is built. Equal parts are built once, whichever experiments ask for them."""

    kind: str  # a name in the registry
    settings: Mapping[str, Any] = field(default_factory=dict)  # for the constructor, `fetch` or `fit`
    inputs: Mapping[str, "Part"] = field(default_factory=dict)  # an encoder's descriptors; others' codes
    calibration: Mapping[str, Any] = field(default_factory=dict)  # for `calibrated`
    pretrained: bool = False  # a descriptor that its classmethod `fetch` builds
    stride: int = 1  # of a classifier's grid, on which the tiles that it trains on must start


class Settings(BaseModel):
    """A group of configuration keys. Each field's docstring is its entry in the reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


class Choice(Settings):
    """The keys of one classifier, prior or consistency step."""

    most_classes: ClassVar[int] = 255

    @abstractmethod
    def part(self) -> Part: ...
