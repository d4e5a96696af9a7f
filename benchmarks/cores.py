"""What more cores gain: in training, for a batch, and for one large image."""

import os
from argparse import Namespace
from collections.abc import Callable

from benchmarks.harness import (
    HOME,
    Cost,
    folders,
    labelling,
    large_image,
    measure,
    methods,
    model,
    show,
    test_images,
    train_command,
)

SHORTER = {"unet": ["--set", "effort=0.25"]}


def main(options: Namespace) -> None:
    most = options.cores or os.cpu_count()
    show(f"Wall s on one core / on {most}, and the gain", (_row(name, most) for name in methods(options)))


def _row(method: str, most: int) -> dict[str, object]:
    train, root = [*train_command(method, "timed.h5"), *SHORTER.get(method, [])], folders(HOME[method])

    def gain(run: Callable[..., Cost]) -> str:
        one, many = (run("--cores", cores).wall for cores in (1, most))
        return f"{one:.1f} / {many:.1f}, {one / many:.2f}×"

    return {
        "Method": method,
        "Training": gain(lambda *cores: measure(*train, *cores, folder=root)),
        "The test images": gain(lambda *cores: labelling(model(method), test_images(method), *cores)),
        "One of 10 MP": gain(lambda *cores: labelling(model(method), large_image(method, 10), *cores)),
    }
