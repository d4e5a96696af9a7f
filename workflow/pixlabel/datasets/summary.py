"""What the survey understood, for the terminal."""

import logging
from collections import Counter
from collections.abc import Iterator

from pixlabel.core.problems import counted, some
from pixlabel.core.splits import SPLITS
from pixlabel.core.units import length_text
from pixlabel.datasets.records import Survey
from pixlabel.io.reading import Reading

log = logging.getLogger(__name__)


def announce(survey: Survey) -> None:
    log.info(summary(survey))
    for note in survey.notes:
        log.warning(note)


def summary(survey: Survey) -> str:
    samples, reading = survey.samples, survey.reading
    sizes = Counter(sample.split for sample in samples)
    area = sum(sample.area for sample in samples)
    width = max(len(name) for name in (*survey.classes, "(void)"))
    lines = [
        f"{counted(len(samples), 'image')} with masks: " + ", ".join(f"{sizes[s]:,} {s}" for s in SPLITS),
        f"{counted(len(survey.classes), 'class')}, with their share of the pixels, and their images:",
        f"  {'':{width}}  {'pixels':>7}" + "".join(f"{split:>12}" for split in SPLITS),
    ]
    for label, name in enumerate(survey.classes):
        share = sum(sample.class_pixels[label] for sample in samples) / area
        images = Counter(sample.split for sample in samples if sample.class_pixels[label])
        lines.append(f"  {name:{width}}  {share:7.2%}" + "".join(f"{images[split]:12,}" for split in SPLITS))
    lines.append(
        f"  {'(void)':{width}}  {1 - sum(sum(sample.class_pixels) for sample in samples) / area:7.2%}"
    )
    lines += [f"They are scored by {len(survey.folds)} folds."] if survey.folds else []
    lines += _how_images_are_read(reading)
    return "\n".join(lines)


def _how_images_are_read(reading: Reading) -> Iterator[str]:
    if reading.band_names:
        yield f"Each image has a file for each band: {some(reading.band_names, 20)}."
    if reading.normalisation:
        bands = "the band" if reading.bands == 1 else f"each of {reading.bands or 3} bands"
        way, other = (
            ("in each image, so brightness may drift", "once")
            if reading.normalisation.per_image
            else ("once, so brightness keeps its meaning", "image")
        )
        yield f"The range of {bands} is fitted {way}. `normalise: {other}` changes that."
    if reading.aspect:
        yield f"The images are volumes. Their slices lie {reading.aspect:g} pixel widths apart."
    if reading.pixel_size:
        yield f"Pixels are {length_text(reading.pixel_size)} wide. Images with others are resampled."
