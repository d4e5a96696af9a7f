"""`pixlabel train` and `pixlabel label` beside the peers, as whole commands with their start-up."""

import shutil
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import HOME, PIXLABEL, Cost, folders, measure, methods, show, train_command

from pixlabel.core.grid import VOID
from pixlabel.evaluate.metrics import Tally, confusion
from pixlabel.io.label_files import read_labels

PEERS = Path(__file__).with_name("peers")


def main(options: Namespace) -> None:
    """A dataset that is no method's own gets all methods."""
    for dataset in options.datasets:
        chosen = [name for name in methods(options) if HOME[name] == dataset or dataset not in HOME.values()]
        if chosen:
            show(f"{dataset}: training and labelling", _rows(folders(dataset), chosen, options))


def _rows(root: Path, chosen: list[str], options: Namespace) -> Iterator[dict[str, object]]:
    peers = {"scikit-image": [sys.executable, PEERS / "forest.py"]}
    if "dinov2" in chosen and has_module(options.convpaint, "napari_convpaint"):
        peers["Convpaint"] = [options.convpaint, PEERS / "convpaint.py"]
    costs: dict[str, dict[str, Cost]] = {}
    for name in (*peers, *chosen):
        costs[name] = (
            _of_peer(root, name, peers[name]) if name in peers else _of_method(root, name, options.device)
        )
        rival = {} if name in peers else costs.get("Convpaint" if name == "dinov2" else "scikit-image", {})
        row: dict[str, object] = {"Tool": name, "Class average / pixel / mean IoU": _accuracy(root, name)}
        for job in ("Train", "Label"):
            cost = costs[name].get(job)
            spent = f"{cost.cpu:.2f} / {cost.wall:.1f} / {cost.memory:.0f}" if cost else "kept"
            row[f"{job}: CPU s / wall s / MB"] = spent
            row[f"{job}: speed"] = f"{rival[job].cpu / cost.cpu:.1f}×" if cost and job in rival else ""
        yield row


def _of_peer(root: Path, name: str, script: list[object]) -> dict[str, Cost]:
    """Its model is kept from an earlier run, because Convpaint trains for half an hour."""
    costs = {}
    if not (root / f"{name}.pkl").exists():
        costs["Train"] = measure(*script, "train", "train", f"{name}.pkl", folder=root)
    return costs | {"Label": measure(*script, "label", "test", f"{name}.pkl", f"{name}/labels", folder=root)}


def _of_method(root: Path, name: str, device: str) -> dict[str, Cost]:
    train = measure(*train_command(name), "--device", device, folder=root)
    for images in (min((root / "test/images").iterdir()), "test/images"):  # the first compiles
        shutil.rmtree(root / name, ignore_errors=True)
        label = measure(*PIXLABEL, "label", f"{name}.h5", images, "-o", name, "--device", device, folder=root)
    return {"Train": train, "Label": label}


def has_module(python: str, module: str) -> bool:
    code = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{module}'))"
    return subprocess.run([python, "-c", code]).returncode == 0


def tally_of(root: Path, tool: str) -> Tally:
    truths = sorted((root / "test/masks").iterdir())
    pairs = (
        (path.stem, read_labels(path), read_labels(root / tool / "labels" / path.name)) for path in truths
    )
    return Tally.of(((name, confusion(true, ours, VOID)) for name, true, ours in pairs), VOID)


def _accuracy(root: Path, tool: str) -> str:
    scores = tally_of(root, tool).scores()
    return " / ".join(
        f"{100 * scores[key]:.1f}" for key in ("class_average_accuracy", "pixel_accuracy", "mean_iou")
    )
