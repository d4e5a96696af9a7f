"""Each image's scores, tile by tile: the classifier's log-probabilities plus the prior's."""

from functools import partial
from pathlib import Path
from typing import Any

from pixlabel.core.threads import thread_map
from pixlabel.core.tiling import TILES_AT_ONCE, labelling_tiles
from pixlabel.datasets.records import Sample
from pixlabel.io import storage
from pixlabel.parts import inference
from pixlabel.pipeline.steps.images import Images
from pixlabel.pipeline.steps.parts import build


def score(
    folder: Path,
    pool: str,
    images: dict[str, Any],
    codes: dict[str, str],
    classifier: str,
    prior: str | None,
    class_count: int,
) -> list[Path]:
    source, fitted, weighted = Images.of(images), build(classifier), build(prior)

    def write(sample: Sample, path: Path) -> None:
        grids = {name: source.code(codes, sample, name) for name in ("image", *codes)}
        log_prior = weighted.log_prior(grids) if weighted else None
        tiles = labelling_tiles(source.shape(sample), fitted.stride, class_count)
        infer = partial(inference.infer, fitted, log_prior, grids)
        with storage.creating(path) as file:
            scores = thread_map(infer, [tile.padded for tile in tiles], at_most=TILES_AT_ONCE)
            for index, (tile, scored) in enumerate(zip(tiles, scores, strict=True)):
                storage.write(file.create_group(str(index)), (tile.core, scored))

    return source.write_each(pool, write)
