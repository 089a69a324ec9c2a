"""What the labelling page can ask for and do. Each public method is one call of the server."""

import shlex
from dataclasses import asdict
from functools import cached_property, lru_cache
from typing import Any

from msgspec.structs import replace

from scrapy_srv.collecting.choice import next_page
from scrapy_srv.errors import ExamplesError
from scrapy_srv.labeling import view
from scrapy_srv.labeling.learner import Learner
from scrapy_srv.labeling.progress import Reviews
from scrapy_srv.labeling.reading import read_pick, read_typed
from scrapy_srv.labeling.remote import Remote
from scrapy_srv.labeling.sheet import Json, Sheet
from scrapy_srv.labeling.similar import with_similar
from scrapy_srv.labeling.suggestion import hidden_values, suggest
from scrapy_srv.loading import load
from scrapy_srv.model.model import Model
from scrapy_srv.page import Page
from scrapy_srv.retraining.promotion import retrain, settings_lines
from scrapy_srv.schema.spec import FieldSpec, site_of
from scrapy_srv.store import Origin, Store
from scrapy_srv.store.columns import StoredField
from scrapy_srv.store.labels import has_values
from scrapy_srv.values.forms import FORMS, Form

PATIENCE_SECONDS = 0.35
"""How long the second page waits for the first model. A later model fills a page in again."""
MAX_LISTED = 100


