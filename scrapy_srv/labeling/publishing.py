"""Making the labels a store's current model, and saying which of its fields are weak."""

from contextlib import suppress
from itertools import chain, islice, zip_longest
from statistics import fmean

from scrapy_srv.errors import PageError, StoreError
from scrapy_srv.labeling.messages import Json
from scrapy_srv.model.model import Model
from scrapy_srv.model.result import Result
from scrapy_srv.retraining.promotion import retrain, settings_lines
from scrapy_srv.schema.spec import as_list
from scrapy_srv.store import Store
from scrapy_srv.store.labels import has_values

SAMPLE_PAGES = 40
GOOD = 0.9
"""As an F1, as a confidence, and as the share of the pages that should have one."""


def publish(store: Store, *, force: bool) -> Json:
    outcome = retrain(store, force=force)
    scores, results = {it.field: it for it in outcome.scores}, _sample(store, outcome.model)
    labels = [it.data.get("fields", {}) for it in store.labels.all() if has_values(it.data)]
    names, fields = store.fields.all(), []
    for name in dict.fromkeys([*names, *scores]):
        score, given = scores.get(name), [bool(as_list(it[name])) for it in labels if name in it]
        weakness = _weakness(name, given, results) if name in names else ""
        if not weakness and score and score.candidate < GOOD:
            weakness = "It makes mistakes on labelled pages that it has not seen."
        fields.append({"name": name, "score": score, "weakness": weakness})
    return {
        "current": outcome.is_current,
        "number": outcome.number,
        "message": outcome.message,
        "fields": sorted(fields, key=lambda it: not it["weakness"]),
        "settings": settings_lines(store, outcome.model),
    }


def _weakness(name: str, given: list[bool], results: list[Result]) -> str:
    """`given` says of each label whether it has a value."""
    found = [it.confidence[name] for it in results if as_list(it.item.get(name))]
    if not any(given):
        return "" if found else "No page has a value for it yet."
    if len(found) < GOOD * fmean(given) * len(results):
        return f"It is empty on {len(results) - len(found)} of {len(results)} unlabelled pages."
    if (unsure := sum(confidence < GOOD for confidence in found)) > len(found) / 2:
        return f"The model is unsure of it on {unsure} of {len(results)} unlabelled pages."
    return ""


def _sample(store: Store, model: Model) -> list[Result]:
    """The results for waiting pages of the templates in which someone found values."""
    labelled = (store.pages.get(it.page) for it in store.labels.all() if has_values(it.data))
    queues = []
    for template in sorted({page.template for page in labelled}):
        waiting = store.pages.of_template(template, "queued")
        queues.append(waiting[:: len(waiting) // SAMPLE_PAGES + 1])
    results = []
    for page in islice(filter(None, chain(*zip_longest(*queues))), SAMPLE_PAGES):
        with suppress(PageError, StoreError):
            results.append(model.extract(store.pages.parsed(page.id)))
    return results
