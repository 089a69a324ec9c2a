"""Where a page's labels are among its passages, and which candidates are right."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scrapy_srv.fields.ranking.candidates import Span, splits_word, without_bullet
from scrapy_srv.fields.ranking.fitting import IGNORED, WRONG
from scrapy_srv.fields.ranking.linear import Ints
from scrapy_srv.fields.ranking.mentions import mention_spans, readings
from scrapy_srv.fields.ranking.passages import Passages, bounds
from scrapy_srv.values import forms
from scrapy_srv.values.base import USUAL
from scrapy_srv.values.forms import FORMS, Form, Scalar
from scrapy_srv.values.matching import LONG_TEXT_WORDS, fold, is_boundary, same_value, value_key
from scrapy_srv.values.money import currency_beside

MAX_FRAGMENT = 150
MAX_OCCURRENCES = 50
_DIGIT = re.compile(r"\d")


class LabelRow(NamedTuple):
    """A row that is label number `label`, or in which it starts, `depth` characters in."""

    label: int
    row: int
    whole: bool
    depth: int = 0
    text: str = ""
    glued: bool = False
    runs_on: bool = False
    unusual: bool = False
    struck: bool = False
    relative: bool = False
    money: bool = False


class RowFinder:
    """Finds labels on one page."""

    def __init__(self, passages: Passages) -> None:
        self.passages = passages

    def find(self, labels: Sequence[Scalar], form: Form) -> list[LabelRow]:
        if FORMS[form].typed:
            return list(self._mentions(labels, form))
        if form == "url":
            return list(self._links(labels))
        found: list[LabelRow] = []
        for number, label in enumerate(map(str, labels)):
            found += (LabelRow(number, row, True, 0, label) for row in self._wholes(label))
            if len(label) <= MAX_FRAGMENT:
                found += self._fragments(number, label)
        return found

    @cached_property
    def _texts(self) -> list[str]:
        return [without_bullet(self.passages.text_at(row)) for row in range(self.passages.size)]

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, text in enumerate(self._texts):
            rows.setdefault(value_key(text), []).append(row)
        return rows

    def _wholes(self, label: str) -> list[int]:
        rows = self._rows.get(value_key(label), [])
        if rows or label.count(" ") < LONG_TEXT_WORDS:
            return rows
        return [row for row, text in enumerate(self._texts) if _nearly(text, label)]

    def _fragments(self, number: int, label: str) -> Iterator[LabelRow]:
        passages = self.passages
        pattern = re.compile(r"\s*".join(map(re.escape, label.split())), re.IGNORECASE)
        for match, _ in zip(pattern.finditer(passages.text), range(MAX_OCCURRENCES), strict=False):
            start, end = match.span()
            row = bisect_right(passages.starts, start) - 1
            depth = start - passages.starts[row]
            opens = not depth or is_boundary(passages.text, start)
            if opens and (end == passages.ends[row] or is_boundary(passages.text, end)):
                runs_on = end > passages.ends[row]
                yield LabelRow(number, row, False, depth, match[0], _is_glued(match), runs_on)
        for row, datum in enumerate(passages.data, passages.visible):
            found = pattern.search(datum.text)
            if found and all(is_boundary(datum.text, edge) for edge in found.span()):
                yield LabelRow(number, row, False, 0, found[0], _is_glued(found))

    def _mentions(self, labels: Sequence[Scalar], form: Form) -> Iterator[LabelRow]:
        passages = self.passages
        numbers = {value_key(label): number for number, label in enumerate(labels)}
        for row, own in enumerate(self._texts):
            if form != "currency" and not _DIGIT.search(own):
                continue
            text, low, _ = bounds(passages, row)
            for start, end in mention_spans(passages, row, form):
                for value, ways in readings(form, passages, row, (start, end)).items():
                    if (number := numbers.get(value_key(value))) is not None:
                        yield LabelRow(
                            number,
                            row,
                            whole=False,
                            depth=start - low,
                            money=form == "number" and bool(currency_beside(text, start, end)),
                            unusual=USUAL not in ways,
                            struck=form == "number" and passages.is_former(row, start, end),
                            relative=next(
                                forms.mentions(form, text[start:end], passages.timeless), None
                            )
                            is None,
                        )

    def _links(self, labels: Sequence[Scalar]) -> Iterator[LabelRow]:
        numbers = {label: number for number, label in enumerate(labels)}
        for row, text in enumerate(self._texts):
            if " " not in text and (url := self.passages.page.resolve(text)) in numbers:
                yield LabelRow(numbers[url], row, True)


def label_of(candidate: Span, labels: Sequence[Scalar], keys: dict[str, int]) -> int:
    """The number of the label that a candidate gives, or `WRONG`."""
    if candidate.key in keys:
        return keys[candidate.key]
    if len(candidate.text) > 2 * LONG_TEXT_WORDS:
        for number, label in enumerate(labels):
            if isinstance(label, str) and _nearly(candidate.text, label):
                return number
    return WRONG


def marks_of(candidates: Sequence[Span], labels: Sequence[Scalar]) -> Ints:
    """Mark each candidate. Beside an exact spelling, one with stray signs is ignored."""
    keys = {value_key(label): number for number, label in enumerate(labels)}
    marks = np.array([label_of(candidate, labels, keys) for candidate in candidates], dtype=np.intp)
    right = np.flatnonzero(marks >= 0).tolist()
    spelled = [fold(label) if isinstance(label, str) else "" for label in labels]
    loose = {n for n in right if spelled[marks[n]] not in ("", fold(str(candidates[n].value)))}
    exact = {marks[n] for n in right if n not in loose}
    marks[[n for n in loose if marks[n] in exact]] = IGNORED
    return marks


def _nearly(text: str, label: str) -> bool:
    long = label.count(" ") >= LONG_TEXT_WORDS
    return long and 0.8 < len(text) / len(label) < 1.25 and same_value(text, label)


def _is_glued(match: re.Match[str]) -> bool:
    return any(splits_word(match.string, edge) for edge in match.span())
