"""The part of a page that a value was read from, as a small tree of its own."""

from collections.abc import Iterator
from copy import deepcopy
from html import escape

import lxml.html
from lxml import etree

from scrapy_srv.page.flow import Flow
from scrapy_srv.page.json_ld import JsonValue
from scrapy_srv.page.visibility import Element, is_unseen

Source = Element | JsonValue | list[Element] | None
"""Where a text stands: in an element or in several, in JSON, or nowhere that is known."""


def fragment(text: str, source: Source) -> Element:
    """A `div` with the markup that gives a text, and with nothing else that a reader would see."""
    root = lxml.html.Element("div")
    if isinstance(source, JsonValue):
        markup = source.raw if "</" in source.raw or "<br" in source.raw else _marked(source.raw)
        root.append(_parsed(markup))
    else:
        for element in source if isinstance(source, list) else [source]:
            if element is not None:
                root.append(copy := deepcopy(element))
                copy.tail = None
    for element in [e for top in root for e in top.iterdescendants("*") if is_unseen(e)]:
        element.tag = "omitted"
    etree.strip_elements(root, "omitted", etree.Comment, with_tail=False)
    return root if _trim(root, text) else _parsed(_marked(text))


def _marked(text: str) -> str:
    paragraphs = escape(text).split("\n\n")
    return "".join("<p>{}</p>".format(own.strip().replace("\n", "<br>")) for own in paragraphs)


def _parsed(markup: str) -> Element:
    document = lxml.html.document_fromstring(
        f"<body><div>{markup}".encode(errors="replace"), lxml.html.HTMLParser(encoding="utf-8")
    )
    return next(document.iter("div"))


def _trim(root: Element, text: str) -> bool:
    """Take out what the text leaves out. False if the tree does not have the whole text."""
    wanted, at = "".join(text.split()), 0
    before = set(Flow([root]).spans)
    for element, side in _text_nodes(root):
        raw: str = getattr(element, side) or ""
        own = "".join(raw.split())
        if not wanted.startswith(own, at):
            raw = _shared_part(raw, own, wanted, at)
            setattr(element, side, raw)
            own = "".join(raw.split())
        at += len(own)
    for element in before.difference(Flow([root]).spans, [root]):
        element.tag = "omitted"
    etree.strip_elements(root, "omitted", with_tail=False)
    return at == len(wanted)


def _shared_part(raw: str, own: str, wanted: str, at: int) -> str:
    """The piece of a text node with which a text starts or ends, or else a space."""
    start = own.find(wanted[:20]) if not at else 0
    piece = own[start : start + len(wanted) - at]
    if start < 0 or not piece or not wanted.startswith(piece, at):
        return " "
    offsets = [offset for offset, char in enumerate(raw) if not char.isspace()]
    return raw[offsets[start] : offsets[start + len(piece) - 1] + 1] + " " * raw[-1].isspace()


def _text_nodes(root: Element) -> Iterator[tuple[Element, str]]:
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if element is not root:
            yield element, "text" if event == "start" else "tail"
