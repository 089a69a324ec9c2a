"""Labels that no source has, taken from a page's own metadata where that is borne out."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

from scrapy_srv.page import Page
from scrapy_srv.page.declared import declarations
from scrapy_srv.values import forms
from scrapy_srv.values.matching import words_of

MIN_BODY_WORDS = 100
MIN_SHOWN = 0.97
"""The share of a declared body's pairs of words that the page must show."""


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


DECLARED: dict[str, Callable[[Page, Mapping[str, Any]], str | None]] = {
    "body": body,
    "published": published,
}
