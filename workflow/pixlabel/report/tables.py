"""One table, written as CSV, Markdown and LaTeX."""

import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from pixlabel.evaluate.metrics import METRICS, Tally
from pixlabel.io.escaping import latex_text, markdown_text, spreadsheet_text
from pixlabel.io.files import write_text
from pixlabel.report.result import Result

if TYPE_CHECKING:
    import pandas as pd

Cell = str | int | Decimal | None  # a Decimal knows its digits, so published figures stay as printed
Row = Mapping[str, Cell]

_HEADINGS = {
    "training_seconds": "Training (s)",
    "training_seconds_per_image": "Training (s/image)",
    "labelling_seconds_per_image": "Labelling (s/image)",
}
_MOST_UNSCALED_COLUMNS = 5


class Caption(NamedTuple):
    title: str
    note: str


@dataclass(frozen=True)
class Table:
    caption: Caption
    frame: "pd.DataFrame"  # of `Cell`s

    @classmethod
    def of(cls, caption: Caption, rows: Sequence[Row]) -> Self:
        """A row may leave columns out."""
        import pandas as pd  # a report without tables starts sooner without it

        frame = pd.DataFrame(list(rows), dtype=object)
        return cls(caption, frame.where(frame.notna(), None))

    @classmethod
    def read(cls, path: Path, caption: Caption) -> Self:
        """From the CSV file that `write` made."""
        return cls.of(caption, read_rows(path))

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def rows(self) -> list[Row]:
        return list(self.frame.to_dict("records"))

    def is_text(self, column: str) -> bool:
        return any(isinstance(cell, str) for cell in self.frame[column])

    def texts(self, escape: Callable[[str], str]) -> "pd.DataFrame":
        return self.frame.map(lambda cell: _cell_text(cell, escape))

    def write(self, folder: Path, name: str) -> None:
        for suffix, render in {"csv": _csv, "md": _markdown, "tex": _latex}.items():
            write_text(folder / "tables" / f"{name}.{suffix}", render(self))


def read_rows(source: Path | io.StringIO) -> list[Row]:
    """From CSV. Figures keep their digits."""
    import pandas as pd

    rows = pd.read_csv(source, dtype=str, na_filter=False).to_dict("records")
    return [{column: _parsed(text) for column, text in row.items()} for row in rows]


def heading(column: str) -> str:
    """What a person reads above a column that programs know as `column`."""
    if column in _HEADINGS:
        return _HEADINGS[column]
    for metric, title in METRICS.items():
        column = column.replace(metric, title[0].lower() + title[1:])
    return column[:1].upper() + column[1:].replace("_", " ")


def rounded(value: float, digits: int) -> Decimal | None:
    return None if math.isnan(value) else Decimal(f"{value:z.{digits}f}")


def percent(share: float, digits: int = 2) -> Decimal | None:
    return rounded(100 * share, digits)


def score_cells(tally: Tally, prefix: str = "") -> dict[str, Cell]:
    return {prefix + metric: percent(score) for metric, score in tally.scores().items()}


def time_cells(result: Result) -> dict[str, Cell]:
    return {
        "training_seconds": rounded(result.training_seconds, 1),
        "labelling_seconds_per_image": rounded(result.labelling_seconds, 3),
    }


def _parsed(text: str) -> Cell:
    return Decimal(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else text or None


def _cell_text(cell: Cell, escape: Callable[[str], str]) -> str:
    if isinstance(cell, str):
        return escape(cell)
    return "" if cell is None else str(cell)


def _csv(table: Table) -> str:
    texts = table.texts(spreadsheet_text).rename(columns=spreadsheet_text)
    return str(texts.to_csv(index=False, lineterminator="\n"))


def _markdown(table: Table) -> str:
    header = [markdown_text(heading(column)) for column in table.columns]
    rule = ["---" if table.is_text(column) else "---:" for column in table.columns]
    lines = "\n".join(
        f"| {' | '.join(cells)} |" for cells in (header, rule, *table.texts(markdown_text).values)
    )
    title, note = map(markdown_text, table.caption)
    return f"## {title}\n\n{lines}\n\n{note}\n"


def _latex(table: Table) -> str:
    header = [latex_text(heading(column)) for column in table.columns]
    first, *body = (" & ".join(cells) + r" \\" for cells in (header, *table.texts(latex_text).values))
    alignment = "".join("l" if table.is_text(column) else "r" for column in table.columns)
    tabular = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", first, r"\midrule", *body]
    tabular += [r"\bottomrule", r"\end{tabular}"]
    if len(header) > _MOST_UNSCALED_COLUMNS:
        tabular = [r"\resizebox{\linewidth}{!}{%", *tabular, "}"]
    title, note = map(latex_text, table.caption)
    opening = ["% Needs the packages booktabs and graphicx.", r"\begin{table}", r"\centering"]
    return "\n".join([*opening, rf"\caption{{{title}. {note}}}", *tabular, r"\end{table}", ""])
