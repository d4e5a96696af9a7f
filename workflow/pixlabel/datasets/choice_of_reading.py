"""How a dataset's images are read, decided from its training images."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from pixlabel.config.dataset import Dataset
from pixlabel.core.grid import VOID, Array
from pixlabel.core.problems import Problems, counted, some
from pixlabel.datasets.band_names import split_band
from pixlabel.datasets.inspection import ImageFacts
from pixlabel.datasets.masks.legend import Legend
from pixlabel.io.bands import Bands
from pixlabel.io.formats import is_dicom
from pixlabel.io.normalising import Levels
from pixlabel.io.rasters.opening import stated_axes
from pixlabel.io.reading import Normalisation, Reading
from pixlabel.io.sources import BandFiles, Piece, Source

MOST_BANDS_THAT_DRIFT = 16  # more are a spectrum, whose shape is the measurement
CLEARLY_BETTER = 1.5  # by how much the unusual way must part the classes better
STEPS_IN_A_RANGE = 32  # black and white are rounded to these, so that one more image seldom changes them


def choose_reading(
    images: Mapping[Source, ImageFacts], training: Sequence[Source], dataset: Dataset, legend: Legend
) -> Reading:
    facts = [images[source] for source in training]
    reading = _with_bands(Reading(dataset.channels, axes=dataset.axes), images, training)
    if dataset.axes:
        reading = replace(reading, overruled=tuple(sorted(set(map(stated_axes, images)))))
    if sizes := [size for each in facts if (size := each.geometry.pixel_size)]:
        reading = replace(reading, pixel_size=float(f"{median(sizes):.3g}"))
    if all(aspects := [each.aspect or 0 for each in facts]):
        reading = replace(reading, aspect=float(f"{median(aspects):.3g}"))
    whites = {each.white for each in facts}
    deep_whites = whites - {255}
    eight_bits = pictures = None not in whites and len(deep_whites) <= 1
    as_pictures = replace(reading, bands=None, white=next(iter(deep_whites), None))
    if pictures and dataset.normalise == "auto" and any(each.levels is None for each in facts):
        return as_pictures
    pictures &= not (reading.aspect and reading.bands == 1)  # three copies of a volume would be a waste
    levels = [
        each.levels or Levels.of(Bands.of(source, reading, any_count=True))
        for source, each in zip(training, facts, strict=True)
    ]
    once = _fitted(levels, 3 if pictures or reading.bands is None else reading.bands)
    if dataset.normalise == "auto":
        means_something = (
            eight_bits
            or (reading.bands or 0) > MOST_BANDS_THAT_DRIFT
            or any(each.geometry.place for each in facts)
        )
        per_image = _is_better_per_image(facts, levels, once, legend, usually=not means_something)
        if pictures and not per_image:
            return as_pictures
    else:
        per_image = dataset.normalise == "image"
    return replace(
        reading, bands=None if pictures else reading.bands, normalisation=replace(once, per_image=per_image)
    )


def _with_bands(reading: Reading, images: Mapping[Source, ImageFacts], training: Sequence[Source]) -> Reading:
    """Grey may stand beside RGB. Otherwise all images have the same bands."""
    problems, counts = Problems(), Counter(each.bands_in_file for each in images.values())
    usual, in_use = counts.most_common(1)[0][0], {each.bands for each in images.values()}
    grey_or_rgb = counts.keys() <= {1, 3}
    names: dict[Source, tuple[str, ...]] = {
        source: tuple(split_band(file)[1] for file in source)
        for source in (each.whole if isinstance(each, Piece) else each for each in images)
        if isinstance(source, BandFiles) and not is_dicom(source[0])
    }
    usual_names = Counter(names.values()).most_common(1)[0][0] if names else ()
    for source, each in images.items():
        if each.bands_in_file != usual and not (grey_or_rgb or reading.channels):
            problems.add(
                "images with other bands",
                f"{source} has {counted(each.bands_in_file, 'band')}, but most images have {usual}. "
                "Leave it out, or choose with `channels`.",
            )
        elif (
            names.get(source, usual_names) != usual_names
            and len(set(usual_names)) > 1
            and set(names[source]) & set(usual_names)
        ):
            problems.add(
                "images with other bands",
                f"{source} has the bands {some(names[source])}, but most images have {some(usual_names)}.",
            )
    problems.raise_if_any()
    mixed = len(in_use) > 1 or (grey_or_rgb and len(counts) > 1)
    return replace(
        reading,
        bands=None if mixed and in_use <= {1, 3} else max(in_use),
        bands_in_file=usual if reading.channels and len(counts) == 1 and not grey_or_rgb else None,
        band_names=usual_names if len(set(usual_names)) == len(usual_names) else (),
    )


def _fitted(levels: Sequence[Levels], bands: int) -> Normalisation:
    lows, highs, noises = (
        np.array([np.resize(values, bands) for values in each]) for each in zip(*levels, strict=True)
    )
    low, high = (
        np.quantile(lows, 0.1, axis=0, method="lower"),
        np.quantile(highs, 0.9, axis=0, method="higher"),
    )
    # A flat band has no range of its own.
    spans = np.where(high > low, high - low, np.maximum(np.abs(low), 1))
    step = 2.0 ** np.floor(np.log2(spans)) / STEPS_IN_A_RANGE
    black, white = np.round(low / step) * step, np.round((low + spans) / step) * step
    contrast = np.median(np.divide(highs - lows, noises, out=np.ones_like(noises), where=noises > 0), axis=0)
    rounded = 2 ** (np.round(2 * np.log2(np.maximum(contrast, 1))) / 2)
    return Normalisation(False, *(tuple(each.tolist()) for each in (black, white, rounded)))


def _is_better_per_image(
    facts: Sequence[ImageFacts],
    levels: Sequence[Levels],
    once: Normalisation,
    legend: Legend,
    *,
    usually: bool,
) -> bool:
    fixed = np.array(once.black), np.array(once.white)
    each = _separation(facts, [own.range(np.array(once.contrast)) for own in levels], legend)
    together = _separation(facts, [fixed] * len(facts), legend)
    return together < CLEARLY_BETTER * each if usually else each > CLEARLY_BETTER * together


def _separation(facts: Sequence[ImageFacts], ranges: Sequence[tuple[Array, Array]], legend: Legend) -> float:
    """Fisher's ratio, over all bands: how far the classes lie apart, against how much each varies."""
    by_class = defaultdict(list)
    for each, (black, white) in zip(facts, ranges, strict=True):
        span = np.where(white > black, white - black, 1)
        for value, (middle, spread) in each.brightness.items():
            if (label := legend.label_of(value)) not in (None, VOID):
                by_class[label].append(((middle - black) / span, spread / span))
    if len(by_class) < 2:
        return 1.0
    measured = [np.array(rows) for rows in by_class.values()]  # (images, 2, bands) for each class
    between = np.var([rows[:, 0].mean(axis=0) for rows in measured], axis=0)
    within = np.mean(
        [rows[:, 0].var(axis=0) + np.square(rows[:, 1]).mean(axis=0) for rows in measured], axis=0
    )
    # The constant keeps chance from deciding where brightness parts nothing.
    return float(np.mean(between / (within + 1e-4))) + 0.2
