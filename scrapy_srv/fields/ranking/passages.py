"""Every place on a page that could hold a value, as arrays that all fields share."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from scrapy_srv.fields.ranking.linear import Ints
from scrapy_srv.fields.ranking.words import name_stems, names_of
from scrapy_srv.page import Element, Page, collapse

PIECE_LENGTH = 90
MAX_REPEATS = 40
"""How many values are read from one meta name, JSON-LD path or attribute, unless URLs are wanted."""
LONG_PARAGRAPH = 160

_PIECE = re.compile(
    rf"\S.{{0,{PIECE_LENGTH}}}(?:(?<=[.!?。])(?= )|$)|\S.{{0,{PIECE_LENGTH}}}(?= )|\S{{1,{PIECE_LENGTH}}}"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "dt", "th", "legend", "caption", "summary")


@dataclass(frozen=True)
class Reach:
    """How much of a page is read, which is no more than the labels showed a need for.

    `longest` is the length of the longest passage. `attributes` has words of the names of the
    attributes to read, where `*` stands for all. `prose` splits long text nodes into pieces.
    """

    longest: int = 300
    attributes: frozenset[str] = frozenset()
    prose: bool = False
    urls: bool = False


class Datum(NamedTuple):
    """A value outside the visible text. `source` is `meta`, `json`, `attribute` or `url`."""

    source: str
    key: str
    context: str
    text: str
    element: Element | None = None


class Passages:
    """A page's passages, numbered by row: pieces of text, then runs of pieces, then data.

    A piece is a text node, or part of a long one. A run is a line or an element with several.
    Row `r` before `visible` covers pieces `first[r]` to `last[r]`, inside `elements[hosts[r]]`.
    """

    def __init__(self, page: Page, reach: Reach) -> None:
        self.page = page
        self.text = page.flow.text
        self.starts, self.ends, self.holders = _pieces(page, reach)
        self.pieces = len(self.starts)
        spans = page.flow.spans
        self.elements = list(spans)
        self.numbers = {element: number for number, element in enumerate(self.elements)}
        self.names = [*map(names_of, self.elements)]
        self.parents = np.array([*(self.numbers.get(e.getparent(), -1) for e in self.elements), -1])  # type: ignore[arg-type]
        self.ends_line = [self.text[end : end + 1] in "\n" for end in self.ends]
        self.outermost = {span: number for number, span in enumerate(spans.values())}
        runs = self._runs(reach.longest)
        self.spans = [*zip(self.starts, self.ends, strict=True), *runs]
        self.visible = len(self.spans)
        self.hosts = np.array([*map(self.numbers.get, self.holders), *runs.values()], dtype=np.intp)
        bounds = np.array(self.spans, dtype=np.intp).reshape(-1, 2)
        self.lengths = bounds[:, 1] - bounds[:, 0]
        self.first: Ints = bounds[: self.pieces, 0].searchsorted(bounds[:, 0])
        self.last: Ints = bounds[: self.pieces, 1].searchsorted(bounds[:, 1])
        self.data = _data(page, reach)
        self.size = self.visible + len(self.data)

    def _runs(self, longest: int) -> dict[tuple[int, int], int]:
        """The spans of elements and lines that are not single pieces, each with its element."""
        spans = self.page.flow.spans
        runs: dict[tuple[int, int], int] = {}
        for number, span in enumerate(spans.values()):
            if span[1] - span[0] <= longest and span not in runs:
                runs[span] = number
        first = 0
        for last in np.flatnonzero(self.ends_line).tolist():
            span = self.starts[first], self.ends[last]
            if first < last and span not in runs and span[1] - span[0] <= longest:
                one, other = self.holders[first], self.holders[last]
                runs[span] = self.numbers[one if spans[one][1] >= span[1] else other]
            first = last + 1
        for span in zip(self.starts, self.ends, strict=True):
            runs.pop(span, None)
        return runs

    def text_at(self, row: int) -> str:
        if row >= self.visible:
            return self.data[row - self.visible].text
        start, end = self.spans[row]
        return self.text[start:end]

    def datum_at(self, row: int) -> Datum | None:
        return self.data[row - self.visible] if row >= self.visible else None

    def element_at(self, row: int) -> Element | None:
        datum = self.datum_at(row)
        return datum.element if datum else self.elements[self.hosts[row]]

    def starts_line(self, piece: int) -> bool:
        return not piece or self.ends_line[piece - 1]

    @cached_property
    def heads(self) -> list[str]:
        """The start of each piece."""
        text = self.text
        return [
            text[start:end] if end - start <= PIECE_LENGTH else text[start : start + 40]
            for start, end in zip(self.starts, self.ends, strict=True)
        ]

    @cached_property
    def wrappers(self) -> Ints:
        """For each visible row, the outermost element with just its text, or -1."""
        return np.array([self.outermost.get(span, -1) for span in self.spans], dtype=np.intp)

    @cached_property
    def kin(self) -> Ints:
        """For each row, a number that it shares with its look-alikes, such as a list's items."""
        groups: dict[object, int] = {}
        tags = np.array([groups.setdefault(e.tag, len(groups)) for e in self.elements] + [0])
        looks = [groups.setdefault((e.tag, e.get("class")), len(groups)) for e in self.elements]
        whole = self.wrappers >= 0
        owners = np.where(whole, self.parents[self.wrappers], self.hosts)
        lines = np.array([True, *self.ends_line])
        edges = 2 * lines[self.first] + lines[self.last + 1]
        forms = np.where(whole, tags[self.wrappers] + 4, edges)
        visible = np.array([*looks, 0])[owners] * (len(groups) + 4) + forms
        data = [-groups.setdefault(datum[:3], len(groups)) - 1 for datum in self.data]
        kin: Ints = np.unique(np.concatenate([visible, data]), return_inverse=True)[1]
        return kin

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
        for piece, head in enumerate(self.heads):
            if head[-1] == ":":
                marks[piece + 1] = piece
        return np.maximum.accumulate(marks)[:-1]

    def _pieces_in(self, *tags: str) -> list[list[int]]:
        spans = self.page.flow.spans
        found = [spans[element] for element in self.page.iter(*tags) if element in spans]
        ranges: list[list[int]] = np.searchsorted(self.starts, found).tolist()
        return ranges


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


