"""The report's pictures: which images to show, and each as a few small files inside the page."""

import io
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from pixlabel.core.grid import VOID, Array
from pixlabel.core.threads import thread_map
from pixlabel.report import pictures
from pixlabel.report.result import Result

_CARDS_IN_ALL = 150
_PIXELS_IN_ALL = 600_000_000  # of the originals, which take time to decode
_FEWEST_CARDS, _MOST_CARDS = 3, 24  # for each experiment
_FEWEST_PLANES = 3  # of a stack
_LEGEND_LENGTH = 10
_ERROR_PALETTE = np.array([(255, 255, 255), (226, 28, 60), (127, 166, 221)], np.uint8)  # right, wrong, void


@dataclass(frozen=True)
class Card:
    """One image under one experiment. Pictures are data URIs."""

    name: str
    plane: str  # which one of a stack it shows
    rank: int  # 1 is the worst
    accuracy: float
    aspect: float  # width over height
    photo: str
    truth: str
    prediction: str
    errors: str
    legend: list[int]  # the classes that cover most of the truth and the prediction
    unlisted: int  # how many more there are


def galleries(results: Sequence[Result]) -> list[list[Card]]:
    """Each result's cards, worst first. Their number does not grow with the dataset."""
    photos: dict[tuple[str, str, int], str] = {}

    def card(result: Result, index: int, plane: int, rank: int) -> Card:
        name = result.scored.names[index]
        if (key := (result.dataset, name, plane)) not in photos:
            photos[key] = _encoded(Image.fromarray(pictures.photo(result, name, plane)), "jpeg", quality=72)
        return _card(result, index, plane, rank, photos[key])

    def gallery(result: Result) -> list[Card]:
        accuracies = result.scored.image_accuracies()
        worst_first = np.argsort(accuracies, kind="stable")[: np.count_nonzero(~np.isnan(accuracies))]
        count, stacks = (
            _card_count(result, len(results)),
            any(sample.planes > 1 for sample in result.survey.samples),
        )
        ranks = shown_ranks(len(worst_first), count // _FEWEST_PLANES if stacks else count)
        return [
            card(result, worst_first[rank], plane, rank + 1)
            for rank in ranks
            for plane in pictures.telling_planes(
                result, result.scored.names[worst_first[rank]], count // len(ranks)
            )
        ]

    return list(thread_map(gallery, results, at_most=4))


def shown_ranks(images: int, cards: int) -> list[int]:
    """The very worst for half of the cards, and then even steps up to the best."""
    if images <= cards:
        return list(range(images))
    worst = (cards + 1) // 2
    steps = np.linspace(worst - 1, images - 1, cards - worst + 1)[1:]
    return [*range(worst), *map(int, steps)]


def indexed_picture(indices: Array, palette: Array, **options: int) -> str:
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(palette.tobytes())
    return _encoded(picture, "png", **options)


def data_uri(content: bytes, file_format: str) -> str:
    return f"data:image/{file_format};base64,{b64encode(content).decode()}"


def _card_count(result: Result, experiments: int) -> int:
    largest = max(sample.area for sample in result.survey.samples)
    affordable = min(_CARDS_IN_ALL, _PIXELS_IN_ALL // largest) // experiments
    return min(max(affordable, _FEWEST_CARDS), _MOST_CARDS)


def _card(result: Result, index: int, plane: int, rank: int, photo: str) -> Card:
    tally = result.scored
    name = tally.names[index]
    truth, prediction = pictures.truth(result, name, plane), pictures.prediction(result, name, plane)
    errors = np.where(truth == VOID, 2, truth != prediction)
    palette = pictures.palette(result)
    areas = np.bincount(np.append(truth, prediction), minlength=VOID + 1)[:VOID]
    classes = np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)].tolist()
    return Card(
        name=name,
        plane=pictures.plane_text(result.samples[name], plane),
        rank=rank,
        accuracy=tally.correct[index].sum() / tally.true[index].sum(),
        aspect=truth.shape[1] / truth.shape[0],
        photo=photo,
        truth=indexed_picture(truth, palette, transparency=VOID),
        prediction=indexed_picture(prediction, palette, transparency=VOID),
        errors=indexed_picture(errors, _ERROR_PALETTE, transparency=0),
        legend=classes[:_LEGEND_LENGTH],
        unlisted=len(classes[_LEGEND_LENGTH:]),
    )


def _encoded(picture: Image.Image, file_format: str, **options: int) -> str:
    content = io.BytesIO()
    picture.save(content, file_format, **options)
    return data_uri(content.getvalue(), file_format)
