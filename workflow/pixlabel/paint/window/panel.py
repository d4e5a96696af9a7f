"""The controls beside the image."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import napari
from napari.qt import get_qapp
from qtpy.QtCore import Qt, QTimer
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import (
    QComboBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from pixlabel.core.errors import InputError
from pixlabel.core.threads import available_cores
from pixlabel.paint.painting import News, Offered, Painting, Predicted
from pixlabel.paint.project import NAME, Project
from pixlabel.paint.window.layers import Layers

TICK = 10  # milliseconds between looks at the news
DRAWN_TOGETHER = 4  # tiles. Drawing takes time from those that are still to come.
FIRST_STEPS = "Name at least two classes, and paint a stroke in each."


def open_window(project: Project, model: Path | None, cores: int) -> "Panel":
    viewer = napari.Viewer(title=f"pixlabel: {project.folder}")
    viewer.window.add_dock_widget(panel := Panel(viewer), name="pixlabel")
    panel.begin(project, model, cores)
    return panel


class Panel(QWidget):
    def __init__(self, napari_viewer: "napari.Viewer") -> None:
        super().__init__()
        self.viewer, self._news = napari_viewer, SimpleQueue[News]()
        self._painting: Painting | None = None
        self._undrawn = 0  # tiles
        self.images, self.classes = QComboBox(), QListWidget()
        self.images.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.new_class = QLineEdit(placeholderText="A new class, then Enter")
        self.status = QLabel("Open a folder of images.", wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.images.textActivated.connect(self._guarded(lambda name: self.painting.open(name)))
        self.classes.currentRowChanged.connect(self._guarded(lambda row: self.layers.paint_with(row + 1)))
        self.classes.itemChanged.connect(
            self._guarded(lambda item: self._name(item.text(), self.classes.row(item)))
        )
        self.new_class.returnPressed.connect(self._guarded(lambda: self._name(self.new_class.text())))

        self._work = QWidget(enabled=False)
        inner, outer = QVBoxLayout(self._work), QVBoxLayout(self)
        inner.setContentsMargins(0, 0, 0, 0)
        for widget in (
            QLabel("Image"),
            self.images,
            self._button("Next: the least sure image", lambda: self.painting.offer()),
            QLabel("Classes (double-click to rename)"),
            self.classes,
            self.new_class,
            self._button("Accept the prediction", lambda: self.layers.accept()),
            self._button("Start from a model …", self._choose_model),
            self._button("Train the best model", lambda: self.painting.train_best()),
        ):
            inner.addWidget(widget)
        for part in (self._button("Open a folder …", self._choose_folders), self._work, self.status):
            outer.addWidget(part)
        self._timer = QTimer(self, interval=TICK)
        self._timer.timeout.connect(self._read_news)
        get_qapp().aboutToQuit.connect(self.finish)

    @property
    def painting(self) -> Painting:
        assert self._painting
        return self._painting

    def begin(self, project: Project, model: Path | None = None, cores: int | None = None) -> None:
        self.finish()
        self._news = SimpleQueue()
        self._painting = painting = Painting(project, self._news.put, cores or available_cores())
        self.destroyed.connect(painting.close)
        self.layers = Layers(self.viewer, painting)
        hand_in, events = self._guarded(lambda *_: self.layers.hand_in()), self.layers.strokes.events
        events.set_data.connect(hand_in)  # after an undo
        # Some tools tell before they paint.
        events.paint.connect(lambda _: QTimer.singleShot(0, self, hand_in))
        self.images.clear()
        self.images.addItems(list(project.images))
        self._work.setEnabled(True)
        self.status.setText(FIRST_STEPS)
        self._timer.start()
        painting.open(self.images.currentText())
        if model:
            self._guarded(painting.start_from)(model)
        self._list_classes(0)

    def finish(self) -> None:
        """Waits for the masks to be written."""
        if self._painting:
            self._timer.stop()
            self._painting.close()
            self._painting = None

    def _button(self, text: str, action: Callable[[], object]) -> QPushButton:
        button = QPushButton(text)
        button.clicked.connect(self._guarded(lambda *_: action()))
        return button

    def _guarded(self, action: Callable[..., object]) -> Callable[..., None]:
        def guarded(*given: Any) -> None:
            try:
                action(*given)
            except (InputError, OSError) as error:
                self.status.setText(str(error))

        return guarded

    def _name(self, typed: str, index: int | None = None) -> None:
        project = self.painting.project
        try:
            project.name_class(typed, index)
            self.new_class.clear()
        finally:  # a refused name goes back. The list cannot be rebuilt while it is being edited.
            QTimer.singleShot(
                0, self, partial(self._list_classes, len(project.classes) - 1 if index is None else index)
            )

    def _list_classes(self, chosen: int) -> None:
        project = self.painting.project
        self.classes.clear()
        for name, colour in zip(project.classes, project.colours, strict=True):
            (swatch := QPixmap(16, 16)).fill(QColor(*colour))
            (icon := QIcon(swatch)).addPixmap(swatch, QIcon.Mode.Selected)
            item = QListWidgetItem(icon, name)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            self.classes.addItem(item)
        self.layers.recolour()
        self.classes.setCurrentRow(chosen)

    def _choose_folders(self) -> None:
        if images := QFileDialog.getExistingDirectory(self, "The folder of images"):
            project = Project.of([images], Path(images, NAME))
            if self._painting:
                self.layers.close()
            self.begin(project)
            self.status.setText(f"{FIRST_STEPS} Your work is saved in {project.folder}.")

    def _choose_model(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "A model", str(self.painting.project.folder), "*.h5")[0]:
            self.painting.start_from(Path(path))
            self._list_classes(0)

    def _read_news(self) -> None:
        while not self._news.empty():
            match news := self._news.get():
                case str():
                    self.status.setText(news)
                case Offered(image):
                    self.images.setCurrentText(image)
                    self.status.setText(f"It is least sure of {image}.")
                    self.painting.open(image)
                case _:
                    self.layers.take(news)
                    self._undrawn += isinstance(news, Predicted)
        if self._undrawn >= DRAWN_TOGETHER or (self._undrawn and not self.painting.is_predicting):
            self._undrawn = 0
            self.layers.prediction.refresh()
            if self.status.text().startswith(FIRST_STEPS) and self.layers.prediction.data.any():
                self.status.setText("Paint where the prediction is wrong.")
