"""The values that shortlisted passages offer: whole texts, typed mentions and token fragments."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta

from scrapy_srv.fields.ranking.mentions import mention_spans, readings
from scrapy_srv.fields.ranking.passages import Passages, bounds
from scrapy_srv.fields.ranking.series import members
from scrapy_srv.fields.ranking.words import TOKEN, kind_of
from scrapy_srv.utils.structs import Count
from scrapy_srv.values import forms
from scrapy_srv.values.forms import FORMS, Form, Scalar
from scrapy_srv.values.matching import value_key
from scrapy_srv.values.numbers import is_no_price
from scrapy_srv.values.text import without_job_title

CONTEXT = 4
"""The tokens kept on either side of a candidate."""
MAX_TOKENS = 60
LINE_BREAK = "¶"
LEAD_IN = re.compile(r"([^\W\d_]{1,20}):? (?=\S{1,40} )")
"""A first word that has two more after it."""

_BULLET = re.compile(r"[•·■-◿☐-☒✓✔➔-➾]\s*")


@dataclass(frozen=True)
class CandidateOptions:
    """How a field's values lie on pages, which says what candidates are worth making.

    `depth` is the length of the shortlist, whose rows score within `margin` of the best.
    A fragment has up to `tokens` tokens, whose kinds are in `opens` (the first), `closes` (the
    last) and `holds` (all). A page offers about `fragments` of them, which may be none.
    `running` says that most values are such fragments, and `runs_on` that one may end past the
    passage that it starts in. `in_series` says that a line such as `Red Fox and Grey Heron` has
    two values. `lead_ins` has the words, such as `by`, that come before a value and are no part of
    it. `declared` says that labels are spelled as in a page's metadata, where that differs
    from its text. `both_ways` says that a mention such as `1.299` is offered in each of its
    readings, and not just in the page's usual one. `current` says that the labels are seldom struck
    out, as a price from before a sale is, and that a single one is seldom in another page's card.
    `money` says that most have a currency beside them, so a number in a sentence is none.
    `reduced` says that most are prices from before a sale, so only such prices are offered.
    `relative` says that labels are given as `3 days ago` too, and `job_titles` that a word such as
    `reporter` may be part of one.
    """

    form: Form = "text"
    many: bool = False
    depth: Annotated[int, Meta(ge=1)] = 20
    margin: Annotated[float, Meta(gt=0, lt=1000)] = 5.5
    fragments: Count = 0
    tokens: Count = 0
    opens: str = ""
    holds: str = ""
    closes: str = ""
    splits_words: bool = False
    running: bool = False
    runs_on: bool = False
    in_series: bool = False
    lead_ins: str = ""
    declared: bool = False
    both_ways: bool = False
    current: bool = False
    money: bool = False
    reduced: bool = False
    relative: bool = False
    job_titles: bool = True

    @property
    def typed(self) -> bool:
        return FORMS[self.form].typed

    @property
    def itemised(self) -> bool:
        """Whether the field is a list of whole passages, which are many and much alike."""
        return self.many and not self.cuts

    @property
    def cuts(self) -> bool:
        """Whether values may be parts of passages."""
        return self.typed or self.fragments > 0


class Window(NamedTuple):
    """Some consecutive tokens, with their offsets."""

    words: list[str]
    starts: list[int]
    ends: list[int]


class Span(NamedTuple):
    """One occurrence of a value. Its offsets are in the page's text, or in its datum's.

    It is `whole` if it is all of its passage, or one member of a series. It runs from token
    `first` to token `last` of its window, if the field looks at tokens.
    """

    value: Scalar
    key: str
    text: str
    row: int
    start: int
    end: int
    window: Window | None = None
    first: int = 0
    last: int = 0
    ways: tuple[str, ...] = ()
    whole: bool = False


def candidates_in(passages: Passages, rows: Iterable[int], options: CandidateOptions) -> list[Span]:
    """The candidates of some rows. Earlier rows get the first share of the fragments."""
    found: dict[tuple[int, int, int, str], Span] = {}
    allowance = options.fragments
    for row in rows:
        if options.typed:
            offered = list(_mentions(passages, row, options))
        else:
            cut = allowance > 0 and not passages.pieces <= row < passages.visible
            offered = list(_texts(passages, row, options, cut))
            allowance -= cut * len(offered)
        for candidate in offered:
            place = (
                row if row >= passages.visible else -1,
                candidate.start,
                candidate.end,
                candidate.key,
            )
            if place not in found or passages.pieces <= row < passages.visible:
                found[place] = candidate
    return list(found.values())


def eligible(passages: Passages, options: CandidateOptions) -> Any:
    """Whether each row could offer a value at all."""
    if options.reduced:
        rows = np.zeros(passages.size, bool)
        rows[[bisect_right(passages.starts, start) - 1 for start in passages.reduced]] = True
        return rows
    return (
        passages.with_digits
        if options.typed and options.form != "currency"
        else np.ones(passages.size, bool)
    )


def splits_word(text: str, offset: int) -> bool:
    """Whether an offset is between letters and digits that are written as one word."""
    pair = text[max(offset - 1, 0) : offset + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()


def without_bullet(text: str) -> str:
    bullet = _BULLET.match(text)
    return text[bullet.end() :] if bullet else text


def _texts(passages: Passages, row: int, options: CandidateOptions, cut: bool) -> Iterator[Span]:
    """A row's whole text, or each member of its series, and if it is `cut`, their fragments."""
    text, low, high = bounds(passages, row)
    after = CONTEXT + options.tokens * options.runs_on
    window = _window(passages, row, low, high, after) if cut else None
    if (lead_in := LEAD_IN.match(text, low, high)) and lead_in[
        1
    ].lower() in options.lead_ins.split():
        low = lead_in.end()
    if not options.job_titles:
        left, right = without_job_title(text[low:high])
        low, high = low + left, low + right
    for start, end in members(text, low, high) if options.in_series else [(low, high)]:
        own = without_bullet(text[start:end])
        if (value := forms.read(options.form, own, passages.page)) is not None:
            whole = Span(value, value_key(value), own, row, end - len(own), end, whole=True)
            yield _with_tokens(passages, whole, window) if options.cuts else whole
        if window:
            limit = len(text) if options.runs_on and end == high else end
            yield from _fragments(text, row, (start, end, limit), options, window)


