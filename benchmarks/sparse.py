"""`quick` from strokes, polygons and single fields, beside the forests that are usual for each."""

import os
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from benchmarks.harness import show
from benchmarks.strokes import scribbled
from PIL import Image
from scipy import ndimage
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

import pixlabel
from pixlabel.core.grid import VOID, Array
from pixlabel.datasets.masks.sources import mask_source
from pixlabel.evaluate.metrics import Tally, confusion
from pixlabel.io.rasters.opening import open_raster
from pixlabel.io.sources import BandFiles

DATA = Path(os.environ["PIXLABEL_DATA"])
SCRIBBLED = ("drive", "isbi", "cracks", "alloy")
IMAGES, SEEDS = 8, 3  # of each set, and for each image
DRAWS = 10  # of the polygons or fields that are held out

Labeller = Callable[[Array], Array]
"""From sparse labels to those of the whole image."""
Trial = tuple[Array, Array, Labeller, Labeller]  # what to learn from, what to score on, the peer, and ours


def main(options: Namespace, split: str = "test", method: str = "quick") -> None:
    show("From strokes: mean IoU", (_row(name, strokes(name, split, method)) for name in SCRIBBLED))
    show("Land cover: mean IoU", (_row(title, trials) for title, trials in land_cover(method).items()))


def strokes(name: str, split: str, method: str) -> Iterator[Trial]:
    files = sorted((DATA / name / split / "images").iterdir())
    for number, file in enumerate(files[:: max(1, len(files) // IMAGES)][:IMAGES]):
        image = np.atleast_3d(np.array(Image.open(file)))
        truth = np.array(Image.open(file.parent.with_name("masks") / f"{file.stem}.png"))

        def peer(labels: Array, image: Array = image) -> Array:
            return scikit_image_forest(image)(labels)

        for seed in range(SEEDS):
            yield scribbled(truth, SEEDS * number + seed), truth, peer, _ours(image, method)


def land_cover(method: str) -> dict[str, list[Trial]]:
    """The peer is 100 trees on a pixel's bands. Half of each class's polygons or fields are held out."""
    files = BandFiles(sorted(map(str, DATA.glob("landsat/lsat7*.tif"))))
    raster = open_raster(files)
    bands, valid = raster.whole()

    def on_the_scene(file: str) -> Array:
        mask = mask_source(str(DATA / "landsat" / file), "id").read(raster.geometry)
        numbers = mask.translated(np.array([value.number for value in mask.mask_values]))
        return np.where(valid & (numbers > 0), numbers, VOID).astype(np.uint8)

    polygons, rivals = on_the_scene("landsat96_polygons.shp"), (_forest(bands, 100), _ours(files, method))
    cube, crops = (np.load(DATA / f"pines/Indian_pines_{name}.npy") for name in ("corrected", "gt"))
    crops, crop_rivals = (
        np.where(crops == 0, VOID, crops).astype(np.uint8),
        (_forest(cube, 100), _ours(cube, method)),
    )
    return {
        "landsat, unseen polygons": [(*_halves(polygons, seed), *rivals) for seed in range(DRAWS)],
        "landsat, strata.tif": [(polygons, on_the_scene("strata.tif"), *rivals)],
        "pines, unseen fields": [(*_halves(crops, seed), *crop_rivals) for seed in range(DRAWS)],
    }


def _halves(labels: Array, seed: int) -> tuple[Array, Array]:
    """Whole regions to learn from, and the others. A class with one region is learnt, and not scored."""
    rng, held_out = np.random.default_rng(seed), np.zeros(labels.shape, bool)
    for label in np.unique(labels[labels != VOID]):
        regions, count = ndimage.label(labels == label, np.ones((3, 3)))
        held_out |= np.isin(regions, 1 + rng.permutation(count)[: count // 2])
    return np.where(held_out, np.uint8(VOID), labels), np.where(held_out, labels, np.uint8(VOID))


def scikit_image_forest(image: Array) -> Labeller:
    """The peer for strokes: its filters under 50 trees."""
    return _forest(multiscale_basic_features(image, sigma_min=1, sigma_max=16, channel_axis=2, workers=1), 50)


def mean_iou(truth: Array, predicted: Array) -> float:
    return 100 * Tally.of([("", confusion(truth, predicted, VOID))], VOID).scores()["mean_iou"]


def _forest(features: Array, trees: int) -> Labeller:
    def label(labels: Array) -> Array:
        forest = RandomForestClassifier(trees, random_state=0).fit(
            features[labels != VOID], labels[labels != VOID]
        )
        return forest.predict(features.reshape(labels.size, -1)).reshape(labels.shape)

    return label


def _ours(image: object, method: str) -> Labeller:
    def label(labels: Array) -> Array:
        model = pixlabel.train([image], [labels], method, void=VOID, threads=1)
        numbers = np.full(VOID + 1, VOID, np.uint8)
        numbers[: len(model.classes)] = list(map(int, model.classes))
        return numbers[model.label(image, threads=1)]

    return label


def measured(trials: Iterator[Trial] | list[Trial]) -> Array:
    """(2, 2): the mean IoU in percent and the CPU seconds, of the peer and of ours."""

    def one(labeller: Labeller, given: Array, truth: Array) -> tuple[float, float]:
        start = time.process_time()
        predicted, seconds = labeller(given), time.process_time() - start
        return mean_iou(truth, predicted), seconds

    return np.mean(
        [[one(labeller, given, truth) for labeller in rivals] for given, truth, *rivals in trials], axis=0
    )


def _row(title: str, trials: Iterator[Trial] | list[Trial]) -> dict[str, object]:
    (theirs, their_seconds), (ours, our_seconds) = measured(trials)
    return {
        "Set": title,
        "The forest": f"{theirs:.1f}",
        "Ours": f"{ours:.1f}",
        "Lead": f"{ours - theirs:+.1f}",
        "CPU s to train and label: forest / ours": f"{their_seconds:.1f} / {our_seconds:.1f}",
    }
