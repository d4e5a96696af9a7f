"""The tables and figures of the built-in studies, whose experiments `pixlabel.config.studies` lists."""

from collections.abc import Sequence
from pathlib import Path

from pixlabel.config.studies import STUDIES
from pixlabel.report.figures import save
from pixlabel.report.result import Result
from pixlabel.report.studies import comparison, ma, omiya
from pixlabel.report.studies.captions import CAPTIONS
from pixlabel.report.tables import Table

_TABLES = {
    "omiya_table1": omiya.table1,
    "ma_table1": ma.table1,
    "ma_table2": ma.table2,
    "ma_textons": ma.textons_table,
    "ma_splits": ma.splits_table,
    "default_method": comparison.default_method_table,
    "comparison": comparison.methods_table,
    "parts": comparison.parts_table,
    "training_size": comparison.training_size_table,
}
_FIGURES = {
    "omiya_figure4": omiya.figure4,
    "ma_figure3": ma.figure3,
    "ma_figure4": ma.figure4,
    "ma_figure5": ma.figure5,
    "ma_figure6": ma.figure6,
    "training_size": comparison.training_size_figure,
}


def write_study(name: str, results: Sequence[Result], folder: Path) -> None:
    """Write the study's outputs below `folder`. `results` holds its experiments, and may hold others."""
    by_name = {result.name: result for result in results}
    for output in map(Path, STUDIES[name].outputs):
        if output.suffix == ".csv":
            Table.of(CAPTIONS[output.stem], _TABLES[output.stem](by_name)).write(folder, output.stem)
        elif output.suffix == ".png":
            save(_FIGURES[output.stem](by_name), folder, output.stem)
