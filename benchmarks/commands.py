"""`pixlabel train` and `pixlabel label` beside the peers, as whole commands with their start-up."""

import shutil
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import PIXLABEL, Cost, folders, measure, methods, show, train_command

from pixlabel.core.grid import VOID
from pixlabel.evaluate.metrics import Tally, confusion
from pixlabel.io.label_files import read_labels

PEERS = Path(__file__).with_name("peers")


def main(options: Namespace) -> None:
    for dataset in options.datasets:
        show(f"{dataset}: training and labelling", _rows(folders(dataset), options))


def _rows(root: Path, options: Namespace) -> Iterator[dict[str, object]]:
    peers = {"scikit-image": [sys.executable, PEERS / "forest.py"]}
    if "dinov2" in methods(options) and has_module(options.convpaint, "napari_convpaint"):
        peers["Convpaint"] = [options.convpaint, PEERS / "convpaint.py"]
    costs: dict[str, tuple[Cost, Cost]] = {}
    for name in (*peers, *methods(options)):
        shutil.rmtree(root / name, ignore_errors=True)
        if name in peers:
            train = [*peers[name], "train", "train", f"{name}.pkl"]
            label = [*peers[name], "label", "test", f"{name}.pkl", f"{name}/labels"]
        else:
            train, label = train_command(name), [*PIXLABEL, "label", f"{name}.h5", "test/images", "-o", name]
        costs[name] = measure(*train, folder=root), measure(*label, folder=root)
        rival = name if name in peers else "Convpaint" if name == "dinov2" else "scikit-image"
        row: dict[str, object] = {"Tool": name, "Class average / pixel / mean IoU": _accuracy(root, name)}
        for index, job in enumerate(("Train", "Label")):
            cost = costs[name][index]
            ratio = (
                f"{costs[rival][index].cpu / cost.cpu:.2f}× {rival}"
                if rival in costs and rival != name
                else ""
            )
            row[f"{job}: CPU s / wall s / MB"] = f"{cost.cpu:.1f} / {cost.wall:.1f} / {cost.memory:.0f}"
            row[f"{job}: speed"] = ratio
        yield row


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
