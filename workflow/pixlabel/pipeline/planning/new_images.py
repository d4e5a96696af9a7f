"""The tasks that label new images. Small images share a job, and a large one is shared among several."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

from pixlabel.config.parts import Needs, with_inputs
from pixlabel.core.workload import LARGE_PLANE
from pixlabel.datasets.inventory import with_companions
from pixlabel.io.formats import split_member
from pixlabel.pipeline.manifest import SUMMARY
from pixlabel.pipeline.planning.flow import Flow
from pixlabel.pipeline.planning.resources import Load
from pixlabel.pipeline.planning.tasks import Input, Task

IMAGES_IN_SHARD, PIXELS_IN_SHARD, MOST_SHARDS = 500, 500_000_000, 16
PIXELS_IN_SHARE, MOST_SHARES = 64_000_000, 64  # of one image


class _Image(NamedTuple):
    source: str | list[str]
    pixels: int


def label_new(flow: Flow, files: dict[str, str], await_survey: Callable[[Task], object]) -> list[Task]:
    """Those whose folder `new` is published. `files` are as `find_images` gives them."""
    if not files:
        return []
    keys, cache = flow.experiment.keys, flow.cache.folder
    digests, reading = (
        flow.cache.digests(with_companions(list(files)), keys.label),
        asdict(flow.dataset.summary.reading),
    )
    arguments = {"files": Input(files, [files, digests]), "reading": reading}
    sizes = Task(cache, "survey", "sizes:measure", arguments, "new images")
    await_survey(sizes)
    images = {
        name: _Image(*entry) for name, entry in json.loads((sizes.folder / SUMMARY).read_bytes()).items()
    }
    named = {split_member(file)[0] for file in files}
    companions = sorted(content for file, content in digests.items() if file not in named)
    needs = Needs.of_all(with_inputs(choice.part() for choice in flow.experiment.choices))
    model, about = flow.model.output("model.h5"), flow.experiment.name

    def content(name: str) -> list[Any]:
        source = images[name].source
        return [
            name,
            *(digests[split_member(file)[0]] for file in ([source] if isinstance(source, str) else source)),
        ]

    def load(pixels: list[int]) -> Load:
        return Load(sum(pixels), min(max(pixels), LARGE_PLANE), flow.class_count)

    def shares(name: str) -> Iterator[Task]:
        image, count = (
            Input(images[name].source, [content(name), companions], (sizes,)),
            _share_count(images[name]),
        )
        for share in range(count):
            own = {
                "model": model,
                "image": image,
                "share": share,
                "shares": count,
                "probabilities": keys.probabilities,
            }
            part = load([images[name].pixels // count])
            yield Task(
                cache, "pieces", "label:share", own, f"{about}, {share + 1} of {count}", part, (), needs
            )

    tasks = []
    for names in _shards(images):
        sources = Input(
            {name: images[name].source for name in names}, [list(map(content, names)), companions], (sizes,)
        )
        drawn = {
            "overlays": keys.overlays or keys.outlines,
            "outlines": keys.outlines,
            "probabilities": keys.probabilities,
        }
        pieces = [task.output() for task in shares(names[0])]
        shard, own = (
            load([images[name].pixels for name in names]),
            {"model": model, "images": sources, "pieces": pieces},
        )
        tasks.append(labels := Task(cache, "label", "label:label", own | drawn, about, shard, (), needs))
        if keys.objects:
            own = {
                "images": sources,
                "labels": labels.output("new"),
                "reading": reading,
                **flow.what_objects_are,
            }
            tasks.append(Task(cache, "objects", "objects:new", own, about, shard))
    return tasks


def _share_count(image: _Image) -> int:
    return min(-(-image.pixels // PIXELS_IN_SHARE), MOST_SHARES) if image.pixels > PIXELS_IN_SHARE else 0


def _shards(images: dict[str, _Image]) -> list[list[str]]:
    """In the order of their names. An image that is shared has a job to itself."""
    small = [image.pixels for image in images.values() if not _share_count(image)]
    most = max(IMAGES_IN_SHARD, -(-len(small) // MOST_SHARDS))
    most_pixels = max(PIXELS_IN_SHARD, sum(small) // MOST_SHARDS)
    shards: list[list[str]] = []
    pixels = most_pixels
    for name, image in sorted(images.items()):
        if _share_count(image) or pixels >= most_pixels or len(shards[-1]) == most:
            shards.append([])
            pixels = most_pixels if _share_count(image) else 0
        shards[-1].append(name)
        pixels += image.pixels
    return shards
