"""Saved pages, grouped by template. A page never changes once saved, so its labels stay true."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from hashlib import sha256
from typing import Self

from scrapy_srv.errors import StoreError
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import site_of
from scrapy_srv.store.credentials import clean_html
from scrapy_srv.store.database import Database, now
from scrapy_srv.store.sketch import Sketch, likeness, url_shape
from scrapy_srv.utils.urls import clean_url, secrets_in

# Pages of one site share its header and footer, so unlike URLs need more alike layouts.
SAME_TEMPLATE = 0.75
SAME_TEMPLATE_AND_URL_SHAPE = 0.5
NEAR_DUPLICATE = 0.9
COMPARED = 200
"""The most pages or templates that a new page is compared with, which bounds the cost of adding."""

_QUICK_LEVEL = 2  # Twice as quick as the default, for a sixth more bytes.
_COLUMNS = "id, url, title, template, state, reason, doubt, novelty, time"


class Outcome(StrEnum):
    """What became of a page that was offered to the queue."""

    QUEUED = "queued"
    DUPLICATE = "duplicate"
    FULL = "full"


@dataclass(frozen=True)
class Snapshot:
    """A page made ready to save. Making one is the slow part, so it is done outside any lock."""

    url: str
    digest: str
    compressed: bytes
    sketch: Sketch
    time: str | None

    @classmethod
    def of(
        cls, url: str, html: str, secrets: Iterable[str] = (), time: datetime | None = None
    ) -> Self:
        body = clean_html(html, {*secrets, *secrets_in(url)}).encode(errors="replace")
        url = clean_url(url)
        sketch = Sketch.of(Page.of(body.decode(), url))
        digest, compressed = sha256(body).hexdigest()[:32], zlib.compress(body, _QUICK_LEVEL)
        written = time.isoformat(timespec="seconds") if time else None
        return cls(url, digest, compressed, sketch, written)


@dataclass(frozen=True)
class SavedPage:
    id: int
    url: str
    title: str
    template: int
    state: str
    reason: str
    doubt: float | None
    """How unsure a model was of the page, from 0 to 1, or None if none has seen it."""
    novelty: float
    """How unlike the template's other pages it is, from 0 to 1."""
    time: str | None
    """Of its response, in ISO 8601, if that is known. Relative dates are read against it."""


@dataclass(frozen=True)
class Template:
    id: int
    site: str
    url_shape: str
    seen: int
    """The pages met, kept or not."""
    queued: int
    labelled: int
    skipped: int


