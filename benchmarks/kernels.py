"""Our tuned kernels beside the plain or the usual way to compute the same."""

from argparse import Namespace

from benchmarks import backbone, boosting, libsvm, vocabulary
from benchmarks.harness import arrays, methods, model, show

import pixlabel


def main(options: Namespace) -> None:
    chosen = methods(options)
    show("Vocabularies, in CPU s", vocabulary.rows([image for image, _ in arrays("msrc21", "train")]))
    if "local_global" in chosen:
        figures = libsvm.measure(arrays("msrc21", "train"), arrays("msrc21", "validation")[:10])
        _show("The local SVM and LIBSVM, on MSRC-21", figures)
    if "textonboost" in chosen:
        figures = boosting.measure(arrays("msrc9", "train"), arrays("msrc9", "test"), 10)
        _show("Boosting and the texton search, on MSRC-9", figures)
    if "dinov2" in chosen:
        held_out = arrays("msrc21", "validation")
        show(
            "DINOv2's precision, on validation images",
            backbone.rows(pixlabel.load(model("dinov2")), held_out),
        )


def _show(title: str, figures: dict) -> None:
    show(title, ({"Figure": name, "Value": _rounded(value)} for name, value in figures.items()))


def _rounded(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_rounded(each)}" for name, each in value.items())
    return f"{value:.4g}" if isinstance(value, float) else str(value)
