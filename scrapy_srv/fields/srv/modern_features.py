"""Features for pages made since the paper: names of elements, labels, and embedded data."""

from itertools import islice

from scrapy_srv.fields.srv.html_features import add_inside
from scrapy_srv.fields.srv.registry import registering
from scrapy_srv.fields.srv.surroundings import nearest
from scrapy_srv.page import Element
from scrapy_srv.page.names import MAX_NAME_LENGTH, name_words
from scrapy_srv.page.tokens import Token

MAX_LABEL_LENGTH = 40
NEAR_ANCESTORS = 3

of_token = registering("modern")
of_node = registering("modern", "node")


def _attribute(token: Token, element: Element | None, name: str) -> str:
    """Read once, because lxml copies a value on each access, however long it is."""
    known: dict[tuple[Element | None, str], str] = token.sequence.memo.setdefault("attributes", {})
    if (element, name) not in known:
        known[element, name] = "" if element is None else element.get(name, "")[:MAX_NAME_LENGTH]
    return known[element, name]


@of_node
def tag(token: Token) -> str | None:
    return None if token.element is None else token.element.tag


@of_node
def class_word(token: Token) -> tuple[str, ...]:
    return name_words(_attribute(token, token.element, "class"))


@of_node
def id_word(token: Token) -> tuple[str, ...]:
    """The words of the nearest id."""
    element = nearest(token, "id", lambda element: element.get("id"))
    return name_words(_attribute(token, element, "id"))


@of_node
def ancestor_word(token: Token) -> list[str]:
    """The class, id and itemprop words of the few elements around the token's own."""
    if token.element is None:
        return []
    ancestors = islice(token.element.iterancestors(), NEAR_ANCESTORS)
    names = (
        _attribute(token, it, name) for it in ancestors for name in ("class", "id", "itemprop")
    )
    return [word for name in names if name for word in name_words(name)]


@of_node
def itemprop(token: Token) -> str | None:
    element = nearest(token, "itemprop", lambda element: element.get("itemprop"))
    return _attribute(token, element, "itemprop") or None


@of_token
def label(token: Token) -> str | None:
    """The short text before a value: up to a colon in its node, or else the node before."""
    sequence = token.sequence
    text, start = sequence.text, sequence.starts[token.node]
    colon = text.find(":", start, min(token.start, start + MAX_LABEL_LENGTH))
    if colon > start and not text[colon - 1].isdigit():
        return text[start:colon].strip().casefold()
    for node in range(token.node - 1, max(token.node - 3, -1), -1):
        if sequence.ends[node] - sequence.starts[node] > MAX_LABEL_LENGTH:
            return None
        if words := text[sequence.starts[node] : sequence.ends[node]].strip(" :："):
            return words.casefold()
    return None


@of_node
def source(token: Token) -> str | None:
    """The meta tag's name or the JSON-LD path, for a value that the page does not show."""
    return token.sequence.source or None


@of_node
def source_word(token: Token) -> tuple[str, ...]:
    return name_words(token.sequence.source)


@of_node
def visible(token: Token) -> bool:
    return token.element is not None


@of_token
def starts_node(token: Token) -> bool:
    return token.index == 0


@of_token
def ends_node(token: Token) -> bool:
    return token.end == token.sequence.ends[token.node]


@of_token
def starts_line(token: Token) -> bool:
    return token.start == 0 or token.sequence.text[token.start - 1] == "\n"


@of_token
def ends_line(token: Token) -> bool:
    return token.sequence.text[token.end : token.end + 1] in ("", "\n")


def _is_outer_dd(element: Element) -> bool:
    """The parser puts each `dd` that follows an unclosed one inside it."""
    parent = element.getparent()
    return element.tag == "dd" and parent is not None and parent.tag != "dd"


@registering("modern", "node", relational=True)
def dt_of(token: Token) -> Token | None:
    """From a definition to the first token of its term."""
    definition = nearest(token, "dd", _is_outer_dd)
    if definition is None:
        return None
    terms: dict[Element, Element | None] = token.sequence.memo.setdefault("terms", {})
    if definition not in terms:
        term, siblings = None, definition.getparent()
        for sibling in () if siblings is None else siblings:
            terms[sibling] = term = sibling if sibling.tag == "dt" else term
    return token.sequence.first_in(terms.get(definition))


for _tag in ("dt", "dd", "main", "article", "header", "footer", "nav", "aside"):
    add_inside("modern", _tag, _tag)
