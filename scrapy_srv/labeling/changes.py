"""What the labelling page changes in a store. Nothing overwrites what its sender has not seen."""

from collections.abc import Callable, Mapping

from scrapy_srv.errors import ExamplesError, SrvError
from scrapy_srv.labeling.messages import FieldEdit, Json, Revision, Save, Switch
from scrapy_srv.labeling.progress import Reviews
from scrapy_srv.labeling.sheet import Sheet
from scrapy_srv.store import Origin, Store
from scrapy_srv.store.columns import Placed, converted
from scrapy_srv.store.labels import has_values
from scrapy_srv.values.forms import Form


class ConflictError(SrvError):
    """Another tab or process has changed what a request was about to."""


class Changes:
    """`reserved` has the names that an item needs for itself, each with what it holds."""

    def __init__(
        self, store: Store, sheet: Callable[[int], Sheet], reserved: Mapping[str, str]
    ) -> None:
        self._store = store
        self._sheet = sheet
        self._reserved = {"images": "pictures", "lead_image": "lead picture", **reserved}
        self.reviews = Reviews(store.db)

    def save(self, page: int, body: Save) -> Revision:
        store, sheet = self._store, self._sheet(page)
        label = sheet.label_of(body.draft, body.fields)
        with store.db.transaction():
            self._check_unchanged(page, body)
            label = converted(label, body.fields, store.fields.listed(), sheet.reread)
            if not label["fields"] and "images" not in label:
                raise ExamplesError("Nothing is labelled yet. Pick a value, or skip the page.")
            if (old := store.labels.get(page)) and "site" in old.data:
                label["site"] = old.data["site"]
            store.labels.save(page, label, Origin.PERSON)
            # That a listing rightly has no values says little about the pages that do.
            if body.corrections is not None and (body.corrections or has_values(label)):
                self.reviews.record(page, body.corrections)
            return Revision(store.labels.head(page))

    def unlabel(self, page: int, body: Revision) -> Revision:
        with self._store.db.transaction():
            self._check_unchanged(page, body)
            self._store.labels.withdraw(page)
            return Revision(self._store.labels.head(page))

    def take_back(self, page: int, body: Revision) -> None:
        with self._store.db.transaction():
            self._check_unchanged(page, body)
            self._store.labels.take_back(page, body.head)

    def skip(self, page: int, body: Switch) -> None:
        self._store.pages.set_skipped(page, body.on)

    def edit_fields(self, body: FieldEdit) -> Json:
        """Answers with the labels that it saved, and how many values the new forms cannot read."""
        store, unread = self._store, []

        def reread(page: int, placed: Placed, was: Form, form: Form) -> Placed:
            placed = self._sheet(page).reread(placed, was, form)
            unread.append(placed[0] is None)
            return placed

        for name in {it.name for it in body.after} - {it.name for it in body.before}:
            if name in self._reserved and not body.restoring:
                raise ExamplesError(
                    f"An item keeps its {self._reserved[name]} under {name!r}. Choose another name."
                )
        with store.db.transaction():
            if store.fields.listed() != body.before:
                raise ConflictError("The fields have been changed elsewhere. Look, and try again.")
            saved = store.fields.edit(body.after, reread, body.restoring)
            return {"saved": saved, "unread": sum(unread), "fields": store.fields.listed()}

    def _check_unchanged(self, page: int, seen: Revision) -> None:
        if self._store.labels.head(page) != seen.head:
            raise ConflictError(
                "That page has been saved elsewhere since, so it was left as it is."
            )
