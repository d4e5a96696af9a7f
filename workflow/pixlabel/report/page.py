"""One self-contained HTML page about any number of experiments."""

import math
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pixlabel.core.colours import spell
from pixlabel.core.problems import counted
from pixlabel.evaluate.metrics import METRICS
from pixlabel.io.files import write_text
from pixlabel.report import sections
from pixlabel.report.charts import colour
from pixlabel.report.gallery import galleries
from pixlabel.report.result import STEPS, Result, grouped, setting_text, settings_text
from pixlabel.report.sweeps import sweep_chart, sweeps_among, verdict
from pixlabel.report.tables import heading

SYNTHETIC_DATASET = "demo"


def write_report(results: Sequence[Result], path: Path, studies: Sequence[Path] = ()) -> None:
    """`studies` are folders that `write_study` wrote to."""
    datasets = grouped(results, lambda result: result.dataset)
    results = [result for members in datasets.values() for result in members]
    page = _environment().get_template("report.html")
    text = page.render(
        results=results,
        numbers={result.name: number for number, result in enumerate(results)},
        datasets=datasets,
        galleries=galleries(results),
        sweeps={parent: (sweep_chart(runs), verdict(runs)) for parent, runs in sweeps_among(results).items()},
        exhibits=list(sections.exhibits(studies)),
    )
    write_text(path, text.encode(errors="replace").decode())  # a file's name need not be valid UTF-8


class _Sources:
    """Puts each picture into the page once. The page's script fills in the copies."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(self, uri: str) -> Markup:
        if uri in self._numbers:
            return Markup('data-copy="picture-{}"').format(self._numbers[uri])
        self._numbers[uri] = len(self._numbers)
        return Markup('id="picture-{}" src="{}"').format(self._numbers[uri], uri)


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pixlabel.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        METRICS=METRICS,
        STEPS=STEPS,
        SYNTHETIC_DATASET=SYNTHETIC_DATASET,
        sections=sections,
        source=_Sources(),
    )
    environment.tests["nan"] = math.isnan
    environment.filters.update(
        colour=colour,
        counted=counted,
        duration=_duration,
        heading=heading,
        hex=spell,
        percent=_percent,
        setting=setting_text,
        settings=settings_text,
    )
    return environment


def _duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{1000 * seconds:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _percent(share: float, digits: int = 1) -> str:
    return "–" if math.isnan(share) else f"{100 * share:.{digits}f}"
