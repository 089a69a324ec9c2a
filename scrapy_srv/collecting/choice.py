"""Which queued page to label next."""

from __future__ import annotations

import math
from collections.abc import Iterator
from random import Random
from statistics import fmean
from typing import TYPE_CHECKING

from scrapy_srv.collecting.doubt import doubt_of
from scrapy_srv.errors import PageError, StoreError
from scrapy_srv.store import Store
from scrapy_srv.store.labels import has_values
from scrapy_srv.store.pages import SavedPage, Template
from scrapy_srv.store.sketch import likeness

if TYPE_CHECKING:
    from scrapy_srv.model.model import Model

MAX_TEMPLATES = 40
CANDIDATES = 20
"""Of each template. These bounds keep a choice quick however many pages wait."""
EXPLORED = 30


def next_page(store: Store) -> int | None:
    """The page whose label should mend the most answers on the site."""
    templates = _contenders(store)
    if not templates:
        return None
    candidates = {t: store.pages.of_template(t.id, "queued", CANDIDATES) for t in templates}
    template = _just_started(store, templates) or max(
        templates, key=lambda t: _gain(t, max((p.doubt or 0 for p in candidates[t]), default=0))
    )
    return _most_telling(store, template, candidates[template])


def rescore(store: Store, model: Model) -> Iterator[None]:
    """Note the model's doubts about the pages that could come next. Yields after each template."""
    newest = store.labels.newest()
    changed = store.pages.get(newest.page).template if newest else None
    for template in sorted(_contenders(store), key=lambda template: template.id != changed):
        if template.labelled:
            store.pages.set_doubts(dict(_doubts(store, template, model)))
            yield


def _doubts(store: Store, template: Template, model: Model) -> Iterator[tuple[int, float]]:
    labels = [
        store.labels.get(p.id) for p in store.pages.of_template(template.id, "labelled", CANDIDATES)
    ]
    given = [label.data.get("fields", {}) for label in labels if label] or [{}]
    expected = {
        name: fmean(own.get(name) not in (None, []) for own in given) for name in model.fields
    }
    waiting = store.pages.of_template(template.id, "queued")
    # The most doubtful so far and, each time, some others, so that every page gets its turn.
    others = waiting[CANDIDATES:]
    for page in waiting[:CANDIDATES] + Random(template.labelled).sample(
        others, min(len(others), EXPLORED)
    ):
        try:
            yield page.id, doubt_of(model.extract(store.pages.parsed(page.id)), expected)
        except (PageError, StoreError):  # A crawl may have replaced the page meanwhile.
            continue


def _contenders(store: Store) -> list[Template]:
    waiting = [template for template in store.pages.templates() if template.queued]
    return sorted(waiting, key=lambda template: -_gain(template, 1))[:MAX_TEMPLATES]


def _gain(template: Template, doubt: float) -> float:
    """Common and doubtful templates first. A skip says that the person may not want the kind."""
    size = math.log1p(template.seen)
    if not template.labelled:
        return size * 0.001**template.skipped
    return size * (doubt + 0.02) / (template.labelled + template.skipped)


def _just_started(store: Store, templates: list[Template]) -> Template | None:
    """The very first label is followed by a page of the same kind, to show what was learned."""
    labels = store.labels.all() if store.labels.revision()[0] == 1 else []
    if not any(has_values(label.data) for label in labels):
        return None
    return next((t for t in templates if t.labelled and not t.skipped), None)


def _most_telling(store: Store, template: Template, candidates: list[SavedPage]) -> int | None:
    """First a typical page. After that, the one most doubtful and most unlike those labelled."""
    details = store.pages.details(page.id for page in candidates)
    labelled = store.pages.of_template(template.id, "labelled", CANDIDATES)
    known = list(store.pages.details(page.id for page in labelled).values())

    def worth(page: SavedPage) -> float:
        if not known:
            return sum(likeness(details[page.id], list(details.values())))
        return (page.doubt or 0) + 1 - max(likeness(details[page.id], known))

    best = max((page for page in candidates if page.id in details), key=worth, default=None)
    return best.id if best else None
