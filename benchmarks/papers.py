"""`snakemake papers` from the zips, and the share of its CPU time that is not the methods' own work."""

import json
import shutil
from argparse import Namespace

from benchmarks.harness import PIXLABEL, WORK, measure, show
from benchmarks.timeline import estimates


def main(options: Namespace) -> None:
    folder = WORK / "papers"
    shutil.rmtree(folder, ignore_errors=True)
    cost = measure(*PIXLABEL, "run", "--cores", "all", "papers", folder=folder)
    receipts = [json.loads(path.read_text()) for path in folder.glob("results/cache/*/*/index.json")]
    outside = 1 - sum(receipt["seconds"] for receipt in receipts) / cost.cpu
    row = cost.cells() | {"Jobs": str(len(receipts)), "Outside the steps' functions": f"{outside:.0%}"}
    show("snakemake papers", [row | estimates(folder)])
