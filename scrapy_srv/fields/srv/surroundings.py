"""What lies around a token in the tree. Each answer is worked out once, in linear time."""

from collections.abc import Callable
from typing import NamedTuple

from lxml import etree

from scrapy_srv.page import Element, collapse
from scrapy_srv.page.flow import UNSEEN
from scrapy_srv.page.tokens import Token, Tokens

MAX_COLUMNS = 100

ENCLOSING: set[str] = set()
"""The tags that a feature asks about. Keeping no others bounds the cost of each element."""


def nearest(token: Token, kind: str, wanted: Callable[[Element], object]) -> Element | None:
    """The innermost wanted element around a token. `kind` names the question, for the memo."""
    known: dict[Element | None, Element | None] = token.sequence.memo.setdefault(kind, {None: None})
    passed, element = [], token.element
    while element not in known:
        assert element is not None
        if wanted(element):
            known[element] = element
            break
        passed.append(element)
        element = element.getparent()
    known.update(dict.fromkeys(passed, known[element]))
    return known[element]


def enclosing_tags(token: Token) -> frozenset[str]:
    """Those of the `ENCLOSING` tags that are open at a token."""
    known: dict[Element | None, frozenset[str]]
    known = token.sequence.memo.setdefault("enclosing", {None: frozenset()})
    passed, element = [], token.element
    while element not in known:
        assert element is not None
        passed.append(element)
        element = element.getparent()
    tags: frozenset[str] = known[element]
    for inner in reversed(passed):
        known[inner] = tags = tags | {inner.tag} if inner.tag in ENCLOSING else tags
    return tags


def tags_before(token: Token) -> set[str]:
    """The tags that open between the previous token and this one."""
    if token.index or token.element is None:
        return set()
    memo = token.sequence.memo
    if "opened" not in memo:
        memo["opened"] = _opened_tags(token.sequence)
    tags: set[str] = memo["opened"].get(token.start, set())
    return tags


def _opened_tags(sequence: Tokens) -> dict[int, set[str]]:
    """Walk the tree in step with its text, since an empty element has no offset of its own."""
    opened: dict[int, set[str]] = {}
    offset, tags = 0, set()
    for root in sequence.page.roots:
        walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
        for event, element in walk:
            if event != "start":
                raw = None if element is root else element.tail
            elif element.tag in UNSEEN:
                walk.skip_subtree()
                continue
            else:
                tags.add(element.tag)
                raw = element.text
            if raw and not raw.isspace():
                offset += sequence.text[offset : offset + 1].isspace()
                opened[offset], tags = tags, set()
                offset += len(collapse(raw))
    return opened


class ElementContext(NamedTuple):
    """The rows and columns that a cell takes up in its table's grid."""

    grid: dict[tuple[int, int], Element]
    rows: range
    columns: range


def place_of(token: Token) -> ElementContext | None:
    """Where in its table the cell around a token is."""
    cell = nearest(token, "cell", lambda element: element.tag in ("td", "th"))
    if cell is None:
        return None
    places: dict[Element, ElementContext | None] = token.sequence.memo.setdefault("places", {})
    if cell not in places:
        table = next(cell.iterancestors("table"), None)
        if table is not None and table not in places:
            places[table] = None
            places.update(_lay_out(table))
    return places.setdefault(cell, None)


def _lay_out(table: Element) -> dict[Element, ElementContext]:
    grid: dict[tuple[int, int], Element] = {}
    places = {}
    rows = _own(table, "tr")
    for top, row in enumerate(rows):
        left = 0
        for cell in _own(row, "td", "th"):
            while (top, left) in grid:
                left += 1
            down = range(top, min(top + _span(cell, "rowspan"), len(rows)))
            across = range(left, min(left + _span(cell, "colspan"), MAX_COLUMNS))
            if across:
                places[cell] = ElementContext(grid, down, across)
                grid.update({(y, x): cell for y in down for x in across})
                left = across.stop
    return places


def _own(parent: Element, *tags: str) -> list[Element]:
    """The rows of a table or the cells of a row, through wrappers but not into inner tables."""
    found, pending = [], list(parent.iterchildren("*", reversed=True))
    while pending:
        element = pending.pop()
        if element.tag in tags:
            found.append(element)
        elif element.tag not in ("table", "tr"):
            pending += element.iterchildren("*", reversed=True)
    return found


def _span(cell: Element, name: str) -> int:
    text = cell.get(name, "").strip()[:4]
    return min(max(int(text), 1), MAX_COLUMNS) if text.isdecimal() else 1
