"""An evaluation as tables for people."""

from collections.abc import Iterator
from typing import NamedTuple

from scrapy_srv.evaluation.experiment import Evaluation
from scrapy_srv.evaluation.figures import COVERAGES
from scrapy_srv.evaluation.scores import Point

NOTHING = "-"


class SummaryTable(NamedTuple):
    title: str
    headers: list[str]
    rows: list[list[str]]


def percent(share: float | None) -> str:
    return NOTHING if share is None else f"{100 * share:.1f}"


def tables(evaluation: Evaluation) -> Iterator[SummaryTable]:
    scores = evaluation.scores
    rows = [
        [name, str(len(it.outcomes)), *map(percent, (it.precision, it.recall, it.f1))]
        for name, it in scores.items()
    ]
    if len(rows) > 1:
        rows.append(["(mean)", "", "", "", percent(scores.f1)])
    title = f"What a crawl gets at confidence {evaluation.min_confidence:g} or more, in %"
    yield SummaryTable(title, ["field", "pages", "precision", "recall", "F1"], rows)
    for many, kind in (False, "One a page"), (True, "Many a page"):
        if names := [name for name, score in scores.items() if score.many == many]:
            quality, reach = scores[names[0]].measure_names
            headers = ["field", f"full {reach}", "near 80%", "near 20%", "Rote", "Guess"]
            rows = [_papers_row(evaluation, name) for name in names]
            yield SummaryTable(f"{kind}: {quality} / {reach}, in %", headers, rows)
    if evaluation.learning_curve:
        rows = [[str(n), percent(it.f1)] for n, it in evaluation.learning_curve.items()]
        yield SummaryTable("Learning curve, in %", ["pages taught", "mean F1"], rows)


def _papers_row(evaluation: Evaluation, name: str) -> list[str]:
    points = [evaluation.scores[name].at(coverage) for coverage in COVERAGES.values()]
    rote = evaluation.rote[name].at() if name in evaluation.rote else None
    return [name, *map(_pair, [*points, rote]), percent(evaluation.guess.get(name))]


def _pair(point: Point | None) -> str:
    return f"{percent(point.accuracy)} / {percent(point.coverage)}" if point else NOTHING