def _data(page: Page, reach: Reach) -> list[Datum]:
    data = [Datum("url", "url", "", page.url[:500])] if page.url else []
    data += (Datum("meta", name[:100], "", text) for name, text in page.meta.items())
    for value in page.json_values:
        if len(value.raw) <= reach.longest and (reach.urls or not value.raw.startswith("http")):
            context = value.path[-2][:100] if len(value.path) > 1 else ""
            data.append(Datum("json", value.path[-1][:100], context, value.text))
    if reach.attributes:
        data += _attributes(page, reach)
    kept: dict[tuple[str, ...], Datum] = {}
    repeats: Counter[tuple[str, ...]] = Counter()
    for datum in data:
        if 0 < len(datum.text) <= reach.longest and datum[:4] not in kept:
            repeats[datum[:2]] += 1
            if reach.urls or repeats[datum[:2]] <= MAX_REPEATS:
                kept[datum[:4]] = datum
    return list(kept.values())


def _attributes(page: Page, reach: Reach) -> Iterator[Datum]:
    wanted: dict[str, int] = {}
    for element in page.iter():
        name: str
        for name in element.keys():  # type: ignore[assignment]  # noqa: SIM118
            if name not in wanted:
                limit = 10**9 if reach.urls else 2 * MAX_REPEATS
                wanted[name] = limit if _is_wanted(name[:100], reach.attributes) else 0
            if wanted[name] and (element.tag != "meta" or element.get("itemprop")):
                wanted[name] -= 1
                text = collapse(element.get(name, "")[: reach.longest + 1])
                context = f"{names_of(element)} {element.get('name', '')[:100]}"
                yield Datum("attribute", name[:100], context, text, element)


@lru_cache(maxsize=4096)
def _is_wanted(name: str, words: frozenset[str]) -> bool:
    if name in ("class", "style"):
        return False
    return "*" in words or not words.isdisjoint(name_stems(name))
