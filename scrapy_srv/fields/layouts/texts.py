"""A place's text as a reader takes it, where markup strikes a figure out or parts it."""

import re
from itertools import islice

from scrapy_srv.fields.layouts.places import ELEMENT, LINE, TEXT, Place
from scrapy_srv.page import Element, Flow
from scrapy_srv.page.flow import BLOCKS
from scrapy_srv.values.base import Excerpt
from scrapy_srv.values.prices import may_have_role, role_in_markup, role_in_text, role_of_element
from scrapy_srv.values.split_numbers import spelled

_SHORT = 80
_LONG = 2000
_OFFER_LEVELS, _OFFER_NODES = 3, 24
_DIGIT = re.compile(r"\d")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_MARKS = re.compile("[.,]")
_STARTS_WITH_CENTS = re.compile(r"\s*[.,€]?\d\d")


def current_text(place: Place) -> str:
    """A short text without the figure that is struck out beside another, as in a sale."""
    text = place.text
    flow = _without_struck(place) if len(text) <= _SHORT else None
    return flow.text if flow else text


def amounts_text(place: Place, former: bool) -> str:
    """The current text, or all of it if `former`, with its parted numbers in plain spelling."""
    text, element, view = place.text, place.element, place.view
    if not place.is_shown or len(text) > _LONG:
        return text
    if not former and (flow := _without_struck(place)):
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


def offer_around(place: Place, text: str) -> tuple[Excerpt, int] | None:
    """The few elements around an amount, and its offset, if they may show that it is no price."""
    digit = _DIGIT.search(text)
    if not place.is_shown or digit is None or len(text) > _SHORT:
        return None
    box, content = place.element, text
    for ancestor in islice(box.iterancestors(), _OFFER_LEVELS):
        texts = [*islice(ancestor.itertext(), _OFFER_NODES + 1)]
        if len(texts) > _OFFER_NODES:
            break
        box, content = ancestor, "".join(map(str, texts))
    if not role_in_markup(place.element) and _is_plain(" ".join(content[:_LONG].split()), text):
        return None
    flow = Flow([box], reveals=place.view.page.reveals)
    low, high = flow.spans.get(place.element, (0, 0))
    at = flow.text.find(text, low, high)
    return None if at < 0 else (Excerpt(flow.text, place.view.page, flow=flow), at + digit.start())


def _is_plain(content: str, text: str) -> bool:
    """A quick test that no word gives an amount a role, and that no lower one is next to it."""
    start = content.find(text)
    end = start + len(text)
    if start < 0 or may_have_role(text) or role_in_text(content, start, end):
        return False
    near = _FIGURE.findall(content, max(0, start - 14), end + 14)
    return len(near) == 1 or (
        len({*map(_decimals, near)}) == 1 and _size(text) == min(map(_size, near))
    )


def _decimals(figure: str) -> bool:
    return figure[-3:-2] in (".", ",")


def _size(text: str) -> int:
    figure = _FIGURE.search(text)
    return int(_MARKS.sub("", figure[0])) if figure else 0


def _without_struck(place: Place) -> Flow | None:
    if (
        place.kind != ELEMENT
        or len(place.text) > _SHORT
        or not len(place.element)
        or not _DIGIT.search(place.text)
    ):
        return None
    inside = islice(place.element.iterdescendants("*"), _SHORT)
    struck = frozenset(element for element in inside if role_of_element(element) == "former")
    flow = Flow([place.element], struck, reveals=place.view.page.reveals) if struck else None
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
