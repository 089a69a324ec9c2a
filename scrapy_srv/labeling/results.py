"""The table of what the model makes of every page, in which a label outranks the model."""

import io
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from math import inf
from typing import Any

from scrapy.exporters import JsonLinesItemExporter

from scrapy_srv.errors import PageError, StoreError
from scrapy_srv.exporters import SafeCsvItemExporter
from scrapy_srv.labeling.learner import Knowledge, Learner
from scrapy_srv.labeling.messages import Json, ResultsQuery
from scrapy_srv.labeling.sheet import Sheet
from scrapy_srv.labeling.suggestion import labels_of
from scrapy_srv.model.result import Result
from scrapy_srv.schema.spec import as_list
from scrapy_srv.store import Store
from scrapy_srv.store.columns import StoredField, converted
from scrapy_srv.utils.urls import clean_url

ROWS_SHOWN = 100
SLICE_SECONDS = 0.4
"""The reading that one request does. The browser asks again while pages are left."""


@dataclass(frozen=True)
class _Row:
    """Values and confidences go by a field's id. A value that a label gives has no confidence."""

    page: int
    url: str
    values: dict[str, Any] = field(default_factory=dict)
    confidence: dict[str, float] = field(default_factory=dict)
    images: list[str] | None = None

    @property
    def is_empty(self) -> bool:
        return not any(map(as_list, self.values.values())) and not (self.images and not self.values)


class Results:
    """`url_field` and `images_field` are the keys that a crawl's items have for those."""

    def __init__(self, store: Store, learner: Learner, url_field: str, images_field: str) -> None:
        self._store = store
        self._learner = learner
        self._url_field, self._images_field = url_field, images_field
        self._answers: dict[int, _Row] = {}
        self._fresh: set[int] = set()
        self._read_with: object = None
        self._lock = threading.Lock()

    def table(self, body: ResultsQuery) -> Json:
        fields, learning = self._store.fields.listed(), self._learner.busy
        rows, left = self._rows(fields, 0 if learning else SLICE_SECONDS)
        filled = [row for row in rows if not row.is_empty]
        # An empty cell is as doubtful as its field is common.
        rarity = {
            it.id: sum(not as_list(row.values.get(it.id)) for row in filled) / (len(filled) or 1)
            for it in fields
        }

        def sureness(row: _Row) -> float:
            own = (
                confidence if as_list(row.values.get(key)) else rarity[key]
                for key, confidence in row.confidence.items()
                if key in rarity and body.sort in (None, key)
            )
            return min(own, default=inf)

        shown = sorted(rows if body.with_empty else filled, key=sureness, reverse=body.descending)
        start = max(min(body.start, len(shown) - 1), 0) // ROWS_SHOWN * ROWS_SHOWN
        return {
            "fields": fields,
            "rows": shown[start : start + ROWS_SHOWN],
            "start": start,
            "step": ROWS_SHOWN,
            "total": len(shown),
            "empty": len(rows) - len(filled),
            "left": left,
            "learning": learning,
        }

    def export(self, kind: str) -> bytes:
        """An item for each page with a value, as `csv` or `jsonl`."""
        fields = self._store.fields.listed()
        rows = [row for row in self._rows(fields, inf)[0] if not row.is_empty]
        with_images = any(row.images is not None for row in rows)
        file = io.BytesIO()
        # Without the byte order mark, spreadsheets take UTF-8 for a local encoding.
        exporter = (
            SafeCsvItemExporter(file, encoding="utf-8-sig")
            if kind == "csv"
            else JsonLinesItemExporter(file, encoding="utf-8")
        )
        for row in rows:
            item: Json = {self._url_field: clean_url(row.url)}
            item |= {it.name: row.values.get(it.id, it.spec.empty()) for it in fields}
            exporter.export_item(
                item | {self._images_field: row.images or []} if with_images else item
            )
        exporter.finish_exporting()
        return file.getvalue()

    def _rows(self, fields: Sequence[StoredField], seconds: float) -> tuple[list[_Row], int]:
        """The pages that are not skipped, and how many the newest model has yet to read."""
        urls, knowledge = self._store.pages.urls(), self._learner.knowledge
        deadline = time.monotonic() + seconds
        with self._lock:
            if self._read_with != (state := (knowledge.generation, fields)):
                self._read_with, self._fresh = state, set()
            for page, url in urls.items():
                if page not in self._fresh and time.monotonic() < deadline:
                    self._answers[page] = self._read(page, url, knowledge, fields)
                    self._fresh.add(page)
            rows = {page: self._answers[page] for page in urls if page in self._answers}
            left = len(urls.keys() - self._fresh)
        for label in self._store.labels.all():
            if label.page in urls:
                row = rows.get(label.page) or _Row(label.page, urls[label.page])
                rows[label.page] = _corrected(row, label.data, fields)
        return list(rows.values()), left

    def _read(
        self, page: int, url: str, knowledge: Knowledge, fields: Sequence[StoredField]
    ) -> _Row:
        model, sheet = knowledge.model, cache(lambda: Sheet.of(self._store, page))
        try:
            result = model.extract(self._store.pages.parsed(page)) if model else Result()
            label = converted(
                labels_of(result)[0], knowledge.fields, fields, lambda *it: sheet().reread(*it)
            )
        except (PageError, StoreError):  # A crawl may have replaced the page meanwhile.
            return _Row(page, url)
        images = result.images if model and model.image_filter else None
        return _Row(page, url, _by_id(label, fields), knowledge.confidences(result), images)


def _corrected(row: _Row, label: Json, fields: Sequence[StoredField]) -> _Row:
    said = _by_id(label, fields).items()
    given = {key: own for key, own in said if not _goes_on(own, row.values.get(key))}
    confidence = {key: own for key, own in row.confidence.items() if key not in given}
    images = label.get("images", row.images)
    lead_first = images and sorted(images, key=lambda url: url != label.get("lead_image"))
    return _Row(row.page, row.url, row.values | given, confidence, lead_first)


def _goes_on(label: Any, value: Any) -> bool:
    """The first few of a list stand for all. Most of it is more likely a correction of its end."""
    if not (label and isinstance(label, list) and isinstance(value, list)):
        return False
    return 2 * len(label) <= len(value) and value[: len(label)] == label


def _by_id(label: Json, fields: Sequence[StoredField]) -> dict[str, Any]:
    values = label.get("fields", {})
    return {it.id: values[it.name] for it in fields if it.name in values}
