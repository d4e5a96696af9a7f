"""The report as a researcher uses it, in Chromium."""

import json
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from pixlabel.core.version import VERSION
from pixlabel.pipeline import local
from pixlabel.report.page import write_report
from report.invented import Dataset
from support import build, save, scene, write_dataset

MARKUP = '</script><img src=x onerror="window.broken=1">'
QUIET = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
)
BROKEN_WORDS = """() => {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT), broken = [];
  for (let node; (node = walker.nextNode()); )
    for (const word of node.data.matchAll(/\\w{2,20}/g)) {
      const range = new Range();
      range.setStart(node, word.index), range.setEnd(node, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  return broken;
}"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    names = ["a", "b", "c", "long_" * 30, MARKUP, "d", "e"]
    demo = Dataset.striped(folder / "demo", "demo", ["sky", MARKUP, "=1+1"], names)
    demo = replace(demo, survey=replace(demo.survey, notes=(f"{MARKUP} is a duplicate",)))
    classes = [f"mitochondrion{index}" for index in range(40)]
    many = Dataset.striped(folder / "many", "many", classes, splits=["test"] * 100)
    rising = np.arange(100) // 5 * 0.05
    results = [
        demo.result("first", [0.9, 0.2, 0.7, 0.5], curves={"training": [0.3, 0.6, 0.7], "validation": []}),
        demo.result("second", 1.0, sweep=("curve", {"cues": MARKUP}), settings={"cues": MARKUP}),
        many.result("rising", rising),
        many.result("falling", rising[::-1]),
        *(many.result(f"textonboost_rounds_{index}", 0.3) for index in range(4)),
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
def visit(browser):
    pages, faults = [], []

    def visit(address, **options):
        address = address if isinstance(address, str) else address.absolute().as_uri()
        pages.append(page := browser.new_page(offline=True, **options))
        page.set_default_timeout(10_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url in address or faults.append(request.url))
        page.goto(address)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def page(visit, report):
    return visit(report)


def card(page, name):
    return page.locator(".card").filter(has=page.get_by_text(name, exact=True))


def captions(holder):
    return [" ".join(text.split()) for text in holder.locator(".pane > small").all_inner_texts()]


def point_at(page, across, down):
    """As shares of the first picture in the viewer, which is wider than its pane is."""
    box = page.locator("#viewer .layers").first.bounding_box()
    height = box["width"] * 21 / 40
    page.mouse.move(box["x"] + across * box["width"], box["y"] + box["height"] / 2 + (down - 0.5) * height)
    return page.locator(".pointed > span").all_inner_texts()


def test_the_page_is_whole_and_names_stay_text(page):
    card(page, MARKUP).click()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth) && !window.broken")
    assert "is synthetic" in page.inner_text("header")
    for part in ("#sweeps", "#classes", "#pictures", "#viewer", "#images", "#datasets"):
        assert MARKUP in page.inner_text(part)


def test_rows_are_sorted_and_a_sentence_says_who_won(page):
    assert page.locator(".scores tbody a").all_inner_texts()[:2] == ["second", "first"]
    clear, unclear = page.locator(".verdict").all_inner_texts()
    assert clear.startswith("second wins.") and unclear.startswith("No clear winner.")
    assert (page.locator(".best").count(), page.locator(".level").count()) == (3, 6)


def test_the_controls_switch_what_is_shown(page):
    page.get_by_role("link", name="first").click()
    assert captions(page.locator(".card").first) == ["first 20.0%", "second 100.0%"]
    page.select_option("[name=against]", "")
    page.get_by_label("All four").check()
    assert captions(page.locator(".card").first) == ["photo", "truth", "first 20.0%", "first: errors 20.0%"]
    page.get_by_label("IoU", exact=True).check()
    assert (
        "mitochondrion0\t" in (table := page.inner_text("#classes")) and "\t17.6" in table
    )  # 0.3 / (2 - 0.3)
    page.select_option("[name=experiment]", "rising")
    page.hover(".heat-map:visible", position={"x": 20, "y": 2})
    assert page.inner_text(".readout:visible") == "mitochondrion0, labelled as mitochondrion1"


def test_an_image_stays_in_place_under_another_experiment_or_view_and_after_a_reload(page, visit):
    page.select_option("[name=experiment]", "rising")
    (looked_at := card(page, "image95")).hover()
    top = looked_at.bounding_box()["y"]
    page.select_option("[name=experiment]", "falling")
    assert captions(looked_at) == ["falling 0.0%", "rising 95.0%"]
    assert looked_at.bounding_box()["y"] == pytest.approx(top, abs=1)
    page.get_by_label("All four").dispatch_event("click")
    assert looked_at.bounding_box()["y"] == pytest.approx(top, abs=1)
    sent = card(visit(page.url), "image95")
    page.reload()
    for again in (sent, looked_at):
        assert len(captions(again)) == 6 and again.bounding_box()["y"] == pytest.approx(top, abs=1)


def test_a_picture_opens_large_with_zoom_and_names_the_classes_under_the_pointer(page, visit):
    page.select_option("[name=experiment]", "rising")
    card(page, "image5").click()
    assert page.locator("#viewer .layers").bounding_box()["width"] > 1000
    page.select_option("[name=experiment]", "falling")
    assert page.inner_text("#viewer .title").strip() == "image5"
    expected = ["truth: mitochondrion7", "falling: mitochondrion7", "rising: mitochondrion8"]
    assert point_at(page, 0.9, 0.5) == expected
    assert point_at(page, 0.1, 0.99)[0] == "truth: void"
    assert len(page.locator("#viewer .legend li").all()) == 5
    point_at(page, 0.9, 0.5)
    page.mouse.wheel(0, -720)
    page.wait_for_function("location.hash.includes('zoom=8')")
    for each in (page, visit(page.url)):
        assert point_at(each, 0.1, 0.5) == expected
    page.keyboard.press("Escape")
    page.wait_for_function("!location.hash.includes('image=')")
    assert page.locator("[name=experiment]").is_visible() and not page.is_visible("#viewer")


def test_every_image_is_listed_and_the_fifth_worst_can_be_opened(page):
    page.select_option("[name=experiment]", "falling")
    rows = page.locator(".list tbody tr")
    assert rows.count() == 100 and rows.nth(4).inner_text().split()[:3] == ["5.", "image99", "0.0"]
    rows.nth(4).get_by_role("button").click()
    assert page.inner_text("#viewer .title").strip() == "image99"
    page.get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Accuracy").click()
    page.get_by_label("Find an image").fill("IMAGE4")
    assert rows.count() == 11 and rows.first.inner_text().split()[:3] == ["5.", "image4", "95.0"]


def test_a_phone_in_the_dark(visit, report):
    page = visit(report, viewport={"width": 390, "height": 800}, color_scheme="dark")
    for name in ("rising", "textonboost_rounds_0"):
        page.select_option("[name=experiment]", name)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("(nav => nav.scrollWidth <= nav.clientWidth)(document.querySelector('nav div'))")
    assert page.evaluate(BROKEN_WORDS) == []
    assert (
        page.evaluate("getComputedStyle(document.querySelector('.panel')).backgroundColor")
        == "rgb(27, 33, 42)"
    )
    for table in (page.locator("#classes .scroll:visible").last, page.locator("#time .scroll")):
        label = table.locator("tbody th").first
        left = label.bounding_box()["x"]
        assert table.evaluate("table => (table.scrollLeft = 999, table.scrollLeft)") > 100
        assert label.bounding_box()["x"] == left


@pytest.fixture(scope="module")
def own_run(tmp_path_factory):
    """Folds, no test images, and a large test image beside one that repeats a training image."""
    write_dataset(folder := tmp_path_factory.mktemp("own"), 5)
    with chdir(folder):
        for kind, array in zip(("images", "masks"), scene(9, (300, 2400)), strict=True):
            save(Path(f"more/{kind}/large.png"), array)
            shutil.copy(f"{kind}/000.png", f"more/{kind}/again.png")
        files = {"images": "images", "masks": "masks", "classes": {"no": 0, "#1": [1, 2]}}
        both = {"images": ["images", "more/images"], "masks": ["masks", "more/masks"]}
        datasets = {
            "folded": files | {"split": {"folds": 2}, "scale": 0.5},
            "untested": files | {"split": {"train": 0.6, "validation": 0.4, "test": 0}},
            "leaky": both | {"split": {"test": "more/images", "validation": 0}},
        }
        experiments = {name: {"dataset": name, "method": "quick", "seed": 3} for name in datasets}
        local.build({"datasets": datasets, "experiments": experiments}, threads=1)
    return folder


def test_a_users_own_run(visit, own_run):
    page = visit(own_run / "results/report.html")
    folded, untested, leaky = page.locator("#scores .panel").all_inner_texts()
    assert "5 test images" in folded and "These are validation scores" in untested
    assert "1 of the 2 test images repeats a training image, or its group: again." in leaky
    assert "flattered" not in folded + untested and "repeat training images" in page.inner_text("header")
    assert page.locator(".card").count() == 5
    page.select_option("[name=experiment]", "leaky")
    assert page.locator(".card .tag").count() == 1
    card(page, "large").click()
    assert "reduced from 2400 × 300" in page.inner_text("#viewer .title")
    assert page.locator("#viewer img").first.evaluate("image => image.naturalWidth") == 1600


def test_the_copied_settings_give_the_same_scores(visit, own_run, tmp_path, monkeypatch):
    page = visit(own_run / "results/report.html")
    page.get_by_role("button", name="Copy").click()
    copied = page.evaluate("getSelection().toString()")
    assert f"# pixlabel {VERSION}" in copied
    for kind in ("images", "masks"):
        shutil.copytree(own_run / kind, tmp_path / kind)
    monkeypatch.chdir(tmp_path)
    build(yaml.safe_load(copied))
    first, again = (
        json.loads((each / "results/folded/metrics.json").read_text()) for each in (own_run, tmp_path)
    )
    assert first == again
