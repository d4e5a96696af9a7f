import csv

import pytest

from pixlabel.report.charts import Chart, places
from pixlabel.report.sweeps import sweep_chart, verdict, write_sweep
from report.invented import Dataset


def swept(dataset, values, test, validation):
    return [
        dataset.result(f"curve{index}", test[index], validation[index], sweep=("curve", settings))
        for index, settings in enumerate(values)
    ]


def test_validation_names_the_best_and_outputs_are_stable(tmp_path):
    values = [{"cues": cues} for cues in (["hog"], r"=$\unknown{$", None)]
    results = swept(Dataset.striped(tmp_path), values, test=[0.9, 0.5, 0.6], validation=[0.6, 0.8, 0.7])
    written = []
    for folder in (tmp_path / "first", tmp_path / "second"):
        write_sweep("curve", results, folder)
        written.append({str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("*/*")})
    assert written[0] == written[1]
    assert set(written[0]) == {
        "figures/curve_sweep.png",
        *(f"tables/curve_sweep.{s}" for s in ("csv", "md", "tex")),
    }
    rows = csv.DictReader(written[0]["tables/curve_sweep.csv"].decode().splitlines())
    assert [(row["cues"], row["best"], row["test_pixel_accuracy"]) for row in rows] == [
        ("[hog]", "", "90.00"),
        (r"'=$\unknown{$", "yes", "50.00"),
        ("null", "", "60.00"),
    ]


def test_without_validation_images_nothing_is_best(tmp_path):
    dataset = Dataset.striped(tmp_path, splits=["train", "test"])
    results = swept(dataset, [{"c": 1}, {"c": 2}], test=[0.5, 0.9], validation=[0, 0])
    chart = sweep_chart(results)
    assert "no value is named best" in verdict(results)
    assert (chart.marked, [line.label for line in chart.lines]) == (None, ["test"])


def test_the_longest_key_of_a_product_runs_along_x(tmp_path):
    values = [{"prior": prior, "rounds": rounds} for prior in ("none", "chi2") for rounds in (30, 10, 20)]
    accuracies = [0.3, 0.1, 0.2, 0.7, 0.5, 0.8]
    results = swept(Dataset.striped(tmp_path), values, accuracies, accuracies)
    chart = sweep_chart(results)
    assert (chart.x_label, chart.marked) == ("rounds", (20, 80))
    assert {line.label: line.points for line in chart.lines}["prior: chi2 (test)"] == [
        (10, 50),
        (20, 80),
        (30, 70),
    ]
    assert verdict(results).endswith("(80.0%): prior: chi2, rounds: 20.")


def test_crowded_numbers_are_thinned_and_long_names_are_slanted():
    numbers = Chart("x", "y", places(range(1000)), [])
    assert not numbers.slanted
    assert 10 <= len(numbers.readable_ticks()) <= 20
    names = Chart("x", "y", places([["filterbank", "hog", index] for index in range(7)]), [])
    assert names.slanted
    assert names.readable_ticks() == names.ticks


def test_values_lie_to_scale_where_they_can():
    assert places([0, 5, 100]) == {"0": 0, "5": 5, "100": 100}
    assert list(places([0.01, 0.1, 1]).values()) == pytest.approx([-4.605, -2.303, 0], abs=0.001)
    assert places([True, False, [1, 2]]) == {"true": 0, "false": 1, "[1, 2]": 2}
