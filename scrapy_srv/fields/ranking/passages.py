"""Every place on a page that could hold a value, as arrays that all fields share."""

import re
from copy import copy
from functools import cached_property
from itertools import chain, count, repeat

import numpy as np
from numpy.typing import NDArray

from scrapy_srv.fields.ranking.data import Datum, Reach, read_data
from scrapy_srv.fields.ranking.linear import Ints
from scrapy_srv.fields.ranking.words import names_of
from scrapy_srv.page import Element, Page
from scrapy_srv.page.boilerplate import without_boilerplate
from scrapy_srv.page.teasers import in_teaser
from scrapy_srv.values.base import Excerpt
from scrapy_srv.values.prices import is_former
from scrapy_srv.values.sales import reduced_prices

PIECE_LENGTH = 90
LONG_PARAGRAPH = 160

_PIECE = re.compile(
    rf"\S.{{0,{PIECE_LENGTH}}}(?:(?<=[.!?。])(?= )|$)"
    rf"|\S.{{0,{PIECE_LENGTH}}}(?= )|\S{{1,{PIECE_LENGTH}}}"
)
_DIGIT = re.compile(r"\d")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "dt", "th", "legend", "caption", "summary")


class Passages:
    """A page's passages, numbered by row: pieces of text, then runs of pieces, then data.

    A piece is a text node, or part of a long one. A run is a line or an element with several.
    Row `r` before `visible` covers pieces `first[r]` to `last[r]`, inside `elements[hosts[r]]`.
    `wrappers[r]` is the outermost element with just that text, or -1.
    """

    def __init__(self, page: Page, reach: Reach) -> None:
        self.page = page = without_boilerplate(
            page.revealed if reach.hidden else page, reach.skipped
        )
        self._prose = reach.prose
        self.text = page.flow.text
        self.starts, self.ends, self.holders = _pieces(page, reach)
        self.pieces = len(self.starts)
        self.elements = list(page.flow.spans)
        self.numbers: dict[Element | None, int] = dict(zip(self.elements, count()))
        self.names = [*map(names_of, self.elements)]
        self.distinct_names = dict(zip(dict.fromkeys(self.names), count()))
        self.name_numbers = np.fromiter(map(self.distinct_names.__getitem__, self.names), np.intp)
        parents = map(self.numbers.get, map(Element.getparent, self.elements), repeat(-1))
        self.parents = np.array([*parents, -1])
        self.ends_line = [self.text[end : end + 1] in "\n" for end in self.ends]
        self._lay_out(reach.longest)
        self.visible = len(self.first)
        self.data = read_data(page, reach)
        self.size = self.visible + len(self.data)

    def _lay_out(self, longest: int) -> None:
        """Make a row of each piece, and of each element or line that has several."""
        starts, ends = np.array([self.starts, self.ends], dtype=np.intp)
        spans = np.fromiter(chain.from_iterable(self.page.flow.spans.values()), np.intp)
        opens, closes = starts.searchsorted(spans[::2]), ends.searchsorted(spans[1::2])
        holders = np.fromiter(map(self.numbers.__getitem__, self.holders), np.intp)
        line_ends = np.flatnonzero(self.ends_line)
        line_starts = np.concatenate([[0], line_ends + 1])[:-1]
        left, right = holders[line_starts], holders[line_ends]
        pieces = np.arange(self.pieces)
        first = np.concatenate([pieces, opens, line_starts])
        last = np.concatenate([pieces, closes, line_ends])
        line_hosts = np.where(closes[left] >= line_ends, left, right)
        hosts = np.concatenate([holders, np.arange(len(opens)), line_hosts])
        lengths = ends[last] - starts[first]
        # Children come before their parents, so a span's first element is its innermost.
        _, rows, row_of = np.unique(
            (last - first) * self.pieces + first, return_index=True, return_inverse=True
        )
        wrappers = np.full(len(rows), -1)
        np.maximum.at(wrappers, row_of[self.pieces :][: len(opens)], np.arange(len(opens)))
        kept = (rows < self.pieces) | (lengths[rows] <= longest)
        self.wrappers: Ints = wrappers[kept]
        self.first: Ints = first[rows[kept]]
        self.last: Ints = last[rows[kept]]
        self.hosts: Ints = hosts[rows[kept]]
        self.lengths: Ints = lengths[rows[kept]]

    def span_at(self, row: int) -> tuple[int, int]:
        return self.starts[self.first[row]], self.ends[self.last[row]]

    def text_at(self, row: int) -> str:
        if row >= self.visible:
            return self.data[row - self.visible].text
        start, end = self.span_at(row)
        return self.text[start:end]

    def datum_at(self, row: int) -> Datum | None:
        return self.data[row - self.visible] if row >= self.visible else None

    def element_at(self, row: int) -> Element | None:
        datum = self.datum_at(row)
        return datum.element if datum else self.elements[self.hosts[row]]

    def is_former(self, row: int, start: int, end: int) -> bool:
        return row < self.visible and is_former(self.page.flow, start, end)

    @cached_property
    def timeless(self) -> Page:
        """The page as if its time were unknown, so that `3 days ago` is no date."""
        page = copy(self.page)
        page.time = None
        return page

    @cached_property
    def reduced(self) -> set[int]:
        """Where the figure of each price from before a sale starts, but for other pages' ones."""
        starts = (amount.numeral[0] for amount in reduced_prices(Excerpt.visible(self.page)))
        return {start for start in starts if not in_teaser(self.page.flow, start)}

    def in_teaser(self, row: int, offset: int) -> bool:
        return row < self.visible and in_teaser(self.page.flow, offset)

    def starts_line(self, piece: int) -> bool:
        return not piece or self.ends_line[piece - 1]

    @cached_property
    def heads(self) -> list[str]:
        """The start of each piece."""
        text, limit = self.text, PIECE_LENGTH + 1 if self._prose else 26
        return [
            text[start:end] if end - start <= limit else text[start : start + limit]
            for start, end in zip(self.starts, self.ends, strict=True)
        ]

    @cached_property
    def kin(self) -> Ints:
        """For each row, a number that it shares with its look-alikes, such as a list's items."""
        groups: dict[object, int] = {}
        parts = [name.split(" ", 3) for name in self.distinct_names]
        kinds = [
            (groups.setdefault(tag, len(groups)), groups.setdefault((tag, rest[-1]), len(groups)))
            for tag, *rest in parts
        ]
        tags, looks = np.array([*kinds, (0, 0)])[np.append(self.name_numbers, -1)].T
        whole = self.wrappers >= 0
        owners = np.where(whole, self.parents[self.wrappers], self.hosts)
        lines = np.array([True, *self.ends_line])
        edges = 2 * lines[self.first] + lines[self.last + 1]
        forms = np.where(whole, tags[self.wrappers] + 4, edges)
        visible = looks[owners] * (len(groups) + 4) + forms
        data = [-groups.setdefault(datum[:3], len(groups)) - 1 for datum in self.data]
        kin: Ints = np.unique(np.concatenate([visible, data]), return_inverse=True)[1]
        return kin

    @cached_property
    def with_digits(self) -> NDArray[np.bool_]:
        """Whether each row has a digit. A run needs them in two pieces, or it adds nothing."""
        search, text = _DIGIT.search, self.text
        pieces = np.array([*map(search, repeat(text), self.starts, self.ends)], dtype=bool)
        counts = np.concatenate([[0], pieces.cumsum()])
        runs = (counts[self.last + 1] - counts[self.first] > 1)[self.pieces :]
        data = np.array([search(datum.text) for datum in self.data], dtype=bool)
        return np.concatenate([pieces, runs, data])

    @cached_property
    def titles(self) -> str:
        """What the page calls itself, in lower case."""
        return f"{self.page.title[:300]}\n{self.page.meta.get('og:title', '')[:300]}".lower()

    @cached_property
    def in_title(self) -> Ints:
        """For each piece, its length if the page's title has it, and otherwise zero."""
        titles, limit = self.titles, len(self.titles)
        found = [
            end - start if 3 < end - start < limit and self.text[start:end].lower() in titles else 0
            for start, end in zip(self.starts, self.ends, strict=True)
        ]
        return np.array(found, dtype=np.intp)

    @cached_property
    def headline(self) -> int:
        """The piece that most looks like the main heading. The page's own content starts there."""
        merits = self.in_title.astype(float)
        for tag, factor, bonus in (("title", 0, 0), ("h2", 1.5, 0), ("h1", 3, 20)):
            for first, last in self._pieces_in(tag):
                merits[first:last] = merits[first:last] * factor + bonus
        return int(merits.argmax()) if self.pieces else 0

    @cached_property
    def reaches(self) -> Ints:
        """For each piece, the size in pieces of the smallest element that also has the headline."""
        sizes = np.zeros(self.pieces, np.intp)
        if self.pieces:
            holder, spans = self.holders[self.headline], self.page.flow.spans
            around = [spans[element] for element in (holder, *holder.iterancestors())]
            sizes[:] = self.pieces
            low = high = self.headline
            for first, last in np.searchsorted(self.starts, around).tolist():
                sizes[first:low] = sizes[high:last] = last - first
                low, high = first, last
        return sizes

    @cached_property
    def body(self) -> int:
        """The first long paragraph after the headline."""
        long = np.flatnonzero(self.lengths[self.headline : self.pieces] > LONG_PARAGRAPH)
        return self.headline + int(long[0]) if len(long) else self.pieces

    @cached_property
    def headings(self) -> Ints:
        """For each piece, the last piece before it that introduces others, or -1."""
        marks = np.full(self.pieces + 1, -1)
        for first, _ in self._pieces_in(*_HEADINGS):
            marks[first + 1] = first
        for piece, end in enumerate(self.ends):
            if self.text[end - 1] == ":":
                marks[piece + 1] = piece
        return np.maximum.accumulate(marks)[:-1]

    def _pieces_in(self, *tags: str) -> list[list[int]]:
        found = [span for tag, span in self._titled if tag in tags]
        ranges: list[list[int]] = np.searchsorted(self.starts, found).tolist()
        return ranges

    @cached_property
    def _titled(self) -> list[tuple[object, tuple[int, int]]]:
        spans = self.page.flow.spans
        return [(e.tag, spans[e]) for e in self.page.iter("title", *_HEADINGS) if e in spans]


def bounds(passages: Passages, row: int) -> tuple[str, int, int]:
    """The text that a row is part of, and the row's offsets in it."""
    if datum := passages.datum_at(row):
        return datum.text, 0, len(datum.text)
    return passages.text, *passages.span_at(row)


def namesakes_before(numbers: Ints) -> Ints:
    """For each number, how many times it came before."""
    sizes = np.bincount(numbers)
    counts: Ints = numbers.argsort(kind="stable").argsort() - (sizes.cumsum() - sizes)[numbers]
    return counts


def _pieces(page: Page, reach: Reach) -> tuple[list[int], list[int], list[Element]]:
    flow = page.flow
    if not reach.prose:
        return flow.starts, flow.ends, flow.holders
    starts, ends, holders = [], [], []
    for start, end, holder in zip(flow.starts, flow.ends, flow.holders, strict=True):
        for piece in _PIECE.finditer(flow.text, start, end):
            starts.append(piece.start())
            ends.append(piece.end())
            holders.append(holder)
    return starts, ends, holders
