"""The second stage: rich features of the few candidates that the sieve let through."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from scrapy_srv.fields.ranking.candidates import CONTEXT, Candidate, Habits, Window, bounds
from scrapy_srv.fields.ranking.linear import NO_BAG, Block, Blocks
from scrapy_srv.fields.ranking.passages import Passages, Reach
from scrapy_srv.fields.ranking.places import Places, source_of
from scrapy_srv.fields.ranking.sieve import sieve_features
from scrapy_srv.fields.ranking.words import kind_of, outline, rounded, shape_of, stems
from scrapy_srv.page import Page

MAX_SEARCHED = 60_000
"""How much of a page's text is searched for a value's other occurrences."""
SHORT = 60
_INSIDE = 8
_TOKEN_ROLES = (
    *("first", "last", "just after", "just before", "second after", "second before"),
    *("a little after",) * CONTEXT,
    *("a little before",) * CONTEXT,
    *("has",) * _INSIDE,
)


class View:
    """One page as the ranker sees it. Whatever fields can share is computed once."""

    def __init__(self, page: Page, reach: Reach, lexicon: frozenset[str]) -> None:
        self.passages = Passages(page, reach)
        self.places = Places(self.passages)
        self._lexicon = lexicon

    @cached_property
    def sieve_blocks(self) -> Blocks:
        return sieve_features(self.passages)

    def blocks(self, candidates: Sequence[Candidate], habits: Habits) -> Blocks:
        rows = {row: n for n, row in enumerate(dict.fromkeys(c.row for c in candidates))}
        values: dict[str, list[Candidate]] = {}
        for candidate in candidates:
            values.setdefault(candidate.key, []).append(candidate)
        keys = {key: number for number, key in enumerate(values)}
        blocks = {
            "place": Block.of(
                map(self.places.features, rows), [rows[c.row] for c in candidates], ("",)
            ),
            "value": Block.of(
                map(self._echoes, values.values()), [keys[c.key] for c in candidates], ("",)
            ),
            "text": Block.of(map(self._spelling, candidates), range(len(candidates)), ("",)),
        }
        if habits.cuts:
            blocks["tokens"] = self._tokens(candidates)
        return blocks

    def _echoes(self, occurrences: list[Candidate]) -> list[str]:
        """Where else on the page a value is."""
        text = occurrences[0].text.lower()
        found = (
            {f"also {self.places.source(c.row)}": None for c in occurrences[:20]}
            if len(occurrences) > 1
            else {}
        )
        found = [*found, *self._data.get(text, ())]
        titles = self.passages.titles
        if text in titles:
            found.append(f"in title, share {4 * len(text) // len(titles)}")
            found.append(f"in title, at start {titles.startswith(text)}")
        if len(text) <= SHORT:
            found.append(f"times on page {rounded(self._lowered.count(text))}")
            if text in self._headline:
                found.append("in headline")
            key = occurrences[0].key
            if len(key) > 2:
                host, path = self._address
                found += ["in host"] * (key in host) + ["in path"] * (key in path or text in path)
        return found

    def _spelling(self, candidate: Candidate) -> list[str]:
        """What a candidate looks like, and how it sits in its passage."""
        _, _, text, row, start, end, window, first, last = candidate
        if window is None:
            words = stems(text[:100])
            return [
                f"length {rounded(len(text) // 4)}",
                f"starts {outline(text, 2)}",
                f"ends {kind_of(text[-1])}",
                f"starts with {words[0] if words else ''}",
                *{f"word {word}": None for word in words[:14]},
            ]
        whole, low, high = bounds(self.passages, row)
        words = window.words
        shapes = [*map(shape_of, words[first : last + 1])]
        opens = (
            "line"
            if whole[start - 1 : start] in "\n"
            else "passage"
            if start == low
            else "space"
            if whole[start - 1] == " "
            else "glued"
        )
        closes = (
            "line"
            if whole[end : end + 1] in "\n"
            else "passage"
            if end == high
            else "space"
            if whole[end] == " "
            else "glued"
        )
        found = [
            f"tokens {rounded(last - first + 1)}",
            f"length {rounded(len(text) // 2)}",
            f"shape {' '.join(shapes[:7])}",
            f"opens at {opens}",
            f"closes at {closes}",
            f"from {opens} to {closes}",
            f"follows {' '.join(words[max(0, first - 2) : first]).lower()}",
            f"left edge {shape_of(words[first - 1]) if first else ''} {shapes[0]}",
            f"right edge {shapes[-1]} {shape_of(words[last + 1]) if last + 1 < len(words) else ''}",
        ]
        if end > high:
            found.append("runs on")
        if text.count("(") != text.count(")") or text.count('"') % 2:
            found.append("unbalanced")
        return found

    def _tokens(self, candidates: Sequence[Candidate]) -> Block:
        bags: list[tuple[str, ...]] = []
        offsets: dict[int, int] = {}
        places = []
        for candidate in candidates:
            window = candidate.window or Window([], [], [])
            if id(window) not in offsets:
                offsets[id(window)] = len(bags)
                bags += (_token(word, word.lower() in self._lexicon) for word in window.words)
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
            sources = found.setdefault(datum.text.lower(), [])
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
    def _address(self) -> tuple[str, str]:
        host, _, path = self.passages.page.url[:500].lower().partition("//")[2].partition("/")
        return host.replace("-", ""), f"{path} {path.replace('-', '')}"


@lru_cache(maxsize=16384)
def _token(word: str, common: bool) -> tuple[str, ...]:
    lower, shape = word.lower()[:30], shape_of(word)
    if not word[0].isalnum():
        return (f"'{lower}'", "a sign")
    if word[0].isdigit():
        return (f"'{lower}'", f"shape {shape}", "digits")
    found = (f"'{lower}'", f"shape {shape}", f"{'common' if common else 'rare'} {kind_of(word)}")
    return (*found, f"'{lower[:4]}…'", f"'…{lower[-3:]}'") if len(word) > 3 else found
