"""Whether a page gives an item that another page gave. In doubt, it is a new one."""

from hashlib import blake2b
from itertools import islice
from typing import Any

from scrapy_srv.model.result import Result
from scrapy_srv.navigation.links import page_key
from scrapy_srv.page import Page
from scrapy_srv.values.matching import fold


class SeenItems:
    """Equal values are not enough, since a model may read only a price. The page must agree."""

    def __init__(self) -> None:
        self._first: dict[bytes, str] = {}
        self._records: set[bytes] = set()

    def original_of(self, key: str, page: Page, result: Result) -> str | None:
        """The key of the page that gave this item first, or None after noting it as new."""
        values = dict(result.item or {"images": result.images})
        values.pop("next_page", None)
        lists = [values.pop(name) for name in list(values) if _is_records(values[name])]
        records = {digest(record) for own in lists for record in own}
        name, canonical = _name(page, values), canonical_of(page)
        marks = [digest(values, page.json or page.flow.text)]
        if name or (records and not any(values.values())):
            marks.append(digest(values))
        if name and canonical:  # A variant has other values, but is the same product.
            marks.append(digest(name, canonical))
        original = next((self._first[mark] for mark in marks if mark in self._first), None)
        if original and records <= self._records:
            return original
        self._records |= records
        for mark in marks:
            self._first.setdefault(mark, key)
        return None


def canonical_of(page: Page) -> str | None:
    """The key of the URL that a page declares as its own."""
    hrefs = (it.get("href") for it in page.iter("link") if it.get("rel") == "canonical")
    url = page.resolve(href) if (href := next(hrefs, None)) else None
    return page_key(url) if url else None


def digest(*parts: object) -> bytes:
    return blake2b(repr(parts).encode(), digest_size=10).digest()


def _is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _name(page: Page, values: dict[str, Any]) -> str | None:
    """The value that is the page's heading, if one is."""
    headings = {fold("".join(map(str, it.itertext()))) for it in islice(page.iter("h1", "h2"), 5)}
    texts = (value for value in values.values() if isinstance(value, str))
    return next((text for text in texts if text and fold(text) in headings), None)
