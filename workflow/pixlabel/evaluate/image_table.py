"""A row of scores for each image."""

from pathlib import Path

import numpy as np

from pixlabel.evaluate.metrics import Tally
from pixlabel.io.escaping import spreadsheet_text
from pixlabel.io.tables import writing_table

IMAGE_SCORES = "image_scores.csv"


def write_image_scores(path: Path, tallies: dict[str, Tally], classes: list[str]) -> None:
    """`tallies` are by split. A figure that does not exist is left empty."""
    with writing_table(path) as table:
        for place, (split, tally) in enumerate(tallies.items()):
            scores, overlaps = tally.image_scores()
            if not place:
                table.writerow(["image", "split", "pixels", *scores, *(f"iou {name}" for name in classes)])
            for name, true, figures in zip(
                tally.names, tally.true, np.column_stack([*scores.values(), overlaps]), strict=True
            ):
                cells = ("" if np.isnan(figure) else f"{figure:.6f}" for figure in figures)
                table.writerow([spreadsheet_text(name), split, true.sum(), *cells])
