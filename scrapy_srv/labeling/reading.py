"""Read the value that a click, a selection or typed text stands for."""

from dataclasses import dataclass

from scrapy_srv.errors import ExamplesError
from scrapy_srv.page import Element, Page, collapse, text_of
from scrapy_srv.page.pictures import find_pictures
from scrapy_srv.values.forms import Form, Scalar, read
from scrapy_srv.values.matching import Haystack
from scrapy_srv.values.split_numbers import spelled_in

_VALUE_ATTRIBUTES = ("datetime", "content", "value", "alt", "title", "aria-label")
_WANTED = {"text": "text", "number": "number", "date": "full date", "url": "link or image"}


@dataclass(frozen=True)
class Cell:
    """A value, the element that holds it, and the part of that element's text that spells it."""

    value: Scalar
    element: Element | None = None
    text: str | None = None


Rows = list[list[Cell | None]]
"""A field's answer, whatever its shape: a row for each value or record, and none if absent."""


def read_pick(page: Page, form: Form, element: Element, selected: str | None = None) -> Cell:
    if cell := cell_at(page, form, element, selected):
        return cell
    shown = collapse(selected or text_of(element))
    raise ExamplesError(f"There is no {_WANTED[form]} in {repr(shown[:60]) if shown else 'that'}.")


def read_typed(page: Page, form: Form, typed: str, element: Element | None) -> Cell:
    """The element that was picked before stays the value's place only if it shows the value."""
    value = read(form, collapse(typed), page, "." if form == "number" else "")
    if value is None:
        raise ExamplesError(f"{typed!r:.60} is no {_WANTED[form]}.")
    if element is not None and form == "text" and _as_written(element, typed) is None:
        element = None
    return Cell(value, element)


def cell_at(page: Page, form: Form, element: Element, selected: str | None = None) -> Cell | None:
    if form == "url":
        return _address_at(page, element)
    # The browser's selection has no white space between blocks, so take the page's own spelling.
    text = (_as_written(element, selected) or collapse(selected)) if selected else text_of(element)
    spelling = spelled_in(page.flow, element, text) if form == "number" else text
    if (value := read(form, spelling, page)) is not None:
        return Cell(value, element, text if selected else None)
    for name in () if selected else _VALUE_ATTRIBUTES:
        if (value := read(form, collapse(element.get(name) or ""), page)) is not None:
            return Cell(value, element)
    return None


def _as_written(element: Element, wanted: str) -> str | None:
    text = text_of(element)
    if (exact := collapse(wanted)) in text:
        return exact
    return next((text[start:end] for start, end in Haystack(text).find(wanted)), None)


def _address_at(page: Page, element: Element) -> Cell | None:
    if element.tag == "img":
        shown = (picture for picture in find_pictures(page) if element in picture.elements)
        if picture := next(shown, None):
            return Cell(picture.url, element)
    for link in [*element.iterancestors("a"), *element.iter("a")]:
        if url := read("url", link.get("href") or "", page):
            return Cell(url, link)
    return None
