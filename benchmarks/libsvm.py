"""The local SVM's labelling time beside LIBSVM's, with the same kernel and the same features."""

import time
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from sklearn.svm import SVC

from pixlabel.config.methods.local_global import LocalGlobal
from pixlabel.core.grid import VOID, Array, Grid, Window
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.features.hsv_lbp import HsvLbp
from pixlabel.parts.classifiers.local_svm import LocalSvm

Labelled = Sequence[tuple[Array, Array]]  # images and their labels
LIBSVM_REGIONS = 10_000  # its kernel matrix grows with their square
PART = LocalGlobal().part()


def measure(train: Labelled, test: Labelled) -> dict[str, float]:
    """CPU milliseconds for each test image, from its codes to the labels of its regions.

    Ours trains on every region and couples posteriors. LIBSVM trains on a sample, and only votes.
    """
    training, testing = _examples(train), _examples(test)
    class_pixels = np.array([np.bincount(labels.ravel(), minlength=VOID + 1)[:VOID] for _, labels in train])
    class_pixels = class_pixels[:, : np.flatnonzero(class_pixels.any(axis=0)).max() + 1]
    pixels = np.array([labels.size for _, labels in train])
    ours = LocalSvm.fit(TrainingSet(training, class_pixels, pixels), PART.settings)

    bags, labels = _sample(ours, training)
    kernel = _kernel_with(bags)
    libsvm = SVC(C=PART.settings["cost"] * ours.sizes.sum() / len(bags), kernel="precomputed")
    libsvm.fit(kernel(bags), labels)

    def by_libsvm(example: Example) -> Array:
        return libsvm.predict(
            kernel(ours.regions.bags(example.codes, example.window).reshape(-1, bags.shape[1]))
        )

    ours_ms = _milliseconds(lambda e: ours.log_probabilities(e.codes, e.window).argmax(axis=2), testing)
    libsvm_ms = _milliseconds(by_libsvm, testing)
    return {
        "local_svm_ms": ours_ms,
        "libsvm_ms": libsvm_ms,
        "speed_up": libsvm_ms / ours_ms,
        "local_svm_regions": int(ours.sizes.sum()),
        "libsvm_regions": len(bags),
    }


def _examples(pairs: Labelled) -> list[Example]:
    describe = HsvLbp(PART.inputs["hsv_lbp"].settings)
    return [
        Example(
            Codes(labels.shape, {"hsv_lbp": Grid(describe(image), 1)}.__getitem__),
            Window.whole(image.shape),
            labels,
        )
        for image, labels in pairs
    ]


def _sample(svm: LocalSvm, examples: Sequence[Example]) -> tuple[Array, Array]:
    bags, labels = map(np.concatenate, zip(*map(svm.regions.labelled, examples), strict=True))
    picked = np.random.default_rng(0).permutation(len(bags))[:LIBSVM_REGIONS]
    return bags[picked], labels[picked]


def _kernel_with(training: Array) -> Callable[[Array], Array]:
    """Histogram intersection as a sparse product of thermometer codes."""
    transposed = _thermometer_codes(training).T.tocsr()
    return lambda bags: (_thermometer_codes(bags) @ transposed).toarray()


def _thermometer_codes(bags: Array) -> sparse.csr_array:
    count, votes = bags.shape
    bins, places = np.sort(bags, axis=1).astype(np.int32), np.arange(votes, dtype=np.int32)
    firsts = np.maximum.accumulate(places * (np.diff(bins, axis=1, prepend=-1) > 0), axis=1)
    columns = bins * votes + places - firsts
    starts = np.arange(count + 1, dtype=np.int32) * votes
    return sparse.csr_array((np.ones(bags.size), columns.ravel(), starts), shape=(count, votes << 16))


def _milliseconds(label: Callable[[Example], Array], examples: Sequence[Example]) -> float:
    label(examples[0])  # compiles
    start = time.process_time()
    for example in examples:
        label(example)
    return 1000 * (time.process_time() - start) / len(examples)
