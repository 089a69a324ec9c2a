"""Whether a page still has a known value, however it spells it."""

from functools import cached_property

from scrapy_srv.page import Page
from scrapy_srv.values.forms import CONVENTIONS, Form, Scalar, mentions, read
from scrapy_srv.values.matching import Haystack, fold, is_boundary
from scrapy_srv.values.split_numbers import parted


class Presence:
    """Looks for known values in one page."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._readings: dict[Form, dict[Scalar | None, list[tuple[int, int]]]] = {}

    def places(self, form: Form, value: Scalar) -> list[tuple[int, int]]:
        """The offsets of the value in the page's visible text."""
        if form in CONVENTIONS:
            return self._read(form).get(value, [])
        found = self._visible.find(str(value))
        return [span for span in found if all(map(self._is_edge, span))]

    def shows(self, form: Form, value: Scalar) -> bool:
        return value in self._links if form == "url" else bool(self.places(form, value))

    def holds(self, form: Form, value: Scalar) -> bool:
        """Whether the value is visible, or is the whole of a meta tag or a JSON-LD value."""
        if self.shows(form, value):
            return True
        hidden = [*self.page.meta.values(), *(it.text for it in self.page.json_values)]
        if form == "text":
            return fold(str(value)) in map(fold, hidden)
        return any(read(form, text, self.page) == value for text in hidden if len(text) < 2000)

    def _read(self, form: Form) -> dict[Scalar | None, list[tuple[int, int]]]:
        """Where each number, or each date, is, in any convention."""
        if form not in self._readings:
            text, found = self.page.flow.text, self._readings.setdefault(form, {})
            for start, end in mentions(form, text):
                whole = parted(self.page.flow, start, end) if form == "number" else None
                spelling = whole.spelling if whole else text[start:end]
                for value in {read(form, spelling, self.page, way) for way in CONVENTIONS[form]}:
                    found.setdefault(value, []).append((start, end))
        return self._readings[form]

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
