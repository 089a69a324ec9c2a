"""What the labelling page can ask for. Each public method is one call of the server."""

import shlex
import threading
from dataclasses import asdict
from functools import lru_cache, partial

from scrapy_srv.collecting.choice import next_page
from scrapy_srv.labeling import publishing, view
from scrapy_srv.labeling.changes import Changes
from scrapy_srv.labeling.collection import Collection
from scrapy_srv.labeling.learner import Learner
from scrapy_srv.labeling.messages import (
    Completion,
    Conversion,
    Draft,
    Json,
    Pick,
    PickedCell,
    PickedRows,
    Publication,
    Switch,
)
from scrapy_srv.labeling.picking import read_between, with_paragraphs
from scrapy_srv.labeling.prefill import choose_builtin
from scrapy_srv.labeling.reading import read_pick, read_typed
from scrapy_srv.labeling.remote import Remote
from scrapy_srv.labeling.results import Results
from scrapy_srv.labeling.sheet import Sheet
from scrapy_srv.labeling.similar import with_other_paragraphs, with_similar
from scrapy_srv.labeling.suggestion import choices, suggest
from scrapy_srv.loading import load
from scrapy_srv.model.model import Model
from scrapy_srv.schema.spec import site_of
from scrapy_srv.store import Store
from scrapy_srv.store.columns import converted
from scrapy_srv.store.pages import SavedPage
from scrapy_srv.utils.urls import clean_url
from scrapy_srv.values.forms import FORMS

MAX_LISTED = 100
FIRST_PAGES = 8
"""That a new store collects before it chooses a built-in model, and a page to begin with."""


