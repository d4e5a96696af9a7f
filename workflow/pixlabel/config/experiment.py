"""An entry of `experiments`: its own keys, and those of the parts that it chooses."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import Field, field_validator

from pixlabel.config.methods.auto import SPARSE, Auto, Profile, Shortlisted
from pixlabel.config.methods.catalogue import CHOICES, CONSISTENCIES, METHODS, PRIORS
from pixlabel.config.parts import Choice, Needs, Part, with_inputs
from pixlabel.config.settings import Settings
from pixlabel.config.validation import BAD_KEYS, one_of, suggestion, validated
from pixlabel.core.devices import Device
from pixlabel.core.errors import InputError
from pixlabel.core.problems import Problems

MOST_SWEPT = 1000


class ExperimentKeys(Settings):
    """The keys of every experiment."""

    dataset: str = Field(coerce_numbers_to_str=True)
    """A name from `datasets`, or `demo`, `msrc21` or `msrc9`."""
    method: str = "auto"
    """`auto`, `unet`, `dinov2`, `combined`, `quick`, `local_global`, `textonboost` or `scikit_image`."""
    prior: str | None = None
    """`none`, `chi2` or `scene`, in place of the method's own."""
    consistency: str | None = None
    """`none`, `neighbourhood` or `crf`, in place of the method's own."""
    device: Device = "auto"
    """Where U-Nets and DINOv2 run: `cpu`, `cuda`, or `auto` for a GPU where there is one."""
    training_images: int | None = Field(None, ge=1)
    """Train on this many of the training images, chosen so that they hold every class."""
    scribbles: bool = False
    """Thin the training and validation masks to one-pixel strokes, to see what scribbling would give."""
    label: tuple[str, ...] = ()
    """New images to label into `results/<experiment>/new`: files, folders or globs."""
    overlays: bool = False
    """Also draw the labels over each new image."""
    outlines: bool = False
    """The same, as outlines."""
    probabilities: bool = False
    """Also write each new image's class probabilities."""
    objects: bool = False
    """Also number and measure the objects of the test images and the new ones."""

    @field_validator("label", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value or ()

    @field_validator("method")
    @classmethod
    def _known_method(cls, value: str) -> str:
        return one_of(value, METHODS)

    @field_validator("prior", "consistency", mode="before")
    @classmethod
    def _known_part(cls, value: Any, info: Any) -> str:
        # YAML reads `null`, `off` and `no` as something other than text, and all of them mean none.
        name = "none" if str(value).lower() in ("none", "false") else str(value)
        return one_of(name, PRIORS if info.field_name == "prior" else CONSISTENCIES)


@dataclass(frozen=True)
class Experiment:
    name: str
    keys: ExperimentKeys  # with its prior and consistency filled in
    classifier: Choice
    prior: Choice | None
    consistency: Choice | None
    sweep: tuple[str, dict[str, Any]] | None = None  # the entry that it came from, and its values
    entry: Mapping[str, Any] = field(default_factory=dict, compare=False)  # as the user wrote it
    reason: str = ""  # what `auto` made of the survey

    def suited_to(self, profile: Profile) -> "Experiment":
        """For `auto`: as the one method that suits the training images, or with the candidates to try."""
        if not isinstance(auto := self.classifier, Auto):
            return self
        candidates, why = auto.shortlist(profile)
        if len(candidates) > 1 or auto.blend:
            shortlisted = Shortlisted.model_construct(
                **dict(auto), candidates=candidates, sparse=profile.labelled_share < SPARSE
            )
            return replace(self, classifier=shortlisted, reason=f"auto tries {', '.join(candidates)}: {why}.")
        method = METHODS[candidates[0]]
        prior = self.keys.prior if "prior" in self.entry else method.prior
        smoothing = self.keys.consistency if "consistency" in self.entry else method.consistency
        kinds: Iterable[Any] = filter(
            None, (ExperimentKeys, method.classifier, PRIORS[str(prior)], CONSISTENCIES[str(smoothing)])
        )
        entry = {key: value for kind in kinds for key, value in _share(self.entry, kind).items()}
        chosen = _experiment(self.name, entry | {"method": candidates[0]}, "")
        reason = f"auto chose `method: {candidates[0]}`: {why}."
        return replace(
            chosen, keys=chosen.keys.model_copy(update={"method": "auto"}), sweep=self.sweep, reason=reason
        )

    @property
    def choices(self) -> list[Choice]:
        return [choice for choice in (self.classifier, self.prior, self.consistency) if choice]

    @property
    def scorers(self) -> list[Part]:
        """The classifier, and the prior if there is one."""
        return [choice.part() for choice in (self.classifier, self.prior) if choice]

    @property
    def encoders(self) -> dict[str, Part]:
        """What the scorers read, by the name of its codes."""
        named = [(name, part) for scorer in self.scorers for name, part in scorer.inputs.items()]
        encoders = dict(named)
        assert all(encoders[name] == part for name, part in named), "two different codes share a name"
        return encoders

    @property
    def needs(self) -> Needs:
        """Of all its parts together."""
        return Needs.of_all(with_inputs(choice.part() for choice in self.choices))

    def check_class_count(self, count: int) -> None:
        if count > (limit := min(choice.most_classes for choice in self.choices)):
            raise InputError(
                f"experiments.{self.name}: {self.keys.dataset} has {count} classes, "
                f"but this method and prior take at most {limit}. "
                "Use `combined` or `dinov2`, or merge some with `classes`."
            )

    def settings(self) -> dict[str, Any]:
        """Every key that decides the model, with its value."""
        settings = self.keys.model_dump(
            mode="json", exclude={"device", "label", "overlays", "outlines", "probabilities", "objects"}
        )
        for choice in self.choices:
            settings |= choice.model_dump(mode="json", exclude={"candidates", "sparse"})
        return settings

    def as_entry(self) -> dict[str, Any]:
        """The keys that repeat it. Where `auto` took one method at once, they name that."""
        return self.settings() | {"method": self.entry.get("method", self.keys.method)}


def expand(name: str, entry: Mapping[str, Any]) -> list[Experiment]:
    """The entry's experiment or, with `sweep`, one for each combination of values."""
    where = f"experiments.{name}"
    keys = dict(entry)
    if (sweep := keys.pop("sweep", None)) is None:
        return [_experiment(name, keys, where)]
    if not (isinstance(sweep, Mapping) and sweep and all(isinstance(v, list) and v for v in sweep.values())):
        raise InputError(f"{where}.sweep: give a list of values for each key, as in {{textons: [25, 50]}}.")
    if math.prod(map(len, sweep.values())) > MOST_SWEPT:
        raise InputError(f"{where}.sweep: more than {MOST_SWEPT} combinations. Sweep fewer values at a time.")
    experiments = []
    for values in itertools.product(*sweep.values()):
        swept = dict(zip(sweep, values, strict=True))
        experiment = _experiment(name, keys | swept, where)
        settings = experiment.settings()
        swept = {key: settings.get(key, value) for key, value in swept.items()}
        suffix = "_".join(re.findall(r"[A-Za-z0-9_.-]+", str(swept)))
        experiments.append(replace(experiment, name=f"{name}_{suffix}", sweep=(name, swept)))
    return experiments


def _experiment(name: str, entry: dict[str, Any], where: str) -> Experiment:
    if "dataset" not in entry:
        _refuse_unknown_keys(entry, [ExperimentKeys, *CHOICES.values()], where)
    if "method" not in entry and _only_combined_has(entry):
        entry = entry | {"method": "combined"}
    keys = validated(ExperimentKeys, _share(entry, ExperimentKeys), where)
    method = METHODS[keys.method]
    prior, consistency = keys.prior or method.prior, keys.consistency or method.consistency
    kinds = [method.classifier, PRIORS[prior], CONSISTENCIES[consistency]]
    problems = Problems()
    with problems.gathering(BAD_KEYS):
        _refuse_unknown_keys(entry, [ExperimentKeys, *filter(None, kinds)], where)
    choices: list[Any] = []
    for kind in kinds:
        with problems.gathering(BAD_KEYS):
            choices.append(kind and validated(kind, _share(entry, kind), where))
    problems.raise_if_any()
    return Experiment(
        name, keys.model_copy(update={"prior": prior, "consistency": consistency}), *choices, entry=entry
    )  # type: ignore[misc]


def _only_combined_has(entry: Mapping[str, Any]) -> bool:
    """A key of its own chooses it."""
    lines = ["method: combined"] + ["prior: scene"] * ("prior" not in entry)
    return any(
        key in CHOICES[line].model_fields and key not in Auto.model_fields for line in lines for key in entry
    )


def _share(keys: Mapping[str, Any], model: type[Settings]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if key in model.model_fields}


def _refuse_unknown_keys(keys: Mapping[str, Any], models: list[type[Settings]], where: str) -> None:
    known = dict.fromkeys(["sweep", *(key for model in models for key in model.model_fields)])

    def advice(key: str) -> str:
        owners = [f"`{owner}`" for owner, kind in CHOICES.items() if key in kind.model_fields]
        return f"It belongs to {' or '.join(owners)}." if owners else suggestion(key, known)

    problems = Problems()
    for key in keys:
        if key not in known:
            problems.add(BAD_KEYS, f"{where}.{key}: unknown key here. {advice(key)}")
    problems.raise_if_any()
