"""A place's text as a reader takes it, where markup strikes a figure out or parts it."""

import re

from scrapy_srv.fields.layouts.places import ELEMENT, LINE, TEXT, Place
from scrapy_srv.page import Element, Flow
from scrapy_srv.page.flow import BLOCKS, STRUCK_TAGS
from scrapy_srv.values.split_numbers import spelled

_SHORT = 80
_LONG = 2000
_DIGIT = re.compile(r"\d")
_STARTS_WITH_CENTS = re.compile(r"\s*[.,€]?\d\d")


def current_text(place: Place) -> str:
    """A short text without the figure that is struck out beside another, as in a sale."""
    flow = _without_struck(place)
    return flow.text if flow else place.text


def amounts_text(place: Place) -> str:
    """The current text, with its parted numbers in plain spelling."""
    text, element, view = place.text, place.element, place.view
    if place.kind not in (ELEMENT, LINE, TEXT) or len(text) > _LONG:
        return text
    if flow := _without_struck(place):
        return spelled(flow, 0, len(flow.text))
    if (cents := _digits_after(place)) is not None and cents in view.page.flow.spans:
        flow = view.page.flow
        end = flow.ends[flow.node_at(flow.spans[cents][0]) - 1]
        if flow.text.endswith(text, 0, end):
            return spelled(flow, end - len(text), end)
    if place.kind == TEXT or not _has_children(element):
        return text
    if element not in view.amount_lines:
        view.amount_lines[element] = spelled(*view.flow(element)).split("\n")
    lines = view.amount_lines[element]
    return lines[place.index] if place.kind == LINE else "\n".join(lines)


def _without_struck(place: Place) -> Flow | None:
    if place.kind != ELEMENT or len(place.text) > _SHORT or not len(place.element):
        return None
    struck = frozenset(place.element.iterdescendants(*STRUCK_TAGS))
    flow = Flow([place.element], struck) if struck else None
    return flow if flow and _DIGIT.search(flow.text) else None


def _digits_after(place: Place) -> Element | None:
    """The next element, if it may hold this place's cents. Only then is the whole page read."""
    if place.kind == LINE or not place.text[-1:].isdecimal():
        return None
    if place.kind == TEXT and _has_children(place.element):
        after = place.ahead
    else:
        after = None if (place.element.tail or "").strip() else place.element.getnext()
    if after is None or after.tag in BLOCKS:
        return None
    return after if _STARTS_WITH_CENTS.match(after.text or "") else None


def _has_children(element: Element) -> bool:
    """`len` counts every child, which would be quadratic over an element's lines."""
    return next(iter(element), None) is not None
