"""Cards that lead to other pages, such as those of related products. Their figures are theirs."""

import re
from itertools import chain, islice

from scrapy_srv.page.flow import HEADINGS, Flow
from scrapy_srv.page.visibility import Element

MAX_LENGTH = 300
MAX_LEVELS = 6
MAX_HEADING = 60

_CARDS = frozenset({"a", "article", "li"})
_ELSEWHERE = re.compile(r"(?![#?]|javascript:)\S", re.IGNORECASE)
_SUGGESTION = re.compile(
    r"also (?:bought|like|viewed|need|love)|(?:may|might) like|\b(?:related|similar|recommended)\b"
    r"|bought together|recently viewed|goes well with|kauften auch|ähnliche|auch gefallen"
    r"|similaires|aimerez|relacionad|similares|correlati|gerelateerde|похожие|関連|相关|추천"
)
_NAME = re.compile(r"[^\W\d]{3}[^:]*")
"""A caption, such as `Price:`, is none."""


def in_teaser(flow: Flow, offset: int) -> bool:
    """Whether an offset is among suggestions, or in a short card that opens with a linked name."""
    node = flow.node_at(offset)
    return _in_card(flow, node) or _in_suggestions(flow, node)


def _in_suggestions(flow: Flow, node: int) -> bool:
    """Whether a text node is in a section whose heading says that it is of other things."""
    for element in _outwards(flow.holders[node]):
        first = flow.node_at(flow.spans[element][0])
        if first < node and _SUGGESTION.search(flow.node_text(first)[:MAX_HEADING].lower()):
            is_headed = any(it.tag in HEADINGS for it in _outwards(flow.holders[first])[:2])
            return is_headed and next(element.iter("h1"), None) is None
    return False


def _in_card(flow: Flow, node: int) -> bool:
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
