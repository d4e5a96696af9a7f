"""The stages of training, one after another in this process. The workflow runs the same in a job each."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pixlabel.api.model import Model
from pixlabel.api.stages.calibration import calibrate_classifier, calibrate_prior, fit_consistency
from pixlabel.api.stages.examples import LabelledImages
from pixlabel.api.stages.features import for_vocabulary, write_codes, write_sample
from pixlabel.api.stages.fitting import fit_part
from pixlabel.api.stages.images import Images
from pixlabel.api.stages.scoring import tally
from pixlabel.api.stages.vocabulary import learn_vocabulary
from pixlabel.config.experiment import Experiment
from pixlabel.config.parts import Part
from pixlabel.core.grid import Array
from pixlabel.core.protocols import Descriptor
from pixlabel.core.registry import descriptor, part_class
from pixlabel.core.scaling import resized_labels
from pixlabel.core.splits import Split
from pixlabel.core.threads import at_most_threads
from pixlabel.core.workload import fitting_threads, map_images
from pixlabel.datasets.records import Sample, Survey
from pixlabel.evaluate.metrics import Tally
from pixlabel.io import storage

log = logging.getLogger(__name__)

Writer = Callable[[Descriptor, Array, Sample, Path], None]


@dataclass(frozen=True)
class Training:
    experiment: Experiment
    survey: Survey
    scale: float
    truth: Path  # where the survey stored it
    scratch: Path  # takes each image's codes, so that memory does not grow with the dataset

    def model(self) -> Model:
        self.experiment.check_class_count(len(self.survey.classes))
        images, encoders = self._images("train", "validation"), self._encoders(self.experiment.encoders)
        if by_folder := {self._codes[name]: encoder for name, encoder in encoders.items()}:
            log.info("· encode")
            self._write_each(images, images.samples, write_codes, by_folder)
        with at_most_threads(fitting_threads(max(sample.area for sample in images.samples))):
            parts = self._fitted_parts()
        return Model.of(self.survey, self.scale, self.experiment.settings(), encoders=encoders, **parts)

    def validation_tally(self, model: Model) -> Tally:
        images = self._images("validation")

        def labels(sample: Sample) -> Array:
            return resized_labels(
                model.label_codes(images.codes(sample, self._codes)), (sample.height, sample.width)
            )

        return tally(images.samples, labels, self.truth, len(model.classes))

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

        def build(name: str, part: Part) -> Any:
            if not part.inputs:
                return descriptor(part.kind, part.settings)
            log.info("· vocabulary: %s", name)
            descriptors, folders = list(cues[name].values()), list(cues[name])
            return self._as_stored(
                learn_vocabulary(part_class(part.kind), part.settings, descriptors, folders, training.samples)
            )

        return {name: build(name, part) for name, part in parts.items()}

    def _fitted_parts(self) -> dict[str, Any]:
        training = self._labelled("train")
        held_out = self._labelled("validation") if self._images("validation").samples else training
        experiment, prior, consistency = self.experiment, None, None

        def trained(part: Part, stride: int | None) -> Any:
            log.info("· train: %s", part.kind)
            return self._as_stored(
                fit_part(part_class(part.kind), part.settings, stride, training, self.survey.classes)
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
        return {"classifier": classifier, "prior": prior, "consistency": consistency}

    def _as_stored(self, part: object) -> Any:
        """Rounding depends on an array's order in memory and on a scalar's type. A file keeps neither."""
        storage.save(self.scratch / "part.h5", part)
        return storage.load(self.scratch / "part.h5")

    @staticmethod
    def _write_each(
        images: Images, samples: Sequence[Sample], write: Writer, descriptors: Mapping[Path, Descriptor]
    ) -> None:
        def write_all(sample: Sample) -> None:
            image = images.read(sample)
            for folder, described in descriptors.items():
                write(described, image, sample, folder)

        list(map_images(write_all, samples, lambda sample: sample.area))

    @property
    def _codes(self) -> dict[str, Path]:
        return {name: self.scratch / "codes" / name for name in self.experiment.encoders}

    def _images(self, *splits: Split) -> Images:
        samples = [sample for sample in self.survey.samples if sample.split in splits]
        return Images(sorted(samples, key=lambda sample: sample.content), self.survey.reading, self.scale)

    def _labelled(self, split: Split) -> LabelledImages:
        return LabelledImages(self._images(split), self._codes, self.truth, len(self.survey.classes))
