"""Features of a value as such: where else the page has it, and how it compares with the others."""

import re
from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter

from scrapy_srv.fields.ranking.candidates import Span
from scrapy_srv.fields.ranking.linear import Block
from scrapy_srv.fields.ranking.passages import Passages
from scrapy_srv.fields.ranking.places import Places, source_of
from scrapy_srv.fields.ranking.words import at_least
from scrapy_srv.schema.spec import site_of

MAX_SEARCHED = 60_000
"""How much of a page's text is searched for a value's other occurrences."""
MAX_SOURCES = 8
SHORT = 60
BESIDE = 40
"""How many characters apart two numbers may start and still be neighbours."""
_SIGNS = re.compile(r"[\W_]+")
_SEPARATOR = re.compile(r" ([-–—|·•»:/]+) ")


class Cooccurrence:
    """Describes values by the rest of their page."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self.passages = places.passages

    def block(self, candidates: Sequence[Span], among: Sequence[Span]) -> Block:
        """A bag for each value of some candidates, `among` all of the field's."""
        keys = {key: n for n, key in enumerate(dict.fromkeys(c.key for c in candidates))}
        occurrences: list[list[Span]] = [[] for _ in keys]
        for candidate in among:
            if candidate.key in keys:
                occurrences[keys[candidate.key]].append(candidate)
        order = self._order(among)
        cooccurrences = (
            self._cooccurrence(found, order.get(found[0].key, -1)) for found in occurrences
        )
        return Block.of(cooccurrences, [keys[c.key] for c in candidates], ("",))

    def _order(self, candidates: Sequence[Span]) -> dict[str, int]:
        """For each value shown after the headline, how many others come first."""
        passages, order = self.passages, dict[str, int]()
        top = passages.starts[passages.headline] if passages.pieces else 0
        for candidate in sorted(candidates, key=attrgetter("start")):
            if candidate.row < passages.visible and candidate.start >= top:
                order.setdefault(candidate.key, len(order))
        return order

    def _cooccurrence(self, occurrences: list[Span], place: int) -> list[str]:
        """Where else on the page a value is. After the headline, `place` others come first."""
        text = occurrences[0].text.lower()
        bare = _bare(text)
        # A member of a series counts as equal to the datum that has the series.
        data = (self.passages.datum_at(c.row) for c in occurrences if c.whole)
        sources = dict.fromkeys([*self._data.get(bare, ()), *map(source_of, filter(None, data))])
        found = [f"equals {source}" for source in sources][:MAX_SOURCES]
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
        found += self._beside_site(text, bare)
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

    def _beside_site(self, text: str, bare: str) -> list[str]:
        """Whether a value has more than it should, as a page's title has the site's name."""
        found = [f"separator {sign}" for sign in dict.fromkeys(_SEPARATOR.findall(text))]
        for name in self._site_names:
            if name in bare:
                found.append("is the site's name" if name == bare else "has the site's name")
                break
        if self._headline and self._headline != text and self._headline in text:
            found.append("around headline")
        return found

    @cached_property
    def _site_names(self) -> list[str]:
        page = self.passages.page
        names = page.meta.get("og:site_name", "")[:SHORT], *site_of(page.url).split(".")[:-1]
        return [bare for name in names if len(bare := _bare(name.lower())) > 3]

    @cached_property
    def _data(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for datum in self.passages.data:
            found.setdefault(_bare(datum.text.lower()), []).append(source_of(datum))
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


def comparisons(numbers: Sequence[Span], passages: Passages) -> list[tuple[str, ...]]:
    """How each number compares with those shown next to it, as a price does with the old price."""
    found: list[dict[str, None]] = [{} for _ in numbers]
    shown = sorted((c.start, n) for n, c in enumerate(numbers) if c.row < passages.visible)
    for nth, (start, one) in enumerate(shown):
        for later, other in shown[nth + 1 : nth + BESIDE]:
            if later - start < BESIDE and numbers[one].value != numbers[other].value:
                less, more = sorted((one, other), key=lambda n: float(numbers[n].value))
                found[less]["less than a neighbour"] = found[more]["more than a neighbour"] = None
    return [*map(tuple, found)]


def _bare(text: str) -> str:
    return _SIGNS.sub("", text) or text
