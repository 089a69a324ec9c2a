"""What a site's findings amount to, and the next step."""

from typing import NamedTuple

from scrapy_srv.health.history import History
from scrapy_srv.health.objections import objection, promoted_since
from scrapy_srv.health.runs import Verdict


class Advice(NamedTuple):
    """Commands and settings in `step` are between backticks."""

    cause: str
    step: str


_OF_PAGES = {
    "blocked": Advice(
        "Blocked",
        "The site turns the crawler away, so there is nothing to repair. Check that you may crawl "
        "it, slow down with `DOWNLOAD_DELAY` or `AUTOTHROTTLE_ENABLED`, and crawl again.",
    ),
    "failed": Advice(
        "Requests fail",
        "The site or the network is down, so there is nothing to repair. Crawl again once these "
        "URLs answer.",
    ),
    "gone": Advice(
        "Pages are gone",
        "Check where the spider gets these URLs. If the pages are gone for good, run "
        "`scrapy srv check --accept`.",
    ),
    "shrunk": Advice(
        "The crawl shrank",
        "Check the spider's start URLs and the links that it follows. If the new size is right, "
        "run `scrapy srv check --accept`. If sizes vary, lower `SRV_MIN_CRAWL_SIZE`.",
    ),
}
_SELECTORS = Advice(
    "Selectors broke",
    "Mend them in the spider. If it was meant to change, run `scrapy srv check --accept`, and the "
    "next run learns afresh.",
)
_WEAK = Advice("A field is weak", "Label more pages with `scrapy srv label`.")
_REDESIGN = "The pages changed"
_LABEL = "Label the queued pages with `scrapy srv label`."


def advice_on(history: History, verdict: Verdict) -> Advice | None:
    kinds = [finding.kind for finding in verdict.findings]
    if of_pages := next((it for kind, it in _OF_PAGES.items() if kind in kinds), None):
        return of_pages
    if not verdict.alarms:
        return _WEAK if "weak" in kinds else None
    if verdict.subject.callback:
        return _SELECTORS
    versions = history.store.versions
    is_stored = any(version.hash == verdict.version for version in versions.all())
    if is_stored and (since := promoted_since(history.store, verdict.version)):
        return Advice(_REDESIGN, f"Version {since[-1].number} is now current, so crawl again.")
    reference = history.references.get(verdict.subject, verdict.version)
    if reason := objection(history.store, verdict, reference, redo=False):
        return Advice(_REDESIGN, f"{_LABEL} It will not be repaired: {reason}")
    step = "Run `scrapy srv repair`, then `scrapy srv label` for any field that it cannot verify."
    return Advice(_REDESIGN, step)
