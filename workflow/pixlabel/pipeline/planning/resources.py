"""What a job asks a scheduler for: what its parts need, and more for the size of its input."""

import math
from dataclasses import dataclass

from pixlabel.config.parts import MOST_THREADS, Needs
from pixlabel.core.workload import DECODED_BYTES, SMALL_PLANE, working_bytes

MEGA = 1_000_000
FITTING = ("vocabulary", "train", "calibrate")
SURVEYED_AT_ONCE = 100 * MEGA
WORKER_MB = 50  # that a worker process takes before its first image


@dataclass(frozen=True)
class Load:
    pixels: int = 0  # of all the job's images
    largest: int = 0
    classes: int = 0


@dataclass(frozen=True)
class Resources:
    threads: int
    mem_mb: int  # with one thread
    thread_mb: int  # for each further one
    runtime: int  # minutes


def resources(step: str, load: Load, needs: Needs) -> Resources:
    threads = min(
        max(1, math.ceil(load.pixels / MEGA)), needs.fitting_threads if step in FITTING else MOST_THREADS
    )
    if step == "survey":  # each worker holds a whole image
        threads = min(threads, max(1, SURVEYED_AT_ONCE // max(load.largest, 1)))
        first = each = DECODED_BYTES * load.largest
    else:  # the threads of a large image share it
        first, each = working_bytes(load.largest), working_bytes(min(load.largest, SMALL_PLANE))
    samples_mb, minutes = 0, 10 + load.pixels / MEGA / 2 / threads
    if step in FITTING:  # these sample within a budget, so their needs level off
        samples_mb = min(150 * (1 + load.classes) * load.pixels // MEGA, needs.fitting_mb)
        minutes = min(10 + load.pixels / MEGA, 240) + needs.minutes
    return Resources(
        threads, needs.memory_mb + samples_mb + first // MEGA, WORKER_MB + each // MEGA, math.ceil(minutes)
    )
