"""All that the window can do. No call waits for slow work: its results arrive as news, from other threads."""

import math
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from pixlabel.api.model import Model, load
from pixlabel.core.borrowing import borrowing_threads
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Window
from pixlabel.core.threads import thread_map
from pixlabel.core.workload import TILE_BYTES
from pixlabel.io.bands import Bands
from pixlabel.paint.background import Background
from pixlabel.paint.best_model import train_best
from pixlabel.paint.canvas import Canvas, Sheet, Tile, middle_of
from pixlabel.paint.features import TileFeatures
from pixlabel.paint.learner import Learner
from pixlabel.paint.project import Project
from pixlabel.paint.strokes import Strokes, has_strokes

MOST_JUDGED = 200  # images, for one offer


@dataclass(frozen=True)
class Opened:
    canvas: Canvas
    limits: list[tuple[float, float]]


@dataclass(frozen=True)
class Shown:
    sheet: Sheet
    pixels: Array


@dataclass(frozen=True)
class Thumbnail:
    image: str
    pixels: Array


@dataclass(frozen=True)
class Predicted:
    tile: Tile
    numbers: Array


@dataclass(frozen=True)
class Offered:
    image: str


News = Opened | Shown | Thumbnail | Predicted | Offered | str


class Painting:
    def __init__(self, project: Project, tell: Callable[[News], None], cores: int) -> None:
        self.project, self._tell, self._cores = project, tell, cores
        self._lock = FileLock(project.state / "painting.lock", thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another window is painting into {project.folder}. Close it first.") from None
        self._threads = [Background(tell) for _ in range(6)]
        self._showing, self._sketching, self._learning, self._saving, self._offering, self._training = (
            self._threads
        )
        self._strokes: dict[str, Strokes] = {}
        self._opening = threading.Lock()
        self._wanted = ""  # the image that was last asked for
        self._canvas: Canvas | None = None
        self._sheet: Sheet | None = None
        self._view = Window(0, 0, 0, 0)
        self._model: Model | None = None
        self._learner: tuple[Learner, Model | None] | None = None
        self._changes, self._learnt = 0, -1
        self._predicted: set[Tile] = set()

    def open(self, image: str) -> None:
        def job() -> None:
            canvas = Canvas(image, self.project.images[image], self.project.dataset)
            self._strokes_on(image)
            self._canvas, self._sheet = canvas, None
            self._tell(Opened(canvas, canvas.limits()))

        self._wanted = image
        self._showing.run(job)

    def look_at(self, image: str, plane: int, view: Window) -> None:
        """The window calls this after `Opened`, and whenever its slice or its camera moves."""
        if (canvas := self._canvas) is None or not canvas.name == image == self._wanted:
            return
        self._view, sheet = view, canvas.sheet(plane, view)

        def job() -> None:
            if (earlier := self._sheet) != sheet:
                self._tell(Shown(sheet, canvas.pixels(sheet)))
                self._sheet, self._predicted = sheet, set()
                if canvas.is_large and (earlier is None or earlier.plane != plane):
                    self._sketching.run(lambda: self._sketch(canvas, plane))
            self._learning.run(self._follow)

        self._showing.run(job)

    def strokes_on(self, sheet: Sheet) -> Array:
        return self._strokes[sheet.image].on(sheet)

    def paint(self, sheet: Sheet, numbers: Array) -> None:
        """Takes the sheet's strokes after each change."""
        if self._strokes[sheet.image].paint(sheet, numbers):
            self._changes += 1
            self._learning.run(self._follow)
            self._saving.run(self._save)

    def start_from(self, path: Path) -> None:
        model = load(path).reading_with(self.project.dataset.channels, self.project.dataset.axes)
        shown = self.project.images[self._wanted or next(iter(self.project.images))]
        Bands.of(shown, model.reading)  # refuses a model of other bands
        for name in model.classes:
            if name not in self.project.classes:
                self.project.name_class(name)
        self._model = model
        self._learning.run(self._follow)

    def offer(self) -> None:
        """The image without strokes that the learner is least sure of."""
        self._offering.run(self._offer)

    def train_best(self) -> None:
        def job() -> None:
            self._saving.wait()
            self._tell("Training the best model. You can go on painting, or close the window.")
            self._tell(train_best(self.project, self._cores))

        if not self._training.busy:
            self._training.run(job)

    @property
    def is_predicting(self) -> bool:
        return self._learning.busy

    @property
    def busy(self) -> bool:
        return any(thread.busy for thread in self._threads)

    def wait(self) -> None:
        """Until all that was asked for is done."""
        for thread in self._threads:
            thread.wait()

    def close(self) -> None:
        self._sheet = None
        for thread in (self._showing, self._sketching, self._learning, self._offering):
            thread.run(lambda: None)
            thread.wait()
        self._saving.wait()
        self._lock.release()

    def _strokes_on(self, image: str) -> Strokes:
        with self._opening:
            if image not in self._strokes:
                canvas = Canvas(image, self.project.images[image], self.project.dataset)
                self._strokes = self._strokes | {image: Strokes(self.project, canvas)}
                self._saving.run(self._save)  # what a kill left in its journal
            return self._strokes[image]

    def _save(self) -> None:
        for strokes in self._strokes.values():
            strokes.save()

    def _follow(self) -> Iterator[None]:
        # Before the first stroke has to wait for it, and so that SciPy's BLAS is held back too.
        import sklearn.ensemble  # noqa: F401

        with borrowing_threads(self._cores):
            learner = self._up_to_date()
            yield
            tiles = self._in_view()
            for tile, numbers in zip(
                tiles, thread_map(learner.predict, tiles, bytes_each=TILE_BYTES), strict=True
            ):
                self._predicted.add(tile)
                self._tell(Predicted(tile, numbers))
                yield

    def _up_to_date(self) -> Learner:
        model = self._model
        if not self._learner or self._learner[1] is not model:
            for image in self.project.images:
                if has_strokes(self.project, image):
                    self._strokes_on(image)
            self._learner, self._learnt = (Learner(TileFeatures(self.project, model)), model), -1
        learner, changes = self._learner[0], self._changes
        if self._learnt != changes:
            strokes = {tile: own for each in self._strokes.values() for tile, own in each.tiles.items()}
            learner.learn(strokes, len(self.project.classes))
            self._learnt, self._predicted = changes, set()
        return learner

    def _in_view(self) -> list[Tile]:
        """Those that have no prediction yet, from the middle outwards."""
        view, tiles = self._view, set(self._sheet.tiles()) - self._predicted if self._sheet else ()
        seen = [tile for tile in tiles if min(tile.window.overlap(view).shape) > 0]
        return sorted(seen, key=lambda tile: math.dist(middle_of(tile.window), middle_of(view)))

    def _sketch(self, canvas: Canvas, plane: int) -> Iterator[None]:
        strips = []
        for strip in canvas.thumbnail_strips():
            strips.append(canvas.thumbnail_of(plane, strip))
            yield
        self._tell(Thumbnail(canvas.name, np.concatenate(strips)))

    def _offer(self) -> Iterator[None]:
        self._learning.wait()
        self._saving.wait()
        if not self._learner or not (self._learner[0].has_learnt or self._model):
            raise InputError("Paint two classes first.")
        current, doubts = self._canvas and self._canvas.name, {}
        names = [
            name for name in self.project.images if name != current and not has_strokes(self.project, name)
        ]
        for name in random.Random(0).sample(names, min(len(names), MOST_JUDGED)):
            self._tell(f"Looking at {name} …")
            with suppress(InputError), borrowing_threads(1):  # its fault is told when it is opened
                doubts[name] = self._learner[0].doubt(name)
            yield
        if not doubts:
            raise InputError("Every other image has strokes.")
        self._tell(Offered(max(doubts, key=doubts.__getitem__)))
