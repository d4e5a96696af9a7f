"""Training the best model on the strokes, in a process that goes on if the window is closed."""

import json
import shutil
import subprocess
import sys
from tempfile import mkdtemp

from pixlabel.core.errors import InputError
from pixlabel.io.files import PARTIAL
from pixlabel.paint.project import MODEL, NAME, Project

LOG = "training.log"
_OF_THE_WORKFLOW = {"images", "masks", "split", "dataset", "label", "sweep", "objects"}


def train_best(project: Project, cores: int) -> str:
    """With the keys of the configuration. Waits for the end, and says how it went."""
    if not any(project.masks.rglob("*.*")):
        raise InputError("Paint two classes first.")
    config, masks = project.config(), mkdtemp(prefix="masks-", dir=project.state)
    keys = config["datasets"][NAME] | (config.get("experiments") or {}).get(NAME, {})
    # A copy, since painting goes on.
    shutil.copytree(project.masks, masks, ignore=shutil.ignore_patterns(f"{PARTIAL}*"), dirs_exist_ok=True)
    command = [*_niced(), sys.executable, "-P", "-m", "pixlabel", "train", *project.sources, masks]
    command += ["-o", MODEL, "--cores", str(cores)]
    command += [
        f"--set={key}={json.dumps(value, ensure_ascii=False)}"
        for key, value in keys.items()
        if key not in _OF_THE_WORKFLOW and value is not None
    ]
    with open(project.folder / LOG, "wb") as log:
        code = subprocess.call(command, cwd=project.folder, stdout=log, stderr=log, start_new_session=True)
    shutil.rmtree(masks)
    if code:
        said = (project.folder / LOG).read_text(errors="replace").partition("Error: ")[2].strip()
        raise InputError(f"Training failed. {said or f'See {project.folder / LOG}.'}")
    return f"The best model is ready: {project.folder / MODEL}"


def _niced() -> list[str]:
    """So that strokes come first."""
    return ["nice", "-n", "19"] if shutil.which("nice") else []
