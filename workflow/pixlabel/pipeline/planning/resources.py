"""What a job asks a scheduler for: what its parts need, and more for the size of its input."""

import math
from dataclasses import dataclass

from pixlabel.config.parts import Needs
from pixlabel.core.workload import PIXELS_AT_ONCE, SCORES_PER_TILE, TILES_AT_ONCE, fitting_threads

MEGA = 1_000_000
FITTING = ("vocabulary", "train", "calibrate")
SURVEYED_AT_ONCE = 30 * MEGA


@dataclass(frozen=True)
class Load:
    pixels: int = 0  # of all the job's images
    largest: int = 0
    classes: int = 0


@dataclass(frozen=True)
class Resources:
    threads: int
    mem_mb: int
    runtime: int  # minutes


def resources(step: str, load: Load, needs: Needs) -> Resources:
    threads = min(max(1, math.ceil(load.pixels / MEGA)), needs.threads)
    if step == "survey":  # each thread holds a whole image
        threads = min(threads, max(1, SURVEYED_AT_ONCE // max(load.largest, 1)))
    elif step in FITTING:
        threads = min(threads, fitting_threads(load.largest))
    at_once = min(threads * load.largest, PIXELS_AT_ONCE)
    working_mb = (300 * at_once + 15 * load.largest) // MEGA
    working_mb += min(12 * load.classes * at_once, 18 * SCORES_PER_TILE * min(threads, TILES_AT_ONCE)) // MEGA
    minutes = 10 + load.pixels / MEGA / 2 / threads
    if step in FITTING:  # these sample within a budget, so their needs level off
        working_mb = max(working_mb, min(150 * (1 + load.classes) * load.pixels // MEGA, needs.fitting_mb))
        minutes = min(10 + load.pixels / MEGA, 240) + needs.minutes
    return Resources(threads, needs.memory_mb + working_mb, math.ceil(minutes))
