"""A synthetic dataset of small landscapes, drawn from a seed.

Colour alone cannot tell its classes apart. Sky and water are blue, grass and trees green, and clouds, sheep
and walls pale, so texture and context have to do the rest.
"""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from pixlabel.config.builtin import DEMO_CLASSES
from pixlabel.core.colours import colour_of
from pixlabel.core.grid import VOID, Array
from pixlabel.io.files import atomically
from pixlabel.io.label_files import write_labels

SCENES = 40
HEIGHT, WIDTH = 120, 160
_FINE = 2  # scenes are drawn this much larger, and shrunk for soft edges
_ROWS, _COLUMNS = np.mgrid[: HEIGHT * _FINE, : WIDTH * _FINE] / _FINE


def write_demo(folder: Path) -> None:
    colours = [colour for colour in map(colour_of, DEMO_CLASSES.values()) if colour]
    for number in range(SCENES):
        image, labels = draw_scene(number)
        name = f"synthetic_{number:02}.png"
        with atomically(folder / "images" / name) as partial:
            Image.fromarray(image).save(partial, compress_level=1)
        write_labels(folder / "masks" / name, labels, colours)


def draw_scene(seed: int) -> tuple[Array, Array]:
    """An RGB image and its labels: a pasture, a lake, a street or a farm."""
    scene = _Scene(np.random.default_rng(seed))
    pasture, lake, street, farm = (seed % 4 == kind for kind in range(4))
    scene.sky()
    scene.grass()
    if lake:
        scene.water()
    if street or (farm and seed % 8 == 3):
        scene.road()
    for x in scene.places(3 if street else 1 if farm or seed % 8 == 1 else 0):
        scene.building(x)
    for x in scene.places(1 if street else 2 if farm else 3):
        scene.tree(x)
    for x in scene.places(3 if pasture else 2 if farm else 0):
        scene.sheep(x)
    return scene.photograph(), scene.annotation()


def _ellipse(x: float, y: float, across: float, down: float) -> Array:
    """Below 1 inside."""
    return np.hypot((_COLUMNS - x) / across, (_ROWS - y) / down)


def _box(left: float, top: float, right: float, bottom: float) -> Array:
    return (left <= _COLUMNS) & (right > _COLUMNS) & (top <= _ROWS) & (bottom > _ROWS)


def _mix(first: Array, second: Array | float, amount: Array) -> Array:
    return first + np.clip(amount, 0, 1)[..., None] * (second - first)


