"""The model that answers before anything is labelled."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from scrapy_srv.collecting.choice import next_page
from scrapy_srv.errors import PageError
from scrapy_srv.loading import load
from scrapy_srv.model.model import BUILTINS, Model
from scrapy_srv.retraining.training import base_model
from scrapy_srv.schema.spec import as_list
from scrapy_srv.store import Store

SAMPLE_PAGES = 5
LEAST_FIT = 1.2
"""The sum of a page's confidences. Nearly any page has a title, so one answer proves nothing."""


@dataclass(frozen=True)
class _Fit:
    source: str
    score: float
    answered: set[str]


def starting_model(store: Store) -> Model | None:
    """Its fields become the store's, if it is the base of the store or the store has none."""
    model = store.versions.load() if store.versions.current() else base_model(store)
    if model and (store.db.setting("base") or not store.fields.all()):
        store.fields.adopt(model.fields)
    source = store.db.setting("prefill")
    return model or (load(source) if source else None)


def choose_builtin(store: Store, given: int | None) -> int | None:
    """Pre-fill with the built-in model that fits, if any does. Returns the page to begin with.

    That is the `given` page if a model fits it, and else one of the commonest kind.
    """
    typical = next_page(store)
    for page in filter(None, [given, typical]):
        others = store.pages.of_template(store.pages.get(page).template, "queued", SAMPLE_PAGES)
        pages = list(dict.fromkeys([page, *(other.id for other in others)]))
        best = max((_fit(store, source, pages) for source in _sources()), key=lambda it: it.score)
        if best.score >= LEAST_FIT:
            fields = load(best.source).fields
            with store.db.transaction():
                store.db.set_setting("prefill", best.source)
                store.fields.adopt({n: spec for n, spec in fields.items() if n in best.answered})
            return page
    return typical


def _sources() -> list[str]:
    return ["builtin:auto"] if "auto" in BUILTINS else ["builtin:product", "builtin:article"]


def _fit(store: Store, source: str, pages: Sequence[int]) -> _Fit:
    model, total, answered = load(source), 0.0, set()
    for page in pages:
        with suppress(PageError):
            result = model.extract(store.pages.parsed(page))
            # A page's kind is no value on it, for a person to correct by picking.
            names = {name for name, value in result.item.items() if as_list(value)} - {"kind"}
            total += sum(result.confidence.get(name, 0) for name in names)
            answered |= names
    return _Fit(source, total / len(pages), answered)
