"""Installed outside the checkout, and not activated, the command builds the demo in an empty folder."""

import json
import os
import subprocess

import pytest

from system.installing import installed


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_builds_the_demo(source, tmp_path):
    command, empty = installed(source, tmp_path), tmp_path / "empty"
    empty.mkdir()
    (package,) = tmp_path.glob("venv/lib/*/site-packages/pixlabel")
    # In effect a read-only install, even for root: nothing can be made where compiled code would go.
    subprocess.run(
        ["find", package, "-name", "__pycache__", "-prune", "-exec", "rm", "-r", "{}", "+"], check=True
    )
    for folder in {file.parent for file in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    environment = os.environ | {"PATH": os.defpath, "XDG_CACHE_HOME": str(tmp_path / "user-cache")}
    subprocess.run([command, "run", "--cores", "16"], cwd=empty, env=environment, check=True)
    assert "synthetic" in (empty / "results/report.html").read_text()
    assert json.loads((empty / "results/demo_combined/metrics.json").read_text())["pixel_accuracy"] > 0.9
    assert any((tmp_path / "user-cache").rglob("*.nbc"))
