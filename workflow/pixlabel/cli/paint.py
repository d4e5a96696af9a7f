"""`pixlabel paint`."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from pixlabel.api.model import load
from pixlabel.core.errors import InputError
from pixlabel.core.extras import require_extra
from pixlabel.core.process import show_messages
from pixlabel.paint.project import Project


def main(arguments: Namespace) -> int:
    require_extra("paint", "pixlabel paint")
    # Without one of these, Qt aborts the process.
    if sys.platform == "linux" and not any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise InputError("Painting needs a screen. Paint on your own computer, and copy the folder here.")
    show_messages()
    if model := arguments.model and Path(arguments.model):
        load(model)  # a wrong path is named before anything is written
    given = {"channels": arguments.channels, "axes": arguments.axes}
    keys = {key: value for key, value in given.items() if value}
    project = Project.of(arguments.images, Path(arguments.output), keys)
    import napari

    from pixlabel.paint.window.panel import open_window

    panel = open_window(project, model, arguments.cores)
    painting = panel.painting
    try:
        napari.run()
    finally:
        painting.close()
    print(
        f"Your strokes are in {project.masks}. Run `snakemake --cores all` in {project.folder} to label all."
    )
    return 0
