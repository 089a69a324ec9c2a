"""The forms `text` and `url`, and texts that list several values."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from scrapy_srv.values import locales
from scrapy_srv.values.base import UNTAUGHT, Excerpt, Notation, Scalar, ValueForm
from scrapy_srv.values.numbers import amounts_in, choose, observed

MAX_PRICE_LENGTH = 30

_URL = re.compile(r"https?://\S+", re.IGNORECASE)
_REPORTER = re.compile(
    r"(?<=\w) ?(?:(?:선임|인턴|수습|객원|전문)?기자|특파원|記者|记者|特派員)\Z"
    r"|\A(?:本报|本報|新华社)?(?:記者|记者)[ :：]?(?=\w)"
    r"|(?<=\w)(?: ?[,|/–-])? (?:(?:staff|senior|chief) )?(?:reporter|correspondent|staff writer)\Z",
    re.IGNORECASE,
)


class Text(ValueForm):
    """Where every label was an amount of money, as in a CSV file, so is every value."""

    name = noun = "text"

    def read(self, excerpt: Excerpt, notation: Notation = UNTAUGHT) -> Scalar | None:
        text = excerpt.text
        if notation.unit == "money":
            amount = choose(excerpt, notation)
            if amount is None:
                return None
            if any(map(str.isalnum, text[: amount.start] + text[amount.end :])):
                text = text[amount.start : amount.end]
        return text.replace("\n", " ") or None

    def notations(self, excerpts: Sequence[Excerpt], labels: Sequence[Scalar]) -> list[Notation]:
        prices = []
        for excerpt, label in zip(excerpts, map(str, labels), strict=True):
            amounts = (
                [] if len(label) > MAX_PRICE_LENGTH else amounts_in(Excerpt(label, excerpt.page))
            )
            if [(a.start, a.end, a.unit) for a in amounts] != [(0, len(label), "money")]:
                return [UNTAUGHT]
            prices.append(amounts[0].value)
        return [replace(observed(UNTAUGHT, excerpts, prices), unit="money"), UNTAUGHT]


class Url(ValueForm):
    name, noun = "url", "link or image"

    def fits(self, label: object) -> bool:
        return isinstance(label, str) and bool(_URL.fullmatch(label))

    def read(self, excerpt: Excerpt, notation: Notation = UNTAUGHT) -> Scalar | None:
        url = excerpt.page.resolve(excerpt.text) if excerpt.text else None
        return url if url and not url.lower().startswith(("javascript:", "data:")) else None


def conjunctions(language: str) -> tuple[str, ...]:
    """What may stand before a list's last entry, the longest first."""
    tags = (language, "en") if language else locales.COMMON_LANGUAGES[:4]
    joints = {joint for tag in tags for joint in locales.conjunctions(tag)}
    return tuple(sorted(joints | {" & "}, key=lambda joint: (-len(joint), joint)))


def entries(text: str, separator: str, language: str, least_words: int = 0) -> list[str]:
    """A list's entries. With `least_words`, the last may be two that have that many each."""
    *first, last = (entry.strip() for entry in text.split(separator))
    for joint in conjunctions(language) if least_words else ():
        left, found, right = f" {last}".rpartition(joint)
        sizes = len(left.split()), len(right.split())
        if found and (min(sizes) >= least_words or (first and sizes[0] == 0)):
            return [*first, *filter(None, [left.strip(), right.strip()])]
    return [*first, last]


def without_job_title(name: str) -> tuple[int, int]:
    """The offsets of a byline's name, without the word for a reporter."""
    match = _REPORTER.search(name) if len(name) < 60 else None
    if match is None:
        return 0, len(name)
    return (0, match.start()) if match.start() else (match.end(), len(name))
