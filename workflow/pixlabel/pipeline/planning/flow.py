"""The one flow that every method takes, as tasks:

features → vocabulary → encode → train → calibrate → infer → consistency → metrics, and export.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pixlabel.config.experiment import Experiment
from pixlabel.config.methods.dinov2 import BackboneSettings
from pixlabel.config.parts import Needs, Part
from pixlabel.core.registry import module_of
from pixlabel.pipeline.manifest import Shard
from pixlabel.pipeline.planning.cache import Cache
from pixlabel.pipeline.planning.dataset import Surveyed
from pixlabel.pipeline.planning.resources import Load
from pixlabel.pipeline.planning.tasks import Input, Task

PerImage = Callable[[Sequence[Shard]], Input]
"""A step that writes a file for each image. Given shards, it gives the tasks that do so."""


def weights(cache: Cache, part: Part) -> Task:
    """The download of a pretrained part. Weights in a local folder count by their content."""
    assert isinstance(part.settings, BackboneSettings)
    folder = Path(part.settings.backbone).expanduser()
    files = [str(file) for file in sorted(folder.glob("*")) if file.is_file()]
    content = list(cache.digests(files, str(folder)).values())
    arguments = {"kind": Input(part.kind, [part.kind, content]), "settings": part.settings}
    return Task(
        cache.folder,
        "download",
        "weights:fetch",
        arguments,
        part.kind,
        Load(),
        (module_of(part.kind),),
        part.needs,
    )


@dataclass(frozen=True)
class Flow:
    cache: Cache
    experiment: Experiment
    dataset: Surveyed
    device: str  # of the jobs that run a network
    fold: int | None = None

    def __post_init__(self) -> None:
        self.experiment.check_class_count(self.class_count)

    # features, vocabulary, encode

    def encoder(self, part: Part) -> Input | dict[str, Any]:
        """A descriptor as it is, its pretrained weights, or the vocabulary that is learnt for it."""
        if part.pretrained:
            return weights(self.cache, part).part()
        if not part.inputs:
            return {"kind": part.kind, "settings": part.settings}
        train = self.dataset.split("train")
        sampled = [
            self.per_image("features", "features:sample", [cue], encoder=self.encoder(cue))
            for cue in part.inputs.values()
        ]
        return self.task(
            "vocabulary",
            "vocabulary:learn",
            [part],
            train,
            kind=part.kind,
            settings=part.settings,
            images=self.dataset.images(train),
            descriptors=[self.encoder(cue) for cue in part.inputs.values()],
            samples=[step(train) for step in sampled],
        ).part()

    def codes(self, parts: Sequence[Part], shards: Sequence[Shard]) -> dict[str, Input]:
        """Those of the training images serve every fold."""
        shards = self.dataset.split("train") if shards and self.dataset.folds else shards
        return {name: self.encoded[name](shards) for part in parts for name in part.inputs}

    @cached_property
    def encoders(self) -> dict[str, Input | dict[str, Any]]:
        return {name: self.encoder(part) for name, part in self.experiment.encoders.items()}

    @cached_property
    def encoded(self) -> dict[str, PerImage]:
        return {
            name: self.per_image(
                "encode" if part.inputs else "features",
                "features:encode",
                [part],
                encoder=self.encoders[name],
            )
            for name, part in self.experiment.encoders.items()
        }

    # train, calibrate

    def examples(self, parts: Sequence[Part], shards: Sequence[Shard]) -> dict[str, Any]:
        return self.dataset.images(shards, "images_and_labels") | {
            "codes": self.codes(parts, shards),
            "truth": self.dataset.truth,
            "class_count": self.class_count,
        }

    def trained(self, part: Part, stride: int | None) -> Input:
        train = self.dataset.split("train", fold=self.fold)
        arguments = {"kind": part.kind, "settings": part.settings, "examples": self.examples([part], train)}
        classes = Input(self.dataset.summary.learnt_classes)  # only messages use their names
        return self.task(
            "train", "train:fit", [part], train, stride=stride, classes=classes, **arguments
        ).part()

    def calibrated(self, function: str, part: Part, reading: Sequence[Part], **arguments: Any) -> Input:
        shards = self.dataset.split("validation") or self.dataset.split("train", fold=self.fold)
        examples = self.examples(reading, shards)
        return self.task(
            "calibrate", f"calibrate:{function}", [part], shards, examples=examples, **arguments
        ).part()

    @cached_property
    def classifier(self) -> Input:
        part = self.experiment.classifier.part()
        return self.calibrated(
            "classifier", part, [part], classifier=self.trained(part, part.stride), settings=part.calibration
        )

    @cached_property
    def prior(self) -> Input | None:
        if not self.experiment.prior:
            return None
        part = self.experiment.prior.part()
        arguments = {"prior": self.trained(part, None), "settings": part.calibration}
        return self.calibrated("prior", part, self.scorers, classifier=self.classifier, **arguments)

    @cached_property
    def consistency(self) -> Input | None:
        if not self.experiment.consistency:
            return None
        part = self.experiment.consistency.part()
        arguments = {"kind": part.kind, "settings": part.settings}
        return self.calibrated(
            "consistency", part, self.scorers, classifier=self.classifier, prior=self.prior, **arguments
        )

    @cached_property
    def confidence(self) -> Input:
        """It changes no label, so a fold fits it on what it held out."""
        shards = (
            self.dataset.split("validation")
            if self.fold is None
            else self.dataset.split("test", fold=self.fold)
        )
        shards = shards or self.dataset.split("train")
        return self.task(
            "calibrate",
            "calibrate:confidence",
            self.scorers[:1],
            shards,
            examples=self.examples(self.scorers, shards),
            training=self.dataset.files(self.dataset.split("train", fold=self.fold), "images_and_labels"),
            classifier=self.classifier,
            prior=self.prior,
            consistency=self.consistency,
        ).part()

    @cached_property
    def folds(self) -> list["Flow"]:
        return [replace(self, fold=fold) for fold in self.dataset.folds if self.fold is None]

    # infer, consistency, gather, objects, metrics, export

    @cached_property
    def labels(self) -> PerImage:
        written: dict[str, Any] = {
            "colours": self.dataset.summary.colours,
            "legend": self.dataset.summary.legend,
        }
        if self.folds:
            tested = [(flow, self.dataset.split("test", fold=flow.fold)) for flow in self.folds]
            folds = [
                {"shards": self.dataset.files(own, "everything"), "labels": flow.labels(own)}
                for flow, own in tested
            ]
            return self.per_image(
                "gather", "gather:gather", [], folds=folds, truth=self.dataset.truth, **written
            )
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
            **written,
        )

    @cached_property
    def objects(self) -> PerImage:
        return self.per_image(
            "objects",
            "objects:held_out",
            [],
            reads=lambda shards: {"labels": self.labels(shards)},
            **self.what_objects_are,
        )

    @property
    def what_objects_are(self) -> dict[str, Any]:
        return {"classes": self.dataset.summary.classes, "object_pixels": self.dataset.summary.object_pixels}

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
            objects=self.objects(held_out) if self.dataset.summary.object_pixels else None,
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
            confidences=[flow.confidence for flow in self.folds or [self]],
            reason=self.experiment.reason,
        )

    # What the steps above share

    @property
    def class_count(self) -> int:
        return len(self.dataset.summary.learnt_classes)

    @cached_property
    def scorers(self) -> list[Part]:
        return self.experiment.scorers

    def task(
        self, step: str, function: str, parts: Sequence[Part], over: Sequence[Shard], /, **arguments: Any
    ) -> Task:
        """`parts` are those whose code the task runs, beyond what its inputs' keys already cover."""
        about = " ".join([*(f"{part.kind} on" for part in parts), self.dataset.source.name])
        if self.fold is not None and step in ("train", "calibrate"):
            about += f" (fold {self.fold + 1})"
        if len(over) == 1 and "recipe" in arguments:
            about += f" ({Path(over[0].file).stem})"
        modules = tuple(module_of(part.kind) for part in parts)
        return Task(
            self.cache.folder,
            step,
            function,
            arguments,
            about,
            self.dataset.load(over),
            modules,
            needs := Needs.of_all(parts),
            self.device if needs.gpu else "cpu",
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
        recipe = self.task(step, function, parts, [], **self.dataset.reading, **reads([]), **arguments).key

        def task(shard: Shard) -> Task:
            own = {"recipe": recipe, "images": self.dataset.images([shard]), **reads([shard])}
            return self.task(step, function, parts, [shard], **own, **arguments)

        def on(shards: Sequence[Shard]) -> Input:
            tasks = tuple(map(task, shards))
            # Any of the jobs can tell where the pool is.
            return Input(
                str(tasks[0].folder) if tasks else None, [recipe, *(task.key for task in tasks)], tasks
            )

        return on
