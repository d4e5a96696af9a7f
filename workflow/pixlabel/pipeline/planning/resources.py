"""What a job asks a scheduler for, from the size of its input."""

import math
from dataclasses import dataclass

from pixlabel.core.workload import PIXELS_AT_ONCE

MEGA = 1_000_000
FITTING = ("vocabulary", "train", "calibrate")
SURVEYED_AT_ONCE = 30 * MEGA


@dataclass(frozen=True)
class Load:
    pixels: int = 0  # of all the job's images
    largest: int = 0


@dataclass(frozen=True)
class Resources:
    threads: int
    mem_mb: int
    runtime: int  # minutes


def resources(step: str, load: Load) -> Resources:
    threads = min(max(1, math.ceil(load.pixels / MEGA)), 16 if step == "train" else 8)
    # Each thread of these steps holds a whole image, or a whole tile.
    if step == "survey":
        threads = min(threads, max(1, SURVEYED_AT_ONCE // max(load.largest, 1)))
    elif step in FITTING:
        threads = min(threads, PIXELS_AT_ONCE // min(max(load.largest, 1), MEGA))
    at_once = min(threads * load.largest, PIXELS_AT_ONCE)
    mem_mb = 1000 + (300 * at_once + 15 * load.largest) // MEGA
    minutes = 10 + load.pixels / MEGA / 2 / threads
    if step in FITTING:  # these sample within a budget, so their needs level off
        mem_mb = max(mem_mb, min(1000 + 150 * load.pixels // MEGA, 4000))
        minutes = min(10 + load.pixels / MEGA, 240)
    return Resources(threads, mem_mb, math.ceil(minutes))
