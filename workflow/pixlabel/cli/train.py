"""`pixlabel train`: writes a configuration for one experiment, and runs the workflow on it."""

import json
import os
import re
import signal
import subprocess
import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from pixlabel.cli.arguments import assignments, named_classes
from pixlabel.cli.run import snakemake
from pixlabel.config.dataset import Dataset
from pixlabel.config.project import parse
from pixlabel.core.errors import InputError
from pixlabel.core.problems import Problems
from pixlabel.datasets.inventory import inventory
from pixlabel.datasets.pairing import pair
from pixlabel.io.files import copy, write_text

NAME = "model"
VALIDATION_SHARE = 0.1
MOST_HELD_BACK = 200


def main(arguments: Namespace) -> int:
    config, output = _configuration(arguments), Path(arguments.output)
    dataset = parse(config).datasets["images"]
    assert isinstance(dataset, Dataset)
    _check_output(output, inventory(dataset))
    config["datasets"]["images"]["split"] = _holdout(dataset)
    # Intermediates can be large, and the system's temporary folder is often small, or is memory.
    scratch = (
        nullcontext(arguments.work_dir)
        if arguments.work_dir
        else TemporaryDirectory(".pixlabel", dir=output.parent)
    )
    with scratch as folder:
        work = Path(folder).absolute()
        write_text(work / "train.json", json.dumps(config, indent=2))
        target = "all" if arguments.work_dir else f"results/{NAME}/model.h5"
        options = [
            "--directory",
            str(work),
            "--configfile",
            str(work / "train.json"),
            "--cores",
            str(arguments.cores),
        ]
        _run_tersely(snakemake([target, *options]))
        copy(work / "results" / NAME / "model.h5", output)
        _print_score(json.loads((work / "results" / NAME / "metrics.json").read_bytes())["validation"])
    print(f"Wrote {output}")
    return 0


def _configuration(arguments: Namespace) -> dict[str, Any]:
    dataset = {
        "images": os.path.abspath(arguments.images),
        "masks": os.path.abspath(arguments.masks),
        "classes": named_classes(arguments.classes),
        "void": arguments.void,
        "group": arguments.group,
        "scale": arguments.scale,
        "channels": [n for word in arguments.channels or () for n in word.split(",") if n],
    }
    try:
        keys = {key: yaml.load(value, yaml.BaseLoader) for key, value in assignments(arguments.set, "--set")}
    except yaml.YAMLError as error:
        raise InputError(f"--set: a value is not valid YAML. {error}") from error
    for key in keys.keys() & {"sweep", "label", "dataset"}:
        raise InputError(f"--set {key}: `train` writes one model, and no more. Use `pixlabel run`.")
    return {
        "datasets": {"images": {key: value for key, value in dataset.items() if value}},
        "experiments": {NAME: {"dataset": "images", "method": arguments.method} | keys},
    }


def _run_tersely(command: list[str]) -> None:
    """Jobs speak for themselves. Of Snakemake's own log, show a line for each job, and what went wrong."""
    log = []
    with subprocess.Popen(
        command, stdout=sys.stderr, stderr=subprocess.PIPE, text=True, errors="replace"
    ) as run:
        # Snakemake stops its jobs on an interrupt, and then the intermediates are cleared as usual.
        signal.signal(signal.SIGTERM, lambda *_: run.send_signal(signal.SIGINT))
        for line in run.stderr or ():
            log.append(line)
            if started := re.match(r"Job \d+: (?!publish|The report)(.*)", line):
                print(f"· {started[1]}", file=sys.stderr)
    if run.returncode:
        text = "".join(log)
        if failed := re.search(r"Error in rule (\w+)", text):
            raise InputError(f"training stopped at the step `{failed[1]}`.")
        raise InputError(text.partition("Error: ")[2].strip() or text[-2000:])


def _holdout(dataset: Dataset) -> dict[str, float]:
    pairs = len(pair(dataset.images, dataset.masks, Problems()).masks)  # the survey reports the problems
    share = min(VALIDATION_SHARE, MOST_HELD_BACK / pairs) if pairs * VALIDATION_SHARE >= 1 else 0
    return {"train": 1 - share, "validation": share, "test": 0}


def _check_output(output: Path, inputs: list[str]) -> None:
    if output.is_dir():
        raise InputError(f"{output} is a folder. Give -o a file name, such as {output / 'model.h5'}.")
    if output.exists():
        from pixlabel.api.model import is_model

        if any(output.samefile(path) for path in inputs):
            raise InputError(f"{output} is one of the inputs. Give -o another name.")
        if output.stat().st_size and not is_model(output):
            raise InputError(f"{output} exists and is not a pixlabel model. Give -o another name.")
    output.parent.mkdir(parents=True, exist_ok=True)


def _print_score(validation: dict[str, Any]) -> None:
    from pixlabel.evaluate.metrics import score_table

    if count := validation["images"]:
        print(f"\nValidation score, on {count} held-back image{'s' * (count > 1)}. Calibration saw them too,")
        print(f"so expect a little less on new images.\n\n{score_table(validation)}\n")
    else:
        print("\nAll images went into training, so there is no validation score.")
