"""napari's layers for one sheet at a time: the image's bands, the prediction and the strokes."""

from contextlib import suppress
from typing import Any

import numpy as np
from napari.layers import Image, Labels
from napari.utils import DirectLabelColormap

from pixlabel.core.colours import spell
from pixlabel.core.grid import Array, Window
from pixlabel.paint.canvas import Canvas, Sheet, middle_of
from pixlabel.paint.painting import Opened, Painting, Predicted, Shown, Thumbnail
from pixlabel.paint.project import UNMARKED

BAND_COLOURS = ("green", "magenta", "blue", "yellow", "cyan", "red")
FIRST_VIEW = 1024  # pixels across, in a large image


class Layers:
    def __init__(self, viewer: Any, painting: Painting) -> None:
        self._viewer, self._painting = viewer, painting
        self._opened: Opened | None = None
        self._shown: Opened | None = None
        self.sheet: Sheet | None = None  # None while the layers change
        self._bands: list[Image] = []
        self._thumbnails: list[Image] = []
        self.prediction = Labels(np.zeros((1, 1), np.uint8), name="prediction", opacity=0.4)
        self.strokes = Labels(np.zeros((1, 1), np.uint8), name="strokes", opacity=1)
        self.strokes.brush_size = 5
        self.strokes.events.selected_label.connect(self._keep_to_the_classes)
        self.recolour()
        camera = viewer.scene.camera
        self._moves = (viewer.dims.events.current_step, camera.events.center, camera.events.zoom)
        for event in self._moves:
            event.connect(self._look)

    def close(self) -> None:
        self.sheet = None
        for event in self._moves:
            event.disconnect(self._look)
        self._remove([*self._thumbnails, *self._bands, self.prediction, self.strokes])

    def recolour(self) -> None:
        colours = dict(enumerate(map(spell, self._painting.project.colours), 1))
        for layer in (self.prediction, self.strokes):
            layer.colormap = DirectLabelColormap(
                color_dict={None: "transparent", UNMARKED: "transparent"} | colours
            )

    def paint_with(self, number: int) -> None:
        self.strokes.selected_label = number
        if self.strokes in self._viewer.layers:
            self._viewer.layers.selection.active = self.strokes
        self.strokes.mode = "paint"

    def hand_in(self) -> None:
        """After any change of the strokes."""
        if self.sheet:
            self._painting.paint(self.sheet, self.strokes.data)

    def accept(self) -> None:
        """As one step that can be undone."""
        places = np.nonzero((self.strokes.data == UNMARKED) & (self.prediction.data != UNMARKED))
        self.strokes.data_setitem(places, self.prediction.data[places])

    def take(self, news: Opened | Shown | Thumbnail | Predicted) -> None:
        match news:
            case Opened(canvas):
                self._opened = news
                self._painting.look_at(canvas.name, canvas.geometry.stack.slices // 2, _first_view(canvas))
            case Shown(sheet) if self._opened and self._opened.canvas.name == sheet.image:
                self._show(self._opened, sheet, news.pixels)
            case Thumbnail(image, pixels) if self._shown and self._shown.canvas.name == image:
                self._remove(self._thumbnails)
                step = self._shown.canvas.thumbnail_step
                self._thumbnails = _image_layers(self._shown, pixels, "overview", scale=(step, step))
                for layer in reversed(self._thumbnails):
                    self._viewer.layers.insert(0, layer)
                self._viewer.layers.selection.active = self.strokes
            case Predicted(tile, numbers) if self.sheet and tile in self.sheet.tiles():
                self.prediction.data[self.sheet.slices_of(tile)] = numbers

    def _show(self, opened: Opened, sheet: Sheet, pixels: Array) -> None:
        self.sheet, is_new, mode = None, opened is not self._shown, self.strokes.mode
        stack = opened.canvas.geometry.stack
        # Only the plane in view is held. Its copies give napari the sliders of the stack.
        planes = np.broadcast_to(pixels, (*stack.leading.values(), *pixels.shape))
        if is_new:
            self._remove([*self._thumbnails, *self._bands])
            self._shown, self._bands = opened, _image_layers(opened, planes, sheet.image)
        for band, layer in enumerate(self._bands):
            layer.data = planes if layer.rgb else planes[..., band]
            layer.translate = (*[0] * len(stack.leading), *sheet.window[:2])
        self.prediction.data = np.zeros(sheet.window.shape, np.uint8)
        self.strokes.data = self._painting.strokes_on(sheet)
        self.prediction.translate = self.strokes.translate = sheet.window[:2]
        self.prediction.editable = self.strokes.editable = False  # which also forgets the steps to undo
        self.strokes.editable = True
        for place, layer in enumerate([*self._bands, self.prediction, self.strokes]):
            if layer not in self._viewer.layers:
                self._viewer.layers.insert(place, layer)
        if is_new:
            self._face(opened.canvas, sheet)
        self._viewer.layers.selection.active, self.strokes.mode, self.sheet = self.strokes, mode, sheet
        self._look()

    def _face(self, canvas: Canvas, sheet: Sheet) -> None:
        stack, dims, camera = canvas.geometry.stack, self._viewer.dims, self._viewer.scene.camera
        dims.axis_labels = (*({"T": "frame", "Z": "slice"}[axis] for axis in stack.leading), "y", "x")
        dims.set_point(range(len(stack.leading)), stack.index_of(sheet.plane))
        view = _first_view(canvas)
        camera.center = middle_of(view)
        camera.zoom = 0.95 * min(np.divide(self._viewer.canvas.size, view.shape))

    def _look(self) -> None:
        if self.sheet and self._shown:
            stack, camera = self._shown.canvas.geometry.stack, self._viewer.scene.camera
            steps = dict(zip(stack.leading, self._viewer.dims.current_step, strict=False))
            middle, reach = np.array(camera.center[-2:]), np.divide(self._viewer.canvas.size, 2 * camera.zoom)
            view = Window(*np.concatenate([middle - reach, middle + reach + 1]).astype(int).tolist())
            self._painting.look_at(
                self.sheet.image, steps.get("T", 0) * stack.slices + steps.get("Z", 0), view
            )

    def _keep_to_the_classes(self) -> None:
        if self.strokes.selected_label > (count := len(self._painting.project.classes)):
            self.strokes.selected_label = count

    def _remove(self, layers: list[Any]) -> None:
        for layer in layers:
            with suppress(ValueError):  # the user has removed it
                self._viewer.layers.remove(layer)


def _first_view(canvas: Canvas) -> Window:
    whole = canvas.geometry.box.window
    top, left = (int(middle) - FIRST_VIEW // 2 for middle in middle_of(whole))
    return Window(top, left, top + FIRST_VIEW, left + FIRST_VIEW) if canvas.is_large else whole


def _image_layers(opened: Opened, pixels: Array, name: str, **options: Any) -> list[Image]:
    if opened.canvas.is_rgb:
        return [Image(pixels, rgb=True, name=name, **options)]
    alone = len(opened.limits) == 1
    return [
        Image(
            pixels[..., place],
            rgb=False,
            name=name if alone else f"{name}, band {band}",
            colormap="gray" if alone else BAND_COLOURS[place],
            blending="additive" if place else "translucent_no_depth",
            contrast_limits=limits,
            **options,
        )
        for place, (band, limits) in enumerate(zip(opened.canvas.shown.chosen, opened.limits, strict=True))
    ]
