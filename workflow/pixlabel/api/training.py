"""The stages of training, one after another in this process. The workflow runs the same in a job each."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pixlabel.api.model import Model
from pixlabel.api.stages.calibration import (
    calibrate_classifier,
    calibrate_prior,
    fit_confidence,
    fit_consistency,
)
from pixlabel.api.stages.examples import LabelledImages
from pixlabel.api.stages.features import for_vocabulary, write_codes, write_sample
from pixlabel.api.stages.fitting import fit_part
from pixlabel.api.stages.images import Images
from pixlabel.api.stages.out_of_fold import joined
from pixlabel.api.stages.scoring import parted_objects, tally
from pixlabel.api.stages.vocabulary import learn_vocabulary
from pixlabel.config.experiment import Experiment
from pixlabel.config.parts import Part
from pixlabel.core.grid import Array, Box
from pixlabel.core.lazy import once
from pixlabel.core.memory import MB
from pixlabel.core.protocols import Descriptor, NoCheckpoints
from pixlabel.core.registry import descriptor, part_class
from pixlabel.core.splits import Split
from pixlabel.core.threads import thread_map
from pixlabel.core.tiling import decide
from pixlabel.core.workers import process_map
from pixlabel.core.workload import map_images
from pixlabel.datasets.records import Fold, Sample, Survey
from pixlabel.evaluate.metrics import Tally
from pixlabel.io import storage
from pixlabel.io.checkpoint_files import CheckpointFiles
from pixlabel.io.digests import digest
from pixlabel.io.images import OpenImage
from pixlabel.learn.confidence import Confidence
from pixlabel.parts.inference import scored_tiles

log = logging.getLogger(__name__)


Writer = Callable[[Descriptor, OpenImage, Sample, Path], None]


@dataclass(frozen=True)
class Training:
    experiment: Experiment
    survey: Survey
    scale: float
    truth: Path  # where the survey stored it
    scratch: Path  # takes each image's codes, so that memory does not grow with the dataset
    checkpoints: Path | None = None  # a folder that outlives a kill

    def run(self) -> tuple[Model, Callable[[], Tally]]:
        """The model, and a function that scores it: by the folds, or else on the validation images."""
        self.experiment.check_class_count(len(self.survey.learnt_classes))
        images, encoders = self._images("train", "validation"), self._encoders(self.experiment.encoders)
        if by_folder := {self._codes[name]: encoder for name, encoder in encoders.items()}:
            log.info("· encode")
            self._write_each(images, images.samples, write_codes, by_folder)

        def fit(fold: Fold) -> Model:
            parts = self._fitted_parts(fold)
            settings, reason = self.experiment.settings(), self.experiment.reason
            return Model.of(self.survey, self.scale, settings, reason, encoders=encoders, **parts)

        whole = Fold(tuple(self._images("train").samples), tuple(self._images("validation").samples))
        model, *folded = thread_map(
            fit, [whole, *self.survey.folds], bytes_each=self.experiment.needs.fitting_mb * MB
        )
        if not folded:
            return model, lambda: self._tally(whole.test, [(whole, model)])
        model = replace(model, confidence=Confidence.typical([each.confidence for each in folded]))
        return model, lambda: self._tally(whole.train, list(zip(self.survey.folds, folded, strict=True)))

    def _tally(self, samples: Sequence[Sample], fitted: Sequence[tuple[Fold, Model]]) -> Tally:
        images, holders = self._images("train", "validation"), defaultdict(list)
        for fold, model in fitted:
            for sample in fold.test:
                holders[sample.name].append((sample, model))

        def labels(whole: Sample) -> Array:
            image = once(lambda: images.open(whole))
            planes = images.planes(whole, self._codes, image)

            def by(model: Model) -> Array:
                tiles = scored_tiles(
                    model.classifier,
                    model.prior,
                    planes,
                    model.learnt_classes,
                    then=lambda plane, codes, tile, scores: (
                        Box.flat(tile.core, plane),
                        decide(scores, model.consistency, codes, tile.core).labels(),
                    ),
                )
                return images.assembled(whole, tiles, image)

            return joined(((sample, by(model)) for sample, model in holders[whole.name]), self.truth)

        def numbers(sample: Sample, found: Array) -> Array:
            usual = self.survey.reading.pixels_at(self.survey.object_pixels, sample.pixel_size)
            return parted_objects(sample, found, usual)

        return tally(samples, labels, self.truth, len(self.survey.classes), numbers)

    def _encoders(self, parts: Mapping[str, Part]) -> dict[str, Descriptor]:
        training = self._images("train")
        cues = {
            name: {
                self.scratch / "samples" / name / key: descriptor(cue.kind, cue.settings)
                for key, cue in part.inputs.items()
            }
            for name, part in parts.items()
        }
        if every_cue := {folder: cue for own in cues.values() for folder, cue in own.items()}:
            log.info("· features")
            self._write_each(training, for_vocabulary(training.samples), write_sample, every_cue)

        def learn(name: str) -> Any:
            log.info("· vocabulary: %s", name)
            part, descriptors, folders = parts[name], list(cues[name].values()), list(cues[name])
            return self._as_stored(
                learn_vocabulary(part_class(part.kind), part.settings, descriptors, folders, training.samples)
            )

        names = [name for name in parts if cues[name]]
        learnt = dict(zip(names, process_map(learn, names), strict=True))
        return {
            name: learnt.get(name) or descriptor(part.kind, part.settings) for name, part in parts.items()
        }

    def _fitted_parts(self, fold: Fold) -> dict[str, Any]:
        """What a fold is scored on may set its confidence, which changes no label, and nothing else."""
        training, unseen = self._labelled(fold.train), self._labelled(fold.test or fold.train)
        held_out = training if self.survey.folds else unseen
        identity = [
            [sample.content for sample in fold.train],
            self.experiment.settings(),
            repr(self.survey.reading),
            self.scale,
        ]
        checkpoints = (
            CheckpointFiles(self.checkpoints, digest(identity)) if self.checkpoints else NoCheckpoints()
        )
        experiment, prior, consistency = self.experiment, None, None

        def trained(part: Part, stride: int | None) -> Any:
            log.info("· train: %s", part.kind)
            return self._as_stored(
                fit_part(
                    part_class(part.kind),
                    part.settings,
                    stride,
                    training,
                    self.survey.learnt_classes,
                    checkpoints,
                )
            )

        def calibrated(part: Part, stage: Callable[..., Any], *arguments: Any) -> Any:
            log.info("· calibrate: %s", part.kind)
            return self._as_stored(stage(*arguments, held_out))

        part = experiment.classifier.part()
        classifier = calibrated(part, calibrate_classifier, trained(part, part.stride), part.calibration)
        if experiment.prior:
            part = experiment.prior.part()
            prior = calibrated(part, calibrate_prior, trained(part, None), part.calibration, classifier)
        if experiment.consistency:
            part = experiment.consistency.part()
            consistency = calibrated(
                part, fit_consistency, part_class(part.kind), part.settings, classifier, prior
            )
        confidence = fit_confidence(classifier, prior, consistency, fold.train, unseen)
        return {
            "classifier": classifier,
            "prior": prior,
            "consistency": consistency,
            "confidence": confidence,
        }

    def _as_stored(self, part: object) -> Any:
        """Rounding depends on an array's order in memory and on a scalar's type. A file keeps neither."""
        storage.save(path := self.scratch / f"part-{threading.get_native_id()}.h5", part)
        return storage.load(path)

    @staticmethod
    def _write_each(
        images: Images, samples: Sequence[Sample], write: Writer, descriptors: Mapping[Path, Descriptor]
    ) -> None:
        def write_all(sample: Sample) -> None:
            image = images.open(sample)
            for folder, described in descriptors.items():
                write(described, image, sample, folder)

        list(map_images(write_all, samples, lambda sample: sample.area))

    @property
    def _codes(self) -> dict[str, Path]:
        return {name: self.scratch / "codes" / name for name in self.experiment.encoders}

    def _images(self, *splits: Split) -> Images:
        samples = [sample for sample in self.survey.samples if sample.split in splits]
        return Images(sorted(samples, key=lambda sample: sample.content), self.survey.reading, self.scale)

    def _labelled(self, samples: Sequence[Sample]) -> LabelledImages:
        images = Images(sorted(samples, key=lambda sample: sample.content), self.survey.reading, self.scale)
        return LabelledImages(images, self._codes, self.truth, len(self.survey.learnt_classes))
