"""Labels and where they came from. A save never overwrites: the newest of a page counts."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from scrapy_srv.errors import StoreError
from scrapy_srv.schema.labels import checked_example
from scrapy_srv.store.credentials import clean_label
from scrapy_srv.store.database import Database, now
from scrapy_srv.store.pages import Pages, Snapshot

LABEL_KEYS = ("site", "fields", "positions", "images", "lead_image")
"""The keys of an example that are kept as its label."""


class Origin(StrEnum):
    PERSON = "person"
    MODEL = "model"
    IMPORT = "import"


@dataclass(frozen=True)
class Label:
    id: int
    page: int
    origin: Origin
    data: dict[str, Any]


class Labels:
    def __init__(self, db: Database, pages: Pages) -> None:
        self._db = db
        self._pages = pages

    def save(self, page: int, label: Mapping[str, Any], origin: Origin) -> bool:
        """Label a saved page, and say whether that changed anything.

        A model's label never replaces one that a person gave or imported.
        """
        data = {key: clean_label(label[key]) for key in LABEL_KEYS if _is_said(label, key)}
        with self._db.transaction():
            self._pages.get(page)
            if old := self.get(page):
                if origin == Origin.MODEL and old.origin != Origin.MODEL:
                    return False
                if old.data == data and origin in (old.origin, Origin.IMPORT):
                    return False
            self._append(page, origin, data)
        return True

    def withdraw(self, page: int) -> None:
        """Return a page to the queue. Its labels stay in the store, and none of them counts."""
        with self._db.transaction():
            if self.get(page):
                self._pages.pin(page)
                self._append(page, Origin.PERSON, None)

    def add_example(self, example: Mapping[str, Any], origin: Origin) -> bool:
        """Save an example's page, unless it is saved already, and its label."""
        own = checked_example(example, 1)
        snapshot = Snapshot.of(own.url, own.html, time=own.time)
        with self._db.transaction():
            page = self._pages.find(snapshot) or self._pages.add(
                snapshot, self._pages.template_of(snapshot), reason=origin
            )
            return self.save(page, example, origin)

    def get(self, page: int) -> Label | None:
        labels = self._select("labels WHERE id = ? AND data != 'null'", self.head(page))
        return labels[0] if labels else None

    def head(self, page: int) -> int:
        """The id of the page's newest save or withdrawal, or 0. It tells of changes by others."""
        return int(self._db.value("SELECT max(id) FROM labels WHERE page = ?", page) or 0)

    def newest(self) -> Label | None:
        return next(iter(self._select("current_labels ORDER BY id DESC LIMIT 1")), None)

    def page_at(self, url: str) -> int | None:
        """The id of the newest labelled page of that URL."""
        page: int | None = self._db.value(
            "SELECT max(id) FROM pages WHERE url = ? AND +state = 'labelled'", url
        )
        return page

    def all(self) -> list[Label]:
        """The label that counts for each labelled page, oldest first."""
        return self._select("current_labels ORDER BY id")

    def revision(self) -> tuple[int, int]:
        """Changes whenever any label does."""
        count, newest = self._db.rows("SELECT count(*), coalesce(max(id), 0) FROM labels")[0]
        return count, newest

    def take_back(self, page: int, head: int) -> None:
        """Undo a save or a withdrawal, unless another has followed it."""
        with self._db.transaction():
            if self.head(page) != head:
                raise StoreError("That page has been saved again since, so nothing was undone.")
            self._db.rows("DELETE FROM labels WHERE id = ?", head)
            self._set_state(page)

    def examples(self) -> Iterator[dict[str, Any]]:
        """Every labelled page as an example, with its `origin`, in the order they were saved."""
        for label in sorted(self.all(), key=lambda label: label.page):
            page, html = self._pages.get(label.page), self._pages.html(label.page)
            time = {"time": page.time} if page.time else {}
            yield {
                "url": page.url,
                **time,
                "origin": label.origin.value,
                **label.data,
                "html": html,
            }

    def _append(self, page: int, origin: Origin, data: dict[str, Any] | None) -> None:
        self._db.rows(
            "INSERT INTO labels (page, origin, data, saved_at) VALUES (?, ?, ?, ?)",
            *(page, origin, json.dumps(data), now()),
        )
        self._set_state(page)

    def _set_state(self, page: int) -> None:
        state = "labelled" if self.get(page) else "queued"
        self._db.rows("UPDATE pages SET state = ? WHERE id = ?", state, page)

    def _select(self, source: str, *parameters: object) -> list[Label]:
        rows = self._db.rows(f"SELECT id, page, origin, data FROM {source}", *parameters)
        return [Label(row[0], row[1], Origin(row[2]), json.loads(row[3])) for row in rows]


def has_values(label: Mapping[str, Any]) -> bool:
    """Whether a label does more than say that its page lacks the fields."""
    values = [*label.get("fields", {}).values(), label.get("images")]
    return any(value not in (None, []) for value in values)


def _is_said(label: Mapping[str, Any], key: str) -> bool:
    """None says that a page has no lead image. For the other keys it says nothing."""
    return key in label and (label[key] is not None or key == "lead_image")
