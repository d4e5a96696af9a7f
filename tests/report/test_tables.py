import csv
from decimal import Decimal

import pytest

from pixlabel.io.escaping import latex_text, markdown_text, spreadsheet_text
from pixlabel.report.tables import Caption, Table, heading, percent


@pytest.mark.parametrize("text", ["=1+1", "+1", "-x", "@SUM(A1)", " =1", "\tx"])
def test_formulas_stay_text(text):
    assert spreadsheet_text(text) == "'" + text


@pytest.mark.parametrize("text", ["", "001", "a=b", "F+H", "#808000"])
def test_other_text_is_untouched(text):
    assert spreadsheet_text(text) == text


def test_markup_stays_text():
    assert markdown_text("<b>|*a*\n_b_ c_d") == r"\<b\>\|\*a\* \_b\_ c_d"
    assert latex_text(r"a_b&c \x{5%}") == r"a\_b\&c \textbackslash{}x\{5\%\}"


def test_headings_are_for_people():
    assert heading("validation_mean_iou") == "Validation mean IoU"
    assert heading("training_seconds_per_image") == "Training (s/image)"
    assert heading("three_cues_win") == "Three cues win"


def test_percentages():
    assert [str(percent(share)) for share in (0.5, -1e-9)] == ["50.00", "0.00"]
    assert percent(float("nan")) is None


def test_a_table_in_three_formats(tmp_path):
    rows = [{"name": "=a_b&c|d", "gain": Decimal("-1.50")}, {"name": 'x,"y"', "count": 3}]
    Table.of(Caption("Title", "5% more"), rows).write(tmp_path, "t")
    text = {path.suffix: path.read_text() for path in (tmp_path / "tables").iterdir()}
    assert list(csv.reader(text[".csv"].splitlines())) == [
        ["name", "gain", "count"],
        ["'=a_b&c|d", "-1.50", ""],
        ['x,"y"', "", "3"],
    ]
    assert "| --- | ---: | ---: |\n| =a_b\\&c\\|d | -1.50 |  |\n" in text[".md"]
    assert r"=a\_b\&c\textbar{}d & -1.50 &  \\" in text[".tex"]
    assert r"\caption{Title. 5\% more}" in text[".tex"]
