"""Cutting a value out of its place's text."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Annotated

from msgspec import Meta, Struct

from scrapy_srv.fields.layouts.places import Place, matcher
from scrapy_srv.fields.layouts.texts import amounts_text, current_text
from scrapy_srv.page import Element, Flow, text_of
from scrapy_srv.page.names import selector_of
from scrapy_srv.values import forms
from scrapy_srv.values.amounts import read_amount
from scrapy_srv.values.forms import Form, Scalar
from scrapy_srv.values.matching import is_boundary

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

    A `literal` number is its digits alone, as the 18 of `18k gold` is.
    """

    omit: tuple[str, ...] = ()
    start: Edge | None = None
    end: Edge | None = None
    enumerated: bool = False
    convention: str = ""
    separator: str = ""
    literal: bool = False

    def __post_init__(self) -> None:
        if self.convention not in ("", *chain(*forms.CONVENTIONS.values())):
            raise ValueError(f"{self.convention!r} is no way to write a number or a date")

    @property
    def is_whole(self) -> bool:
        return self.start is None and self.end is None

    def value(self, place: Place, form: Form) -> Scalar | None:
        text = self.text(place, form)
        return self._read(text, place, form) if text else None

    def _is_amount(self, form: Form) -> bool:
        return form == "number" and not self.literal

    def _read(self, text: str, place: Place, form: Form) -> Scalar | None:
        if self._is_amount(form):
            return read_amount(text, self.convention)
        return forms.read(form, text, place.view.page, self.convention)

    def values(self, place: Place, form: Form) -> list[Scalar]:
        """A place's values in a list: one, unless a separator was taught."""
        text = self.text(place, form)
        texts = text.split(self.separator) if self.separator else [text]
        values = (self._read(own.strip(), place, form) for own in texts)
        return [value for value in values if value is not None]

    def text(self, place: Place, form: Form = "text") -> str:
        if self.omit:
            text = _without(place.element, self.omit)
        else:
            text = amounts_text(place) if self._is_amount(form) else current_text(place)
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

    def describe(self) -> list[str]:
        clauses = [f"without({selector})" for selector in self.omit]
        clauses += ["without(its leading number)"] * self.enumerated
        if self.start:
            clauses.append(f"{'from' if self.start.inside else 'after'}({self.start})")
        if self.end:
            clauses.append(f"{'through' if self.end.inside else 'before'}({self.end})")
        clauses += [f"split({self.separator!r})"] * bool(self.separator)
        clauses += ["written(in digits alone)"] * self.literal
        return clauses + [f"written({self.convention})"] * bool(self.convention)


def _without(element: Element, selectors: tuple[str, ...]) -> str:
    if not len(element):
        return text_of(element)
    tags = {matcher(re.split(r"[.#]", selector)[0]) for selector in selectors}
    omitted = (child for child in element.iterdescendants(*tags) if selector_of(child) in selectors)
    return Flow([element], frozenset(omitted)).text
