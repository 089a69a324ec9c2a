"""Features of the passage that a candidate lies in: its markup, its neighbours and its place."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np

from scrapy_srv.fields.ranking.data import Datum
from scrapy_srv.fields.ranking.linear import Ints
from scrapy_srv.fields.ranking.passages import Passages
from scrapy_srv.fields.ranking.words import at_least, name_stems, outline, rounded, stems
from scrapy_srv.page import Element

NEAR = 2
FAR = 10


@lru_cache(maxsize=16384)
def _named(prefix: str, name: str) -> tuple[str, ...]:
    return tuple(prefix + stem for stem in name_stems(name))


@lru_cache(maxsize=4096)
def _worded(prefix: str, text: str) -> tuple[str, ...]:
    return tuple(prefix + stem for stem in stems(text))


class Places:
    """Describes a page's passages, each at most once."""

    def __init__(self, passages: Passages) -> None:
        self.passages = passages
        self._parents: list[int] = passages.parents.tolist()
        self._described: dict[int, list[str]] = {}
        self._kins: dict[int, list[str]] = {}
        self._ancestries: dict[int, list[str]] = {}

    def features(self, row: int, *, many: bool) -> list[str]:
        found = self._features(row)
        return [*found, *self._of_kin(int(self.passages.kin[row]))] if many else found

    def _of_kin(self, kin: int) -> list[str]:
        """What a row's look-alikes are like, which an odd item of a list shares with the rest."""
        if kin not in self._kins:
            rows = self._kin_rows[self._kin_starts[kin] : self._kin_starts[kin + 1]]
            texts = [*map(self.passages.text_at, rows[:: 1 + len(rows) // 10].tolist())]
            self._kins[kin] = [
                *at_least("look-alikes", len(rows) - 1),
                *at_least("look-alikes' tens of letters", sum(map(len, texts)) // len(texts) // 10),
                f"look-alikes with digits {3 * sum(t[0].isnumeric() for t in texts) // len(texts)}",
                f"look-alikes with stops {3 * sum(t[-1] == '.' for t in texts) // len(texts)}",
            ]
        return self._kins[kin]

    @cached_property
    def _kin_rows(self) -> Ints:
        return self.passages.kin.argsort(kind="stable")

    @cached_property
    def _kin_starts(self) -> list[int]:
        return [0, *np.bincount(self.passages.kin).cumsum().tolist()]

    def _features(self, row: int) -> list[str]:
        if row not in self._described:
            datum = self.passages.datum_at(row)
            found = self._of_datum(datum) if datum else self._of_text(row)
            self._described[row] = list(dict.fromkeys(found))
        return self._described[row]

    def source(self, row: int) -> str:
        """A short name for where a row is, such as `meta og:title` or `h1`."""
        if datum := self.passages.datum_at(row):
            return source_of(datum)
        return self.passages.names[self.passages.hosts[row]].partition(" ")[0]

    def _of_datum(self, datum: Datum) -> list[str]:
        found = [f"in {datum.source}", f"in {source_of(datum)}"]
        found += _named("named ", datum.key) + _named("near ", datum.key)
        found += _named("key ", datum.key) + _named("near ", datum.context)
        if datum.element is None:
            found.append(f"path {datum.context.rpartition('.')[2]} {datum.key}")
            found += _named("under ", datum.context)
        else:
            found += _named("named ", datum.context)
            if key := datum.element.get("itemprop"):
                found += ["in microdata", *_named("key ", key[:100])]
            found += self._around(datum.element)
        same = self._keys[datum[:2]]
        found += at_least("values of key", len(same))
        found += at_least("values before it", same[datum.text])
        return found

    def _around(self, element: Element) -> list[str]:
        """The place of an element that may have no text of its own."""
        passages = self.passages
        for _ in range(FAR):
            if (number := passages.numbers.get(element)) is not None:
                piece = bisect_left(passages.starts, passages.page.flow.spans[element][0])
                return self._ancestry(number) + self._position(piece)
            if (parent := element.getparent()) is None:
                break
            element = parent
        return []

    def _of_text(self, row: int) -> list[str]:
        passages, names = self.passages, self.passages.names
        first, last = int(passages.first[row]), int(passages.last[row])
        host, wrapper = int(passages.hosts[row]), int(passages.wrappers[row])
        whole = wrapper >= 0
        found = [
            "in text",
            f"in <{self.source(row)}> whole={whole}",
            f"line start={passages.starts_line(first)} end={passages.ends_line[last]} whole={whole}",
            f"pieces {rounded(last - first + 1)}",
            f"passage length {rounded(int(passages.lengths[row]) // 4)}",
        ]
        element = host
        for _ in range(FAR):
            found += _named("named ", names[element]) + _named("near ", names[element])
            if key := passages.elements[element].get("itemprop"):
                found += ["in microdata", *_named("key ", key[:100])]
            if names[element].startswith("a "):
                found += _link(passages.elements[element])
            if element == wrapper or not whole:
                break
            element = self._parents[element]
        found += self._ancestry(self._parents[element])
        if first < last:
            found += _named("holds ", names[passages.hosts[first]])
            found += _named("holds ", names[passages.hosts[last]])
        alike = self._alike[names[host]]
        found += at_least("elements alike", len(alike))
        found += at_least("alike before it", bisect_left(alike, host))
        found += self._position(first)
        found += self._neighbours(first, last)
        return found

    def _ancestry(self, element: int) -> list[str]:
        if element not in self._ancestries:
            self._ancestries[element] = found = []
            names, above = self.passages.names, element
            for level in range(FAR):
                # The classes of <body> describe the whole page, not this part of it.
                if above < 0 or names[above].startswith("body "):
                    break
                if level < NEAR:
                    found += _named("near ", names[above])
                if not level:
                    found += _named("parent ", names[above])
                found += _named("inside ", names[above])
                above = self._parents[above]
        return self._ancestries[element]

    def _position(self, piece: int) -> list[str]:
        passages = self.passages
        distance = piece - passages.headline
        reach = int(passages.reaches[piece])
        side = "above" if distance < 0 else "lead" if piece < passages.body else "body"
        return [
            f"piece {rounded(piece)}",
            f"fifth of page {5 * piece // passages.pieces}",
            f"from headline {rounded(distance)}",
            *(f"within {n} of headline" for n in (8, 30) if abs(distance) < n),
            f"from body {rounded((piece - passages.body) // 3)}",
            f"part {side}",
            *(f"with headline in under {n} pieces" for n in (8, 25, 80) if reach < n),
            *(f"with headline in 1/{n} of page" for n in (2, 4, 10) if reach * n < passages.pieces),
            *(f"within {n} after headline" for n in (5, 15, 40, 100) if 0 <= distance < n),
        ]

    def _neighbours(self, first: int, last: int) -> Iterator[str]:
        passages, heads = self.passages, self.passages.heads
        if first:
            before = passages.text[
                max(passages.starts[first - 1], passages.ends[first - 1] - 30) : passages.ends[
                    first - 1
                ]
            ]
            yield from _worded("after ", before)[-4:]
            yield f"after shape {outline(heads[first - 1], 3)}"
            yield from _named("after element ", passages.names[passages.hosts[first - 1]])
        if first > 1:
            yield from _worded("soon after ", heads[first - 2][:30])[:4]
        if last + 1 < passages.pieces:
            yield from _worded("before ", heads[last + 1][:30])[:4]
            yield f"before shape {outline(heads[last + 1], 3)}"
            yield from _named("before element ", passages.names[passages.hosts[last + 1]])
        if (heading := int(passages.headings[first])) >= 0:
            yield from _worded("heading ", heads[heading][:40])[:5]
            yield f"from heading {rounded(first - heading)}"

    @cached_property
    def _alike(self) -> dict[str, list[int]]:
        alike: dict[str, list[int]] = {}
        for number, name in enumerate(self.passages.names):
            alike.setdefault(name, []).append(number)
        return alike

    @cached_property
    def _keys(self) -> dict[tuple[str, ...], dict[str, int]]:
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


def _link(element: Element) -> list[str]:
    href = element.get("href", "")[:200]
    path = href.split("/", 3)[-1] if "//" in href else href
    return [*_worded("link ", path[:60])[:8], *_named("named ", element.get("rel", "")[:50])]
