"""Features of the passage that a candidate lies in: its markup, its neighbours and its place."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np

from scrapy_srv.fields.ranking.candidates import CandidateOptions
from scrapy_srv.fields.ranking.data import MAX_KEY, Datum
from scrapy_srv.fields.ranking.linear import Ints
from scrapy_srv.fields.ranking.passages import Passages, namesakes_before
from scrapy_srv.fields.ranking.words import at_least, name_stems, outline, rounded, stems
from scrapy_srv.page import Element

Bag: TypeAlias = tuple[str, ...]

EMPTY = 0
NEAR = 2
FAR = 10
"""The levels of ancestors that count as near, and that count at all."""


class Places:
    """Describes a page's passages in bags that they share, working each out at most once."""

    def __init__(self, passages: Passages) -> None:
        self.passages = passages
        self._parents: list[int] = passages.parents.tolist()
        self.bags: list[Bag] = [()]
        self._numbers: dict[Bag | tuple[str, int], int] = {(): EMPTY}

    def features(self, row: int, options: CandidateOptions) -> list[int]:
        """The numbers of a row's `bags`."""
        passages, once = self.passages, self._once
        if datum := passages.datum_at(row):
            above = self._nearest_with_text(datum.element)
            bags = [once(self._of_datum, row), once(self._ancestry, above), EMPTY, EMPTY, EMPTY]
            if above >= 0:
                start = passages.page.flow.spans[passages.elements[above]][0]
                bags[2] = once(self._position, bisect_left(passages.starts, start))
        else:
            first, wrapper = passages.first.item(row), passages.wrappers.item(row)
            above = self._parents[wrapper if wrapper >= 0 else passages.hosts.item(row)]
            bags = [
                once(self._of_text, row),
                once(self._ancestry, above),
                once(self._position, first),
                once(self._heading, passages.headings.item(first)),
                EMPTY if options.itemised else once(self._neighbours, row),
            ]
        return [*bags, once(self._of_kin, passages.kin.item(row))] if options.many else bags

    def source(self, row: int) -> str:
        """A short name for where a row is, such as `meta og:title` or `h1`."""
        if datum := self.passages.datum_at(row):
            return source_of(datum)
        return str(self.passages.names[self.passages.hosts[row]]).partition(" ")[0]

    def _once(self, describe: Callable[[int], Iterable[str]], subject: int) -> int:
        key = describe.__name__, subject
        if (number := self._numbers.get(key)) is None:
            bag = tuple(dict.fromkeys(describe(subject)))
            self._numbers[key] = number = self._numbers.setdefault(bag, len(self.bags))
            if number == len(self.bags):
                self.bags.append(bag)
        return number

    def _of_datum(self, row: int) -> list[str]:
        datum = self.passages.data[row - self.passages.visible]
        found = [f"in {datum.source}", f"in {source_of(datum)}", *_called(datum.key)]
        found += _named("key", datum.key)
        if datum.element is None:
            found.append(f"path {datum.context.rpartition('.')[2]} {datum.key}")
            found += _named("near", datum.context) + _named("under", datum.context)
        else:
            found += _called(datum.context) + _microdata(datum.element)
        same = self._texts_by_key[datum[:2]]
        found += at_least("values of key", len(same))
        found += at_least("values of key before it", same[datum.text])
        return found

    def _nearest_with_text(self, element: Element | None) -> int:
        for _ in range(FAR):
            if element is None or element in self.passages.numbers:
                break
            element = element.getparent()
        return self.passages.numbers.get(element, -1)

    def _of_text(self, row: int) -> list[str]:
        passages, names = self.passages, self.passages.names
        first, last = passages.first.item(row), passages.last.item(row)
        host, wrapper = passages.hosts.item(row), passages.wrappers.item(row)
        edges = passages.starts_line(first), passages.ends_line[last], wrapper >= 0
        sizes = rounded(last - first + 1), rounded(passages.lengths.item(row) // 4)
        found = [*_extent(self.source(row), *edges, *sizes)]
        number = host
        for _ in range(FAR):
            name = names[number]
            found += _called(name)
            found += _microdata(passages.elements[number])
            if name.startswith("a "):
                found += _link(passages.elements[number])
            if wrapper in (number, -1):
                break
            number = self._parents[number]
        if first < last:
            found += _named("holds", names[passages.hosts[first]])
            found += _named("holds", names[passages.hosts[last]])
        sizes_by_name, order = self._namesakes
        found += at_least("elements alike", sizes_by_name.item(passages.name_numbers[host]))
        found += at_least("elements alike before it", order.item(host))
        return found

    def _ancestry(self, number: int) -> list[str]:
        names, found = self.passages.names, list[str]()
        for level in range(FAR):
            # The classes of <body> describe the whole page, not this part of it.
            if number < 0 or names[number].startswith("body "):
                break
            if level < NEAR:
                found += _named("near", names[number])
            if not level:
                found += _named("parent", names[number])
            found += _named("inside", names[number])
            number = self._parents[number]
        return found

    def _position(self, piece: int) -> Bag:
        passages = self.passages
        distance, reach = piece - passages.headline, passages.reaches.item(piece)
        part = "above" if distance < 0 else "lead" if piece < passages.body else "body"
        return (
            *_from_headline(max(-400, min(distance, 400))),
            *_with_headline(reach, passages.pieces),
            *_on_page(
                rounded(piece),
                5 * piece // passages.pieces,
                rounded((piece - passages.body) // 3),
                part,
            ),
        )

    def _heading(self, piece: int) -> Bag:
        if piece < 0:
            return ()
        words = _worded("heading", self.passages.text_at(piece)[:40])[:5]
        return (*words, "under a later heading") if piece > self.passages.headline else words

    def _neighbours(self, row: int) -> list[str]:
        passages, found = self.passages, list[str]()
        heads, names = passages.heads, passages.names
        before, after = passages.first.item(row) - 1, passages.last.item(row) + 1
        if before >= 0:
            start, end = passages.span_at(before)
            found += _worded("after", passages.text[max(start, end - 30) : end])[-4:]
            found.append(f"after shape {outline(heads[before], 3)}")
            found += _named("after element", names[passages.hosts[before]])
        if before > 0:
            found += _worded("soon after", heads[before - 1][:30])[:4]
        if after < passages.pieces:
            found += _worded("before", heads[after][:30])[:4]
            found.append(f"before shape {outline(heads[after], 3)}")
            found += _named("before element", names[passages.hosts[after]])
        if (heading := passages.headings.item(before + 1)) >= 0:
            found.append(f"from heading {rounded(before + 1 - heading)}")
        return found

    def _of_kin(self, kin: int) -> list[str]:
        """What a row's look-alikes are like, which an odd item of a list shares with the rest."""
        order, bounds = self._kin_rows
        rows = order[bounds[kin] : bounds[kin + 1]]
        texts = [*map(self.passages.text_at, rows[:: 1 + len(rows) // 8].tolist())]
        return [
            *at_least("look-alikes", len(rows) - 1),
            *at_least("look-alikes' tens of letters", sum(map(len, texts)) // len(texts) // 10),
            f"look-alikes with digits {3 * sum(t[0].isnumeric() for t in texts) // len(texts)}/3",
            f"look-alikes with stops {3 * sum(t[-1] == '.' for t in texts) // len(texts)}/3",
        ]

    @cached_property
    def _kin_rows(self) -> tuple[Ints, Ints]:
        kin = self.passages.kin
        return kin.argsort(kind="stable"), np.append(0, np.bincount(kin).cumsum())

    @cached_property
    def _namesakes(self) -> tuple[Ints, Ints]:
        """How many elements have each name, and how many with its name come before each."""
        names = self.passages.name_numbers
        return np.bincount(names), namesakes_before(names)

    @cached_property
    def _texts_by_key(self) -> dict[tuple[str, ...], dict[str, int]]:
        keys: dict[tuple[str, ...], dict[str, int]] = {}
        for datum in self.passages.data:
            texts = keys.setdefault(datum[:2], {})
            texts.setdefault(datum.text, len(texts))
        return keys


def source_of(datum: Datum) -> str:
    if datum.source != "json":
        return f"{datum.source} {datum.key}"
    steps = (step.rpartition(".")[2] for step in (datum.context, datum.key) if step)
    return f"json {'.'.join(steps)}"


@lru_cache(maxsize=16384)
def _named(relation: str, name: str) -> Bag:
    return tuple([f"{relation} {stem}" for stem in name_stems(name)])


def _called(name: str) -> Bag:
    return _named("named", name) + _named("near", name)


def _worded(relation: str, text: str) -> Bag:
    return tuple([f"{relation} {stem}" for stem in stems(text)])


def _microdata(element: Element) -> Bag:
    """An itemprop counts as the JSON-LD key of the same name does."""
    key = element.get("itemprop")
    return ("in microdata", *_named("key", key[:MAX_KEY])) if key else ()


def _link(element: Element) -> Bag:
    href = element.get("href", "")[:200]
    path = href.split("/", 3)[-1] if "//" in href else href
    return _worded("link", path[:60])[:8] + _named("named", element.get("rel", "")[:MAX_KEY])


@lru_cache(maxsize=4096)
def _extent(tag: str, opens: bool, closes: bool, whole: bool, pieces: int, length: int) -> Bag:
    return (
        "in text",
        f"in <{tag}> whole={whole}",
        f"line start={opens} end={closes} whole={whole}",
        f"pieces {pieces}",
        f"passage length {length}",
    )


@lru_cache(maxsize=1024)
def _from_headline(distance: int) -> Bag:
    return (
        f"from headline {rounded(distance)}",
        *(f"within {n} of headline" for n in (8, 30) if abs(distance) < n),
        *(f"within {n} after headline" for n in (5, 15, 40, 100) if 0 <= distance < n),
    )


@lru_cache(maxsize=256)
def _with_headline(reach: int, pieces: int) -> Bag:
    return (
        *(f"with headline in under {n} pieces" for n in (8, 25, 80) if reach < n),
        *(f"with headline in 1/{n} of page" for n in (2, 4, 10) if reach * n < pieces),
    )


@lru_cache(maxsize=4096)
def _on_page(piece: int, fifth: int, from_body: int, part: str) -> Bag:
    return f"piece {piece}", f"fifth of page {fifth}", f"from body {from_body}", f"part {part}"
