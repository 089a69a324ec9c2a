"""Cards that lead to other pages, such as those of related products. Their figures are theirs."""

import re
from itertools import chain, islice

from scrapy_srv.page.flow import HEADINGS, Flow
from scrapy_srv.page.visibility import Element

MAX_LENGTH = 300
MAX_LEVELS = 6

_CARDS = frozenset({"a", "article", "li"})
_ELSEWHERE = re.compile(r"(?![#?]|javascript:)\S", re.IGNORECASE)
_NAME = re.compile(r"[^\W\d]{3}[^:]*")
"""A caption, such as `Price:`, is none."""


def in_teaser(flow: Flow, offset: int) -> bool:
    """Whether an offset is in a short card that opens with a linked name."""
    node = flow.node_at(offset)
    for element in _outwards(flow.holders[node]):
        start, end = flow.spans[element]
        if end - start > MAX_LENGTH or next(element.iter("h1"), None) is not None:
            return False
        first = flow.node_at(start)
        if first < node and _NAME.fullmatch(flow.node_text(first)):
            around = _outwards(flow.holders[first])
            is_card = element.tag in _CARDS or any(it.tag in HEADINGS for it in around)
            if is_card and any(map(_leads_elsewhere, around)):
                return True
    return False


def _outwards(element: Element) -> list[Element]:
    return [*islice(chain([element], element.iterancestors()), MAX_LEVELS)]


def _leads_elsewhere(element: Element) -> bool:
    return element.tag == "a" and bool(_ELSEWHERE.match(element.get("href", "")))
