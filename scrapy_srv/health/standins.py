"""Telling the pages that stand in for content, block pages and soft 404s, from redesigned ones."""

import re
from collections import deque
from itertools import islice

from scrapy_srv.page import Page

_BLOCKED = re.compile(
    r"captcha|access denied|unusual traffic|too many requests|just a moment|attention required"
    r"|are you (a )?(human|robot)|robot check|checking your browser"
)
_GONE = re.compile(r"\b(error|page) 404\b|^404\b|not found|no longer (available|exists)")
_WORD = re.compile(r"[^\W\d]+")
FEW_LINKS = 5
ALIKE = 0.8


class StandIns:
    """Judges the pages of one site that gave few values or none.

    A redesign leaves pages unlike each other. A stand-in says the same thing at every URL, within
    the site's own menus if the page is gone, and without them if the crawler is blocked.
    """

    def __init__(self) -> None:
        self._earlier: deque[tuple[str, frozenset[int]]] = deque(maxlen=5)

    def kind(self, page: Page) -> str | None:
        """`blocked`, `gone`, or None for a page that seems to have content of its own."""
        if page.json is not None:
            return self._kind_of_json(page.json)
        heading = next((str(h1.xpath("string()")) for h1 in page.iter("h1")), "")
        headline = f"{page.title} {heading}".casefold()[:500]
        words = frozenset(map(hash, _WORD.findall(page.flow.text[:20_000])))
        repeated = any(
            headline == other_headline and len(words & other) >= ALIKE * len(words | other)
            for other_headline, other in self._earlier
        )
        self._earlier.append((headline, words))
        bare = len(list(islice(page.iter("a"), FEW_LINKS))) < FEW_LINKS
        if _GONE.search(headline):
            return "gone"
        if _BLOCKED.search(headline) or (bare and repeated):
            return "blocked"
        return "gone" if repeated else None

    def _kind_of_json(self, body: str) -> str | None:
        """The same body at several URLs is an error message."""
        repeated = (body[:500], digest := frozenset([hash(body)])) in self._earlier
        self._earlier.append((body[:500], digest))
        if not repeated:
            return None
        return "blocked" if _BLOCKED.search(body[:500].casefold()) else "gone"
