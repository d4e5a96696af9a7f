"""`pixlabel score`."""

import json
import os
from argparse import Namespace
from pathlib import Path

from pixlabel.cli.arguments import named_classes
from pixlabel.core.errors import InputError
from pixlabel.evaluate.image_table import write_image_scores
from pixlabel.evaluate.metrics import score_table, summarise
from pixlabel.evaluate.paired_masks import tally_of_folders


def main(arguments: Namespace) -> int:
    if arguments.table and os.path.lexists(arguments.table):
        raise InputError(f"{arguments.table} exists, and would be lost. Give --table another name.")
    sides, named = (arguments.predicted, arguments.truth, arguments.void), named_classes(arguments.classes)
    classes, tally = tally_of_folders(*sides, named, arguments.field, instances=arguments.instances)
    summary = summarise(tally, classes)
    if arguments.table:
        write_image_scores(Path(arguments.table), {"test": tally}, list(classes))
    if arguments.json:
        print(json.dumps(summary, indent=2))
    else:
        print(f"Images scored: {summary['images']}\n\n{score_table(summary)}")
    return 0
