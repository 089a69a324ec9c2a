"""The model that answers before anything is labelled."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from scrapy_srv.collecting.choice import next_page
from scrapy_srv.errors import PageError
from scrapy_srv.loading import load
from scrapy_srv.model.model import Model
from scrapy_srv.retraining.training import base_model
from scrapy_srv.schema.spec import as_list
from scrapy_srv.store import Store

SOURCE = "builtin:auto"
SAMPLE_PAGES = 5

_VAGUE_KINDS = (None, "listing", "service")
"""Such pages have a main text, as any has, but it is seldom what is wanted of them."""


def starting_model(store: Store) -> Model | None:
    """Its fields become the store's, if it is the base of the store or the store has none."""
    model = store.versions.load() if store.versions.current() else base_model(store)
    if model and (store.db.setting("base") or not store.fields.all()):
        store.fields.adopt(model.fields)
    source = store.db.setting("prefill")
    return model or (load(source) if source else None)


def choose_builtin(store: Store, given: int | None) -> int | None:
    """Pre-fill with the built-in model that fits, if any does. Returns the page to begin with.

    That is the `given` page if a model fits it, and else one of the commonest kind. A site's front
    page is given for want of a better one, so it comes second.
    """
    typical = next_page(store)
    is_front = given and urlsplit(store.pages.get(given).url).path in ("", "/")
    for page in filter(None, [typical, given] if is_front else [given, typical]):
        others = store.pages.of_template(store.pages.get(page).template, "queued", SAMPLE_PAGES)
        if names := _answered(store, list(dict.fromkeys([page, *(it.id for it in others)]))):
            fields = load(SOURCE).fields
            with store.db.transaction():
                store.db.set_setting("prefill", SOURCE)
                store.fields.adopt({name: fields[name] for name in names})
            return page
    return typical


def _answered(store: Store, pages: Sequence[int]) -> list[str]:
    """The fields that the pages have values for, if at least half of them are of one kind."""
    items = []
    for page in pages:
        with suppress(PageError):
            items.append(load(SOURCE).extract(store.pages.parsed(page)).item)
    for kind, count in Counter(item.get("kind") for item in items).most_common(1):
        if kind not in _VAGUE_KINDS and 2 * count >= len(pages):
            alike = [item for item in items if item["kind"] == kind]
            # A page's kind is no value on it, for a person to correct by picking.
            names = (name for name in alike[0] if name != "kind")
            return [name for name in names if any(as_list(item[name]) for item in alike)]
    return []
