"""The oldest release of each library that pyproject.toml admits, installed together, passes the tests."""

import re
import subprocess
import sys
import tomllib

from support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
# Between them, these use every library. The other tests need oracles that have floors of their own.
TESTS = [
    "api/test_bands.py",
    "api/test_methods.py",
    "api/test_train.py",
    "api/test_volumes.py",
    "cli",
    "config",
    "core",
    "models",
    "reading",
    "pipeline/test_snakemake.py",
    "report/test_studies.py",
]


def test_the_floors_work(tmp_path):
    stated = PROJECT["dependencies"] + EXTRAS["pretrained"] + EXTRAS["microscopes"]
    floors = [re.sub(r">=([^,]+).*", r"==\1", requirement) for requirement in stated]
    assert all("==" in floor for floor in floors)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    python = [tmp_path / "venv/bin/python", "-m"]
    tools = ["hypothesis", "pytest", "pytest-xdist", "transformers"]
    subprocess.run(
        [*python, "pip", "install", "--quiet", "--no-compile", *floors, *tools, "--editable", ROOT],
        check=True,
    )
    options = ["--quiet", "--numprocesses", "auto", "--maxprocesses", "8", "--dist", "loadscope"]
    subprocess.run(
        [*python, "pytest", *options, "--basetemp", tmp_path / "inner", *(f"tests/{name}" for name in TESTS)],
        cwd=ROOT,
        check=True,
    )