class Workspace:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._reviews = Reviews(store.db)
        self._sheet = lru_cache(maxsize=4)(self._read_sheet)
        self.learner = Learner(store)
        model = self.learner.starting_model
        if model and (store.db.setting("base") or not store.fields.all()):
            store.fields.adopt(model.fields)

    def overview(self) -> Json:
        templates, folder = self._store.pages.templates(), str(self._store.folder)
        return {
            "store": folder,
            "collect_command": "scrapy crawl srv_collect -a start_urls=URL -a store="
            + shlex.quote(folder),
            "fields": [_field_to_json(spec) for spec in self._store.fields.all().values()],
            "pictures": self._labels_pictures(),
            "templates": [asdict(template) for template in templates[:MAX_LISTED]],
            "queued": sum(template.queued for template in templates),
            "labelled": sum(template.labelled for template in templates),
            "progress": asdict(self._reviews.progress(templates)),
            "learner": self._learner_state(),
        }

    def listing(self, template: int) -> list[Json]:
        return [
            asdict(page)
            for state in ("labelled", "queued", "skipped")
            for page in self._store.pages.of_template(template, state, MAX_LISTED)
        ]

    def next(self) -> Json:
        self.learner.wait_for_model(PATIENCE_SECONDS)
        return {"id": next_page(self._store)}

    def open(self, page: int) -> Json:
        self._store.pages.pin(page)
        sheet, specs, knowledge = (
            self._sheet(page),
            self._store.fields.all(),
            self.learner.knowledge,
        )
        label = self._store.labels.get(page)
        return {
            **asdict(self._store.pages.get(page)),
            **suggest(sheet, specs, knowledge.model, self._picture_model(), self._remote(sheet)),
            "generation": knowledge.generation,
            "origin": label and label.origin,
            "label": label and sheet.draft_of(label.data, specs),
            "remote": self._is_remote_on(sheet),
            "has_style_sheets": any(map(view.is_style_sheet, sheet.page.iter("link"))),
            "hidden_values": hidden_values(sheet.page),
        }

    def view(self, page: int, plain: bool) -> tuple[str, str]:
        """The page's markup, and the policy to serve it with."""
        sheet = self._sheet(page)
        remote = self._remote(sheet)
        return view.render(sheet.page, remote, plain=plain), remote.policy()

    def read(self, page: int, body: Json) -> Json:
        sheet, form = self._sheet(page), checked_form(body["form"])
        element = sheet.element(body.get("node"))
        if "typed" in body or element is None:
            return sheet.cell_to_json(read_typed(sheet.page, form, body["typed"], element))
        return sheet.cell_to_json(read_pick(sheet.page, form, element, body.get("text")))

    def similar(self, page: int, body: Json) -> Any:
        sheet, spec = self._sheet(page), self._store.fields.all()[body["field"]]
        return sheet.rows_to_json(
            with_similar(sheet.page, spec, sheet.rows_from_json(body["rows"]))
        )

    def save(self, page: int, body: Json) -> Json:
        store = self._store
        label = self._sheet(page).label_of(body, self._store.fields.all())
        if not label["fields"] and "images" not in label:
            raise ExamplesError("Nothing is labelled yet. Pick a value, or skip the page.")
        with store.db.transaction():
            if (old := store.labels.get(page)) and "site" in old.data:
                label["site"] = old.data["site"]
            changed = store.labels.save(page, label, Origin.PERSON)
            # That a listing rightly has no values says little about the pages that do.
            corrections = body.get("corrections")
            if corrections or (corrections is not None and has_values(label)):
                self._reviews.record(page, int(corrections))
        return {"changed": changed}

    def take_back(self, page: int, body: Json) -> None:
        self._store.labels.take_back(page, self._store.labels.head(page))

    def skip(self, page: int, body: Json) -> None:
        self._store.pages.set_skipped(page, True)

    def unskip(self, page: int, body: Json) -> None:
        self._store.pages.set_skipped(page, False)

    def set_remote(self, page: int, body: Json) -> None:
        self._store.db.set_setting(_remote_setting(self._sheet(page)), bool(body["on"]))

    def set_pictures(self, body: Json) -> None:
        self._store.db.set_setting("pictures", bool(body["on"]))

    def add_field(self, body: Json) -> None:
        new = self._store.fields.identified({body["name"]: _field_from_json(body)})
        self._edit([*self._store.fields.listed(), *new])

    def rename_field(self, body: Json) -> None:
        fields, name = self._store.fields.listed(), body["new_name"]
        self._edit([replace(it, name=name) if it.name == body["name"] else it for it in fields])

    def delete_field(self, body: Json) -> None:
        self._edit([it for it in self._store.fields.listed() if it.name != body["name"]])

    def _edit(self, fields: list[StoredField]) -> None:
        self._store.fields.edit(fields, lambda page: lambda cell, was, form: cell)

    def publish(self, body: Json) -> Json:
        outcome = retrain(self._store, force=bool(body.get("force")))
        return {
            "current": outcome.is_current,
            "number": outcome.number,
            "message": outcome.message,
            "scores": [asdict(score) for score in outcome.scores],
            "settings": settings_lines(self._store, outcome.model),
        }

    def _read_sheet(self, page: int) -> Sheet:
        return Sheet(Page.of(self._store.pages.html(page), self._store.pages.get(page).url))

    def _labels_pictures(self) -> bool:
        model = self.learner.knowledge.model
        return bool(self._store.db.setting("pictures", model and model.image_filter))

    def _picture_model(self) -> Model | None:
        model = self.learner.knowledge.model
        if not self._labels_pictures():
            return None
        return model if model and model.image_filter else self._builtin_pictures

    @cached_property
    def _builtin_pictures(self) -> Model:
        return load("builtin:images")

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
            "problems": problems,
        }


def _remote_setting(sheet: Sheet) -> str:
    return f"remote {site_of(sheet.page.url)}"


def _field_to_json(spec: FieldSpec) -> Json:
    parts = [_field_to_json(part) for part in spec.parts.values()]
    return {"name": spec.name, "shape": spec.shape, "form": spec.form, "parts": parts}


def _field_from_json(data: Json) -> FieldSpec:
    name, shape = data["name"].strip(), data.get("shape", "one")
    if shape in ("one", "many"):
        return FieldSpec(name, shape, checked_form(data["form"]))
    parts = [
        FieldSpec(part["name"].strip(), form=checked_form(part["form"])) for part in data["parts"]
    ]
    if not parts or len({part.name for part in parts}) < len(parts):
        raise ExamplesError("Records need at least one part, and a different name for each.")
    return FieldSpec(name, "records", parts={part.name: part for part in parts})


def checked_form(name: str) -> Form:
    if name not in FORMS:
        raise ExamplesError(f"The form {name!r} is not one of: {', '.join(FORMS)}.")
    return name
