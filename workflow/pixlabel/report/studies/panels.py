"""Choosing an image by what it shows, and setting several methods' labels beside it."""

from collections.abc import Collection, Iterable, Mapping
from itertools import product

import numpy as np

from pixlabel.core.grid import VOID, Array
from pixlabel.report import pictures
from pixlabel.report.figures import Panel
from pixlabel.report.result import Result


def ranked(result: Result, merit: Array) -> list[str]:
    """The scored images from most merit to least. Their content breaks ties, so names play no part."""
    names = result.scored.names
    digests = np.array([result.samples[name].image_digest for name in names])
    return [names[index] for index in np.lexsort((digests, -merit))]


def class_shares(result: Result) -> Array:
    """(images, classes): the share of each scored image that each class covers."""
    samples = [result.samples[name] for name in result.scored.names]
    return result.scored.true / np.array([[sample.area] for sample in samples])


def showing(result: Result, classes: Collection[str]) -> str:
    """Of the images with most of these classes, the one in which the smallest is largest."""
    shares = class_shares(result)[:, np.isin(result.survey.classes, list(classes))]
    return ranked(result, np.count_nonzero(shares, axis=1) + shares.min(axis=1, initial=1))[0]


def label_panels(methods: Mapping[str, Result], name: str) -> list[Panel]:
    """The photo, each method's labels with their pixel accuracy, and the truth."""
    first = next(iter(methods.values()))
    colours = pictures.palette(first)
    panels = [Panel("photo", pictures.photo(first, name))]
    for title, result in methods.items():
        accuracy = result.scored.image_accuracies()[result.scored.names.index(name)]
        panels.append(Panel(f"{title}: {accuracy:.1%}", colours[pictures.prediction(result, name)]))
    return [*panels, Panel("truth", colours[pictures.truth(first, name)])]


def legend_of(results: Iterable[Result], names: Collection[str]) -> dict[str, Array]:
    """The colours of the classes in these images' truth, or in any result's labels for them."""
    legend = {}
    for result, name in product(results, names):
        colours = pictures.palette(result)
        for index in np.union1d(pictures.prediction(result, name), pictures.truth(result, name)):
            if index != VOID:
                legend[result.survey.classes[index]] = colours[index]
    return dict(sorted(legend.items()))
