"""Labels that no source has, taken from a page's own metadata where that is borne out."""

import re
from collections.abc import Callable, Mapping
from itertools import islice, pairwise
from typing import Any

from scrapy_srv.page import Page
from scrapy_srv.page.declared import declarations
from scrapy_srv.page.pairs import pairs_in
from scrapy_srv.values import forms
from scrapy_srv.values.matching import words_of

MIN_BODY_WORDS = 100
MIN_SHOWN = 0.97
"""The share of a declared body's pairs of words that the page must show."""
DESCRIPTION_LENGTHS = range(60, 1000)

_DESCRIPTIONS = (("Product.description",), ("ProductGroup.description",))
_SPECS = re.compile("spec(?!ial)|attribute|charact|techn|param|propert|product.?details", re.I)


def published(page: Page, labels: Mapping[str, Any]) -> str | None:
    """The declared time of publication, if it is on the labelled day and is no bare midnight."""
    for key, text in declarations(page):
        if key in ("article:published_time", "datepublished"):
            moment = str(forms.read("datetime", text, page))
            if moment[:10] == labels.get("date") and "T00:00:00" not in moment:
                return moment
    return None


def body(page: Page, labels: Mapping[str, Any]) -> str | None:
    """The declared text of an article, if the page shows it."""
    text = max(
        (own for key, own in declarations(page) if key == "articlebody"), key=len, default=""
    )
    words, shown = words_of(text), words_of(page.flow.text)
    if len(words) < MIN_BODY_WORDS:
        return None
    pairs = set(pairwise(words))
    return text if len(pairs.intersection(pairwise(shown))) >= MIN_SHOWN * len(pairs) else None


def currency(page: Page, labels: Mapping[str, Any]) -> str | None:
    """The code of the labelled sign, if the page tells which it is."""
    code = forms.read("currency", labels.get("currency") or "", page)
    return str(code) if code else None


def description(page: Page, labels: Mapping[str, Any]) -> str | None:
    """A product's declared description, unless it is only its name or a slogan."""
    texts = (own.text for own in page.json_values if own.path in _DESCRIPTIONS)
    text = next(texts, "")
    return text if len(text) in DESCRIPTION_LENGTHS and text != labels.get("name") else None


def specs(page: Page, labels: Mapping[str, Any]) -> dict[str, str] | None:
    """The largest table whose markup calls it a product's specification."""
    tables = (
        pairs_in(table, page.flow)
        for table in page.iter("table", "dl", "ul")
        if any(
            map(
                _SPECS.search,
                (own.get("class", "") for own in (table, *islice(table.iterancestors(), 3))),
            )
        )
    )
    return max((pairs for pairs in tables if len(pairs) > 2), key=len, default=None)


DECLARED: dict[str, Callable[[Page, Mapping[str, Any]], object]] = {
    read.__name__: read for read in (body, currency, description, published, specs)
}
