"""The one flow that every method takes, as tasks:

features → vocabulary → encode → train → calibrate → infer → consistency → metrics, and export.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pixlabel.config.experiment import Experiment
from pixlabel.config.settings import Part
from pixlabel.core.errors import InputError
from pixlabel.core.registry import module_of
from pixlabel.io.digests import file_digests
from pixlabel.pipeline.manifest import Shard
from pixlabel.pipeline.planning.dataset import Surveyed, memo_file
from pixlabel.pipeline.planning.tasks import Input, Task

PerImage = Callable[[Sequence[Shard]], Input]
"""A step that writes a file for each image. Given shards, it gives the folder and the tasks that fill it."""


def weights(cache: Path, part: Part) -> Task:
    """The download of a pretrained part. Weights in a local folder count by their content."""
    folder = Path(part.settings["backbone"]).expanduser()
    files = [str(file) for file in sorted(folder.glob("*")) if file.is_file()]
    content = list(file_digests(files, memo_file(cache, str(folder))).values())
    arguments = {"kind": part.kind, "settings": Input(part.settings, [part.settings, content])}
    modules = (module_of(part.kind),)
    return Task(
        cache, "download", "weights:fetch", arguments, part.kind, modules=modules, environment="pretrained"
    )


def descendants(parts: Iterable[Part]) -> list[Part]:
    return [found for part in parts for found in (part, *descendants(part.inputs.values()))]


@dataclass(frozen=True)
class Flow:
    cache: Path
    experiment: Experiment
    dataset: Surveyed

    def __post_init__(self) -> None:
        classes, limit = self.class_count, min(choice.most_classes for choice in self.experiment.choices)
        if classes > limit:
            raise InputError(
                f"experiments.{self.experiment.name}: {self.dataset.source.name} has {classes} classes, "
                f"but this method and prior take at most {limit}. "
                "Use `combined` or `dinov2`, or merge some with `classes`."
            )

    # features, vocabulary, encode

    def encoder(self, part: Part) -> Input:
        """A descriptor as it is, its pretrained weights, or the vocabulary that is learnt for it."""
        if part.pretrained:
            return weights(self.cache, part).output("part.h5")
        if not part.inputs:
            described = {"kind": part.kind, "settings": part.settings}
            return Input(described, described)
        train = self.dataset.split("train")
        return self.task(
            "vocabulary",
            "vocabulary:learn",
            [part],
            train,
            kind=part.kind,
            settings=part.settings,
            images=self.dataset.images(train),
            descriptors=[self.encoder(descriptor) for descriptor in part.inputs.values()],
            pools=[
                self.per_image("features", "features:sample", [descriptor], encoder=self.encoder(descriptor))(
                    train
                )
                for descriptor in part.inputs.values()
            ],
        ).output("part.h5")

    def codes(self, parts: Sequence[Part], shards: Sequence[Shard]) -> dict[str, Input]:
        return {name: self.encoded[name](shards) for part in parts for name in part.inputs}

    @cached_property
    def encoders(self) -> dict[str, Input]:
        return {name: self.encoder(part) for name, part in self.inputs.items()}

    @cached_property
    def encoded(self) -> dict[str, PerImage]:
        return {
            name: self.per_image(
                "encode" if part.inputs else "features",
                "features:encode",
                [part],
                encoder=self.encoders[name],
            )
            for name, part in self.inputs.items()
        }

    # train, calibrate

    def examples(self, parts: Sequence[Part], shards: Sequence[Shard]) -> dict[str, Any]:
        return self.dataset.images(shards, "images_and_labels") | {
            "codes": self.codes(parts, shards),
            "truth": self.dataset.truth,
            "class_count": self.class_count,
        }

    def trained(self, part: Part, *, whole_images: bool) -> Input:
        train = self.dataset.split("train")
        arguments = {"kind": part.kind, "settings": part.settings, "examples": self.examples([part], train)}
        return self.task(
            "train", "train:fit", [part], train, stride=part.stride, whole_images=whole_images, **arguments
        ).output("part.h5")

    def calibrated(self, function: str, part: Part, reading: Sequence[Part], **arguments: Any) -> Input:
        shards = self.dataset.split("validation") or self.dataset.split("train")
        arguments = {"examples": self.examples(reading, shards), "settings": part.calibration} | arguments
        return self.task("calibrate", f"calibrate:{function}", [part], shards, **arguments).output("part.h5")

    @cached_property
    def classifier(self) -> Input:
        part = self.experiment.classifier.part()
        return self.calibrated("classifier", part, [part], classifier=self.trained(part, whole_images=False))

    @cached_property
    def prior(self) -> Input | None:
        if not self.experiment.prior:
            return None
        part = self.experiment.prior.part()
        # A prior looks perfect on its training images, so without validation images it keeps its defaults.
        examples = {} if self.dataset.split("validation") else {"examples": None}
        trained = self.trained(part, whole_images=True)
        return self.calibrated(
            "prior", part, self.scorers, classifier=self.classifier, prior=trained, **examples
        )

    @cached_property
    def consistency(self) -> Input | None:
        if not self.experiment.consistency:
            return None
        part = self.experiment.consistency.part()
        arguments = {"kind": part.kind, "settings": {**part.settings, **part.calibration}}
        return self.calibrated(
            "consistency", part, self.scorers, classifier=self.classifier, prior=self.prior, **arguments
        )

    # infer, consistency, metrics, export

    @cached_property
    def labels(self) -> PerImage:
        scores = self.per_image(
            "infer",
            "infer:score",
            self.scorers[:1],
            reads=lambda shards: {"codes": self.codes(self.scorers, shards)},
            classifier=self.classifier,
            prior=self.prior,
            class_count=self.class_count,
        )
        return self.per_image(
            "consistency",
            "consistency:label",
            [],
            reads=lambda shards: {"scores": scores(shards)},
            consistency=self.consistency,
            colours=self.dataset.summary.colours,
            legend=self.dataset.summary.legend,
        )

    @cached_property
    def metrics(self) -> Task:
        held_out = self.dataset.split("validation", "test")
        return self.task(
            "metrics",
            "metrics:measure",
            [],
            held_out,
            shards={
                s: self.dataset.files(self.dataset.split(s), "everything") for s in ("validation", "test")
            },
            labels=self.labels(held_out),
            truth=self.dataset.truth,
            classes=self.dataset.summary.classes,
        )

    @cached_property
    def model(self) -> Task:
        return self.task(
            "export",
            "export:export",
            [],
            [],
            survey=self.dataset.legend(),
            scale=self.dataset.source.settings.scale,
            configuration=self.experiment.settings(),
            encoders=self.encoders,
            classifier=self.classifier,
            prior=self.prior,
            consistency=self.consistency,
        )

    # What the steps above share

    @property
    def class_count(self) -> int:
        return len(self.dataset.summary.classes)

    @cached_property
    def scorers(self) -> list[Part]:
        return [choice.part() for choice in (self.experiment.classifier, self.experiment.prior) if choice]

    @cached_property
    def inputs(self) -> dict[str, Part]:
        named = [(name, part) for scorer in self.scorers for name, part in scorer.inputs.items()]
        inputs = dict(named)
        assert all(inputs[name] == part for name, part in named), "two different codes share a name"
        return inputs

    def task(
        self, step: str, function: str, parts: Sequence[Part], over: Sequence[Shard], /, **arguments: Any
    ) -> Task:
        """`parts` are those whose code the task runs, beyond what its inputs' keys already cover."""
        about = " ".join([*(f"{part.kind} on" for part in parts), self.dataset.source.name])
        if len(over) == 1 and "pool" in arguments:
            about += f" ({Path(over[0].file).stem})"
        modules = tuple(module_of(part.kind) for part in parts)
        environment = "pretrained" if step == "features" and parts[0].pretrained else "learn"
        return Task(
            self.cache, step, function, arguments, about, self.dataset.load(over), modules, environment
        )

    def per_image(
        self,
        step: str,
        function: str,
        parts: Sequence[Part],
        reads: Callable[[Sequence[Shard]], Mapping[str, Any]] = lambda shards: {},
        **arguments: Any,
    ) -> PerImage:
        """All shards write to one pool, so an image keeps its file when the images around it change."""
        identity = self.task(step, function, parts, [], **self.dataset.reading, **reads([]), **arguments).key
        pool = str(self.cache / step / f"images-{identity}")

        def on(shards: Sequence[Shard]) -> Input:
            tasks = tuple(
                self.task(
                    step,
                    function,
                    parts,
                    [shard],
                    pool=Input(pool),
                    images=self.dataset.images([shard]),
                    **reads([shard]),
                    **arguments,
                )
                for shard in shards
            )
            return Input(pool, [identity, *(task.key for task in tasks)], tasks)

        return on