class Workspace:
    """`url_field` and `images_field` are the keys that a crawl's items have for those."""

    def __init__(
        self,
        store: Store,
        collection: Collection | None = None,
        *,
        url_field: str = "url",
        images_field: str = "image_urls",
    ) -> None:
        self._store = store
        self._collection = collection
        self._sheet = lru_cache(maxsize=4)(partial(Sheet.of, store))
        reserved = {url_field: "page's address", images_field: "pictures"}
        self.changes = Changes(store, self._sheet, reserved)
        self.learner = Learner(store)
        self.results = Results(store, self.learner, url_field, images_field)
        self._needs_builtin = not (self.learner.knowledge.model or store.fields.all())
        self._beginning = threading.Lock()

    def overview(self) -> Json:
        templates, folder = self._store.pages.templates(), str(self._store.folder)
        crawl = self._collection
        return {
            "store": folder,
            "collect_command": f"scrapy srv label URL --store {shlex.quote(folder)}",
            "collection": crawl and {"running": crawl.running, "warning": crawl.last_warning},
            "forms": {name: form.noun for name, form in FORMS.items()},
            "fields": self._store.fields.listed(),
            "pictures": self._labels_pictures(),
            "templates": templates[:MAX_LISTED],
            "queued": sum(template.queued for template in templates),
            "labelled": sum(template.labelled for template in templates),
            "progress": self.changes.reviews.progress(templates),
            "learner": self._learner_state(),
        }

    def listing(self, template: int) -> list[SavedPage]:
        return [
            page
            for state in ("labelled", "queued", "skipped")
            for page in self._store.pages.of_template(template, state, MAX_LISTED)
        ]

    def next(self) -> int | None:
        with self._beginning:
            if self._collection and self._needs_builtin:
                return self._first_page(self._collection)
        return next_page(self._store)

    def open(self, page: int) -> Json:
        store, knowledge = self._store, self.learner.knowledge
        store.pages.pin(page)
        with store.db.transaction():
            fields, label = store.fields.listed(), store.labels.get(page)
            head = store.labels.head(page)
        sheet = self._sheet(page)
        return {
            **asdict(store.pages.get(page)),
            **suggest(sheet, fields, knowledge, self._picture_model(), self._remote(sheet)),
            "generation": knowledge.generation,
            "fields": fields,
            "head": head,
            "origin": label and label.origin,
            "label": label and sheet.draft_of(label.data, fields),
            "remote": self._is_remote_on(sheet),
            "has_style_sheets": any(map(view.is_style_sheet, sheet.page.iter("link"))),
            "is_json": sheet.page.json is not None,
            "choices": choices(store, fields),
        }

    def view(self, page: int, way: str) -> tuple[str, str]:
        """The markup of the page, perhaps `plain`, or of its `data`, and its policy."""
        sheet = self._sheet(page)
        if way == "data" or sheet.page.json is not None:
            tree, closed = sheet.tree(), Remote(sheet.page, on=False)
            return view.render(tree, closed, first=sheet.node(tree.roots[0]) or 0), closed.policy()
        remote = self._remote(sheet)
        return view.render(sheet.page, remote, plain=way == "plain"), remote.policy()

    def read(self, page: int, body: Pick) -> PickedCell:
        sheet, form = self._sheet(page), body.form
        element, last = sheet.element(body.node), sheet.element(body.until)
        if body.typed or element is None:
            cell = read_typed(sheet.page, form, body.typed, element)
        elif last is not None:
            cell = read_between(sheet.page, form, element, last)
        else:
            cell = with_paragraphs(
                sheet.page, form, read_pick(sheet.page, form, element, body.text)
            )
        return sheet.picked(cell)

    def similar(self, page: int, body: Completion) -> PickedRows:
        sheet, field = self._sheet(page), body.field
        rows = sheet.rows_of(body.rows, field)
        if field.shape != "one":
            rows = with_similar(sheet.page, [column.form for column in field.columns], rows)
        elif rows and (cell := rows[0][0]):
            rows = [[with_other_paragraphs(sheet.page, field.form, cell)]]
        return sheet.picked_rows(rows)

    def convert(self, page: int, body: Conversion) -> list[Draft | None]:
        """Unsaved work follows a change of the fields just as labels do."""
        sheet = self._sheet(page)

        def one(draft: Draft) -> Draft:
            label = sheet.label_of(draft, body.before)
            label = converted(label, body.before, body.after, sheet.reread)
            return sheet.draft_of(label, body.after)

        return [draft and one(draft) for draft in body.drafts]

    def set_remote(self, page: int, body: Switch) -> None:
        self._store.db.set_setting(_remote_setting(self._sheet(page)), body.on)

    def set_pictures(self, body: Switch) -> None:
        self._store.db.set_setting("pictures", body.on)

    def collect(self) -> None:
        if self._collection:
            self._collection.start()

    def publish(self, body: Publication) -> Json:
        return publishing.publish(self._store, force=body.force)

    def _first_page(self, collection: Collection) -> int | None:
        running, urls = collection.running, self._store.pages.urls()
        if len(urls) < (FIRST_PAGES if running else 1):
            return None
        given = (page for page, url in urls.items() if url == clean_url(collection.url))
        page = choose_builtin(self._store, next(given, min(urls)))
        self.learner.restart()
        self._needs_builtin = False
        return page

    def _labels_pictures(self) -> bool:
        model = self.learner.knowledge.model
        return bool(self._store.db.setting("pictures", model and model.image_filter))

    def _picture_model(self) -> Model | None:
        model = self.learner.knowledge.model
        if not self._labels_pictures():
            return None
        return model if model and model.image_filter else load("builtin:images")

    def _is_remote_on(self, sheet: Sheet) -> bool:
        return bool(self._store.db.setting(_remote_setting(sheet)))

    def _remote(self, sheet: Sheet) -> Remote:
        return Remote(sheet.page, on=self._is_remote_on(sheet))

    def _learner_state(self) -> Json:
        busy, knowledge = self.learner.busy, self.learner.knowledge
        problems: list[Json] = [{"page": None, "text": knowledge.error}] if knowledge.error else []
        problems += [
            {"page": self._store.labels.page_at(problem.url), "text": str(problem)}
            for problem in knowledge.problems[:20]
        ]
        return {
            "busy": busy,
            "generation": knowledge.generation,
            "pages": knowledge.pages,
            "prefill": None if knowledge.pages else self._store.db.setting("prefill"),
            "problems": problems,
        }


def _remote_setting(sheet: Sheet) -> str:
    return f"remote {site_of(sheet.page.url)}"
