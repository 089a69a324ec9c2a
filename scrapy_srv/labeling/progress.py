"""Whether more labels still help.

Each page is pre-filled by a model that has not seen it, so the corrections that it needs are an
honest test of that model, and cost nothing to gather.
"""

from dataclasses import dataclass

from scrapy_srv.store.database import Database
from scrapy_srv.store.pages import Template

STREAK = 3
"""Pages in a row with no correction, after which labels have stopped helping."""
WINDOW = 10
"""Pages whose corrections are compared with those of the pages before them."""
MAJOR_SHARE = 0.1
"""A template with this share of the pages needs a label, or a skip."""

_TABLES = [
    """
    CREATE TABLE reviews (
        id INTEGER PRIMARY KEY,
        page INTEGER NOT NULL UNIQUE REFERENCES pages ON DELETE CASCADE,
        corrections INTEGER NOT NULL
    );
    """
]


@dataclass(frozen=True)
class Progress:
    corrections: list[int]
    enough: bool
    advice: str


class Reviews:
    def __init__(self, db: Database) -> None:
        self._db = db
        db.migrate("reviews", _TABLES)

    def record(self, page: int, corrections: int) -> None:
        self._db.rows("REPLACE INTO reviews (page, corrections) VALUES (?, ?)", page, corrections)

    def progress(self, templates: list[Template]) -> Progress:
        rows = self._db.rows(
            "SELECT corrections FROM reviews JOIN pages ON page = pages.id"
            " WHERE state = 'labelled' ORDER BY reviews.id DESC LIMIT ?",
            2 * WINDOW,
        )
        corrections = [row[0] for row in reversed(rows)]
        return Progress(corrections, *_judge(corrections, templates))


def _judge(corrections: list[int], templates: list[Template]) -> tuple[bool, str]:
    if not corrections and any(template.labelled for template in templates):
        return False, "Correct what the model got wrong, then save."
    if not corrections:
        return False, "Label a page, and the next comes pre-filled."
    streak = next((n for n, count in enumerate(reversed(corrections)) if count), len(corrections))
    enough_seen = MAJOR_SHARE * sum(template.seen for template in templates)
    untouched = [t for t in templates if t.seen >= enough_seen and not t.labelled + t.skipped]
    if streak >= STREAK and untouched:
        return (
            False,
            f"The last {streak} were right. Label or skip a {untouched[0].url_shape} page.",
        )
    if streak >= STREAK:
        return True, f"More labels have stopped helping: the last {streak} pages were right."
    earlier, later = sum(corrections[:WINDOW]), sum(corrections[WINDOW:])
    if len(corrections) == 2 * WINDOW and later >= earlier and all(t.labelled for t in templates):
        return (
            True,
            f"More labels have stopped helping, at {later / WINDOW:.1f} corrections a page.",
        )
    return False, f"Still learning: {streak} of {STREAK} pages in a row needed no correction."
