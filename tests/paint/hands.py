"""A user's hands on real napari: mouse and key events, sent to its widgets."""

import time

import numpy as np
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QPushButton

LEFT = Qt.MouseButton.LeftButton


class Hands:
    def __init__(self, panel):
        self.panel, self.viewer = panel, panel.viewer
        self.canvas = self.viewer.window._qt_viewer.canvas.native
        self.longest_pause = 0.0  # for which the window took no events

    def until(self, done, seconds=120):
        deadline = (last := time.perf_counter()) + seconds
        while not done():
            assert last < deadline, self.panel.status.text()
            QApplication.processEvents()
            time.sleep(0.002)
            self.longest_pause, last = (
                max(self.longest_pause, time.perf_counter() - last),
                time.perf_counter(),
            )

    def rest(self):
        for _ in range(3):  # news leads to more work
            self.until(
                lambda: not self.panel.painting.busy and self.panel._news.empty() and not self.panel._undrawn
            )
            QApplication.processEvents()

    def name(self, text):
        QTest.keyClicks(self.panel.new_class, text)
        QTest.keyClick(self.panel.new_class, Qt.Key.Key_Return)
        QApplication.processEvents()

    def press(self, text):
        (button,) = (each for each in self.panel.findChildren(QPushButton) if each.text().startswith(text))
        QTest.mouseClick(button, LEFT)

    def stroke(self, row, start, end):
        """With the class in this row, between two pixels of the image."""
        classes, camera = self.panel.classes, self.viewer.scene.camera
        QTest.mouseClick(classes.viewport(), LEFT, pos=classes.visualItemRect(classes.item(row)).center())
        places = (np.linspace(start, end, 6) - camera.center[-2:]) * camera.zoom + np.divide(
            self.viewer.canvas.size, 2
        )
        points = [QPoint(round(x), round(y)) for y, x in places]
        QTest.mousePress(self.canvas, LEFT, pos=points[0])
        for point in points[1:]:
            time.sleep(0.02)  # napari drops moves that come faster
            QTest.mouseMove(self.canvas, point)
            QApplication.processEvents()
        QTest.mouseRelease(self.canvas, LEFT, pos=points[-1])
