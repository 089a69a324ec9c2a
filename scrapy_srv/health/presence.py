"""Whether a page still has a known value, however it spells it."""

from functools import cached_property

from scrapy_srv.page import Page
from scrapy_srv.page.declared import declarations
from scrapy_srv.values.base import Excerpt, Offsets
from scrapy_srv.values.forms import FORMS, Form, Scalar
from scrapy_srv.values.matching import Haystack, fold, is_boundary, value_key
from scrapy_srv.values.sales import is_superseded

MAX_DECLARED = 2000

_PRICE_KEYS = ("price", "price:amount")


class Presence:
    """Looks for known values in one page."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._mentions: dict[Form, dict[str, list[Offsets]]] = {}

    def places(self, form: Form, value: Scalar) -> list[Offsets]:
        """The offsets of the value in the page's visible text."""
        if not FORMS[form].typed:
            found = self._visible.find(str(value))
            return [span for span in found if all(map(self._is_edge, span))]
        if form not in self._mentions:
            self._mentions[form] = FORMS[form].find(Excerpt.visible(self.page))
        return self._mentions[form].get(value_key(value), [])

    def shows(self, form: Form, value: Scalar) -> bool:
        return value in self._links if form == "url" else bool(self.places(form, value))

    def holds(self, form: Form, value: Scalar) -> bool:
        """Whether the value is visible, or is the whole of something that the page declares."""
        if self.shows(form, value):
            return True
        texts = [text for _, text in declarations(self.page)]
        if form == "text":
            return fold(str(value)) in map(fold, texts)
        excerpts = (Excerpt(t, self.page, declared=True) for t in texts if len(t) < MAX_DECLARED)
        return value in map(FORMS[form].read, excerpts)

    def is_superseded(self, span: Offsets) -> bool:
        """Whether the amount at one of `places` is shown as other than the price to pay."""
        return is_superseded(Excerpt.visible(self.page), span[0])

    @cached_property
    def declared_prices(self) -> set[Scalar | None]:
        prices = (it.text for it in declarations(self.page) if it.key.endswith(_PRICE_KEYS))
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
