import base64
import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from pixlabel.evaluate.metrics import Tally
from pixlabel.report.gallery import galleries, shown_ranks
from pixlabel.report.page import write_report
from pixlabel.report.sections import round_ticks
from report.invented import Dataset

MARKUP = '</script><img src=x onerror="window.broken=1">'
QUIET = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
)


def text_of(results, folder):
    write_report(results, folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    names = ["a", "b", "c", "long_" * 30, MARKUP, "d", "e"]
    demo = Dataset.striped(folder / "demo", "demo", ["sky", MARKUP, "=1+1"], names)
    demo = replace(demo, survey=replace(demo.survey, notes=(f"{MARKUP} is a duplicate",)))
    many = Dataset.striped(folder / "many", "many", [f"c{i}" for i in range(40)], splits=["test"] * 40)
    results = [
        demo.result("first", [0.9, 0.2, 0.7, 0.5], curves={"training": [0.3, 0.6, 0.7], "validation": []}),
        demo.result("second", 1.0, sweep=("curve", {"cues": MARKUP}), settings={"cues": MARKUP}),
        many.result("third"),
    ]
    write_report(results, folder / "report.html")
    return folder / "report.html"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET.split())


@pytest.fixture
def page(browser, report):
    page = browser.new_page(offline=True)
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url == report.as_uri() or faults.append(request.url))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert not faults


def test_the_page_is_whole_and_names_stay_text(page):
    assert page.evaluate("[...document.images].every(image => image.naturalWidth) && !window.broken")
    assert "is synthetic" in page.inner_text("header")
    assert "57.5" in page.inner_text("#scores")
    for section in ("#sweeps", "#classes", "#experiments", "#datasets"):
        assert MARKUP in page.inner_text(section)
    for width in (360, 1400):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_controls_switch_what_is_shown(page):
    def layers():
        return [
            image.get_attribute("class")
            for image in page.locator(".card:visible").first.locator("img:visible").all()
        ]

    assert page.locator(".card:visible b").all_inner_texts() == ["20.0%", "50.0%", "70.0%", "90.0%"]
    assert layers() == ["photo", "prediction"]
    page.locator(".layers").first.click()
    assert layers() == ["photo", "errors"]
    page.get_by_label("Photo", exact=True).check()
    assert layers() == ["photo"]
    page.get_by_label("All four").check()
    assert layers() == ["photo", "truth", "prediction", "errors"]

    page.get_by_label("IoU", exact=True).check()
    assert "c0\t66.7" in page.inner_text("#classes")  # 0.8 / (2 - 0.8)
    page.get_by_role("link", name="second").click()
    assert page.locator(".card:visible b").all_inner_texts() == ["100.0%"] * 4
    page.select_option("#experiment", label="third")
    page.hover(".heat-map", position={"x": 20, "y": 2})
    assert page.inner_text(".readout") == "c0, labelled as c1"


def test_the_errors_picture_marks_wrong_and_void_pixels(tmp_path):
    [[card, *_]] = galleries([Dataset.striped(tmp_path).result("x", 0.75)])
    errors = np.array(Image.open(io.BytesIO(base64.b64decode(card.errors.partition(",")[2]))))
    assert errors[:, 0].tolist() == [0] * 15 + [1] * 5 + [2]


def test_without_test_images_validation_has_its_own_name(tmp_path):
    page = text_of([Dataset.striped(tmp_path, splits=["train", "validation"]).result("x")], tmp_path)
    assert "scored on 1 validation image." in page
    assert "These are validation scores" in page
    assert "synthetic" not in page


def test_with_training_images_alone_nothing_is_scored(tmp_path):
    dataset = Dataset.striped(tmp_path, splits=["train"])
    page = text_of([dataset.result("x", seconds={}, sweep=("curve", {"c": 1}))], tmp_path)
    assert "nothing was scored" in page


def test_the_page_does_not_grow_with_the_images_and_is_stable(tmp_path):
    small = Dataset.striped(tmp_path, splits=["test"]).result("x")
    samples = tuple(replace(small.survey.samples[0], name=str(index)) for index in range(10_000))
    large = replace(
        small,
        survey=replace(small.survey, samples=samples, notes=("left out",) * 10_000),
        test=Tally.of(((sample.name, small.test.confusion) for sample in samples), 3),
        labels={sample.name: small.labels["image0"] for sample in samples},
    )
    page = text_of([large], tmp_path)
    assert len(page) < 100_000
    assert page.count("data:image/jpeg") == 1
    assert page == text_of([large], tmp_path)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 10_000), st.integers(3, 24))
def test_the_gallery_runs_from_the_worst_to_the_best(images, cards):
    ranks = shown_ranks(images, cards)
    assert ranks == sorted(set(ranks))
    assert (len(ranks), ranks[0], ranks[-1]) == (min(images, cards), 0, images - 1)


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 100), st.floats(0, 100))
def test_a_few_ticks_cover_any_range(a, b):
    ticks = round_ticks(min(a, b), max(a, b))
    assert 2 <= len(ticks) <= 8
    assert ticks[0] - 1e-6 <= min(a, b) <= max(a, b) <= ticks[-1] + 1e-6
