"""The docs and the project's own files say what the code does."""

import math
import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import yaml

from pixlabel import InputError, load
from pixlabel.config.project import parse
from pixlabel.pipeline.planning.source import PACKAGE
from support import ROOT, write_dataset

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CONDA_NAMES = {
    "opencv-contrib-python-headless": "py-opencv",
    "matplotlib": "matplotlib-base",
    "torch": "pytorch",
    "huggingface-hub": "huggingface_hub",
}


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def follow(page, folder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, text in blocks(page):
        if language == "yaml":
            (folder / "mine.yaml").write_text(text)
        else:
            command = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}[language]
            subprocess.run([*command, text], cwd=folder, env=environment, check=True)


def test_the_page_on_maps_runs_as_it_stands(tmp_path):
    follow("docs/maps.md", tmp_path)
    areas = pd.read_csv(tmp_path / "mapped/areas.csv").set_index("class").area
    assert areas.to_dict() == pytest.approx({"crops": 200, "forest": 200, "water": 181}, rel=0.03)
    assert [path.name for path in tmp_path.glob("mapped/[!.]*/*")] == ["scene.tif"] * 2


def test_the_page_on_microscopy_runs_as_it_stands(tmp_path):
    follow("docs/microscopy.md", tmp_path)
    objects = pd.read_csv(tmp_path / "labelled/objects.csv")
    assert objects.volume.tolist() == pytest.approx([4 / 3 * math.pi * 4.5**3] * 18, rel=0.15)


def test_the_page_on_photographs_runs_as_it_stands(tmp_path):
    follow("docs/photographs.md", tmp_path)
    assert len(list(tmp_path.glob("labelled/overlays/*.png"))) == 4
    assert len(list(tmp_path.glob("results/boosted/new/labels/*.png"))) == 4
    assert "smoothed" in (tmp_path / "results/report.html").read_text()


def test_a_descriptor_takes_one_file_and_one_line(tmp_path):
    for name in ("workflow", "profiles", "envs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    (_, module), (_, line) = blocks("docs/architecture.md")
    package = tmp_path / "workflow/pixlabel"
    (package / "features/redness.py").write_text(module)
    registry = (package / "core/registry.py").read_text()
    (package / "core/registry.py").write_text(
        re.sub(r"(?m)^CUES = \{.*\n", lambda match: match[0] + line, registry)
    )
    write_dataset(tmp_path, 3)
    train = "train images masks -o model.h5 --method textonboost --set cues=[redness] --set rounds=9"
    for words in (train, "label model.h5 images -o out"):
        command = [sys.executable, "-m", "pixlabel", *words.split()]
        subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(package.parent)}, check=True
        )
    assert len(list(tmp_path.glob("out/labels/*.png"))) == 3
    with pytest.raises(InputError, match="redness"):  # the checkout does not know it
        load(tmp_path / "model.h5")


def test_the_reference_follows_the_config_models():
    assert (
        runpy.run_path(str(ROOT / "docs/reference.py"))["page"]()
        == (ROOT / "docs/configuration.md").read_text()
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_configurations_are_valid(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists() and (not heading or heading in anchors(target)), (file, heading)
    for language, text in blocks(page):
        if language == "yaml" and "experiments:" in text:
            assert parse(yaml.safe_load(text)).experiments


@pytest.mark.parametrize("file", sorted(ROOT.glob("envs/*.yaml")), ids=lambda file: file.stem)
def test_conda_environments_follow_pyproject(file):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    wanted = dict(entry.split(">=", 1) for entry in project["dependencies"] + extras["pretrained"])
    known = {f"{CONDA_NAMES.get(name, name)}>={version}" for name, version in wanted.items()}
    known = {re.sub(r"^(py-opencv>=\d+\.\d+).*", r"\1", entry) for entry in known}  # the rest numbers a wheel
    environment = yaml.safe_load(file.read_text())
    assert environment["channels"] == ["conda-forge"]
    *from_conda, from_pypi = environment["dependencies"]
    assert from_pypi == {"pip": extras["microscopes"]}
    assert set(from_conda) - known - {"sqlite>=3.46", "pip"} == {
        "python" + project["requires-python"],
        "libopencv=*=headless*",
    }


def test_the_architecture_page_places_every_folder_and_names_only_what_exists():
    text = (ROOT / "docs/architecture.md").read_text().partition("## Adding a descriptor")[0]
    folders = {path.parent.name for path in PACKAGE.rglob("*") if path.suffix in (".py", ".html")} - {
        "pixlabel"
    }
    assert [folder for folder in folders if f"{folder}/`" not in text.partition("## Folders")[2]] == []
    paths = re.findall(r"`(\w+/[\w/]*(?:\.py|\.smk)?)`", text)
    assert [
        path for path in paths if not ((ROOT / path).exists() or any(PACKAGE.rglob(path.rstrip("/"))))
    ] == []
