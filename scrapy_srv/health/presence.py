"""Whether a page still has a known value, however it spells it."""

import re
from functools import cached_property
from itertools import islice

from scrapy_srv.page import Page
from scrapy_srv.page.declared import declarations
from scrapy_srv.values.base import Excerpt, Offsets
from scrapy_srv.values.choices import Choice
from scrapy_srv.values.forms import FORMS, Form, Scalar
from scrapy_srv.values.matching import Haystack, is_boundary, value_key
from scrapy_srv.values.rendered import Pairs, RenderedForm
from scrapy_srv.values.sales import is_superseded

MAX_DECLARED = 2000
MAX_DATA = 5000

_NUMBER = re.compile(r"\d{1,12}(?:\.\d{1,6})?", re.ASCII)
_PRICE_KEYS = ("price", "og:price:amount", "product:price:amount")


class Presence:
    """Looks for known values in one page. If they are `scripted`, its data counts as shown."""

    def __init__(self, page: Page, *, scripted: bool = False) -> None:
        self.page = page
        self.shows_data = scripted or page.json is not None
        self._mentions: dict[Form, dict[str, list[Offsets]]] = {}
        self._data: dict[Form, set[str]] = {}

    def places(self, form: Form, value: Scalar) -> list[Offsets]:
        """The offsets of the value in the page's visible text."""
        if isinstance(own := FORMS[form], RenderedForm):
            value = own.shown(str(value), self.page)
        if not own.typed:
            found = self._visible.find(str(value))
            return [span for span in found if all(map(self._is_edge, span))]
        if form not in self._mentions:
            self._mentions[form] = own.find(Excerpt.visible(self.page))
        return self._mentions[form].get(value_key(value), [])

    def shows(self, form: Form, value: Scalar) -> bool:
        """A choice is in the user's own words, so no page shows it. A pair is one line of them."""
        if isinstance(FORMS[form], Choice):
            return False
        if isinstance(FORMS[form], Pairs):
            name, _, text = str(value).partition("\t")
            return self.shows("text", text) and (self.shows_data or self.shows("text", name))
        is_visible = value in self._links if form == "url" else bool(self.places(form, value))
        return is_visible or (self.shows_data and self.has_in_data(form, value))

    def holds(self, form: Form, value: Scalar) -> bool:
        """Whether the value is shown, or is the whole of something that the page tells machines."""
        if isinstance(FORMS[form], Choice):
            return False
        return self.shows(form, value) or self.has_in_data(form, value)

    def has_in_data(self, form: Form, value: Scalar) -> bool:
        form = form if form == "url" or FORMS[form].typed else "text"
        if form not in self._data:
            texts = (it for it in self._data_texts if form == "text" or len(it) < MAX_DECLARED)
            values = (FORMS[form].read(Excerpt(it, self.page, declared=True)) for it in texts)
            self._data[form] = {value_key(it) for it in values if it is not None}
        return value_key(value) in self._data[form]

    @cached_property
    def data_numbers(self) -> list[float]:
        numbers = (float(text) for text in self._data_texts if _NUMBER.fullmatch(text))
        return list(dict.fromkeys(numbers))

    @cached_property
    def _data_texts(self) -> list[str]:
        values = islice(self.page.data.values(), MAX_DATA)
        texts = [it.text for it in declarations(self.page)] + [it.text for it in values]
        return list(dict.fromkeys(texts))

    def is_superseded(self, span: Offsets) -> bool:
        """Whether the amount at one of `places` is shown as other than the price to pay."""
        return is_superseded(Excerpt.visible(self.page), span[0])

    @cached_property
    def declared_prices(self) -> set[Scalar | None]:
        prices = (it.text for it in declarations(self.page) if it.key in _PRICE_KEYS)
        return {FORMS["number"].read(Excerpt(it[:40], self.page, declared=True)) for it in prices}

    def _is_edge(self, offset: int) -> bool:
        flow = self.page.flow
        return is_boundary(flow.text, offset) or flow.starts[flow.node_at(offset)] == offset

    @cached_property
    def _visible(self) -> Haystack:
        return Haystack(self.page.flow.text)

    @cached_property
    def _links(self) -> set[str | None]:
        hrefs = {element.get(name) for element in self.page.iter() for name in ("href", "src")}
        return {self.page.resolve(href) for href in hrefs if href}
