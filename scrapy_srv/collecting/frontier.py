"""The URLs that a collecting crawl has yet to fetch, and the order that finds the most variety."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, field
from zlib import crc32

from w3lib.url import canonicalize_url

from scrapy_srv.collecting.scope import Scope
from scrapy_srv.schema.spec import site_of
from scrapy_srv.store.database import Database
from scrapy_srv.store.sketch import url_shape
from scrapy_srv.utils.urls import clean_url

MAX_URLS_PER_SHAPE = 20_000
MAX_SHAPES = 2_000
EXPLORING_TURN = 4
"""While there are pages to keep, only one fetch in this many may be for links alone."""
_TABLES = [
    """
    CREATE TABLE frontier (
        crawl TEXT NOT NULL,
        url TEXT NOT NULL,
        fetched INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (crawl, url)
    ) WITHOUT ROWID;
    """
]

_Shape = tuple[str, str, bool]


@dataclass
class _Group:
    """URLs that look alike, and so probably share a template."""

    keepable: bool
    waiting: list[tuple[int, str]] = field(default_factory=list)
    taken: int = 0
    failed: int = 0
    """In a row."""
    doubt: float = 1.0

    @property
    def claim(self) -> float:
        """Every group gets a turn early. Large and doubtful groups get more of the later ones."""
        size = len(self.waiting) + self.taken
        weight: float = size**0.5 * (0.2 + self.doubt) / (1 + self.failed) ** 2
        return weight / (self.taken + 0.25)


class Frontier:
    """Kept in the store, so that a crawl resumes after it used its budget, or was killed."""

    def __init__(self, db: Database, scope: Scope) -> None:
        self._db = db
        self._scope = scope
        self._key = scope.key
        self._turn = 0
        self._known: set[str] = set()
        self._groups: dict[_Shape, _Group] = {}
        db.migrate("frontier", _TABLES)
        rows = db.rows("SELECT url, fetched FROM frontier WHERE crawl = ?", self._key)
        self.resumed = not all(fetched for _, fetched in rows)
        if self.resumed:
            for url, fetched in rows:
                self._admit(url, fetched=fetched)
        else:
            db.rows("DELETE FROM frontier WHERE crawl = ?", self._key)

    def __len__(self) -> int:
        return sum(len(group.waiting) for group in self._groups.values())

    def add(self, urls: Iterable[str]) -> None:
        new = [url for url in urls if self._scope.may_fetch(url) and self._admit(url)]
        with self._db.transaction():
            for url in new:
                self._db.rows(
                    "INSERT OR IGNORE INTO frontier VALUES (?, ?, 0)", self._key, clean_url(url)
                )

    def take(self) -> str | None:
        """The URL to fetch next. It stays due in the store until `finish`."""
        self._turn += 1
        groups = [group for group in self._groups.values() if group.waiting]
        if self._turn % EXPLORING_TURN:
            groups = [group for group in groups if group.keepable] or groups
        if best := max(groups, key=lambda group: group.claim, default=None):
            best.taken += 1
            return heapq.heappop(best.waiting)[1]
        return None

    def finish(self, url: str, doubt: float | None = None, *, failed: bool = False) -> None:
        """Record the fetch, and what a model made of the page."""
        group = self._group(self._shape(url))
        group.failed = group.failed + 1 if failed else 0
        if doubt is not None:
            group.doubt += (doubt - group.doubt) / 3
        self._db.rows(
            "UPDATE frontier SET fetched = 1 WHERE crawl = ? AND url = ?", self._key, clean_url(url)
        )

    def _shape(self, url: str) -> _Shape:
        return site_of(url), url_shape(url), self._scope.may_keep(url)

    def _group(self, shape: _Shape) -> _Group:
        return self._groups.setdefault(shape, _Group(keepable=shape[2]))

    def _admit(self, url: str, *, fetched: bool = False) -> bool:
        identity, shape = canonicalize_url(clean_url(url)), self._shape(url)
        if identity in self._known or (
            shape not in self._groups and len(self._groups) >= MAX_SHAPES
        ):
            return False
        group = self._group(shape)
        if len(group.waiting) >= MAX_URLS_PER_SHAPE:
            return False
        self._known.add(identity)
        if fetched:
            group.taken += 1
        else:
            # Hash order spreads the sample over the site, where link order would stay in one aisle.
            heapq.heappush(group.waiting, (crc32(identity.encode()), url))
        return True
