"""The second stage: rich features of the few candidates that the sieve let through."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np

from scrapy_srv.fields.ranking.candidates import CONTEXT, Candidate, Habits, Window
from scrapy_srv.fields.ranking.data import Reach
from scrapy_srv.fields.ranking.linear import NO_BAG, Block, Blocks
from scrapy_srv.fields.ranking.passages import Passages
from scrapy_srv.fields.ranking.places import Places, source_of
from scrapy_srv.fields.ranking.sieve import sieve_features
from scrapy_srv.fields.ranking.spelling import spelling, token_features
from scrapy_srv.fields.ranking.words import (
    at_least,
)
from scrapy_srv.fields.srv.registry import Feature
from scrapy_srv.page import Page
from scrapy_srv.page.tokens import Fragment, Tokens

MAX_SEARCHED = 60_000
"""How much of a page's text is searched for a value's other occurrences."""
SHORT = 60
_SIGNS = re.compile(r"[\W_]+")
_INSIDE = 8
_TOKEN_ROLES = (
    *("first", "last", "just after", "just before", "second after", "second before"),
    *("a little after",) * CONTEXT,
    *("a little before",) * CONTEXT,
    *("has",) * _INSIDE,
)


@dataclass(frozen=True)
class Reading:
    """What all fields read: how much of a page, the common words, and the project's features."""

    reach: Reach
    lexicon: frozenset[str] = frozenset()
    features: tuple[Feature, ...] = ()


