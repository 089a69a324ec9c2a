"""The pages that a run keeps, with what the callback made of them."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any

from scrapy_srv.healing.values import Values
from scrapy_srv.page import Page
from scrapy_srv.store.credentials import clean_html

PAGES = 36
RARE_PAGES = 4
MOST_GROUPS = 12


@dataclass
class SampledPage:
    """It holds the response's bytes, since a response that is kept holds up the crawl."""

    url: str
    rank: int
    body: bytes
    encoding: str
    secrets: list[str]
    items: list[Values]
    item_class: str
    time: datetime
    expected: dict[str, Any] = field(default_factory=dict)
    """The right value of each field, where it is known, as a plain value."""
    faulty: frozenset[str] = frozenset()
    """The fields for which the spider did not give it."""

    @cached_property
    def html(self) -> str:
        return clean_html(self.body.decode(self.encoding, "replace"), self.secrets)

    @cached_property
    def page(self) -> Page:
        return Page.of(self.html, self.url, self.time)


class Sample:
    """The pages of lowest rank, and a few of each group: of pages that lack the same fields."""

    def __init__(self) -> None:
        self.size = 0
        self._groups: dict[object, list[SampledPage]] = defaultdict(list)

    def __len__(self) -> int:
        return sum(map(len, self._groups.values()))

    def wants(self, rank: int, group: object) -> bool:
        if not (pages := self._groups.get(group)):
            return len(self._groups) < MOST_GROUPS
        if any(page.rank == rank for page in pages):
            return False
        return len(self) < PAGES or len(pages) < RARE_PAGES or rank < pages[-1].rank

    def add(self, page: SampledPage, group: object) -> None:
        self._groups[group].append(page)
        self._groups[group].sort(key=lambda it: it.rank)
        self.size += len(page.body)
        spare = [pages for pages in self._groups.values() if len(pages) > RARE_PAGES]
        if spare and len(self) > PAGES:
            self.size -= len(max(spare, key=lambda pages: pages[-1].rank).pop().body)

    def pages(self) -> list[SampledPage]:
        """One of each group in turn, so that any first few show what varies."""
        groups = sorted(self._groups.values(), key=lambda pages: (-len(pages), pages[0].rank))
        return [page for page in chain.from_iterable(zip_longest(*groups)) if page]
