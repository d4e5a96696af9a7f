"""`snakemake papers` from the zips, and the share of its time that is not the methods' own work."""

import shutil
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path

from benchmarks.harness import WORK, measure, show
from benchmarks.timeline import estimates

from pixlabel.cli.run import snakemake

PROFILER = [
    Path(sys.executable).with_name("py-spy"),
    "record",
    "--subprocesses",
    "--nonblocking",
    "--rate",
    20,
]
# A sample counts for the first of these that its stack holds.
MARKS = {"Imports": "importlib._bootstrap", "HDF5": "h5py/", "Snakemake": "snakemake/"}


def main(options: Namespace) -> None:
    folder = WORK / "papers"
    shutil.rmtree(folder, ignore_errors=True)
    profiled = [*PROFILER, "--format", "raw", "--output", "stacks.txt", "--"]
    cost = measure(*profiled, *snakemake(["--cores", "all", "papers"]), folder=folder)
    assert (folder / "results/report.html").exists(), "py-spy hides the exit code"
    samples: Counter[str] = Counter()
    for line in (folder / "stacks.txt").read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        frames = ";".join(frame for frame in stack.split(";") if not frame.startswith("process "))
        if "tqdm/_monitor" not in frames:  # asleep, though it is reported as running
            samples[next((name for name, mark in MARKS.items() if mark in frames), "")] += int(count)
    shares = {name: f"{samples[name] / samples.total():.1%}" for name in MARKS}
    show("snakemake papers", [cost.cells() | shares | estimates(folder)])