def _mentions(passages: Passages, row: int, options: CandidateOptions) -> Iterator[Span]:
    text, low, high = bounds(passages, row)
    for span in mention_spans(passages, row, options.form, options.relative):
        own, whole = text[slice(*span)], span == (low, high)
        if (
            options.money
            and not whole
            and is_no_price(text[low:high], (span[0] - low, span[1] - low))
        ):
            continue
        if options.reduced and (row >= passages.visible or span[0] not in passages.reduced):
            continue
        for value, ways in readings(options.form, passages, row, span, options.both_ways).items():
            candidate = Span(
                value, value_key(value), own, row, *span, ways=tuple(ways), whole=whole
            )
            yield _with_tokens(passages, candidate)


def _fragments(
    text: str, row: int, span: tuple[int, int, int], options: CandidateOptions, window: Window
) -> Iterator[Span]:
    """The fragments that start between a span's first two offsets, and end by its third."""
    start, end, _ = span
    kinds = [*map(kind_of, window.words)]
    glued = [False] * (len(kinds) + 1)
    if not options.splits_words:
        glued[:-1] = [start < at != end and splits_word(text, at) for at in window.starts]
    opening, past, stop = (bisect_left(window.starts, offset) for offset in span)
    for first in range(opening, past):
        if kinds[first] not in options.opens or glued[first]:
            continue
        for last in range(first, min(first + options.tokens, stop)):
            if kinds[last] not in options.holds:
                break
            if kinds[last] in options.closes and not glued[last + 1]:
                left, right = window.starts[first], window.ends[last]
                own = text[left:right]
                value = own.replace("\n", " ")
                yield Span(value, value_key(value), own, row, left, right, window, first, last)


def _with_tokens(passages: Passages, candidate: Span, window: Window | None = None) -> Span:
    start, end = candidate.start, candidate.end
    window = window or _window(passages, candidate.row, start, end, CONTEXT)
    first, last = bisect_left(window.starts, start), bisect_left(window.starts, end) - 1
    return Span(*candidate[:6], window, min(first, last), last, *candidate[9:])


def _window(passages: Passages, row: int, start: int, end: int, after: int) -> Window:
    """The tokens from a little before `start` to `after` tokens past `end`."""
    text = bounds(passages, row)[0]
    end = min(end, start + 8 * MAX_TOKENS)
    left, right = max(0, start - 8 * CONTEXT), min(len(text), end + 8 * after)
    cuts = [left, start, right]
    if row < passages.visible:
        # Markup ends a token even where no space does.
        starts = passages.starts
        cuts = sorted({*cuts, *starts[bisect_left(starts, left) : bisect_left(starts, right)]})
    spans: list[tuple[int, int]] = []
    for low, high in pairwise(cuts):
        spans += map(re.Match.span, TOKEN.finditer(text, low, high))
        if text[high - 1 : high] == "\n" and low < high:
            spans.append((high - 1, high))
    low = max(0, bisect_left(spans, (start,)) - CONTEXT)
    spans = spans[low : min(bisect_left(spans, (end,)), low + MAX_TOKENS) + after]
    words = [text[left:right] if text[left] != "\n" else LINE_BREAK for left, right in spans]
    return Window(words, [left for left, _ in spans], [right for _, right in spans])