class View:
    """One page as the ranker sees it. Whatever fields can share is computed once."""

    def __init__(self, page: Page, reading: Reading) -> None:
        self.passages = Passages(page, reading.reach)
        self.places = Places(self.passages)
        self._reading = reading
        self._sequences: dict[int, Tokens] = {}

    @cached_property
    def sieve_blocks(self) -> Blocks:
        return sieve_features(self.passages)

    def rough_blocks(self, candidates: Sequence[Candidate], habits: Habits) -> dict[str, Block]:
        """The features that candidates share, so that many cost little more than a few."""
        rows = {row: n for n, row in enumerate(dict.fromkeys(c.row for c in candidates))}
        shared: dict[tuple[str, ...], int] = {}
        described = [self.places.features(row, habits) for row in rows]
        index = [[shared.setdefault(bag, len(shared)) for bag in bags] for bags in described]
        places = np.array(index)[[rows[candidate.row] for candidate in candidates]]
        blocks = {"place": Block.of(shared, places, ("",) * places.shape[1])}
        if habits.cuts:
            blocks["tokens"] = self._tokens(candidates)
        return blocks

    def fine_blocks(
        self, candidates: Sequence[Candidate], among: Sequence[Candidate], habits: Habits
    ) -> Blocks:
        """The features of some candidates' own text and values, `among` all of the field's."""
        spellings = (spelling(self.passages, c) + self._own_features(c) for c in candidates)
        blocks = {"text": Block.of(spellings, range(len(candidates)), ("",))}
        if habits.itemised:
            return blocks
        keys = {key: n for n, key in enumerate(dict.fromkeys(c.key for c in candidates))}
        occurrences: list[list[Candidate]] = [[] for _ in keys]
        for candidate in among:
            if candidate.key in keys:
                occurrences[keys[candidate.key]].append(candidate)
        order = self._order(among)
        echoes = (self._echoes(found, order.get(found[0].key, -1)) for found in occurrences)
        return blocks | {"value": Block.of(echoes, [keys[c.key] for c in candidates], ("",))}

    def fragment(self, candidate: Candidate) -> Fragment:
        """A candidate as the tokens that SRV's rules and a project's features look at."""
        page, datum = self.passages.page, self.passages.datum_at(candidate.row)
        key = candidate.row if datum else -1
        if key not in self._sequences:
            sequence = Tokens(page, datum.text, source_of(datum)) if datum else Tokens(page)
            self._sequences[key] = sequence
        return self._sequences[key].between(candidate.start, candidate.end)

    def _own_features(self, candidate: Candidate) -> list[str]:
        if not self._reading.features or not (tokens := self.fragment(candidate)):
            return []
        places = {"first": tokens[:1], "last": tokens[-1:], "some": tokens[:_INSIDE]}
        found = (
            f"{place} token {feature.name}={value!r:.60}"
            for feature in self._reading.features
            for place, own in places.items()
            for token in own
            for value in feature.values(token)
        )
        return list(dict.fromkeys(found))

    def _order(self, candidates: Sequence[Candidate]) -> dict[str, int]:
        """For each value shown after the headline, how many others come first."""
        passages, order = self.passages, dict[str, int]()
        top = passages.starts[passages.headline] if passages.pieces else 0
        for candidate in sorted(candidates, key=attrgetter("start")):
            if candidate.row < passages.visible and candidate.start >= top:
                order.setdefault(candidate.key, len(order))
        return order

    def _echoes(self, occurrences: list[Candidate], place: int) -> list[str]:
        """Where else on the page a value is. After the headline, `place` others come first."""
        text = occurrences[0].text.lower()
        bare = _bare(text)
        found = list(self._data.get(bare, ()))
        found += at_least("equal data", len(found))
        if len(occurrences) > 1:
            found += {f"also {self.places.source(c.row)}": None for c in occurrences[:20]}
            found += at_least("places", len({c.row for c in occurrences}))
            shown = {c.row < self.passages.visible for c in occurrences}
            found += ["both shown and in data"] * (len(shown) == 2)
        found += at_least("values before it", place) if place >= 0 else ["not after headline"]
        titles = self.passages.titles
        if text in titles:
            found.append(f"in title, share {4 * len(text) // len(titles)}")
            found.append(f"in title, at start {titles.startswith(text)}")
        if len(text) <= SHORT:
            found += at_least("times on page", self._lowered.count(text))
            if text in self._headline:
                found.append("in headline")
            if len(bare) > 2:
                host, path, links = self._address
                found += ["in host"] * (bare in host) + ["in path"] * (bare in path)
                found += ["ends path"] * (bare in path[-len(bare) - 5 :])
                found += ["in a meta link"] * (bare in links)
        return found

    def _tokens(self, candidates: Sequence[Candidate]) -> Block:
        bags: list[tuple[str, ...]] = []
        offsets: dict[int, int] = {}
        places = []
        for candidate in candidates:
            window = candidate.window or Window([], [], [])
            if id(window) not in offsets:
                offsets[id(window)] = len(bags)
                bags += (
                    token_features(word, word.lower() in self._reading.lexicon)
                    for word in window.words
                )
            low = offsets[id(window)]
            places.append(
                (low, low + candidate.first, low + candidate.last, low + len(window.words))
            )
        low, first, last, high = np.array(places, dtype=np.intp).reshape(-1, 4).T[:, :, None]
        steps, inside = np.arange(1, CONTEXT + 1), first + np.arange(_INSIDE)
        index = np.hstack([
            first, last, first - 1, last + 1, first - 2, last + 2, first - steps, last + steps,
            np.where(inside <= last, inside, NO_BAG),
        ])  # fmt: skip
        return Block.of(
            bags, np.where((index >= low) & (index < high), index, NO_BAG), _TOKEN_ROLES
        )

    @cached_property
    def _data(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for datum in self.passages.data:
            sources = found.setdefault(_bare(datum.text.lower()), [])
            if len(sources) < 8 and (name := f"equals {source_of(datum)}") not in sources:
                sources.append(name)
        return found

    @cached_property
    def _lowered(self) -> str:
        return self.passages.text[:MAX_SEARCHED].lower()

    @cached_property
    def _headline(self) -> str:
        passages = self.passages
        return passages.text_at(passages.headline)[:300].lower() if passages.pieces else ""

    @cached_property
    def _address(self) -> tuple[str, str, str]:
        page = self.passages.page
        host, _, path = page.url[:500].lower().partition("//")[2].partition("/")
        links = "".join(text[:300] for text in page.meta.values() if text.startswith("http"))
        return _bare(host), _bare(path), _bare(links[:3000].lower())


def _bare(text: str) -> str:
    return _SIGNS.sub("", text) or text
