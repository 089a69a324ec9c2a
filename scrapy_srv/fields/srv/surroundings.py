"""What lies around a token in the tree. Each answer is worked out once, in linear time."""

from collections.abc import Callable

from lxml import etree

from scrapy_srv.page import Element, collapse
from scrapy_srv.page.tables import GridCell, lay_out
from scrapy_srv.page.tokens import Token, Tokens
from scrapy_srv.page.visibility import is_unseen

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
            elif is_unseen(element, sequence.page.reveals):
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


def place_of(token: Token) -> GridCell | None:
    """Where in its table the cell around a token is."""
    cell = nearest(token, "cell", lambda element: element.tag in ("td", "th"))
    if cell is None:
        return None
    places: dict[Element, GridCell | None] = token.sequence.memo.setdefault("places", {})
    if cell not in places:
        table = next(cell.iterancestors("table"), None)
        if table is not None and table not in places:
            places[table] = None
            places.update(lay_out(table))
    return places.setdefault(cell, None)
