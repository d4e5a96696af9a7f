"""`pixlabel.train`: from images and masks, as arrays or files, to a model."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from pixlabel.api.model import Model
from pixlabel.api.training import Training
from pixlabel.config.dataset import Dataset, Splits
from pixlabel.config.experiment import Experiment
from pixlabel.config.methods.auto import Auto
from pixlabel.config.project import parse
from pixlabel.core.borrowing import borrowing_threads
from pixlabel.core.devices import using_device
from pixlabel.core.errors import DownloadError, InputError
from pixlabel.core.problems import Problems
from pixlabel.datasets.inventory import inventory
from pixlabel.datasets.pairing import Pairing, pair_in_order
from pixlabel.datasets.summary import announce
from pixlabel.datasets.survey import pair_dataset, survey_pairs
from pixlabel.datasets.thinning import thinned
from pixlabel.evaluate.metrics import Tally, score_table, summarise
from pixlabel.io.formats import is_zarr
from pixlabel.io.images import ImageLike
from pixlabel.io.sources import Source, as_source, files_of

log = logging.getLogger(__name__)

DATASET, EXPERIMENT = "images", "model"  # their names in messages, and in the model's configuration
DATASET_KEYS = Dataset.model_fields.keys() - {"split", "seed"}  # `seed` is that of training
VALIDATION_SHARE = 0.1
MOST_HELD_BACK = 200

Files = str | os.PathLike[str]


def train(
    images: Sequence[ImageLike] | Files,
    masks: Sequence[ImageLike] | Files,
    method: str = "auto",
    void: Any = (),
    classes: Any = None,
    *,
    threads: int | None = None,
    **keys: Any,
) -> Model:
    """Learn from images and their masks, in this process.

    Two lists of arrays, Pillow images or paths are paired in order. A folder, a glob or a COCO file is paired
    by name, as `pixlabel train` does. `keys` are those of a dataset or an experiment, such as `scale=0.5`.
    """
    keys |= {"void": void, "classes": classes} | ({"method": method} if method != "auto" else {})
    request = Request.of(images, masks, keys)
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which must be loaded to be held back)

    with TemporaryDirectory(".pixlabel") as scratch, borrowing_threads(threads):
        model, score = request.train(Path(scratch))
        if request.dataset.split.folds:
            log.info(score_table(summarise(score(), model.classes)))
        return model


@dataclass(frozen=True)
class Request:
    """What to train on, and how: a configuration of one dataset and one experiment."""

    config: dict[str, Any]
    dataset: Dataset
    experiment: Experiment
    pairing: Pairing
    problems: Problems  # of the pairing, which the survey lists with its own

    @classmethod
    def of(cls, images: Any, masks: Any, keys: Mapping[str, Any]) -> Self:
        for key in keys.keys() & {"sweep", "label", "dataset", "split", "images", "masks"}:
            raise InputError(f"{key}: `train` writes one model, and no more. Use `pixlabel run`.")
        keys = {key: _plain(value) for key, value in keys.items()}
        folds = keys.pop("folds", None)
        images, masks = _listed(images, "images"), _listed(masks, "masks")
        by_name = _names_many(images) or _names_many(masks)
        entry = {key: keys.pop(key) for key in DATASET_KEYS if key in keys}
        paths = {"images": _paths(images, by_name), "masks": _paths(masks, by_name)}
        entry |= {key: found or "arrays" for key, found in paths.items()}
        entry |= {"split": {"folds": folds}} if folds else {}
        config = {"datasets": {DATASET: entry}, "experiments": {EXPERIMENT: {"dataset": DATASET} | keys}}
        project, problems = parse(config), Problems()
        dataset = project.datasets[DATASET]
        assert isinstance(dataset, Dataset)
        if by_name:
            inventory(dataset)  # names all missing paths at once
            pairing = pair_dataset(dataset, problems)
        else:
            pairing = pair_in_order(_sources(images, "images"), _sources(masks, "masks"), dataset.field)
        entry.setdefault("split", _holding_back(len(pairing.masks)))
        dataset = dataset.model_copy(update=paths | {"split": Splits(**entry["split"])})
        return cls(config, dataset, project.experiments[0], pairing, problems)

    def train(self, scratch: Path, checkpoints: Path | None = None) -> tuple[Model, Callable[[], Tally]]:
        """The model, and a function that scores it."""
        truth, keys = scratch / "truth", self.experiment.keys
        survey = survey_pairs(self.pairing, self.dataset, truth, self.problems)
        survey = thinned(survey, truth, keys.training_images, keys.scribbles)
        announce(survey)

        def run(experiment: Experiment) -> tuple[Model, Callable[[], Tally]]:
            if (suited := experiment.suited_to(survey.profile())).reason:
                log.info(suited.reason)
            device = partial(using_device, keys.device, runs_networks=suited.needs.gpu)
            with device():
                model, score = Training(suited, survey, self.dataset.scale, truth, scratch, checkpoints).run()
            return model, device()(score)

        try:
            return run(self.experiment)
        except DownloadError:
            auto = self.experiment.classifier
            if not isinstance(auto, Auto) or auto.blend or "backbone" in auto.model_fields_set:
                raise
            log.warning("DINOv2 could not be downloaded, so auto does without it.")
            return run(replace(self.experiment, classifier=auto.model_copy(update={"tokens": False})))


def _holding_back(pairs: int) -> dict[str, float]:
    share = min(VALIDATION_SHARE, MOST_HELD_BACK / pairs) if pairs * VALIDATION_SHARE >= 1 else 0
    return {"train": 1 - share, "validation": share, "test": 0}


def _plain(value: Any) -> Any:
    """As a config file would give it."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | set):
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value


def _listed(given: Any, what: str) -> list[Any] | str:
    if isinstance(given, str | os.PathLike):
        return os.fspath(given)
    if hasattr(given, "shape") or not isinstance(given, Iterable) or isinstance(given, Mapping | Set):
        raise InputError(
            f"Give the {what} as a list: [array] for one, or list(array) for a stack of several."
        )
    return list(given)


def _names_many(given: list[Any] | str) -> bool:
    return isinstance(given, str) or any(
        isinstance(item, str | os.PathLike) and os.path.isdir(item) and not is_zarr(os.fspath(item))
        for item in given
    )


def _sources(given: Sequence[Any], what: str) -> list[Source]:
    return [as_source(item, f"{what}[{place}]") for place, item in enumerate(given)]


def _paths(given: list[Any] | str, by_name: bool) -> tuple[str, ...]:
    """What the dataset's `images` or `masks` holds. A list of classes is looked for beside these."""
    sources = _sources([given] if isinstance(given, str) else given, "")
    paths = [os.path.abspath(os.path.expanduser(file)) for source in sources for file in files_of(source)]
    if by_name and not all(map(files_of, sources)):
        raise InputError(
            "Arrays have no names to pair them with files by. Give two lists, in the same order."
        )
    return tuple(paths)
