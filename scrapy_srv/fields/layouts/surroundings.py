"""The text around a place, found by a short walk from it."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from scrapy_srv.fields.layouts.places import ELEMENT, JSON, LINE, TEXT, Place, View, matcher
from scrapy_srv.page import Element, text_of
from scrapy_srv.page.flow import HEADINGS
from scrapy_srv.page.names import names_of

MAX_STEPS = 24
MAX_LABEL_LENGTH = 48
COLONS = (":", "：")

# A short number after a word is part of a label, as in "ISBN-13". Others are counts or values.
_WORD = re.compile(r"[^\W\d_]+(?:[ -]?\d\d?(?=\s*(?:[:：]|$)))?")
_PLURAL = re.compile(r"(?<=\w\w\w)(?<![su]) ?s\b")
_ALPHANUMERIC = re.compile(r"[^\W_]")


def as_label(text: str) -> str:
    """A text's words in lower case and the singular, or nothing if it is too long to be a label."""
    if len(text) > 40 * MAX_LABEL_LENGTH:
        return ""
    label = _PLURAL.sub("", " ".join(_WORD.findall(text.casefold())))
    return label if len(label) <= MAX_LABEL_LENGTH else ""


def _texts_before(
    parent: Element, after: Element | None, view: View
) -> Iterator[tuple[str | None, Element]]:
    """Text nodes backwards, with their holders, from the one that follows `after` in `parent`."""
    while True:
        if after is None:
            yield parent.text, parent
            above = parent.getparent()
            if above is None:
                return
            parent, after = above, parent.getprevious()
        else:
            yield after.tail, parent
            if isinstance(after.tag, str) and not view.is_unseen(after):
                parent, after = after, next(after.iterchildren(reversed=True), None)
            else:
                after = after.getprevious()


def text_before(place: Place) -> tuple[str, Element | None]:
    """The last text with a letter or digit before a place, marks after it included."""
    element = place.element
    if place.kind == LINE and place.index:
        return place.view.places([element], LINE)[place.index - 1].text, element
    after = place.after if place.kind == TEXT else None
    texts = islice(_texts_before(element, after, place.view), 1, MAX_STEPS)
    marks = ""
    for text, holder in texts:
        if text and not text.isspace():
            if _ALPHANUMERIC.search(text):
                return text + marks, holder
            marks = text + marks
    return "", None


def is_labelled(place: Place) -> bool:
    """Whether the text before a place is marked up or punctuated as its label."""
    text, holder = text_before(place)
    if holder is None or not as_label(text):
        return False
    if text.rstrip().endswith(COLONS) or place.text.startswith(COLONS):
        return True
    for element in (holder, *islice(holder.iterancestors(), 2)):
        if element.tag in ("th", "dt", "label") or "label" in element.get("class", "").lower():
            return True
        if element.tag == "td" and place.view.rank(element) == 0:
            cell = element.getnext()
            return any(cell is above for above in (place.element, *place.element.iterancestors()))
    return False


def label_reach(place: Place) -> int:
    """How many levels above a place is the first element that also holds the text before it."""
    holder = text_before(place)[1]
    around = set() if holder is None else {holder, *holder.iterancestors()}
    steps = enumerate(chain([place.element], place.element.iterancestors()))
    return next((level for level, step in steps if step in around), 0)


def cell_around(element: Element) -> Element | None:
    steps = (element, *islice(element.iterancestors(), 2))
    return next((step for step in steps if step.tag in ("td", "th")), None)


def columns_of(place: Place) -> range:
    """The columns of the table cell that holds a place. One that fills its row is in none."""
    cell = cell_around(place.element)
    spot = None if cell is None else place.view.grid_cell(cell)
    return range(0) if spot is None or spot.fills_row else spot.columns


def column_headers(place: Place) -> list[str]:
    """The headers over the table cell that holds a place."""
    cell = cell_around(place.element)
    spot = None if cell is None or cell.tag == "th" else place.view.grid_cell(cell)
    if spot is None or spot.fills_row or not spot.rows.start:
        return []
    headers = (spot.grid.get((0, column)) for column in spot.columns)
    found = [header for header in headers if header is not None and _is_header(header)]
    return [as_label(own.text) for own in place.view.places(found, ELEMENT)]


def _is_header(cell: Element) -> bool:
    row = cell.getparent()
    return row is not None and next(row.iterchildren("td"), None) is None


def _heading_in(element: Element) -> Element | None:
    """The element if it is a heading, or the heading that it wraps."""
    if element.tag in HEADINGS:
        return element
    children = list(islice(element, 3))
    is_wrapper = 0 < len(children) < 3 and all(c.tag in ("a", "span") for c in children[1:])
    return children[0] if is_wrapper and children[0].tag in HEADINGS else None


def headings_over(view: View, element: Element) -> tuple[str, ...]:
    """The headings among an element's earlier siblings whose sections it is in."""
    parent = element.getparent()
    if parent is not None and element not in view.headings:
        open_sections: dict[str, str] = {}
        labels: tuple[str, ...] = ()
        for sibling in parent:
            view.headings[sibling] = labels
            if (heading := _heading_in(sibling)) is not None:
                level = heading.tag
                open_sections = {tag: text for tag, text in open_sections.items() if tag < level}
                open_sections[level] = as_label(text_of(heading))
                labels = tuple(filter(None, open_sections.values()))
    return view.headings.get(element, ())


def count_twins(place: Place) -> int:
    """How many blocks have a place's run of tags and classes. A listing has many."""
    if place.in_json:
        return len(place.view.json_paths[place.json.path]) if place.kind == JSON else 1
    return len({twin.getparent() for twin in twins_of(place)})


def twins_of(place: Place) -> list[Element]:
    steps = [place.element, *islice(place.element.iterancestors(), 5)]
    found = [steps.pop()]
    for step in reversed(steps):
        tag = matcher(step.tag)
        children = [child for parent in found for child in parent.iterchildren(tag)]
        if len(children) > 1:
            names = names_of(step)
            children = list(islice((c for c in children if c is step or names_of(c) == names), 60))
        found = children
    return found
