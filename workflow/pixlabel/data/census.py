"""Which values occur in a whole set of masks."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from pixlabel.data.annotations import MaskSource, Shape
from pixlabel.data.masks import Ink
from pixlabel.data.noise import CLOSE, Findings, distances, examine
from pixlabel.errors import InputError
from pixlabel.grid import Array


def inspect_mask(source: MaskSource, image: str, shape: Shape | None) -> Findings:
    """Read a mask, and check it against the size of its image if that is known."""
    mask = source.read(shape)
    height, width = mask.codes.shape
    if shape and shape != (height, width):
        remedy = (
            "Images are turned as their EXIF tag says: turn the mask too."
            if shape == (width, height)
            else ("Save the mask at the image's size.")
        )
        raise InputError(
            f"{source.title} is {width}×{height}, but {image} is {shape[1]}×{shape[0]}. {remedy}"
        )
    return examine(mask, source.title)


class Census:
    def __init__(self) -> None:
        self.pixels: Counter[Ink] = Counter()
        self.example: dict[Ink, str] = {}
        self._slack: dict[Ink, int] = {}  # holds the values that are clear in some file

    def add(self, findings: Findings, file: str) -> None:
        for ink, count in (findings.clear | findings.faint).items():
            self.pixels[ink] += count
            self.example.setdefault(ink, file)
        for ink in findings.clear:
            self._slack[ink] = min(findings.slack, self._slack.get(ink, findings.slack))

    def __add__(self, other: "Census") -> "Census":
        both = Census()
        both.pixels = self.pixels + other.pixels
        both.example, both._slack = other.example | self.example, other._slack | self._slack
        return both

    def unexplained(self, is_declared: Callable[[Ink], bool], declared: list[Ink]) -> list[Ink]:
        """The values that are neither declared nor noise, commonest first."""
        known = [ink for ink in self.pixels if is_declared(ink)]
        anchors = [ink.point for ink in known + declared if ink.name is None]
        found = []
        for ink, _ in self.pixels.most_common():
            if ink in self._slack and not is_declared(ink):
                slack = self._slack[ink]
                if not (slack and anchors and _distances(ink, anchors).min() <= slack):
                    found.append(ink)
                    anchors.append(ink.point)
        anchors = list({ink.point for ink in known + found})
        faint = [ink for ink in self.pixels if ink not in self._slack and not is_declared(ink)]
        return found + [ink for ink in faint if not _is_stray(ink, anchors)]


def _distances(ink: Ink, points: list[tuple[int, int, int]]) -> Array:
    return distances(np.array([ink.point]), np.array(points))[0]


def _is_stray(ink: Ink, anchors: list[tuple[int, int, int]]) -> bool:
    """Beside 0 and 255, a thin 1 is noise. Beside 0 and 2, or 0 alone, it is a scribble of a class."""
    if len(anchors) < 2:
        return False
    nearest, second = np.sort(_distances(ink, anchors))[:2]
    return bool(second - nearest >= CLOSE)