class _Scene:
    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.image = np.zeros((*_ROWS.shape, 3))
        self.labels = np.zeros(_ROWS.shape, np.uint8)
        self.horizon = random.uniform(46, 64)
        self.blue = self.tint(92, 150, 215, spread=14)

    def tint(self, *colour: int, spread: float = 9) -> Array:
        return np.array(colour) + self.random.normal(0, spread) + self.random.normal(0, spread / 2, 3)

    def noise(self, across: float, down: float) -> Array:
        """Smooth noise with blobs of about this size."""
        coarse = self.random.standard_normal((int(HEIGHT / down) + 2, int(WIDTH / across) + 2))
        return cv2.resize(coarse, _ROWS.shape[::-1], interpolation=cv2.INTER_CUBIC)

    def wave(self, height: float) -> Array:
        return height * np.sin(_COLUMNS / self.random.uniform(22, 45) + self.random.uniform(0, 7))

    def places(self, count: int) -> Array:
        return (np.arange(count) + self.random.uniform(0.2, 0.8, count)) * WIDTH / max(count, 1)

    def paint(self, name: str, where: Array, colour: Array, shade: Array) -> None:
        self.image[where] = np.broadcast_to(colour, self.image.shape)[where] * (1 + shade[where, None])
        self.labels[where] = list(DEMO_CLASSES).index(name)

    def shadow(self, x: float, y: float, across: float) -> None:
        self.image[_ellipse(x + 2, y, across, across / 5) < 1] *= 0.72

    def sky(self) -> None:
        haze = _mix(self.blue, self.tint(222, 226, 228), _ROWS / self.horizon * 0.75)
        clouds = self.noise(38, 14) + 0.35 * self.noise(10, 6) + 0.12 * self.noise(4, 3)
        self.paint("sky", _ROWS >= 0, _mix(haze, 244, 1.4 * (clouds - 0.55)), 0.01 * clouds)

    def grass(self) -> None:
        for drop, green in ((-5, self.tint(96, 140, 84)), (5, self.tint(104, 152, 62))):
            colour = _mix(green, self.tint(160, 160, 84), 0.25 + 0.3 * self.noise(34, 9))
            blades = self.noise(0.8, 2.5) * 0.09 * _ROWS / HEIGHT
            self.paint("grass", self.horizon + drop + self.wave(3.5) < _ROWS, colour, blades)

    def water(self) -> None:
        shore = self.horizon + self.random.uniform(20, 28) + self.wave(4)
        colour = _mix(self.blue * 0.5 + 95, self.blue * 0.8, (_ROWS - shore) / 30)
        self.paint("water", shore < _ROWS, colour, 0.06 * self.noise(9, 1.1) + 0.04 * self.noise(30, 8))

    def road(self) -> None:
        middle = self.horizon + self.random.uniform(34, 42) + self.wave(5)
        across = np.abs(_ROWS - middle)
        dashes = (across < 0.7) & (_COLUMNS % 20 < 10)
        colour = _mix(self.tint(122, 120, 124, spread=12), 232, dashes * 0.9)
        self.paint("road", across < self.random.uniform(8, 12), colour, 0.045 * self.noise(0.8, 0.8))

    def building(self, x: float) -> None:
        half, tall = self.random.uniform(13, 21), self.random.uniform(22, 38)
        base = self.horizon + self.random.uniform(11, 17)
        eaves = base - tall
        walls = [(178, 98, 74), (226, 216, 194), (142, 138, 138), (208, 170, 112)]
        wall = self.tint(*walls[self.random.integers(len(walls))])
        self.shadow(x, base, half + 3)
        shade = 0.03 * self.noise(2, 1) - 0.07 * (_ROWS % 3 < 0.6) - 0.16 * (x + 0.55 * half < _COLUMNS)
        self.paint("building", _box(x - half, eaves, x + half, base), wall, shade)
        panes = (np.abs((_COLUMNS - x + 4) % 8 - 4) < 2) & ((_ROWS - eaves) % 10 > 4.5)
        inner = _box(x - half + 2, eaves, x + half - 2, base - 3)
        self.paint("building", panes & inner, self.blue * 0.5, 0.2 * self.noise(5, 5))
        slope = np.abs(_COLUMNS - x) < half + 2.5 - 0.8 * (eaves - _ROWS)
        roof = _box(0, eaves - 9, WIDTH, eaves + 1) & slope
        self.paint("building", roof, self.tint(116, 72, 62), -0.14 * (_ROWS % 2 < 0.7))

    def tree(self, x: float) -> None:
        radius = self.random.uniform(10, 17)
        base = self.horizon + self.random.uniform(12, 20)
        y = base - 7 - radius
        self.shadow(x, base, 0.8 * radius)
        self.paint("tree", _box(x - 1.7, y, x + 1.7, base), self.tint(88, 66, 46), 0.1 * self.noise(1, 5))
        crown = _ellipse(x, y, radius, 1.12 * radius) + 0.09 * self.noise(4, 4) < 1
        light = 0.2 * (x - _COLUMNS + y - _ROWS) / radius
        self.paint("tree", crown, self.tint(70, 120, 56, spread=11), light + 0.16 * self.noise(2, 2))

    def sheep(self, x: float) -> None:
        y = self.random.uniform(self.horizon + 24, HEIGHT - 14)
        size = 6 + (y - self.horizon) / 7
        facing = self.random.choice([-1, 1])
        self.shadow(x, y + size, size)
        legs = (np.abs(np.abs(_COLUMNS - x) - size / 2) < 0.9) & _box(0, y, WIDTH, y + size)
        curls, dark = self.noise(1.6, 1.6), self.tint(62, 54, 52, spread=5)
        self.paint("sheep", legs, dark, 0.05 * curls)
        wool = _ellipse(x, y, size, 0.64 * size) + 0.04 * curls < 1
        self.paint("sheep", wool, self.tint(224, 220, 208), 0.04 * curls + 0.2 * (y - _ROWS) / size)
        head = _ellipse(x + facing * size, y - 0.3 * size, 0.33 * size, 0.26 * size) < 1
        self.paint("sheep", head, dark, 0.05 * curls)

    def photograph(self) -> Array:
        """The scene in its own light, through a noisy camera."""
        light = self.random.uniform(0.84, 1.08) * (1 + self.random.normal(0, 0.05) * np.array([1, 0, -1]))
        image = cv2.resize(self.image, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) * light
        return np.clip(image + self.random.normal(0, 2, image.shape), 0, 255).astype(np.uint8)

    def annotation(self) -> Array:
        """Pixels that two classes share are void."""
        parts = self.labels.reshape(HEIGHT, _FINE, WIDTH, _FINE)
        lowest, highest = parts.min(axis=(1, 3)), parts.max(axis=(1, 3))
        return np.where(lowest == highest, lowest, np.uint8(VOID))
