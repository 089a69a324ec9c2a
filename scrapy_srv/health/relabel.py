"""Turning remembered values into labels for a site's new pages, where that is safe."""

import re
from dataclasses import dataclass
from typing import Any, Self

from scrapy_srv.health.memory import Entry, is_amount
from scrapy_srv.health.presence import Presence
from scrapy_srv.health.traits import columns
from scrapy_srv.model.model import Model
from scrapy_srv.page import Page
from scrapy_srv.values.forms import Form, Scalar, mentions
from scrapy_srv.values.money import CURRENCY
from scrapy_srv.values.numerals import read_number
from scrapy_srv.values.prices import is_former

NEARBY = 40
_FORMER = r"was|old|before|previous\w*|former\w*|original\w*|regular|list|rrp|msrp|compare"
_FORMER_NAME = re.compile(
    rf"(?<![a-z])(?:(?:{_FORMER})[-_]?price|was|old|strike|line-through)", re.I
)
_FORMER_WORDS = re.compile(rf"\b(?:{_FORMER})(?: price| at)?\W{{0,4}}$", re.I)
_MONEY = re.compile(rf"{CURRENCY}|\d[.,]\d\d(?!\d)")


@dataclass(frozen=True)
class Case:
    """A new page. `labels` has the remembered values that it still holds as its own."""

    page: Page
    html: str
    remembered: dict[str, Any]
    labels: dict[str, Any]

    @classmethod
    def of(cls, url: str, html: str, entry: Entry, model: Model) -> Self:
        presence = Presence(Page.of(html, url))
        remembered = {name: value for name, value in entry["item"].items() if name in model.fields}
        labels = {
            name: value
            for name, value in remembered.items()
            if all(
                presence.holds(spec.form, scalar)
                and not _is_superseded(presence, spec.form, scalar)
                for _, spec, scalars in columns(model.fields[name], value)
                for scalar in scalars
            )
        }
        return cls(presence.page, html, remembered, labels)

    @property
    def present(self) -> set[str]:
        return {name for name, label in self.labels.items() if label not in (None, [])}

    def example(self, fields: set[str]) -> dict[str, Any]:
        """That the old model found no value proves nothing, so only values are taught."""
        labels = {name: self.labels[name] for name in self.labels if name in fields & self.present}
        return {"url": self.page.url, "html": self.html, "fields": labels}


def _is_superseded(presence: Presence, form: Form, value: Scalar) -> bool:
    """Whether an amount is shown only as a former one, which would teach the wrong place."""
    if not is_amount(form, value):
        return False
    places = presence.places(form, value)
    page = presence.page
    return bool(places) and all(_is_marked(page, at[0]) or _is_undercut(page, *at) for at in places)


def _is_marked(page: Page, start: int) -> bool:
    holder = page.flow.holders[page.flow.node_at(start)]
    around = [element for element in (holder, holder.getparent()) if element is not None]
    names = " ".join(it.get(name, "") for it in around for name in ("class", "id", "style"))
    return (
        is_former(page.flow, start, start)
        or bool(_FORMER_NAME.search(names))
        or bool(_FORMER_WORDS.search(page.flow.text[max(start - NEARBY, 0) : start]))
    )


def _is_undercut(page: Page, start: int, end: int) -> bool:
    """Whether a price stands beside one that could be its sale price, in any language."""
    text = page.flow.text
    own = _prices(text[max(start - 2, 0) : end + 2])
    near = _prices(text[max(start - NEARBY, 0) : end + NEARBY])
    return any(price / 2 <= other < price for price in own for other in near)


def _prices(text: str) -> list[float]:
    return [
        read_number(text[start:end]) or 0
        for start, end in mentions("number", text)
        if _MONEY.search(text[max(start - 2, 0) : end + 2])
    ]
