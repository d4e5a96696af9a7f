import base64
import io
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pixlabel.evaluate.metrics import Tally
from pixlabel.report.gallery import chosen_images, galleries
from pixlabel.report.page import write_report
from pixlabel.report.ranking import scores, verdict
from pixlabel.report.sections import round_ticks
from report.invented import Dataset


def text_of(results, folder):
    write_report(results, folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


def test_the_errors_picture_marks_wrong_and_void_pixels(tmp_path):
    shown = galleries({"streets": [Dataset.striped(tmp_path).result("x", 0.75)]})
    picture = shown["pictures"][shown["datasets"][0]["cards"][0]["layers"][0]["errors"]]
    errors = np.array(Image.open(io.BytesIO(base64.b64decode(picture.partition(",")[2]))))
    assert errors[:, 0].tolist() == [0] * 15 + [1] * 5 + [2]


def test_a_small_steady_lead_wins_and_a_larger_unsteady_one_does_not(tmp_path):
    dataset, hard_and_easy = Dataset.striped(tmp_path), np.array([0.2, 0.4, 0.7, 0.9])
    base, steady = dataset.result("base", hard_and_easy), dataset.result("steady", hard_and_easy + 0.05)
    lucky = dataset.result("lucky", [0.95, 0.3, 0.6, 0.8])
    assert verdict([base, steady]).startswith("steady wins. steady leads base by 4.")
    assert verdict([base, lucky]).startswith("No clear winner. lucky leads base by ")
    assert [row[2].standing for row in scores([base, steady])] == ["", "best"]
    assert [row[2].standing for row in scores([base, lucky])] == ["level", "level"]
    one = Dataset.striped(tmp_path, splits=["test"])
    assert "may be chance" in verdict([one.result("a", 0.5), one.result("b", 0.9)])


def test_without_test_images_validation_has_its_own_name(tmp_path):
    page = text_of([Dataset.striped(tmp_path, splits=["train", "validation"]).result("x")], tmp_path)
    assert "scored on 1 validation image." in page
    assert "These are validation scores" in page
    assert "synthetic" not in page


def test_with_training_images_alone_nothing_is_scored(tmp_path):
    dataset = Dataset.striped(tmp_path, splits=["train"])
    page = text_of([dataset.result("x", seconds={}, sweep=("curve", {"c": 1}))], tmp_path)
    assert "nothing was scored" in page


def test_the_page_grows_by_a_line_for_each_image_and_is_stable(tmp_path):
    small = Dataset.striped(tmp_path, splits=["test"]).result("x")
    samples = tuple(replace(small.survey.samples[0], name=str(index)) for index in range(10_000))
    large = replace(
        small,
        survey=replace(small.survey, samples=samples, notes=("left out",) * 10_000),
        test=Tally.of(((sample.name, small.test.confusion) for sample in samples), 3),
        labels={sample.name: small.labels["image0"] for sample in samples},
    )
    page = text_of([large], tmp_path)
    assert len(page) < 100_000 + 25 * 10_000
    assert page.count("data:image/jpeg") == 1
    assert page == text_of([large], tmp_path)


@given(st.integers(1, 1000), st.integers(6, 60), st.integers(1, 4))
def test_the_gallery_holds_each_experiments_worst_and_the_best_of_all(images, cards, experiments):
    accuracies = np.random.default_rng(images).random((experiments, images))
    chosen, means = chosen_images(accuracies, cards), accuracies.mean(axis=0)
    assert len(set(chosen)) == min(images, cards) and (np.diff(means[chosen]) > 0).all()
    assert {*accuracies.argsort(axis=1)[:, : cards * 2 // 3 // experiments].ravel(), means.argmax()} <= set(
        chosen
    )


@given(st.floats(0, 100), st.floats(0, 100))
def test_a_few_ticks_cover_any_range(a, b):
    ticks = round_ticks(min(a, b), max(a, b))
    assert 2 <= len(ticks) <= 8
    assert ticks[0] - 1e-6 <= min(a, b) <= max(a, b) <= ticks[-1] + 1e-6
