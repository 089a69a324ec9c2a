"""One self-contained HTML page of tables, curves and errors. It has no script and loads nothing."""

import json
from collections.abc import Iterable, Iterator, Sequence
from math import log
from typing import NamedTuple

from jinja2 import Environment, PackageLoader

from scrapy_srv.evaluation.experiment import Evaluation
from scrapy_srv.evaluation.figures import Figures
from scrapy_srv.evaluation.scores import FieldScore
from scrapy_srv.evaluation.summary import SummaryTable

ERRORS_SHOWN = 300
MAX_POINTS = 200
MAX_TICKS = 7
PERCENT_TICKS = tuple((step / 5, str(20 * step)) for step in range(6))


class Line(NamedTuple):
    """Both coordinates run from 0 to 1. Points with a caption in `marks` are drawn as dots."""

    name: str
    points: Sequence[tuple[float, float]]
    marks: Sequence[str] = ()
    weights: Sequence[float] = ()
    """If given, the dots have these shares of the greatest area, and are not joined."""


class Chart(NamedTuple):
    title: str
    x_label: str
    y_label: str
    lines: Sequence[Line]
    x_ticks: Sequence[tuple[float, str]] = PERCENT_TICKS
    diagonal: bool = False


def learning_chart(title: str, curves: dict[str, dict[int, float]]) -> Chart:
    """F1 by the number of pages taught, on a logarithmic scale."""
    sizes = sorted({size for curve in curves.values() for size in curve})
    low, span = log(sizes[0]), log(sizes[-1] / sizes[0]) or 1
    x = {size: (log(size) - low) / span for size in sizes}
    lines = [
        Line(
            name,
            [(x[size], f1) for size, f1 in curve.items()],
            [f"{f1:.1%} from {size} page(s)" for size, f1 in curve.items()],
        )
        for name, curve in curves.items()
    ]
    ticks = [(x[size], str(size)) for size in sizes[:: -(len(sizes) // (MAX_TICKS + 1) + 1)]]
    return Chart(title, "pages taught", "F1, %", lines, ticks)


def charts(evaluation: Evaluation) -> Iterator[list[Chart]]:
    """A row of charts for each field."""
    for name, score in evaluation.scores.items():
        quality, reach = score.measure_names
        learners = {"model": score, "Rote": evaluation.rote.get(name, FieldScore())}
        lines = [_trade_off(learner, it) for learner, it in learners.items() if it.curve]
        bins = score.calibration()
        calibration = Line(
            "model",
            [(it.confidence, it.accuracy) for it in bins],
            [f"{it.accuracy:.0%} of {it.size} right at {it.confidence:.2f}" for it in bins],
            [it.size / max(other.size for other in bins) for it in bins],
        )
        row = [
            Chart(f"{name}: {quality} by {reach}", f"{reach}, %", f"{quality}, %", lines),
            Chart("calibration", "confidence, %", "right, %", [calibration], diagonal=True),
        ]
        curve = {n: it[name].f1 for n, it in evaluation.learning_curve.items() if name in it}
        yield [*row, learning_chart("learning", {"model": curve})] if curve else row


def _trade_off(name: str, score: FieldScore) -> Line:
    curve = score.curve[:: -(len(score.curve) // MAX_POINTS + 1)][::-1]
    points = [(point.coverage, point.accuracy) for point in curve]
    return Line(name, [(0, points[0][1]), *points])


def render(
    method: str,
    tables: Iterable[SummaryTable],
    chart_rows: Iterable[Sequence[Chart]],
    figures: Figures | None = None,
    notes: Sequence[str] = (),
) -> str:
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    templates.filters["value"] = lambda value: json.dumps(value, ensure_ascii=False)
    return templates.get_template("report.html").render(
        method=method,
        tables=tables,
        chart_rows=list(chart_rows),
        errors=figures.errors if figures else None,
        weakest=figures and figures.weakest,
        errors_shown=ERRORS_SHOWN,
        notes=notes,
        y_ticks=PERCENT_TICKS,
    )
