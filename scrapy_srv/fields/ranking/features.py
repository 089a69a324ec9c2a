"""The second stage: rich features of the few candidates that the prefilter let through."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from operator import sub

import numpy as np

from scrapy_srv.fields.ranking.candidates import CONTEXT, CandidateOptions, Span, Window
from scrapy_srv.fields.ranking.cooccurrence import Cooccurrence, comparisons
from scrapy_srv.fields.ranking.data import Reach
from scrapy_srv.fields.ranking.linear import NO_BAG, Block, Blocks
from scrapy_srv.fields.ranking.passages import Passages
from scrapy_srv.fields.ranking.places import Places, source_of
from scrapy_srv.fields.ranking.prefilter import prefilter_features
from scrapy_srv.fields.ranking.spelling import spelling, token_features
from scrapy_srv.fields.srv.registry import Feature, feature_named
from scrapy_srv.page import Page
from scrapy_srv.page.tokens import Fragment, Tokens

HUGE_NODE = 500_000
"""On a page with a longer text node, rules see only the text near a candidate, and no markup."""
NEAR_TEXT = 300

_INSIDE = 8
_FROM_FIRST = np.array([0, -1, -2, *range(-CONTEXT, 0)])
_FROM_LAST = -_FROM_FIRST
_TOKEN_ROLES = (
    *("first", "just after", "second after", *("a little after",) * CONTEXT),
    *("last", "just before", "second before", *("a little before",) * CONTEXT),
    *("has",) * _INSIDE,
)


@dataclass(frozen=True)
class FeatureOptions:
    """What all fields read: how much of a page, the common words, and the project's features."""

    reach: Reach
    common_words: str = ""
    feature_names: tuple[str, ...] = ()

    @cached_property
    def lexicon(self) -> frozenset[str]:
        return frozenset(self.common_words.split())

    @cached_property
    def features(self) -> list[Feature]:
        return [feature_named(name, relational=False) for name in self.feature_names]


class PageFeatures:
    """One page as the ranker sees it. Whatever fields can share is computed once."""

    def __init__(self, page: Page, reading: FeatureOptions) -> None:
        self.passages = Passages(page, reading.reach)
        self.places = Places(self.passages)
        self._cooccurrence = Cooccurrence(self.places)
        self._reading = reading
        self._sequences: dict[int, Tokens] = {}

    @cached_property
    def prefilter_blocks(self) -> Blocks:
        return prefilter_features(self.passages)

    @cached_property
    def _longest_node(self) -> int:
        flow = self.passages.page.flow
        return max(map(sub, flow.ends, flow.starts), default=0)

    def rough_blocks(
        self, candidates: Sequence[Span], options: CandidateOptions
    ) -> dict[str, Block]:
        """The features that candidates share, so that many cost little more than a few."""
        rows = {row: n for n, row in enumerate(dict.fromkeys(c.row for c in candidates))}
        shared: dict[int, int] = {}
        described = [self.places.features(row, options) for row in rows]
        index = [[shared.setdefault(bag, len(shared)) for bag in bags] for bags in described]
        places = np.array(index)[[rows[candidate.row] for candidate in candidates]]
        roles = ("",) * places.shape[1]
        if options.fragments:
            # An element's name says more of its whole text than of a part.
            whole = np.array([[candidate.whole] for candidate in candidates])
            places = np.hstack([places, np.where(whole, places, NO_BAG)])
            roles += ("whole",) * len(roles)
        blocks = {"place": Block.of(map(self.places.bags.__getitem__, shared), places, roles)}
        if options.cuts:
            blocks["tokens"] = self._tokens(candidates)
        return blocks

    def fine_blocks(
        self, candidates: Sequence[Span], among: Sequence[Span], options: CandidateOptions
    ) -> Blocks:
        """The features of some candidates' own text and values, `among` all of the field's."""
        bags = [spelling(self.passages, c) + self._own_features(c) for c in candidates]
        if options.form == "number":
            compared = dict(zip(map(id, among), comparisons(among, self.passages), strict=True))
            for bag, candidate in zip(bags, candidates, strict=True):
                bag += compared[id(candidate)]
        blocks = {"text": Block.of(bags, range(len(candidates)), ("",))}
        if not options.itemised:
            blocks["value"] = self._cooccurrence.block(candidates, among)
        return blocks

    def fragment(self, candidate: Span) -> Fragment:
        """A candidate as the tokens that SRV's rules and a project's features look at."""
        page, datum = self.passages.page, self.passages.datum_at(candidate.row)
        if not datum and self._longest_node > HUGE_NODE:
            low = max(0, candidate.start - NEAR_TEXT)
            near = Tokens(page, page.flow.text[low : candidate.end + NEAR_TEXT])
            return near.between(candidate.start - low, candidate.end - low)
        key = candidate.row if datum else -1
        if key not in self._sequences:
            sequence = Tokens(page, datum.text, source_of(datum)) if datum else Tokens(page)
            self._sequences[key] = sequence
        return self._sequences[key].between(candidate.start, candidate.end)

    def _own_features(self, candidate: Span) -> list[str]:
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

    def _tokens(self, candidates: Sequence[Span]) -> Block:
        words: list[str] = []
        offsets: dict[int, int] = {}
        places: list[int] = []
        for candidate in candidates:
            window = candidate.window or Window([], [], [])
            if id(window) not in offsets:
                offsets[id(window)] = len(words)
                words += window.words
            low = offsets[id(window)]
            places += low, low + candidate.first, low + candidate.last, low + len(window.words)
        low, first, last, high = np.array(places, dtype=np.intp).reshape(-1, 4).T[:, :, None]
        index = np.hstack([first + _FROM_FIRST, last + _FROM_LAST, first + np.arange(_INSIDE)])
        known = (index >= low) & (index < high)
        known[:, -_INSIDE:] &= index[:, -_INSIDE:] <= last
        distinct = dict(zip(dict.fromkeys(words), count()))
        bag_of = np.array([*map(distinct.__getitem__, words), NO_BAG])
        common = map(self._reading.lexicon.__contains__, map(str.lower, distinct))
        bags = map(token_features, distinct, common)
        return Block.of(bags, bag_of[np.where(known, index, -1)], _TOKEN_ROLES)