class Pages:
    def __init__(self, db: Database) -> None:
        self._db = db

    def queue(
        self,
        url: str,
        html: str,
        *,
        reason: str,
        doubt: float | None = None,
        cap: int | None = None,
        secrets: Iterable[str] = (),
        time: datetime | None = None,
    ) -> Outcome:
        """Queue a page for labelling, unless `cap` pages already wait for the same reason."""
        if self._is_full(reason, cap):
            return Outcome.FULL
        snapshot = Snapshot.of(url, html, secrets, time)
        with self._db.transaction():
            if self._is_full(reason, cap):
                return Outcome.FULL
            template = self.template_of(snapshot)
            if self.holds(snapshot, template):
                return Outcome.DUPLICATE
            self.add(snapshot, template, reason=reason, doubt=doubt)
        return Outcome.QUEUED

    def template_of(self, snapshot: Snapshot) -> int:
        """The id of the template that the page fits best, which is a new one if none fits."""
        site, shape = site_of(snapshot.url), url_shape(snapshot.url)
        known = self._db.rows(
            "SELECT * FROM templates WHERE site = ? ORDER BY seen DESC LIMIT ?", site, COMPARED
        )
        shares = likeness(snapshot.sketch.layout, [row["layout"] for row in known])
        best, best_margin = None, 0.0
        for row, share in zip(known, shares, strict=True):
            needed = SAME_TEMPLATE_AND_URL_SHAPE if row["url_shape"] == shape else SAME_TEMPLATE
            if share - needed > best_margin:
                best, best_margin = row["id"], share - needed
        template: int = best or self._db.value(
            "INSERT INTO templates (site, url_shape, layout) VALUES (?, ?, ?) RETURNING id",
            *(site, shape, snapshot.sketch.layout),
        )
        return template

    def holds(self, snapshot: Snapshot, template: int) -> bool:
        """Whether the template has this URL already, or nearly this text under the same title."""
        if self._db.value(
            "SELECT 1 FROM pages WHERE url = ? AND (+template = ? OR digest = ?)",
            *(snapshot.url, template, snapshot.digest),
        ):
            return True
        namesakes = self._db.rows(
            "SELECT words FROM pages JOIN contents ON page = id"
            " WHERE template = ? AND title = ? ORDER BY id DESC LIMIT ?",
            *(template, snapshot.sketch.title, COMPARED),
        )
        shares = likeness(snapshot.sketch.words, [row["words"] for row in namesakes])
        return max(shares, default=0) >= NEAR_DUPLICATE

    def add(
        self, snapshot: Snapshot, template: int, *, reason: str, doubt: float | None = None
    ) -> int:
        """Save the page whatever the queue holds, and return its id."""
        sketch = snapshot.sketch
        with self._db.transaction():
            others = list(self.peers(template).values())
            novelty = 1 - max(likeness(sketch.detail, others), default=0)
            page: int = self._db.value(
                "INSERT INTO pages"
                " (url, digest, title, template, reason, doubt, novelty, added_at, time)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                *(snapshot.url, snapshot.digest, sketch.title, template),
                *(reason, doubt, novelty, now(), snapshot.time),
            )
            self._db.rows(
                "INSERT INTO contents VALUES (?, ?, ?, ?)",
                *(page, sketch.detail, sketch.words, snapshot.compressed),
            )
            self.count_seen(template)
        return page

    def count_seen(self, template: int) -> None:
        self._db.rows("UPDATE templates SET seen = seen + 1 WHERE id = ?", template)

    def remove(self, page: int) -> None:
        self._db.rows("DELETE FROM pages WHERE id = ?", page)

    def pin(self, page: int) -> None:
        """Keep a crawl from replacing a page that someone has opened."""
        self._db.rows("UPDATE pages SET opened = 1 WHERE id = ? AND NOT opened", page)

    def replaceable(self, reason: str, template: int) -> dict[int, float | None]:
        """The doubts of the pages that wait for that reason, and that nobody has opened."""
        rows = self._db.rows(
            "SELECT id, doubt FROM pages WHERE template = ? AND state = 'queued'"
            " AND +reason = ? AND NOT opened",
            *(template, reason),
        )
        return {row["id"]: row["doubt"] for row in rows}

    def find(self, snapshot: Snapshot) -> int | None:
        """The id of this very page, if it is saved."""
        page: int | None = self._db.value(
            "SELECT id FROM pages WHERE url = ? AND digest = ?", snapshot.url, snapshot.digest
        )
        return page

    def get(self, page: int) -> SavedPage:
        for row in self._db.rows(f"SELECT {_COLUMNS} FROM pages WHERE id = ?", page):
            return SavedPage(*row)
        raise self._missing(page)

    def html(self, page: int) -> str:
        compressed = self._db.value("SELECT html FROM contents WHERE page = ?", page)
        if compressed is None:
            raise self._missing(page)
        return zlib.decompress(compressed).decode()

    def parsed(self, page: int) -> Page:
        saved = self.get(page)
        time = datetime.fromisoformat(saved.time) if saved.time else None
        return Page.of(self.html(page), saved.url, time)

    def of_template(self, template: int, state: str, limit: int = -1) -> list[SavedPage]:
        """The template's pages in that state: the most doubtful first, then the most novel."""
        rows = self._db.rows(
            f"SELECT {_COLUMNS} FROM pages WHERE template = ? AND state = ?"
            " ORDER BY doubt DESC, novelty DESC, id LIMIT ?",
            *(template, state, limit),
        )
        return [SavedPage(*row) for row in rows]

    def urls(self) -> dict[int, str]:
        """The URL of each page that is not skipped. Of a URL saved twice, the newer page counts."""
        rows = self._db.rows(
            "SELECT max(id), url FROM pages WHERE +state != 'skipped' GROUP BY url ORDER BY 1"
        )
        return {row[0]: row[1] for row in rows}

    def details(self, pages: Iterable[int]) -> dict[int, bytes]:
        """The detail signatures of those of the pages that are still saved."""
        rows = self._db.rows(
            "SELECT page, detail FROM contents WHERE page IN (SELECT value FROM json_each(?))",
            json.dumps(list(pages)),
        )
        return {row["page"]: row["detail"] for row in rows}

    def peers(self, template: int) -> dict[int, bytes]:
        """The detail signatures of the template's labelled pages and then its queued ones."""
        rows = self._db.rows(
            "SELECT id FROM pages WHERE template = ? ORDER BY state LIMIT ?", template, COMPARED
        )
        return self.details(row["id"] for row in rows)

    def templates(self) -> list[Template]:
        """Every template that has a page, the most common first."""
        rows = self._db.rows(
            "SELECT templates.id, site, url_shape, seen, sum(state = 'queued'),"
            " sum(state = 'labelled'), sum(state = 'skipped')"
            " FROM templates JOIN pages ON template = templates.id"
            " GROUP BY templates.id ORDER BY seen DESC, templates.id"
        )
        return [Template(*row) for row in rows]

    def waiting(self, reason: str, template: int | None = None) -> int:
        """How many pages are in the queue for that reason, in all or of one template."""
        count: int = self._db.value(
            "SELECT count(*) FROM pages"
            " WHERE state = 'queued' AND reason = ? AND template = coalesce(?, template)",
            *(reason, template),
        )
        return count

    def set_doubts(self, doubts: Mapping[int, float]) -> None:
        with self._db.transaction():
            for page, doubt in doubts.items():
                self._db.rows("UPDATE pages SET doubt = ? WHERE id = ?", doubt, page)

    def set_skipped(self, page: int, skipped: bool) -> None:
        self._db.rows(
            "UPDATE pages SET state = ? WHERE id = ? AND state != 'labelled'",
            *("skipped" if skipped else "queued", page),
        )

    def _is_full(self, reason: str, cap: int | None) -> bool:
        return cap is not None and self.waiting(reason) >= cap

    def _missing(self, page: int) -> StoreError:
        return StoreError(f"The store in {self._db.folder} has no page {page}.")
