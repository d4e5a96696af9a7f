"""`pixlabel score`."""

import json
from argparse import Namespace

from pixlabel.cli.arguments import named_classes
from pixlabel.evaluate.metrics import Tally, confusion, score_table, summarise
from pixlabel.evaluate.paired_masks import paired_masks


def main(arguments: Namespace) -> int:
    classes, pairs = paired_masks(
        arguments.predicted,
        arguments.truth,
        arguments.void,
        {"background": 0, "object": [1, "rest"]} if arguments.instances else named_classes(arguments.classes),
        arguments.field,
    )
    matrices = ((name, confusion(truth, predicted, len(classes))) for name, predicted, truth in pairs)
    summary = summarise(Tally.of(matrices, len(classes)), classes)
    if arguments.json:
        print(json.dumps(summary, indent=2))
    else:
        print(f"Images scored: {summary['images']}\n\n{score_table(summary)}")
    return 0
