"""What the survey understood, for the terminal."""

import logging
from collections import Counter

from pixlabel.core.problems import counted
from pixlabel.core.splits import SPLITS
from pixlabel.datasets.records import Survey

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
    if reading.white is not None:
        lines.append(f"Images deeper than 8 bits: black is {reading.black:g}, white {reading.white:g}.")
    return "\n".join(lines)
