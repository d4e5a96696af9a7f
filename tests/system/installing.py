import subprocess
import sys

from support import ROOT


def installed(source, folder):
    """The command of a new venv, installed from a "wheel" or from the "git" URL of the last commit."""
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    pip = [folder / "venv/bin/pip", "--quiet"]
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder / "dist", ROOT], check=True)
        (requirement,) = (folder / "dist").glob("*.whl")
    subprocess.run([*pip, "install", requirement], check=True)
    return folder / "venv/bin/pixlabel"
