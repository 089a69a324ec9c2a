"""Keep a bounded sample of each template: its most unusual and most doubtful pages."""

from scrapy_srv.store import Outcome, Store
from scrapy_srv.store.pages import Snapshot
from scrapy_srv.store.sketch import likeness

REASON = "collected"


def offer(store: Store, snapshot: Snapshot, *, size: int, doubt: float | None = None) -> Outcome:
    """Queue the page if its template's sample has room, or holds a page that is worth less."""
    pages = store.pages
    with store.db.transaction():
        template = pages.template_of(snapshot)
        if pages.holds(snapshot, template):
            return Outcome.DUPLICATE
        if pages.waiting(REASON, template) >= size:
            weakest = _weaker_page(store, template, snapshot, doubt)
            if weakest is None:
                pages.count_seen(template)
                return Outcome.FULL
            pages.remove(weakest)
        pages.add(snapshot, template, reason=REASON, doubt=doubt)
    return Outcome.QUEUED


def _weaker_page(store: Store, template: int, new: Snapshot, doubt: float | None) -> int | None:
    """The page of the sample that adds the least, if the new one would add more."""
    details = store.pages.peers(template)

    def worth(detail: bytes, doubt: float | None, page: int | None = None) -> float:
        others = [other for key, other in details.items() if key != page]
        return 1 - max(likeness(detail, others), default=0) + (doubt or 0)

    worths = {
        page: worth(details[page], page_doubt, page)
        for page, page_doubt in store.pages.replaceable(REASON, template).items()
        if page in details
    }
    weakest = min(worths, key=worths.__getitem__, default=None)
    if weakest is not None and worths[weakest] < worth(new.sketch.detail, doubt):
        return weakest
    return None
