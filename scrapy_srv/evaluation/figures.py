"""An evaluation as data for scripts."""

from typing import Any, Self

from msgspec import Struct
from msgspec.structs import asdict

from scrapy_srv.evaluation.diagnosis import ErrorKind, Weakness, errors, kind_of, weakest
from scrapy_srv.evaluation.experiment import Evaluation
from scrapy_srv.evaluation.scores import FieldScore
from scrapy_srv.utils.urls import clean_url

COVERAGES = {"full": None, "80": 0.8, "20": 0.2}


class Measures(Struct):
    """`at` has the confidence, and the field's two measures by name, at each of `COVERAGES`."""

    pages: int
    many: bool
    right: int
    given: int
    wanted: int
    precision: float | None
    recall: float | None
    f1: float
    at: dict[str, dict[str, float] | None]


class FieldFigures(Measures):
    calibration: list[dict[str, float]]
    rote: Measures | None
    guess: float | None


class CurvePoint(Struct):
    pages: int
    f1: float
    fields: dict[str, float]


class ErrorEntry(Struct):
    url: str
    field: str
    kind: ErrorKind
    label: Any
    answer: Any
    confidence: float | None
    unsure: Any


class Figures(Struct):
    method: str
    min_confidence: float
    f1: float
    weakest: Weakness | None
    fields: dict[str, FieldFigures]
    learning_curve: list[CurvePoint]
    errors: list[ErrorEntry]
    notes: list[str]

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        scores = evaluation.scores
        return cls(
            evaluation.method,
            evaluation.min_confidence,
            scores.f1,
            weakest(scores),
            {name: _field_figures(evaluation, name) for name in scores},
            [
                CurvePoint(pages, own.f1, {name: score.f1 for name, score in own.items()})
                for pages, own in evaluation.learning_curve.items()
            ],
            [
                ErrorEntry(
                    clean_url(it.url),
                    it.field,
                    kind_of(it),
                    it.label,
                    it.answer,
                    it.confidence,
                    it.unsure,
                )
                for it in errors(*scores.values())
            ],
            list(evaluation.notes),
        )


def _field_figures(evaluation: Evaluation, name: str) -> FieldFigures:
    score, rote = evaluation.scores[name], evaluation.rote.get(name)
    return FieldFigures(
        **asdict(_measures(score)),
        calibration=[it._asdict() for it in score.calibration()],
        rote=_measures(rote) if rote else None,
        guess=evaluation.guess.get(name),
    )


def _measures(score: FieldScore) -> Measures:
    names = ("confidence", *score.measure_names)
    points = {name: score.at(coverage) for name, coverage in COVERAGES.items()}
    return Measures(
        len(score.outcomes),
        *(score.many, score.right, score.given, score.wanted),
        *(score.precision, score.recall, score.f1),
        {name: dict(zip(names, it, strict=True)) if it else None for name, it in points.items()},
    )
