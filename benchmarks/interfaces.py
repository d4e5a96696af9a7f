"""The same labelling through the API, the command and the workflow: one small image, and a batch."""

import json
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator

from benchmarks.harness import PIXLABEL, WORK, folders, measure, methods, model, show

API = """
import pathlib, sys, pixlabel
model = pixlabel.load(sys.argv[1])
for path in sorted(pathlib.Path(sys.argv[2]).iterdir()):
    model.label(path)
"""


def main(options: Namespace) -> None:
    show("Help", [{"Command": "pixlabel --help"} | measure(*PIXLABEL, "--help").cells()])
    show("Labelling with an MSRC-21 model: CPU s / wall s", (_row(method) for method in methods(options)))
    show("The workflow on MSRC-21, from the zip to the report", _workflows(options))


def _row(method: str) -> dict[str, object]:
    batch, single = folders("msrc21") / "test/images", WORK / "single"
    single.mkdir(exist_ok=True)
    shutil.copy(min(batch.iterdir()), single)
    label = [*PIXLABEL, "label", model(method), "-o", "labelled"]
    measure(*label, single)  # compiles
    costs = {
        "1 image, command": measure(*label, single),
        "1 image, API": measure(sys.executable, "-c", API, model(method), single),
        "256, API loop": measure(sys.executable, "-c", API, model(method), batch),
        "256, command, 1 core": (one := measure(*label, batch, "--cores", 1)),
        "256, command, 2 cores": (two := measure(*label, batch, "--cores", 2)),
    }
    cells = {title: f"{cost.cpu:.2f} / {cost.wall:.2f}" for title, cost in costs.items()}
    return {"Method": method, **cells, "2 cores against 1": f"{one.wall / two.wall:.2f}×"}


def _workflows(options: Namespace) -> Iterator[dict[str, object]]:
    folder = WORK / "workflow"
    for method in methods(options):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        experiment = {"dataset": "msrc21", "method": method}
        (folder / "config.yaml").write_text(json.dumps({"experiments": {"one": experiment}}))
        whole = measure(*PIXLABEL, "run", "--cores", "all", folder=folder)
        stored = sum(file.stat().st_size for file in folder.glob("results/cache/*/images-*/*"))
        experiment["label"] = str(folders("msrc21") / "test/images")
        (folder / "config.yaml").write_text(json.dumps({"experiments": {"one": experiment}}))
        new = measure(*PIXLABEL, "run", "--cores", "all", folder=folder)
        yield {
            "Method": method,
            **whole.cells(),
            "Intermediates, MB an image": f"{stored / 591e6:.2f}",
            "Then `label:` 256, CPU s / wall s": f"{new.cpu:.1f} / {new.wall:.1f}",
        }
