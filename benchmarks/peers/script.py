"""The peers' command line: `train FOLDER MODEL` or `label FOLDER MODEL OUTPUT`. It imports no pixlabel."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

VOID = 255
Sampled = Iterator[tuple[np.ndarray, tuple[np.ndarray, ...], np.ndarray]]


def main(train: Callable[[Sampled, str], None], load: Callable[[str], Callable], pixels: int) -> None:
    """`pixels` are sampled for each 320 × 213 of image."""
    action, folder, model, *output = sys.argv[1:]
    paths = sorted(Path(folder, "images").iterdir())
    if action == "train":
        train(_sampled(paths, pixels), model)
        return
    label = load(model)
    Path(output[0]).mkdir(parents=True, exist_ok=True)
    for path in paths:
        Image.fromarray(label(_rgb(path)).astype(np.uint8)).save(Path(output[0], f"{path.stem}.png"))


def _sampled(paths: list[Path], pixels: int) -> Sampled:
    rng = np.random.default_rng(0)
    for path in paths:
        labels = np.array(Image.open(path.parent.with_name("masks") / f"{path.stem}.png"))
        chosen = rng.permutation(np.flatnonzero(labels != VOID))[: pixels * labels.size // (320 * 213)]
        at = np.unravel_index(chosen, labels.shape)
        yield _rgb(path), at, labels[at]


def _rgb(path: Path) -> np.ndarray:
    return np.array(Image.open(path).convert("RGB"))
