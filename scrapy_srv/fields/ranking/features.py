"""The second stage: rich features of the few candidates that the sieve let through."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scrapy_srv.fields.ranking.candidates import CONTEXT, Candidate, Habits, Window
from scrapy_srv.fields.ranking.data import Reach
from scrapy_srv.fields.ranking.echoes import Echoes, comparisons
from scrapy_srv.fields.ranking.linear import NO_BAG, Block, Blocks
from scrapy_srv.fields.ranking.passages import Passages
from scrapy_srv.fields.ranking.places import Places, source_of
from scrapy_srv.fields.ranking.sieve import sieve_features
from scrapy_srv.fields.ranking.spelling import spelling, token_features
from scrapy_srv.fields.srv.registry import Feature
from scrapy_srv.page import Page
from scrapy_srv.page.tokens import Fragment, Tokens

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
        self._echoes = Echoes(self.places)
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
        bags = [spelling(self.passages, c) + self._own_features(c) for c in candidates]
        if habits.form == "number":
            compared = dict(zip(map(id, among), comparisons(among, self.passages), strict=True))
            for bag, candidate in zip(bags, candidates, strict=True):
                bag += compared[id(candidate)]
        blocks = {"text": Block.of(bags, range(len(candidates)), ("",))}
        if not habits.itemised:
            blocks["value"] = self._echoes.block(candidates, among)
        return blocks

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
