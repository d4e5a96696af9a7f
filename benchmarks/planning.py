"""How long a dry run, or a run with nothing to do, takes on 100,000 small images."""

from argparse import Namespace
from collections.abc import Iterator

from benchmarks.harness import WORK, arrays, measure, show
from benchmarks.scale import RUN, project

from pixlabel.core.grid import Array


def main(options: Namespace) -> None:
    folder = WORK / "tiny"
    if not (folder / "config.yaml").exists():
        pairs = [pair for split in ("train", "validation", "test") for pair in arrays("msrc21", split)]
        project("tiny", _crops(pairs, 100_000), {"method": "textonboost", "textons": 8, "rounds": 10})
    measure(*RUN, folder=folder)
    runs = {"dry run": ["--dry-run"], "nothing to do": []}
    rows = ({"Run": title} | measure(*RUN, *words, folder=folder).cells() for title, words in runs.items())
    show("100,000 images of 12 × 12", rows)


def _crops(pairs: list[tuple[Array, Array]], count: int) -> Iterator[tuple[Array, Array]]:
    for index in range(count):
        place, which = divmod(index, len(pairs))
        top, left = (10 * step for step in divmod(place, 13))
        image, labels = (array[top : top + 12, left : left + 12] for array in pairs[which])
        yield image, labels % 3
