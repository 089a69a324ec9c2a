"""Cutting a value out of its place's text."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from msgspec import Meta, Struct, field

from scrapy_srv.fields.layouts.places import Place, matcher
from scrapy_srv.fields.layouts.texts import amounts_text, current_text, offer_around
from scrapy_srv.page import Flow
from scrapy_srv.page.names import selector_of
from scrapy_srv.values.base import Notation
from scrapy_srv.values.forms import FORMS, Form, Scalar
from scrapy_srv.values.matching import is_boundary
from scrapy_srv.values.sales import is_superseded, replacement
from scrapy_srv.values.text import entries

MAX_REPEATS = 6

NUMBER = "<number>"
"""Stands for any number where a delimiter would be."""

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
ENUMERATOR = re.compile(r"\W*(?:[^\W\d]+ )?\d{1,3}[.):]?\s*")


class Edge(Struct, frozen=True, omit_defaults=True):
    """One end of a value: at the `nth` delimiter, counted from the right if negative.

    With `nth` 0, the delimiter is a mark to strip from that end of the text, if it is there.
    The delimiter is outside the value unless `inside`. If `optional`, a text without the
    delimiter is not cut at this end.
    """

    delimiter: Annotated[str, Meta(min_length=1)]
    nth: Annotated[int, Meta(ge=-MAX_REPEATS, le=MAX_REPEATS)] = 1
    inside: bool = False
    optional: bool = False

    def find(self, text: str) -> tuple[int, int] | None:
        spans = spans_of(self.delimiter, text)
        if self.nth > 0:
            return next(islice(spans, self.nth - 1, None), None)
        found = list(spans)
        return found[self.nth] if len(found) >= -self.nth else None

    def __str__(self) -> str:
        return f"{self.delimiter!r}" + (f" #{self.nth}" if self.nth not in (0, 1) else "")


def spans_of(delimiter: str, text: str) -> Iterator[tuple[int, int]]:
    if delimiter == NUMBER:
        yield from (match.span() for match in _NUMBER.finditer(text))
        return
    at = text.find(delimiter)
    while at >= 0:
        end = at + len(delimiter)
        if is_boundary(text, at) and is_boundary(text, end):
            yield at, end
        at = text.find(delimiter, end)


class Cut(Struct, frozen=True, omit_defaults=True):
    """Elements to leave out, where the value starts and ends, and the site's way to write it.

    A `separator` parts a list's entries, whose last two may be joined by "and" if each has
    `entry_words` words. `delimiters` says how many of them the taught texts had.
    """

    omit: tuple[str, ...] = ()
    start: Edge | None = None
    end: Edge | None = None
    enumerated: bool = False
    notation: Notation = field(default_factory=Notation)
    separator: str = ""
    entry_words: int = 0
    delimiters: tuple[int, ...] = ()

    @property
    def is_whole(self) -> bool:
        return self.start is None and self.end is None

    def is_in_doubt(self, place: Place) -> bool:
        """Whether a delimiter is there more or less often than in the taught texts."""
        return bool(self.delimiters) and self.count_delimiters(place) not in self.delimiters

    def count_delimiters(self, place: Place) -> int:
        edges = (edge for edge in (self.start, self.end) if edge and edge.nth)
        return sum(1 for edge in edges for _ in islice(spans_of(edge.delimiter, place.text), 99))

    def value(self, place: Place, form: Form) -> Scalar | None:
        if form == "url" and self.is_whole and not place.is_shown:
            return FORMS[form].read(place.excerpt(place.text))
        text, notation = self.text(place, form), self.notation
        value = FORMS[form].read(place.excerpt(text), notation) if text else None
        is_price = notation.unit == "money" or (form == "number" and notation.unit != "percent")
        if value is None or notation.former or not is_price:
            return value
        offer = offer_around(place, text)
        if offer is None or not is_superseded(*offer, notation):
            return value
        price = replacement(*offer, notation)
        return price and (
            price.value if form == "number" else offer[0].text[price.start : price.end]
        )

    def values(self, place: Place, form: Form) -> list[Scalar]:
        """A place's values in a list: one, unless a separator was taught."""
        if not self.separator:
            value = self.value(place, form)
            return [] if value is None else [value]
        text, language = self.text(place, form), place.view.page.language
        texts = entries(text, self.separator, language, self.entry_words)
        values = (FORMS[form].read(place.excerpt(own), self.notation) for own in texts)
        return [own for own in values if own is not None]

    def text(self, place: Place, form: Form = "text") -> str:
        text = self._whole_text(place, form)
        if self.enumerated and (number := ENUMERATOR.match(text)):
            text = text[number.end() :]
        if self.start and not self.start.nth:
            text = text.removeprefix(self.start.delimiter).lstrip()
        elif self.start:
            if span := self.start.find(text):
                text = text[span[0 if self.start.inside else 1] :].lstrip()
            elif not self.start.optional:
                return ""
        if self.end and not self.end.nth:
            return text.removesuffix(self.end.delimiter).rstrip()
        if self.end:
            if span := self.end.find(text):
                return text[: span[1 if self.end.inside else 0]].rstrip()
            return text if self.end.optional else ""
        return text

    def _whole_text(self, place: Place, form: Form) -> str:
        if self.omit:
            return _without(place, self.omit)
        if form == "number" and not self.notation.literal:
            return amounts_text(place, self.notation.former)
        return place.text if self.notation.former else current_text(place)

    def describe(self) -> list[str]:
        clauses = [f"without({selector})" for selector in self.omit]
        clauses += ["without(its leading number)"] * self.enumerated
        if self.start:
            clauses.append(f"{'from' if self.start.inside else 'after'}({self.start})")
        if self.end:
            clauses.append(f"{'through' if self.end.inside else 'before'}({self.end})")
        clauses += [f"split({self.separator!r})"] * bool(self.separator)
        return clauses + self.notation.describe()


def _without(place: Place, selectors: tuple[str, ...]) -> str:
    element = place.element
    if not len(element):
        return place.text
    tags = {matcher(re.split(r"[.#]", selector)[0]) for selector in selectors}
    omitted = (child for child in element.iterdescendants(*tags) if selector_of(child) in selectors)
    return Flow([element], frozenset(omitted), reveals=place.view.page.reveals).text
