"""The head of `dinov2`: one network classifies patches, and a second brings its verdict to the pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from pixlabel.core.grid import VOID, Array, Window, cell_counts
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.core.threads import thread_map
from pixlabel.core.workers import process_map
from pixlabel.learn.budget import within_budget
from pixlabel.learn.network import Network, softmax
from pixlabel.parts.classifiers.pixel_head import PixelHead, coarse_window

if TYPE_CHECKING:
    from pixlabel.config.methods.dinov2 import PatchNetworkSettings

DRAWS = 4  # labels that stand for a patch's mixture of classes
SQUARE = 6  # patches along a square of the chessboard whose colours are the two folds
FLOOR = 1e-4  # a verdict's least probability: smaller ones say nothing more, but would dominate the inputs


@dataclass(frozen=True)
class PatchNetwork:
    patches: Network
    pixels: PixelHead
    stride: ClassVar[int] = 1

    @classmethod
    def fit(cls, training: TrainingSet, settings: "PatchNetworkSettings") -> Self:
        patches, *without_fold = fit_patch_networks(training, settings)

        def held_out(index: int, example: Example) -> Array:
            """Verdicts that are as fallible as on a new image, or the pixel head would ignore its cues."""
            features = features_around(example.codes, example.window)
            even, odd = (verdicts(network, features) for network in without_fold)
            return np.where(folds(index, example)[..., None], odd, even)

        stride = training.examples[0].codes["tokens"].stride
        return cls(patches, PixelHead.fit(training, held_out, stride, settings, weight_decay=1.0))

    def calibrated(self, examples: Sequence[Example], settings: None = None) -> Self:
        def coarse(_: int, example: Example) -> Array:
            return verdicts(self.patches, features_around(example.codes, example.window))

        return replace(self, pixels=self.pixels.calibrated(examples, coarse, blend=True))

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        coarse = verdicts(self.patches, features_around(codes, window))
        return self.pixels.log_probabilities(coarse, codes, window)


def cells_around(codes: Codes, window: Window) -> Window:
    return coarse_window(window, codes.shape, codes["tokens"].stride)


def features_around(codes: Codes, window: Window) -> Array:
    """Over the window's `coarse_window`: each patch's token, and the sum of the 3 × 3 around it."""
    grid, inner = codes["tokens"], cells_around(codes, window)
    outer = cells_around(codes, inner)
    tokens = grid.over(outer).astype(np.float32)
    padded = np.pad(tokens, [(1, 1), (1, 1), (0, 0)], "edge")
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    around = rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
    return np.dstack([tokens, around])[inner.within(outer).slices(grid.stride)]


def verdicts(network: Network, features: Array) -> Array:
    """(rows, columns, classes) log-probabilities."""
    logits = network(features.reshape(-1, features.shape[2]))
    return np.log(softmax(logits) + FLOOR).reshape(*features.shape[:2], -1)


def folds(index: int, example: Example) -> Array:
    """Which patches of the `coarse_window` are odd. Folds of whole images would each lack rare classes."""
    cells = cells_around(example.codes, example.window).slices(example.codes["tokens"].stride)
    rows, columns = np.ogrid[cells]
    return (index + rows // SQUARE + columns // SQUARE) % 2 == 1


def fit_patch_networks(training: TrainingSet, settings: "PatchNetworkSettings") -> list[Network]:
    """Three networks: on all patches, on all but the even fold, and on all but the odd fold."""
    features, labels, odd = labelled_patches(training, settings.memory_mb, settings.seed)
    class_weights = np.maximum(training.class_pixels.sum(axis=0), 1) ** -settings.class_balance

    def fit(chosen: Array | slice) -> Network:
        # Few images give many patches that are much alike, so the regularisation is strong.
        return Network.fit(
            features[chosen],
            labels[chosen],
            class_weights,
            hidden=(64,),
            shortcuts=features.shape[1],
            steps=settings.head_steps // 2 + 1,
            dropout=0.6,
            learning_rate=0.003,
            weight_decay=3.0,
            seed=settings.seed,
        )

    def teaches(fold: Array) -> bool:
        """In a small image, a fold may hold little but the ground. Its verdicts would only mislead."""
        return 2 * len(np.unique(labels[fold])) > len(np.unique(labels))

    everything = slice(None)
    return list(
        process_map(fit, [everything, *(kept if teaches(kept) else everything for kept in (odd, ~odd))])
    )


def labelled_patches(training: TrainingSet, memory_mb: int, seed: int) -> tuple[Array, ...]:
    """The features, (n, DRAWS) labels and folds of the patches that hold labels."""
    first = training.examples[0].codes["tokens"]
    patches = np.minimum(training.pixels / first.stride**2, training.class_pixels.sum(axis=1))
    # Two tokens' worth, held twice while the pieces are joined.
    costs = patches * 4 * first.values[0, 0].nbytes

    def sample(index: int) -> tuple[Array, Array, Array]:
        example = training.examples[index]
        cells = cells_around(example.codes, example.window)
        labels = np.full(cells.shape, VOID, np.uint8)
        labels[example.window.within(cells).slices()] = example.labels
        present = np.flatnonzero(training.class_pixels[index]).astype(np.uint8)
        counts = cell_counts(labels, first.stride, present)
        labelled = counts.any(axis=2)
        features = features_around(example.codes, example.window)[labelled].astype(np.float16)
        drawn = draw(counts[labelled], np.random.default_rng([seed, index]))
        return features, present[drawn], folds(index, example)[labelled]

    chosen = within_budget(training.class_pixels, costs, memory_mb * 2**20, seed=seed)
    chosen = chosen[patches[chosen] > 0]
    return tuple(map(np.concatenate, zip(*thread_map(sample, chosen.tolist()), strict=True)))


def draw(counts: Array, rng: np.random.Generator) -> Array:
    """(n, DRAWS) columns of each row, in proportion to its counts, by systematic sampling."""
    running = counts.cumsum(axis=1)
    quantiles = (np.arange(DRAWS) + rng.random((len(counts), 1))) / DRAWS
    return (running[:, None] <= (quantiles * running[:, -1:])[..., None]).sum(axis=2)
