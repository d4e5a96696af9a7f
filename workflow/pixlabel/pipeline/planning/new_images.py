"""The tasks that label new images. Small images share a job, and a large one is shared among several."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

from pixlabel.core.workload import LARGE_PLANE
from pixlabel.datasets.band_names import split_band
from pixlabel.datasets.inventory import find_images, with_companions
from pixlabel.io.formats import split_member
from pixlabel.pipeline.manifest import SUMMARY
from pixlabel.pipeline.planning.cache import Cache
from pixlabel.pipeline.planning.flow import Flow
from pixlabel.pipeline.planning.resources import Load
from pixlabel.pipeline.planning.tasks import Input, Task

IMAGES_IN_SHARD, PIXELS_IN_SHARD, MOST_SHARDS = 500, 500_000_000, 16
PIXELS_IN_SHARE, MOST_SHARES = 64_000_000, 64  # of one image


class _Image(NamedTuple):
    sources: dict[str, Any]  # by name: its file, the files of its series, or a file for each band
    pixels: int

    @property
    def shares(self) -> int:
        return min(-(-self.pixels // PIXELS_IN_SHARE), MOST_SHARES) if self.pixels > PIXELS_IN_SHARE else 0


@dataclass(frozen=True)
class NewImages:
    """The files that `label` names, as they are now."""

    files: list[str]
    digests: dict[str, str]  # with those of their companions
    survey: Task

    @classmethod
    def of(cls, cache: Cache, sources: tuple[str, ...], axes: str | None) -> Self:
        files = find_images(sources)
        digests = cache.digests(with_companions(list(files)), sources)
        arguments = {"files": Input(files, [files, digests]), "axes": axes}
        return cls(
            list(files), digests, Task(cache.folder, "survey", "sizes:measure", arguments, "new images")
        )

    def tasks(self, flow: Flow) -> Iterator[Task]:
        """Once the survey has run: those whose folder `new` is published."""
        keys, reading = flow.experiment.keys, flow.dataset.summary.reading
        needs = flow.experiment.needs
        cache, about = flow.cache.folder, flow.experiment.name
        named = {split_member(file)[0] for file in self.files}
        companions = sorted(content for file, content in self.digests.items() if file not in named)
        for shard in _shards(self._images(joining_bands=bool(reading.band_names))):
            sources = {name: source for image in shard for name, source in image.sources.items()}
            images = Input(sources, [self._contents(sources), companions], (self.survey,))
            common = {
                "model": flow.model.output("model.h5"),
                "images": images,
                "probabilities": keys.probabilities,
            }
            pixels, shares = [image.pixels for image in shard], shard[0].shares
            load = Load(sum(pixels), min(max(pixels), LARGE_PLANE), flow.class_count)
            part = Load(load.pixels // max(shares, 1), load.largest, load.classes)
            pieces = [
                Task(
                    cache,
                    "pieces",
                    "label:share",
                    common | {"share": share, "shares": shares},
                    f"{about}, {share + 1} of {shares}",
                    part,
                    (),
                    needs,
                    flow.device,
                ).output()
                for share in range(shares)
            ]
            drawn = {"pieces": pieces, "overlays": keys.overlays or keys.outlines, "outlines": keys.outlines}
            yield (
                labels := Task(
                    cache, "label", "label:label", common | drawn, about, load, (), needs, flow.device
                )
            )
            if keys.objects:
                own = {"images": images, "labels": labels.output("new"), "reading": asdict(reading)}
                yield Task(cache, "objects", "objects:new", own | flow.what_objects_are, about, load)

    def _images(self, *, joining_bands: bool) -> list[_Image]:
        """In the order of their names. The band files of one image stay together."""
        together: dict[str, _Image] = {}
        for name, (source, pixels) in json.loads((self.survey.folder / SUMMARY).read_bytes()).items():
            key = split_band(source)[0] if joining_bands and isinstance(source, str) else name
            others = together.get(key, _Image({}, 0))
            together[key] = _Image(others.sources | {name: source}, max(pixels, others.pixels))
        return list(together.values())

    def _contents(self, sources: dict[str, Any]) -> dict[str, list[str]]:
        return {
            name: [
                self.digests[split_member(file)[0]]
                for file in ([source] if isinstance(source, str) else source)
            ]
            for name, source in sources.items()
        }


def _shards(images: list[_Image]) -> Iterator[list[_Image]]:
    """An image that is shared has a shard to itself."""
    small = [image.pixels for image in images if not image.shares]
    most = max(IMAGES_IN_SHARD, -(-len(small) // MOST_SHARDS))
    most_pixels = max(PIXELS_IN_SHARD, sum(small) // MOST_SHARDS)
    shard, pixels = list[_Image](), 0
    for image in images:
        if shard and (image.shares or shard[0].shares or len(shard) == most or pixels >= most_pixels):
            yield shard
            shard, pixels = [], 0
        shard.append(image)
        pixels += image.pixels
    yield shard
