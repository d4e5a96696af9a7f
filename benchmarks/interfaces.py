"""The same labelling through the command, Python and the workflow: one small image, and a batch."""

import json
import shutil
import sys
from argparse import Namespace

from benchmarks.harness import (
    HOME,
    PIXLABEL,
    WORK,
    labelling,
    measure,
    methods,
    model,
    one_test_image,
    show,
    test_images,
)

from pixlabel.pipeline.planning.targets import study_datasets

IN_WORKFLOW = ("quick", "combined")  # what the workflow adds does not depend on the method
API = """
import sys, pixlabel
model = pixlabel.load(sys.argv[1])
for path in sys.argv[2:]:
    model.label(path)
"""


def main(options: Namespace) -> None:
    show("Help", [{"Command": "pixlabel --help"} | measure(*PIXLABEL, "--help").cells()])
    show("Labelling the test images: CPU s / wall s", map(_row, methods(options)))
    show("The workflow", (_workflow(method) for method in methods(options) if method in IN_WORKFLOW))


def _row(method: str) -> dict[str, object]:
    single, batch = one_test_image(method), test_images(method)
    python = [sys.executable, "-c", API, model(method)]
    labelling(model(method), single)  # compiles
    costs = {
        "One, command": labelling(model(method), single),
        "One, Python": measure(*python, single),
        "All, command": labelling(model(method), batch),
        "All, a loop in Python": measure(*python, *batch.iterdir()),
    }
    cells = {title: f"{cost.cpu:.2f} / {cost.wall:.2f}" for title, cost in costs.items()}
    return {"Method": method, "Images": HOME[method], **cells}


def _workflow(method: str) -> dict[str, object]:
    shutil.rmtree(project := WORK / "workflow", ignore_errors=True)
    project.mkdir()

    def run(**keys: str) -> str:
        experiments = {"one": {"dataset": HOME[method], "method": method, **keys}}
        config = {"datasets": study_datasets("comparison"), "experiments": experiments}
        (project / "config.yaml").write_text(json.dumps(config))
        cost = measure(*PIXLABEL, "run", "--cores", "all", folder=project)
        return f"{cost.cpu:.1f} / {cost.wall:.1f}"

    return {
        "Method": method,
        "From the images to the report, CPU s / wall s": run(),
        "Then `label:` on the test images": run(label=str(test_images(method))),
        "With nothing to do": run(label=str(test_images(method))),
    }
