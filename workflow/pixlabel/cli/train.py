"""`pixlabel train`."""

import json
import os
import shutil
import signal
from argparse import Namespace
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import yaml

from pixlabel.api.model import is_model
from pixlabel.api.train import EXPERIMENT, Request
from pixlabel.cli.arguments import assignments, named_classes
from pixlabel.core.errors import InputError
from pixlabel.core.process import show_messages
from pixlabel.core.threads import using_threads
from pixlabel.core.workers import kill_workers
from pixlabel.datasets.inventory import inventory
from pixlabel.evaluate.metrics import score_table, summarise
from pixlabel.io.files import copy, write_text


def main(arguments: Namespace) -> int:
    show_messages()
    request, output = (
        Request.of(_images(arguments), arguments.masks, _keys(arguments)),
        Path(arguments.output),
    )
    _check_output(output, inventory(request.dataset))
    if arguments.work_dir:
        validation = _train_in(Path(arguments.work_dir), request, output, arguments.cores)
    else:
        # Intermediates can be large, and the system's temporary folder is often small, or is memory.
        with _scratch_in(output.parent) as scratch, using_threads(arguments.cores):
            checkpoints = output.with_name(f".{output.name}.checkpoints")
            model, score = request.train(scratch, checkpoints)
            model.save(output)
            validation = summarise(score(), model.classes)
            shutil.rmtree(checkpoints, ignore_errors=True)
    _print_score(validation, request.dataset.split.folds)
    print(f"Wrote {output}")
    return 0


def _images(arguments: Namespace) -> Any:
    """A shell expands patterns that are not quoted, and then nothing shows where the masks begin."""
    *others, last = map(Path, arguments.images)
    masks = Path(arguments.masks)
    if others and masks.is_file() and (last.parent, last.suffix) == (masks.parent, masks.suffix):
        raise InputError(
            'Which of these files are the masks? Put each pattern in quotes, as in "masks/*.png".'
        )
    return arguments.images


def _keys(arguments: Namespace) -> dict[str, Any]:
    options = {
        "method": arguments.method,
        "classes": named_classes(arguments.classes),
        "void": arguments.void,
        "instances": arguments.instances,
        "folds": arguments.folds,
        "group": arguments.group,
        "scale": arguments.scale,
        "channels": arguments.channels,
        "axes": arguments.axes,
        "field": arguments.field,
        "normalise": arguments.normalise,
        "device": arguments.device,
    }
    try:
        keys = {key: yaml.load(value, yaml.BaseLoader) for key, value in assignments(arguments.set, "--set")}
    except yaml.YAMLError as error:
        raise InputError(f"--set: a value is not valid YAML. {error}") from error
    return {key: value for key, value in options.items() if value} | keys


def _train_in(folder: Path, request: Request, output: Path, threads: int) -> Any:
    """As an experiment of the workflow, whose cache a rerun finds. Gives the validation score."""
    from pixlabel.pipeline.local import build

    write_text(folder / "train.json", json.dumps(request.config, indent=2))
    with chdir(folder):
        build(request.config, threads)
    copy(folder / "results" / EXPERIMENT / "model.h5", output)
    metrics = json.loads((folder / "results" / EXPERIMENT / "metrics.json").read_bytes())
    return metrics if request.dataset.split.folds else metrics["validation"]


@contextmanager
def _scratch_in(parent: Path) -> Iterator[Path]:
    """A folder that a signal clears at once. An exception would first wait for the threads' work."""
    scratch = Path(mkdtemp(".pixlabel", ".", parent))

    def clear() -> None:
        for _ in range(10):  # other threads may still be writing
            shutil.rmtree(scratch, ignore_errors=True)

    def stop(number: int, _: object) -> None:
        kill_workers()
        clear()
        os._exit(128 + number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    try:
        yield scratch
    finally:
        clear()


def _check_output(output: Path, inputs: list[str]) -> None:
    if output.is_dir():
        raise InputError(f"{output} is a folder. Give -o a file name, such as {output / 'model.h5'}.")
    if output.exists():
        if any(output.samefile(path) for path in inputs):
            raise InputError(f"{output} is one of the inputs. Give -o another name.")
        if output.stat().st_size and not is_model(output):
            raise InputError(f"{output} exists and is not a pixlabel model. Give -o another name.")
    output.parent.mkdir(parents=True, exist_ok=True)


def _print_score(validation: dict[str, Any], folds: int | None) -> None:
    if folds:
        print("\nCross-validated score. The model was then trained on everything.")
        print(f"\n{score_table(validation)}\n")
    elif count := validation["images"]:
        print(f"\nValidation score, on {count} held-back image{'s' * (count > 1)}. Calibration saw them too,")
        print(f"so expect a little less on new images.\n\n{score_table(validation)}\n")
    else:
        print("\nAll images went into training, so there is no validation score.")
