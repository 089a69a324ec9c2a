"""Numbers that markup parts: the cents of `19<sup>50</sup>`, the footnote of `19.50<sup>1</sup>`.

The visible text runs their digits together, so they are spelled anew before they are read.
"""

import re
from typing import NamedTuple

from scrapy_srv.page import Element, Flow
from scrapy_srv.page.names import element_words
from scrapy_srv.values.money import CURRENCY
from scrapy_srv.values.numerals import euro_cents, numerals

_WHOLE = re.compile(r"[-−]?(?:\d+|[1-9]\d{0,2}(?:[ .,'’]\d{3})+)")
_CENTS = re.compile(r"\d\d(?![.,]\d)\D{0,4}")
"""Perhaps with a unit, as in `50 zł`."""
_CENTS_WORDS = frozenset({"cent", "cents", "decimal", "decimals", "fraction"})
_DECIMALS = re.compile(r"[.,]\d\d(?![.,]?\d)")
_PHRASE = re.compile(r"\d[\d.,]{0,24} [^\W\d]{4}")
_SIGN_BEFORE = re.compile(rf"{CURRENCY} ?$")
_SIGN_AFTER = re.compile(rf" ?{CURRENCY}")


class Parted(NamedTuple):
    spelling: str
    end: int


def parted(flow: Flow, start: int, end: int, limit: int | None = None) -> Parted | None:
    """The number mentioned at these offsets, if a reader takes it for other than its characters.

    Digits past `limit` belong to something else, unless the markup says that they are cents.
    """
    text = flow.text
    node = _next_digits(flow, start, end)
    if node is not None and _are_cents(flow, node, start, end):
        whole, cents = text[start : min(end, flow.starts[node])], flow.starts[node]
    elif node is not None and flow.starts[node] < end and _is_other(flow, node):
        return Parted(text[start : flow.starts[node]].rstrip(), end)
    elif _WHOLE.fullmatch(text, start, end) and (
        _DECIMALS.match(text, end) or euro_cents(text, start, end)
    ):
        whole, cents = text[start:end], end + 1
    else:
        return None
    is_past = limit is not None and cents >= limit
    if is_past and text[end] not in ".," and not _is_marked(flow.holders[flow.node_at(cents)]):
        return None
    return Parted(whole + ("," if "." in whole else ".") + text[cents : cents + 2], cents + 2)


def spelled(flow: Flow, low: int, high: int) -> str:
    """The text between two offsets, with each parted number in plain spelling."""
    text, at = flow.text, low
    pieces: list[str] = []
    for left, right in numerals(text[low:high]):
        if low + left >= at and (number := parted(flow, low + left, low + right, high)):
            gap = " " * text[number.end : number.end + 1].isdecimal()
            pieces += text[at : low + left], number.spelling, gap
            at = number.end
    return "".join(pieces) + text[at:high]


def spelled_in(flow: Flow, element: Element, text: str, earliest: int = 0) -> str:
    """Likewise for a text that an element shows. Any other text is given back as it is."""
    low, high = flow.spans.get(element, (0, 0))
    at = flow.text.find(text, max(low, earliest), high)
    return text if at < 0 else spelled(flow, at, at + len(text))


def _next_digits(flow: Flow, start: int, end: int) -> int | None:
    """The first text node that goes on with a mention's digits, perhaps after a space."""
    for node in range(flow.node_at(start) + 1, len(flow.starts)):
        boundary = flow.starts[node]
        if boundary >= end:
            return node if boundary <= end + 1 and flow.text[end:boundary] in ("", " ") else None
        if flow.text[boundary - 1 : boundary + 1].lstrip().isdecimal():
            return node
    return None


def _are_cents(flow: Flow, node: int, start: int, end: int) -> bool:
    """Two digits that are set apart, or are money. After a space, they must be marked money."""
    text, boundary, holder = flow.text, flow.starts[node], flow.holders[node]
    is_two = _CENTS.fullmatch(text, boundary, flow.ends[node]) and holder.tag != "a"
    if not is_two or not _WHOLE.fullmatch(text, start, min(boundary, end)):
        return False
    sign = _SIGN_BEFORE.search(text, max(0, start - 2), start) or _SIGN_AFTER.match(
        text, boundary + 2
    )
    if boundary > end:
        return bool(sign) and _is_marked(holder)
    return bool(sign) or flow.spans[holder][0] == boundary


def _is_other(flow: Flow, node: int) -> bool:
    """A footnote's digits, or those that open another element's words, as in `12 reviews`."""
    boundary, holder = flow.starts[node], flow.holders[node]
    is_phrase = flow.spans[holder][0] == boundary and _PHRASE.match(
        flow.text, boundary, flow.ends[node]
    )
    return bool(is_phrase) or _is_raised(holder) or _are_named_apart(flow.holders[node - 1], holder)


def _are_named_apart(left: Element, right: Element) -> bool:
    """Whether two elements have classes, and no word of them in common."""
    words = [set(element_words(element)) for element in (left, right)]
    return all(words) and words[0].isdisjoint(words[1]) and right.getparent() is not left


def _is_raised(holder: Element) -> bool:
    return any(it is not None and it.tag == "sup" for it in (holder, holder.getparent()))


def _is_marked(holder: Element) -> bool:
    return _is_raised(holder) or not _CENTS_WORDS.isdisjoint(element_words(holder))
