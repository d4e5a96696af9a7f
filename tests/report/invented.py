"""Results with real files behind them, from a labeller that mislabels a known share of each image."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from pixlabel.core.grid import VOID
from pixlabel.datasets.records import Sample, Survey
from pixlabel.evaluate.metrics import Tally, confusion
from pixlabel.io.label_files import read_labels, write_labels
from pixlabel.io.reading import Reading
from pixlabel.report.result import STEPS, Result

HEIGHT, WIDTH = 21, 40  # the last row is void


@dataclass(frozen=True)
class Dataset:
    name: str
    folder: Path
    survey: Survey

    @classmethod
    def striped(cls, folder, name="streets", classes=("sky", "road", "tree"), names=None, splits=None):
        """Image i is three upright stripes, of classes i, i + 1 and i + 2."""
        splits = splits or ["train", "validation", "validation", "test", "test", "test", "test"]
        names = names or [f"image{index}" for index in range(len(splits))]
        colours = np.random.default_rng(0).integers(30, 255, (len(classes), 3), np.uint8)
        folder.mkdir(exist_ok=True)
        samples = []
        for index, (image_name, split) in enumerate(zip(names, splits, strict=True)):
            labels = np.tile((index + np.arange(WIDTH) * 3 // WIDTH) % len(classes), (HEIGHT, 1))
            photo = folder / f"photo{index}.png"
            Image.fromarray(colours[labels] - np.uint8(4 * index % 30)).save(photo)
            labels[-1] = VOID
            write_labels(folder / f"{index}.png", labels, colours.tolist())
            pixels = tuple(np.bincount(labels[:-1].ravel(), minlength=len(classes)).tolist())
            samples.append(
                Sample(image_name, str(photo), "", f"d{index}", str(index), split, HEIGHT, WIDTH, pixels)
            )
        survey = Survey(tuple(classes), tuple(map(tuple, colours.tolist())), Reading(), tuple(samples), ())
        return cls(name, folder, survey)

    def result(self, name, test=0.8, validation=0.8, **fields):
        """`test` and `validation` are pixel accuracies in steps of 0.05: one in all, or one an image."""
        class_count = len(self.survey.classes)
        paths, tallies = {}, {}
        for split, accuracies in {"test": test, "validation": validation}.items():
            samples = [sample for sample in self.survey.samples if sample.split == split]
            matrices = []
            for sample, accuracy in zip(samples, np.broadcast_to(accuracies, len(samples)), strict=True):
                truth = read_labels(self.folder / f"{sample.labels_digest}.png")
                right_rows = round(accuracy * (HEIGHT - 1))
                labels = np.vstack([truth[:right_rows], (truth[right_rows:] + np.int64(1)) % class_count])
                paths[sample.name] = self.folder / f"{sample.labels_digest}-{right_rows}.png"
                write_labels(paths[sample.name], labels, self.survey.colours)
                matrices.append((sample.name, confusion(truth, labels.astype(np.uint8), class_count)))
            tallies[split] = Tally.of(matrices, class_count)
        result = Result(
            name=name,
            dataset=self.name,
            method="textonboost",
            settings={"prior": "none", "consistency": "none"},
            entries=({"images": "photos"}, {"dataset": self.name}),
            survey=self.survey,
            trained_on=4,
            labels=paths,
            truth=self.folder,
            seconds={step: 1.5 * (index + 1) for index, step in enumerate(STEPS)},
            training_seconds=10.0,
            labelling_seconds=0.025,
            **tallies,
        )
        return replace(result, **fields)
