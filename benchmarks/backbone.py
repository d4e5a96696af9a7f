"""One DINOv2 model with its backbone in int8 and in float32: the cost, and what the labels lose."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pixlabel import Model
from pixlabel.core.grid import VOID, Array
from pixlabel.evaluate.metrics import Tally, confusion


def rows(model: Model, labelled: Sequence[tuple[Array, Array]]) -> Iterator[dict[str, object]]:
    exact: list[Array] = []
    for title, precision in {"float32": "float32", "int8": "auto"}.items():
        own = replace(model, encoders={"tokens": replace(model.encoders["tokens"], precision=precision)})
        own.label(labelled[0][0], device="cpu")  # builds the graph
        started = time.process_time()
        found = [own.label(image, threads=1, device="cpu") for image, _ in labelled]
        seconds, exact = time.process_time() - started, exact or found
        counts = (confusion(truth, ours, VOID) for (_, truth), ours in zip(labelled, found, strict=True))
        alike = np.mean([np.mean(ours == theirs) for ours, theirs in zip(found, exact, strict=True)])
        yield {
            "Backbone": title,
            "CPU ms an image": f"{1000 * seconds / len(found):.0f}",
            "Mean IoU": f"{100 * Tally.of((('', each) for each in counts), VOID).scores()['mean_iou']:.1f}",
            "Labels as in float32": f"{alike:.1%}",
        }
