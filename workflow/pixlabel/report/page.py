"""One self-contained HTML page about any number of experiments."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pixlabel.core.colours import spell
from pixlabel.core.problems import counted, some
from pixlabel.core.version import VERSION
from pixlabel.evaluate.metrics import METRICS
from pixlabel.io.files import write_text
from pixlabel.report import ranking, sections
from pixlabel.report.charts import colour
from pixlabel.report.gallery import galleries
from pixlabel.report.result import STEPS, Result, grouped, settings_text
from pixlabel.report.sweeps import sweep_chart, sweeps_among, verdict
from pixlabel.report.tables import heading

SYNTHETIC_DATASET = "demo"


def write_report(results: Sequence[Result], path: Path, studies: Sequence[Path] = ()) -> None:
    """`studies` are folders that `write_study` wrote to."""
    sweeps = sweeps_among(results)
    by_dataset = grouped(results, lambda result: result.dataset)
    datasets = {name: ranking.ranked(members) for name, members in by_dataset.items()}
    results = [result for members in datasets.values() for result in members]
    page = _environment().get_template("report.html")
    text = page.render(
        results=results,
        datasets=datasets,
        galleries=galleries(datasets),
        sweeps={parent: (sweep_chart(runs), verdict(runs)) for parent, runs in sweeps.items()},
        exhibits=list(sections.exhibits(studies)),
    )
    write_text(path, text.encode(errors="replace").decode())  # a file's name need not be valid UTF-8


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
        VERSION=VERSION,
        SYNTHETIC_DATASET=SYNTHETIC_DATASET,
        sections=sections,
        ranking=ranking,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.tests["nan"] = math.isnan
    environment.filters.update(
        breakable=_breakable,
        colour=colour,
        counted=counted,
        duration=_duration,
        heading=heading,
        hex=spell,
        percent=_percent,
        settings=settings_text,
        some=some,
    )
    return environment


def _breakable(name: str) -> Markup:
    """A long name then wraps between its parts, and not within one."""
    return Markup("<wbr>").join(re.split(r"(?<=[_/.])", name))


def _duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{1000 * seconds:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _percent(share: float, digits: int = 1) -> str:
    return "–" if math.isnan(share) else f"{100 * share:.{digits}f}"
