"""Parts before they are built: what each is, what it reads, and what it needs from a machine."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

from pixlabel.config.settings import Budgeted, Settings

MOST_THREADS = 16  # of one job. More cores run more jobs.


@dataclass(frozen=True)
class Needs:
    """What a job asks for when it runs a part. The size of the job's images adds to it."""

    environment: str = "learn"  # in envs/
    gpu: bool = False  # whether it runs a network that can use one
    fitting_threads: int = MOST_THREADS  # the most that it keeps busy while it is fitted
    memory_mb: int = 1000  # with its libraries and weights
    fitting_mb: int = 3000  # the most that its samples add while it is fitted
    minutes: float = 0  # that fitting may take, however small the images

    def with_effort(self, effort: float | None) -> Self:
        return replace(self, minutes=self.minutes * (effort or 1))

    @classmethod
    def within(cls, budget: Budgeted) -> Self:
        """Of a part that samples within a budget. Copies of the samples come on top of it."""
        return cls(fitting_mb=5 * budget.memory_mb // 2)

    @classmethod
    def of_all(cls, parts: Iterable["Part"]) -> Self:
        """Of a job that runs all these parts. An environment holds all that the plain one does."""
        each = [part.needs for part in parts] or [cls()]
        return cls(
            next(
                (needs.environment for needs in each if needs.environment != cls.environment), cls.environment
            ),
            any(needs.gpu for needs in each),
            max(needs.fitting_threads for needs in each),
            max(needs.memory_mb for needs in each),
            max(needs.fitting_mb for needs in each),
            max(needs.minutes for needs in each),
        )


@dataclass(frozen=True)
class Part:
    """Equal parts are built once, whichever experiments ask for them."""

    kind: str  # a name in the registry
    settings: Settings | None = None  # for `of` or `fit`
    inputs: Mapping[str, "Part"] = field(default_factory=dict)  # an encoder's descriptors; others' codes
    calibration: Settings | None = None  # for `calibrated`
    pretrained: bool = False  # a descriptor that downloads its weights
    stride: int = 1  # of a classifier's grid, on which the tiles that it trains on must start
    needs: Needs = Needs()


def with_inputs(parts: Iterable[Part]) -> list[Part]:
    """These parts, and all that they read."""
    return [found for part in parts for found in (part, *with_inputs(part.inputs.values()))]


class Choice(Settings):
    """All keys of one classifier, prior or consistency step. Its bases are the groups that its parts read."""

    most_classes: ClassVar[int] = 255

    @abstractmethod
    def part(self) -> Part: ...
