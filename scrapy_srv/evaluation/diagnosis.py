"""What kind of error each wrong answer is, and which field needs attention first."""

from collections import Counter
from enum import StrEnum

from msgspec import Struct

from scrapy_srv.evaluation.outcomes import ScoredAnswer
from scrapy_srv.evaluation.scores import FieldScore, Scores
from scrapy_srv.utils.urls import clean_url
from scrapy_srv.values.matching import fold, same_value

PAGES_TO_LOOK_AT = 5


class ErrorKind(StrEnum):
    WRONG = "wrong"
    SPURIOUS = "spurious"
    MISSING = "missing"
    UNSURE = "unsure"
    TOO_LITTLE = "too_little"
    TOO_MUCH = "too_much"
    INEXACT = "inexact"


# What went wrong, and what to do about it.
_EXPLANATIONS = {
    ErrorKind.WRONG: ("another value is given", "Check their labels, then teach one or two."),
    ErrorKind.SPURIOUS: (
        "a value is given where there is none",
        "Teach one or two of them, with null for the field.",
    ),
    ErrorKind.MISSING: ("no value is given", "Teach one or two of them."),
    ErrorKind.UNSURE: (
        "the right value is found, but with too little confidence",
        "Teach one or two of them, or lower SRV_MIN_CONFIDENCE.",
    ),
    ErrorKind.TOO_LITTLE: (
        "only a part of the value is given",
        "See that all labels cover the same extent, then teach one or two.",
    ),
    ErrorKind.TOO_MUCH: (
        "the value is given with more around it",
        "See that all labels cover the same extent, then teach one or two.",
    ),
    ErrorKind.INEXACT: (
        "the value differs only in spelling or order",
        "Spell the labels as the page does, or leave out --exact.",
    ),
}


class Weakness(Struct, frozen=True):
    """The field with the lowest F1, and its most common kind of error, which `urls` show."""

    field: str
    f1: float
    errors: int
    kind: ErrorKind
    errors_of_kind: int
    urls: list[str]

    @property
    def headline(self) -> str:
        return f"The weakest field is {self.field}, with an F1 of {self.f1:.1%}"

    @property
    def finding(self) -> str:
        share = f"{self.errors_of_kind} of its {self.errors} error(s)"
        return f"In {share}, {_EXPLANATIONS[self.kind][0]}."

    @property
    def advice(self) -> str:
        return f"Look at these pages. {_EXPLANATIONS[self.kind][1]}"


def weakest(scores: Scores) -> Weakness | None:
    name = min(scores, key=lambda name: scores[name].f1, default=None)
    if name is None or not (found := errors(scores[name])):
        return None
    [(kind, count)] = Counter(map(kind_of, found)).most_common(1)
    urls = dict.fromkeys(clean_url(error.url) for error in found if kind_of(error) is kind)
    return Weakness(name, scores[name].f1, len(found), kind, count, [*urls][:PAGES_TO_LOOK_AT])


def errors(*scores: FieldScore) -> list[ScoredAnswer]:
    """Outcomes that are not wholly right: wrong values first, surest first, then missing ones."""
    found = (outcome for score in scores for outcome in score.outcomes if not outcome.perfect)
    return sorted(found, key=lambda it: (it.given == it.right, -(it.confidence or 0)))


def kind_of(error: ScoredAnswer) -> ErrorKind:
    if not error.wanted:
        return ErrorKind.SPURIOUS
    if not error.given:
        is_found = any(prediction.right for prediction in error.predictions)
        return ErrorKind.UNSURE if is_found else ErrorKind.MISSING
    if error.many:
        lacks, exceeds = error.right == error.given, error.right == error.wanted
        is_near = sum(it.right for it in error.predictions) == error.given == error.wanted
    else:
        answer, label = fold(str(error.answer)), fold(str(error.label))
        is_text = isinstance(error.answer, str)
        lacks, exceeds = is_text and answer in label, is_text and label in answer
        is_near = same_value(error.answer, error.label)
    if is_near:
        return ErrorKind.INEXACT
    return ErrorKind.TOO_LITTLE if lacks else ErrorKind.TOO_MUCH if exceeds else ErrorKind.WRONG
