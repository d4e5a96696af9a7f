import csv
from dataclasses import replace

import numpy as np
import pytest

from pixlabel.config.project import parse
from pixlabel.config.studies import STUDIES
from pixlabel.report.page import write_report
from pixlabel.report.studies import published
from pixlabel.report.studies.outputs import write_study
from pixlabel.report.studies.panels import showing
from report.invented import Dataset

MSRC21 = list(published.OMIYA_TABLE1["local"])[2:]
MSRC9 = list(published.MA_TABLE2["F"])


def written(study, folder, accuracies):
    """Write a study in which experiments score 50% unless listed. Return a reader of its tables."""
    msrc21, msrc9 = (Dataset.striped(folder / str(len(c)), classes=c) for c in (MSRC21, MSRC9))
    results = []
    for name, keys in STUDIES[study].experiments.items():
        dataset = msrc9 if keys["dataset"].startswith("msrc9") else msrc21
        result = dataset.result(
            name, accuracies.get(name, 0.5), dataset=keys["dataset"], method=keys["method"]
        )
        result = replace(
            result,
            settings={**result.settings, **keys},
            trained_on=keys.get("training_images", 200),
            texton_map=lambda _: np.arange(400).reshape(20, 20),
        )
        sweep = [{"textons": textons} for textons in keys.get("sweep", {}).get("textons", [])]
        results += [replace(result, name=f"{name}{i}", sweep=(name, v)) for i, v in enumerate(sweep)] or [
            result
        ]
    out = folder / "results"
    write_study(study, results, out)
    assert {str(path.relative_to(out)) for path in out.glob("*/*")} == set(STUDIES[study].outputs)

    def read(table, *columns):
        rows = csv.DictReader((out / "tables" / f"{table}.csv").read_text(encoding="utf-8").splitlines())
        return [tuple(row[column] for column in columns) for row in rows]

    return read


def test_papers(tmp_path):
    read = written("papers", tmp_path, {"omiya_global": 0.75, "ma_fhg": 0.9})
    omiya = read("omiya_table1", "method", "source", "experiment", "pixel_accuracy", "sheep", "boat")
    assert omiya[2:4] == [
        ("local + global", "ours", "omiya_global", "75.00", "75.0", ""),
        ("local + global", "paper", "", "71.5", "75", "37"),
    ]
    assert [row[1] for row in omiya] == ["ours", "paper"] * 3 + ["paper"] * 3
    ma = read("ma_table1", "method", "source", "pixel_accuracy", "training_seconds_per_image", "note")
    assert ("F+H+G", "ours", "90.00", "0.050", "") in ma
    assert ("H+G", "paper", "79.07", "589.8", "accuracy looks swapped with F+G") in ma
    assert {("F+H+G", "90.00"), ("F+H+G", "71.34")} <= set(read("ma_table2", "method", "sheep"))
    assert read("ma_textons", "textons", "source")[-2:] == [("400", "ours"), ("50", "paper")]


def test_splits_count_wins(tmp_path):
    accuracies = {"ma_fhg": 0.9, "ma_fhg_seed1": 0.8, "ma_fhg_seed2": 0.7, "ma_f": 0.95, "ma_h_seed1": 0.85}
    read = written("splits", tmp_path, accuracies | {"ma_fhg_seed3": 0.6})
    assert read("ma_splits", "method", "three_cues_win") == [
        ("F", "3"),
        ("H", "3"),
        ("G", "4"),
        ("F+H+G", "2"),
    ]
    assert read("ma_splits", "seed_1", "mean", "deviation")[-1] == ("80.00", "70.00", "15.81")


def test_comparison_and_its_place_in_the_report(tmp_path):
    read = written("comparison", tmp_path, {"msrc21_combined": 0.9, "msrc21_combined_no_prior": 0.45})
    assert ("camvid", "scribbles", "scikit_image") in read("comparison", "dataset", "masks", "method")
    gains = dict(read("parts", "experiment", "pixel_accuracy_gain"))
    assert [gains[f"msrc21_combined{variant}"] for variant in ("_sift_windows", "_no_prior", "")] == [
        "",
        "-5.00",
        "40.00",
    ]
    sizes = read("training_size", "training_images", "pixel_accuracy")
    assert sizes[:3] == [("40", "50.00"), ("100", "50.00"), ("200", "90.00")]

    write_report([], tmp_path / "report.html", [tmp_path / "results"] * 2)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<h3>What each part adds</h3>") == page.count('<img class="figure"') == 1
    assert '<td class="number">-5.00</td>' in page


@pytest.mark.parametrize("names", ["abcdefg", "gfedcba"])
def test_pictures_are_chosen_by_content(tmp_path, names):
    result = Dataset.striped(tmp_path, classes="0123456789", names=list(names)).result("x")
    assert showing(result, ["5", "7"]) == names[5]
    assert showing(result, ["0", "8"]) == names[6]


def test_published_class_accuracies_give_the_published_averages():
    for row in published.OMIYA_TABLE1.values():
        assert abs(sum(row[name] for name in MSRC21) / 21 - row["class_average_accuracy"]) < 0.3


@pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)
def test_studies_are_valid_configurations(study):
    project = parse({"datasets": study.datasets, "experiments": study.experiments})
    parents = {
        experiment.sweep[0] if experiment.sweep else experiment.name for experiment in project.experiments
    }
    assert parents == set(study.experiments)


def test_studies_agree_on_the_experiments_that_they_share():
    merged = {name: keys for study in STUDIES.values() for name, keys in study.experiments.items()}
    assert all(study.experiments.items() <= merged.items() for study in STUDIES.values())
