"""How far each method is from the time that its arithmetic alone would take on one core of this machine."""

import time
import timeit
from argparse import Namespace

import numpy as np
from benchmarks import arithmetic
from benchmarks.harness import HOME, arrays, methods, model, show
from threadpoolctl import threadpool_limits

import pixlabel
from pixlabel.features.transformer.onnx_graph import MICROSOFT, Graph
from pixlabel.features.transformer.onnx_layers import session_of

SIDE, IMAGES = 1024, 20


def main(options: Namespace) -> None:
    rates = _rates()
    show("Billions of multiply-adds a second", [{kind: f"{rate / 1e9:.0f}" for kind, rate in rates.items()}])
    show("Floors, without start-up and files", (_row(method, rates) for method in methods(options)))


def _rates() -> dict[str, float]:
    """Of large matrix products, in BLAS and in ONNX Runtime."""
    graph, floats = Graph(), np.ones((SIDE, SIDE), np.float32)
    product = graph.node("DynamicQuantizeMatMul", "rows", floats.astype(np.int8), floats[0], domain=MICROSOFT)
    session = session_of(graph.model(["rows"], product))
    products = {
        "float32": lambda: floats @ floats.copy(),
        "int8": lambda: session.run(None, {"rows": floats}),
    }
    with threadpool_limits(1):
        return {
            kind: SIDE**3 / min(timeit.repeat(run, number=1, repeat=20)) for kind, run in products.items()
        }


def _row(method: str, rates: dict[str, float]) -> dict[str, object]:
    loaded, images = pixlabel.load(model(method)), [image for image, _ in arrays(HOME[method], "test")]
    images = images[:: max(1, len(images) // IMAGES)]
    pixels = sum(image.shape[0] * image.shape[1] for image in images)
    counts = [item for image in images for item in getattr(arithmetic, method)(loaded, image).items()]
    floor = sum(count / rates[kind] for kind, count in counts)
    loaded.label(images[0], threads=1, device="cpu")
    started = time.process_time()
    for image in images:
        loaded.label(image, threads=1, device="cpu")
    seconds = time.process_time() - started
    return {
        "Method": method,
        "Multiply-adds a pixel": f"{sum(count for _, count in counts) / pixels:,.0f}",
        "Floor, s a megapixel": f"{floor / pixels * 1e6:.3f}",
        "Ours": f"{seconds / pixels * 1e6:.3f}",
        "Distance": f"{seconds / floor:.1f}×",
    }
