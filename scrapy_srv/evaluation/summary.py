"""An evaluation as data for scripts, and as tables for people."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from scrapy_srv.evaluation.experiment import Evaluation
from scrapy_srv.evaluation.outcomes import ScoredAnswer
from scrapy_srv.evaluation.scores import FieldScore, Point

COVERAGES = {"full": None, "80": 0.8, "20": 0.2}
NOTHING = "-"


class SummaryTable(NamedTuple):
    title: str
    headers: list[str]
    rows: list[list[str]]


def percent(share: float | None) -> str:
    return NOTHING if share is None else f"{100 * share:.1f}"


def errors(evaluation: Evaluation) -> list[ScoredAnswer]:
    """Outcomes that are not wholly right: wrong values first, surest first, then missing ones."""
    found = (it for score in evaluation.scores.values() for it in score.outcomes if not it.perfect)
    return sorted(found, key=lambda it: (it.given == it.right, -(it.confidence or 0)))


def to_data(evaluation: Evaluation) -> dict[str, Any]:
    fields = {
        name: {
            **_measures(score),
            "calibration": [it._asdict() for it in score.calibration()],
            "rote": _measures(evaluation.rote[name]) if name in evaluation.rote else None,
            "guess": evaluation.guess.get(name),
        }
        for name, score in evaluation.scores.items()
    }
    keys = ("url", "field", "label", "answer", "confidence", "unsure")
    return {
        "method": evaluation.method,
        "min_confidence": evaluation.min_confidence,
        "f1": evaluation.scores.f1,
        "fields": fields,
        "learning_curve": [
            {"pages": pages, "f1": scores.f1, "fields": {n: it.f1 for n, it in scores.items()}}
            for pages, scores in evaluation.learning_curve.items()
        ],
        "errors": [{key: getattr(it, key) for key in keys} for it in errors(evaluation)],
        "notes": list(evaluation.notes),
    }


def _measures(score: FieldScore) -> dict[str, Any]:
    names = ("confidence", *measure_names(score))
    points = {name: score.at(coverage) for name, coverage in COVERAGES.items()}
    counts = ("many", "right", "given", "wanted", "precision", "recall", "f1")
    return {
        "pages": len(score.outcomes),
        **{name: getattr(score, name) for name in counts},
        "at": {name: it and dict(zip(names, it, strict=True)) for name, it in points.items()},
    }


def measure_names(score: FieldScore) -> tuple[str, str]:
    return ("precision", "recall") if score.many else ("accuracy", "coverage")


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
            quality, reach = measure_names(scores[names[0]])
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
