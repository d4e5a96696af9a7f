"""The classifier of `auto`: those of its candidates that did best in a short trial, in a weighted mean."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from pixlabel.core.grid import Array, Window
from pixlabel.core.protocols import Classifier, Codes, Example, TrainingSet
from pixlabel.core.threads import thread_map
from pixlabel.learn.network import softmax
from pixlabel.parts.classifiers.trials import Contest, Outcome, run_trials

if TYPE_CHECKING:
    from pixlabel.config.methods.auto import Trials

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Blend:
    members: dict[str, Classifier]
    shares: dict[str, float]
    reads: tuple[str, ...]  # the names of the codes that they need
    verdict: str
    temperature: float = 1.0  # of the trials, for a model that has no validation images
    stride: ClassVar[int] = 1

    @classmethod
    def fit(cls, training: TrainingSet, settings: "Trials") -> Self:
        contest = Contest(training, settings)
        shares, why, temperature = (
            Outcome(settings.blend) if settings.blend else run_trials(contest, settings)
        )
        shares = {name: shares[name] / sum(shares.values()) for name in sorted(shares)}
        pin = ", ".join(f"{name}: {share:.3g}" for name, share in shares.items())
        verdict = f"auto chose `blend: {{{pin}}}`{why}."
        log.info(verdict)
        unets = sum(name.startswith("unet") for name in shares)
        fitted = thread_map(lambda name: contest.final(name, unets), shares)
        members = dict(zip(map(str, shares), fitted, strict=True))
        reads = {codes for name in shares for codes in settings.candidate(name).inputs}
        return cls(
            members,
            {str(name): share for name, share in shares.items()},
            tuple(sorted(reads)),
            verdict,
            temperature,
        )

    def calibrated(self, examples: Sequence[Example], settings: None = None) -> Self:
        return replace(
            self, members={name: each.calibrated(examples, None) for name, each in self.members.items()}
        )

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        if len(self.members) == 1:
            return next(iter(self.members.values())).log_probabilities(codes, window)
        total: Array = np.zeros(1, np.float32)
        for name, member in self.members.items():
            logits = member.log_probabilities(codes, window)
            total = total + self.shares[name] * softmax(logits) * np.isfinite(logits)
        with np.errstate(divide="ignore"):  # a class that training never saw
            return np.log(total)
