"""The references of a store's sites, one for each version of their model.

A repair's version inherits all that is remembered. A version that a person made inherits only the
fields that they left alone, and one to which they return has its own reference back.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from scrapy_srv.errors import ModelError, PageError
from scrapy_srv.health.memory import Memory, Reading
from scrapy_srv.health.reference import Reference, Subject
from scrapy_srv.model.model import Model
from scrapy_srv.page import Page
from scrapy_srv.store import Store, Version
from scrapy_srv.store.labels import Label

KEPT_VERSIONS = 5
TAUGHT_PAGES = 5
COMPARED_LABELS = 50


class References:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db
        self._model = lru_cache(maxsize=2)(self._load)

    def get(self, subject: Subject, version: str) -> Reference:
        """A model that has none yet still expects as many pages as the one before it."""
        for own, data in self._db.rows(
            "SELECT version, data FROM site_references WHERE subject = ?"
            " ORDER BY version = ? DESC, rowid DESC LIMIT 1",
            *(subject.key, version),
        ):
            reference = Reference.loads(data)
            return reference if own == version else reference.only(())
        return Reference()

    def with_labels(self, subject: Subject, version: str) -> Reference:
        return replace(self.get(subject, version), taught=self._taught(subject.site, version))

    def put(self, subject: Subject, version: str, reference: Reference) -> None:
        sql = "REPLACE INTO site_references VALUES (?, ?, ?)"
        self._db.rows(sql, subject.key, version, reference.dumps())
        self._db.rows(
            "DELETE FROM site_references WHERE rowid IN (SELECT rowid FROM site_references"
            " WHERE subject = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
            *(subject.key, KEPT_VERSIONS),
        )

    def __iter__(self) -> Iterator[tuple[Subject, str]]:
        """Each subject, with each version for which it has a reference."""
        rows = self._db.rows("SELECT subject, version FROM site_references")
        return ((Subject.from_key(key), version) for key, version in rows)

    def follow_promotions(self) -> None:
        """Hand references on to the versions that have been promoted since the last call."""
        versions, done = self._store.versions, self._db.setting("promotions_followed", 1)
        promotions = versions.history()
        for earlier, later in pairwise(promotions[done - 1 :]):
            old, new = versions.get(earlier.version), versions.get(later.version)
            known = set(self)
            heirs = [it for it, own in known if own == old.hash and (it, new.hash) not in known]
            fields = self._inherited(old, new) if heirs else set()
            for subject in heirs:
                self.put(subject, new.hash, self.get(subject, old.hash).only(fields))
        if len(promotions) > done:
            self._db.set_setting("promotions_followed", len(promotions))

    def labels(self, site: str | None, count: int) -> Iterator[tuple[Page, Label]]:
        """The newest pages that a person labelled, on one site or on any."""
        for page, url in self._db.rows(
            "SELECT page, url FROM current_labels JOIN pages ON page = pages.id"
            " JOIN templates ON template = templates.id"
            " WHERE origin != 'model' AND site = coalesce(?, site)"
            " ORDER BY current_labels.id DESC LIMIT ?",
            *(site, count),
        ):
            with suppress(PageError):
                if label := self._store.labels.get(page):
                    yield Page.of(self._store.pages.html(page), url), label

    def _inherited(self, old: Version, new: Version) -> set[str]:
        before, after = self._model(old.hash), self._model(new.hash)
        if before is None or after is None:
            return set()
        fields = {name for name, spec in after.fields.items() if before.fields.get(name) == spec}
        if new.is_repair:
            return set(after.fields)
        if not new.trained_on:  # It was copied in, so nothing shows what it is meant to change.
            return set()
        for page, _ in self.labels(None, COMPARED_LABELS):
            one, other = before.extract(page).item, after.extract(page).item
            fields = {name for name in fields if one[name] == other[name]}
        return fields

    def _taught(self, site: str, version: str) -> Memory:
        """The site's labels, as the model spells them."""
        taught: Memory = {}
        for page, label in self.labels(site, TAUGHT_PAGES):
            if (model := self._model(version)) is None:
                break
            entry = Reading(page, model.extract(page), model.fields).entry()
            entry["item"] = {
                name: value
                for name, value in entry["item"].items()
                if value not in (None, []) and label.data.get("fields", {}).get(name) is not None
            }
            taught.setdefault(page.url, entry)
        return taught

    def _load(self, version: str) -> Model | None:
        for own in self._store.versions.all():
            if own.hash == version:
                with suppress(ModelError):
                    return self._store.versions.load(own.number).with_images(None)
        return None
