"""Read the value that a click, a selection or typed text stands for, as its form would."""

from dataclasses import dataclass
from itertools import islice

from scrapy_srv.errors import ExamplesError
from scrapy_srv.labeling.data_tree import data_at, is_data, value_near
from scrapy_srv.labeling.messages import CellValue
from scrapy_srv.page import Element, Page, collapse, text_of
from scrapy_srv.page.pairs import MAX_LEVELS, pairs_in
from scrapy_srv.page.pictures import find_pictures
from scrapy_srv.values.base import Excerpt, Scalar
from scrapy_srv.values.forms import FORMS, Form, read
from scrapy_srv.values.matching import Haystack
from scrapy_srv.values.rendered import RenderedForm, read_pairs, whole_table
from scrapy_srv.values.split_numbers import spelled_in

_VALUE_ATTRIBUTES = ("datetime", "content", "value", "alt", "title", "aria-label")


@dataclass(frozen=True)
class Cell:
    """A value, the element that holds it, and the part of that element's text that spells it."""

    value: CellValue
    element: Element | None = None
    text: str | None = None


Rows = list[list[Cell | None]]
"""A field's answer, whatever its shape: a row for each value or record, and none if absent."""


def read_pick(page: Page, form: Form, element: Element, selected: str | None = None) -> Cell:
    if cell := cell_at(page, form, element, selected):
        return cell
    shown = collapse(selected or text_of(element))
    where = repr(shown[:60]) if shown else "that"
    advice = " Choose Yes or No on the right." * (form == "boolean")
    raise ExamplesError(f"There is no {FORMS[form].noun} in {where}.{advice}")


def read_typed(page: Page, form: Form, typed: str, element: Element | None) -> Cell:
    """The element that was picked before stays the value's place only if it shows the value."""
    value: CellValue | None
    if form == "pairs":
        pairs = (line.partition(": ")[::2] for line in map(collapse, typed.splitlines()))
        value = {name: text for name, text in pairs if name and text} or None
    elif isinstance(FORMS[form], RenderedForm):
        value = typed.strip() or None
    else:
        value = _read(page, form, collapse(typed), "." if form == "number" else "")
    if value is None:
        raise ExamplesError(f"{typed!r:.60} is no {FORMS[form].noun}.")
    if element is not None and form == "text" and _as_written(element, typed) is None:
        element = None
    return Cell(value, element)


def cell_at(page: Page, form: Form, element: Element, selected: str | None = None) -> Cell | None:
    in_data, kind = is_data(page, element), FORMS[form]
    element = value_near(element) if in_data else element
    if form == "pairs":
        return _pairs_at(page, element)
    if form == "url" and not in_data:
        return _address_at(page, element)
    # The browser's selection has no white space between blocks, so take the page's own spelling.
    text = (_as_written(element, selected) or collapse(selected)) if selected else text_of(element)
    value: Scalar | None
    if isinstance(kind, RenderedForm):
        value = kind.render(collapse(text), data_at(element) if in_data else element, page) or None
    elif in_data and form != "choice":
        value = kind.read(Excerpt(text, page, declared=True))
    else:
        value = _read(
            page, form, spelled_in(page.flow, element, text) if form == "number" else text
        )
    if value is not None:
        return Cell(value, element, text if selected else None)
    for name in () if selected else _VALUE_ATTRIBUTES:
        if (value := _read(page, form, collapse(element.get(name) or ""))) is not None:
            return Cell(value, element)
    return None


def _read(page: Page, form: Form, text: str, convention: str = "") -> Scalar | None:
    """A choice is any words at all: what shows it is for training to find."""
    return read("text" if form == "choice" else form, text, page, convention)


def _as_written(element: Element, wanted: str) -> str | None:
    """The plain view shows hidden text too."""
    for text in (text_of(element, reveals) for reveals in (False, True)):
        if (exact := collapse(wanted)) in text:
            return exact
        for start, end in Haystack(text).find(wanted):
            return text[start:end]
    return None


def _pairs_at(page: Page, element: Element) -> Cell | None:
    """The nearest table or list around an element, or else the one pair that it is part of."""
    around = (element, *islice(element.iterancestors(), MAX_LEVELS))
    if is_data(page, element):
        tables = ((read_pairs(text), it) for it in around if (text := it.get("pairs")))
    else:
        tables = ((pairs_in(table), table) for table in map(whole_table, around))
    single = None
    for pairs, table in tables:
        if len(pairs) > 1:
            return Cell(pairs, table)
        single = single or (Cell(pairs, table) if pairs else None)
    return single


def _address_at(page: Page, element: Element) -> Cell | None:
    if element.tag == "img":
        shown = (picture for picture in find_pictures(page) if element in picture.elements)
        if picture := next(shown, None):
            return Cell(picture.url, element)
    for link in [*element.iterancestors("a"), *element.iter("a")]:
        if url := read("url", link.get("href") or "", page):
            return Cell(url, link)
    return None
