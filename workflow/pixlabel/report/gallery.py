"""What the page's script shows: every image's scores, and pictures of some, under every experiment."""

import io
import math
from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np
from PIL import Image

from pixlabel.core.colours import spell
from pixlabel.core.grid import VOID, Array
from pixlabel.core.threads import thread_map
from pixlabel.core.workload import TILE_BYTES
from pixlabel.report import pictures
from pixlabel.report.result import Result

_MAPS_IN_ALL = 1000  # predictions
_SHOWN_PIXELS = 24_000_000  # which take room in the page
_DECODED_PIXELS = 600_000_000  # of the originals, which take time
_FEWEST_CARDS, _MOST_CARDS = 6, 60  # for each dataset
_FEWEST_PLANES = 3  # of a stack
_ERROR_PALETTE = np.array([(255, 255, 255), (226, 28, 60), (127, 166, 221)], np.uint8)  # right, wrong, void


def galleries(datasets: Mapping[str, Sequence[Result]]) -> dict[str, Any]:
    """Cards name their pictures by places in `pictures`, where each stands once."""
    places: dict[str, int] = {}

    def placed(layers: dict[str, str]) -> dict[str, int]:
        return {view: places.setdefault(uri, len(places)) for view, uri in layers.items()}

    shown = [_gallery(members, len(datasets)) for members in datasets.values()]
    for card in (card for gallery in shown for card in gallery["cards"]):
        card["layers"] = list(map(placed, card["layers"]))
    return {"datasets": shown, "pictures": list(places)}


def chosen_images(accuracies: Array, count: int) -> list[int]:
    """Of (experiments, images): each one's worst in turn, then even steps up to the best. Worst first."""
    overall = np.argsort(accuracies.mean(axis=0), kind="stable").tolist()
    in_turn = np.argsort(accuracies, axis=1, kind="stable").T.ravel().tolist()
    worst = set(islice(dict.fromkeys(in_turn), math.ceil(count * 2 / 3)))
    rest = [image for image in overall if image not in worst]
    steps = np.linspace(len(rest) - 1, 0, min(count - len(worst), len(rest))).astype(int)
    chosen = worst | {rest[step] for step in steps}
    return [image for image in overall if image in chosen]


def indexed_picture(indices: Array, palette: Array, **options: int) -> str:
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(palette.tobytes())
    return _encoded(picture, "png", **options)


def data_uri(content: bytes, file_format: str) -> str:
    return f"data:image/{file_format};base64,{b64encode(content).decode()}"


def _gallery(results: Sequence[Result], datasets: int) -> dict[str, Any]:
    first, scores = results[0], list(map(_image_scores, results))
    names = sorted(set.intersection(*map(set, scores)))
    table = np.array([[own[name] for name in names] for own in scores]).reshape(len(results), -1, 2)
    count, stacks = _card_count(results, datasets), any(sample.planes > 1 for sample in first.survey.samples)
    images = chosen_images(table[..., 0], count // _FEWEST_PLANES if stacks else count)

    def cards(image: int) -> list[dict[str, Any]]:
        planes = pictures.telling_planes(first, names[image], count // len(images))
        return [{"image": image} | _card(results, names[image], plane) for plane in planes]

    return {
        "experiments": [result.name for result in results],
        "classes": first.survey.classes,
        "colours": list(map(spell, first.survey.colours)),
        "names": names,
        "leaked": sorted({name for result in results for name in result.leaked}),
        "scores": (100 * table).round(1).tolist(),
        "cards": list(chain.from_iterable(thread_map(cards, images, bytes_each=TILE_BYTES))),
    }


def _image_scores(result: Result) -> dict[str, list[float]]:
    """The pixel accuracy and the mean IoU of each image that has labels."""
    scores = result.scored.image_scores()[0]
    pairs = np.column_stack([scores["pixel_accuracy"], scores["mean_iou"]]).tolist()
    return {
        name: pair for name, pair in zip(result.scored.names, pairs, strict=True) if not math.isnan(pair[0])
    }


def _card_count(results: Sequence[Result], datasets: int) -> int:
    largest = max(results[0].survey.samples, key=lambda sample: sample.area)
    affordable = min(
        _MAPS_IN_ALL // len(results),
        _SHOWN_PIXELS // math.prod(pictures.reduced_size(largest)),
        _DECODED_PIXELS // largest.area // len(results),
    )
    return min(max(affordable // datasets, _FEWEST_CARDS), _MOST_CARDS)


def _card(results: Sequence[Result], name: str, plane: int) -> dict[str, Any]:
    sample, palette = results[0].samples[name], pictures.palette(results[0])
    photo = _encoded(Image.fromarray(pictures.photo(results[0], name, plane)), "jpeg", quality=78)
    owners = {result.samples[name].labels_digest: result for result in results}  # scribbles thin the truth

    @cache
    def truth_of(digest: str) -> tuple[Array, str]:
        labels = pictures.truth(owners[digest], name, plane)
        return labels, indexed_picture(labels, palette, transparency=VOID)

    layers, areas = [], np.zeros(VOID + 1, np.int64)
    for result in results:
        (truth, drawn), prediction = (
            truth_of(result.samples[name].labels_digest),
            pictures.prediction(result, name, plane),
        )
        errors = np.where(truth == VOID, np.uint8(2), truth != prediction)
        areas += np.add(Image.fromarray(truth).histogram(), Image.fromarray(prediction).histogram())
        layers.append(
            {
                "photo": photo,
                "truth": drawn,
                "prediction": indexed_picture(prediction, palette, transparency=VOID),
                "errors": indexed_picture(errors, _ERROR_PALETTE, transparency=0),
            }
        )
    return {
        "plane": pictures.plane_text(sample, plane),
        "size": pictures.reduced_size(sample),
        "original": (sample.width, sample.height),
        "classes": np.argsort(-areas[:VOID], kind="stable")[: np.count_nonzero(areas[:VOID])].tolist(),
        "layers": layers,
    }


def _encoded(picture: Image.Image, file_format: str, **options: int) -> str:
    content = io.BytesIO()
    picture.save(content, file_format, **options)
    return data_uri(content.getvalue(), file_format)
