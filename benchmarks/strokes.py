"""Scribbles as a person might draw them, from a full mask."""

from collections.abc import Iterable

import cv2
import numpy as np

from pixlabel.core.grid import VOID, Array

STROKES, LONGEST, WIDTH = 4, 60, 3
TURNS = np.array([0, 0.4, -0.4, 0.8, -0.8, 1.2, -1.2])  # radians, tried in this order at a border


def scribbled(truth: Array, seed: int) -> Array:
    """Four wandering strokes for each class, kept one pixel inside it where it is wide enough."""
    rng, strokes = np.random.default_rng(seed), np.full_like(truth, VOID)
    for label in np.unique(truth[truth != VOID]):
        own = (truth == label).astype(np.uint8)
        inner = cv2.erode(own, np.ones((3, 3), np.uint8))
        room = (inner if inner.sum() >= 0.1 * own.sum() else own).astype(bool)
        strokes[stroke(room, rng.choice(np.argwhere(room), STROKES), rng) & room] = label
    return strokes


def stroke(room: Array, starts: Iterable[Array], rng: np.random.Generator) -> Array:
    """What a brush covers whose middle wanders within `room`, from each of these pixels."""
    line = np.zeros(room.shape, np.uint8)
    for start in starts:
        line[tuple(_wander(room, start, rng).T)] = 1
    return cv2.dilate(line, np.ones((WIDTH, WIDTH), np.uint8)).astype(bool)


def _wander(room: Array, start: Array, rng: np.random.Generator) -> Array:
    path, heading = [start + 0.5], rng.uniform(0, 2 * np.pi)
    for _ in range(LONGEST - 1):
        headings = heading + rng.normal(0, 0.15) + TURNS
        steps = path[-1] + np.column_stack([np.sin(headings), np.cos(headings)])
        inside = [
            ((step >= 0) & (step < room.shape)).all() and room[tuple(step.astype(int))] for step in steps
        ]
        if not any(inside):
            break
        heading = headings[inside.index(True)]
        path.append(steps[inside.index(True)])
    return np.array(path, int)
