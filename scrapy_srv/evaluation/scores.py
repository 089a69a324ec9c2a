"""The measures of a field over many pages."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from scrapy_srv.errors import PageError
from scrapy_srv.evaluation.outcomes import RawExample, ScoredAnswer, all_checked, checked, judge
from scrapy_srv.model.model import MIN_CONFIDENCE, Model
from scrapy_srv.model.result import Result
from scrapy_srv.page import Page
from scrapy_srv.schema.labels import checked_example

CALIBRATION_BINS = 10


class Point(NamedTuple):
    """The paper's two measures over the predictions that are at least `confidence` sure.

    For a field with one value a page, they are accuracy (right predictions over all predictions)
    and coverage (the share of the pages with an instance that have a prediction). For any other
    field, they are precision and recall.
    """

    confidence: float
    accuracy: float
    coverage: float


class Bin(NamedTuple):
    """Predictions of like confidence, and the share of them that is right."""

    confidence: float
    accuracy: float
    size: int


@dataclass(frozen=True)
class FieldScore:
    """`precision`, `recall` and `f1` are of the items that a crawl would get."""

    outcomes: list[ScoredAnswer] = field(default_factory=list)

    @property
    def many(self) -> bool:
        return any(outcome.many for outcome in self.outcomes)

    @property
    def measure_names(self) -> tuple[str, str]:
        """What the two measures of a `Point` are called for this field."""
        return ("precision", "recall") if self.many else ("accuracy", "coverage")

    @property
    def right(self) -> int:
        return sum(outcome.right for outcome in self.outcomes)

    @property
    def given(self) -> int:
        return sum(outcome.given for outcome in self.outcomes)

    @property
    def wanted(self) -> int:
        return sum(outcome.wanted for outcome in self.outcomes)

    @property
    def precision(self) -> float | None:
        return self.right / self.given if self.given else None

    @property
    def recall(self) -> float | None:
        return self.right / self.wanted if self.wanted else None

    @property
    def f1(self) -> float:
        """1 where nothing was wanted and nothing given."""
        total = self.given + self.wanted
        return 2 * self.right / total if total else 1.0

    @cached_property
    def curve(self) -> list[Point]:
        """A point for each confidence that occurs, surest first."""
        many, wanted = self.many, self.wanted or 1
        ranked = [(p, outcome) for outcome in self.outcomes for p in outcome.predictions]
        ranked.sort(key=lambda pair: -pair[0].confidence)
        points, right, given, covered = [], 0, 0, 0
        for confidence, tied in groupby(ranked, key=lambda pair: pair[0].confidence):
            for prediction, outcome in tied:
                right += prediction.right
                given += prediction.size
                covered += prediction.right if many else outcome.wanted
            points.append(Point(confidence, right / given, covered / wanted))
        return points

    def at(self, coverage: float | None = None) -> Point | None:
        """The point nearest to a coverage, or None if it is out of reach. By default, the last."""
        if not self.curve or (coverage or 0) > self.curve[-1].coverage:
            return None
        if coverage is None:
            return self.curve[-1]
        return min(self.curve, key=lambda point: abs(point.coverage - coverage))

    def calibration(self) -> list[Bin]:
        bins: dict[int, list[tuple[float, int, int]]] = {}
        for prediction in (p for outcome in self.outcomes for p in outcome.predictions):
            number = min(int(prediction.confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1)
            bins.setdefault(number, []).append(prediction)
        columns = (zip(*bins[number], strict=True) for number in sorted(bins))
        return [
            Bin(fmean(confidences, sizes), sum(rights) / sum(sizes), sum(sizes))
            for confidences, rights, sizes in columns
        ]


class Scores(dict[str, FieldScore]):
    """A score for each labelled field, `images` and `lead_image` among them."""

    @classmethod
    def of(cls, outcomes: Iterable[ScoredAnswer]) -> "Scores":
        scores = cls()
        for outcome in outcomes:
            scores.setdefault(outcome.field, FieldScore()).outcomes.append(outcome)
        return scores

    @property
    def f1(self) -> float:
        """The mean over fields. One that is never wanted and never given does not raise it."""
        scored = [score.f1 for score in self.values() if score.given + score.wanted]
        return fmean(scored) if scored else 1.0


def score_results(pairs: Iterable[tuple[RawExample, Result | None]]) -> Scores:
    """Score results against their examples. A field that a result lacks counts as unanswered."""
    return Scores.of(
        outcome
        for number, (example, result) in enumerate(pairs, 1)
        for outcome in judge(checked(example, number), result)
    )


def score_model(
    model: Model, examples: Iterable[RawExample], *, min_confidence: float = MIN_CONFIDENCE
) -> Scores:
    return score_results(results_of(model, all_checked(examples), min_confidence))


def results_of(
    model: Model, examples: Iterable[RawExample], min_confidence: float
) -> Iterator[tuple[RawExample, Result | None]]:
    """Each example with its result, which is None if its page is refused."""
    for number, example in enumerate(examples, 1):
        own = checked_example(example, number)
        try:
            page = Page.of(own.html, own.url, own.time, json=model.reads_json)
            result = model.extract(page, min_confidence=min_confidence)
        except PageError:
            result = None
        yield example, result
