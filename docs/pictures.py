"""Redraws the README's pictures, after `make run`: `python docs/pictures.py`. The graph needs Graphviz."""

import subprocess
import sys
from pathlib import Path

from PIL import Image, ImageDraw

DOCS = Path(__file__).parent
ROWS = ("Synthetic scene", "True labels", "combined", "textonboost")
MARGIN, GAP = 120, 4


def demo() -> None:
    data = max(Path("results/cache/download").glob("*/data"), key=lambda folder: folder.stat().st_mtime)
    folders = [data / "images", data / "masks", *(Path(f"results/demo_{row}/labels") for row in ROWS[2:])]
    names = sorted(path.name for path in folders[2].iterdir())[:5]
    width, height = (side + GAP for side in Image.open(folders[0] / names[0]).size)
    sheet = Image.new("RGB", (MARGIN + width * len(names), height * len(ROWS)), "white")
    for row, (title, folder) in enumerate(zip(ROWS, folders, strict=True)):
        ImageDraw.Draw(sheet).text((6, (row + 0.5) * height), title, "black", anchor="lm", font_size=14)
        for column, name in enumerate(names):
            sheet.paste(Image.open(folder / name).convert("RGB"), (MARGIN + column * width, row * height))
    sheet.save(DOCS / "demo.png", optimize=True)


def rules() -> None:
    graph = subprocess.check_output([sys.executable, "-m", "snakemake", "--rulegraph"])
    reduced = subprocess.check_output(["tred"], input=graph)  # without the edges that others imply
    subprocess.run(["dot", "-Grankdir=LR", "-Tsvg", "-o", DOCS / "rules.svg"], input=reduced, check=True)


demo()
rules()
