"""Recognising what pixlabel wrote, so that a search for inputs passes over it."""

import os
from collections.abc import Collection
from contextlib import suppress

AREAS, OBJECTS = "areas.csv", "objects.csv"
AREAS_COLUMNS = ("image", "class", "pixels", "share", "uncertainty", "area", "unit")
STATE = ".pixlabel"  # in a results folder
BATCHES = ".pixlabel-batches"  # in the folder of `pixlabel label`
KEPT = "kept"  # what had to make way, and may be the user's work
CACHE_TAG = "CACHEDIR.TAG"  # backup programs know this convention too
CACHE_SIGNATURE = "Signature: 8a477f597d28d172789f06886806bc55\n"


def is_areas_table(path: str | os.PathLike[str]) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        # A table of the first release ends before `area`.
        return tuple(file.readline(100).decode(errors="replace").rstrip().split(",")) in (
            AREAS_COLUMNS,
            AREAS_COLUMNS[:5],
        )
    return False


def own_entries(folder: str, names: Collection[str]) -> Collection[str]:
    """Which of a folder's entries are our outputs."""
    if STATE in names or CACHE_TAG in names:
        return names
    if BATCHES in names or (AREAS in names and is_areas_table(os.path.join(folder, AREAS))):
        return AREAS, OBJECTS, KEPT, "labels", "overlays", "probabilities", "objects"
    return ()
