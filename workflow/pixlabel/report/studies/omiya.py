"""Omiya and Hotta, "Image Labeling using Integration of Local and Global Features"."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from pixlabel.config.studies import OMIYA
from pixlabel.report.figures import panels_figure
from pixlabel.report.result import Result
from pixlabel.report.studies import published
from pixlabel.report.studies.panels import label_panels, legend_of, ranked
from pixlabel.report.studies.rows import accuracy_cells, class_cells, side_by_side
from pixlabel.report.tables import Row

_EXAMPLES = 5


def table1(results: Mapping[str, Result]) -> list[Row]:
    return side_by_side(
        _methods(results),
        lambda result: accuracy_cells(result) | class_cells(result, 1),
        published.OMIYA_TABLE1,
    )


def figure4(results: Mapping[str, Result]) -> Figure:
    methods = dict(zip(("local", "+ global", "+ consistency"), _methods(results).values(), strict=True))
    names = _examples(methods["+ consistency"])
    return panels_figure([label_panels(methods, name) for name in names], legend_of(methods.values(), names))


def _methods(results: Mapping[str, Result]) -> dict[str, Result]:
    return {title: results[name] for title, (name, _) in OMIYA.items()}


def _examples(result: Result) -> list[str]:
    """The middle image of each fifth by accuracy, among those with several classes if there are any."""
    tally = result.scored
    varied = np.count_nonzero(tally.true, axis=1) > 1
    candidates = ranked(result, 2 * varied + tally.image_accuracies())[: varied.sum() or None]
    middles = (np.arange(_EXAMPLES) + 0.5) * len(candidates) // _EXAMPLES
    return [candidates[index] for index in np.unique(middles.astype(int))]
