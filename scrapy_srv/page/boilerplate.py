"""Menus and the like, which are half of a modern page and are skipped where no label needs them."""

import re
from collections.abc import Iterator
from copy import copy

from scrapy_srv.page.document import Page
from scrapy_srv.page.flow import Flow
from scrapy_srv.page.visibility import Element

KINDS = frozenset({"aside", "footer", "menu", "nav", "select"})

_MENU = re.compile("menu|nav", re.IGNORECASE)


def boilerplate(page: Page) -> Iterator[tuple[str, Element]]:
    """Each piece of boilerplate with its kind. Nothing around the page's content is boilerplate."""
    content: set[Element] = set()
    for landmark in page.iter("h1", "main"):
        for element in landmark.iterancestors():
            if element in content:
                break
            content.add(element)
    for element in page.iter("aside", "footer", "nav", "select", "ul"):
        if element in content:
            continue
        if element.tag != "ul":
            if element.tag in ("nav", "select") or not _is_in_article(element):
                yield element.tag, element
        elif _MENU.search(f"{element.get('class', '')} {element.get('id', '')}"):
            yield "menu", element


def without_boilerplate(page: Page, kinds: tuple[str, ...]) -> Page:
    """The same tree, with a text that lacks these kinds of boilerplate."""
    omit = (
        frozenset(element for kind, element in boilerplate(page) if kind in kinds) if kinds else ()
    )
    if not omit:
        return page
    bare = copy(page)
    bare.flow = Flow(page.roots, frozenset(omit), reveals=page.reveals)
    return bare


def _is_in_article(element: Element) -> bool:
    return next(element.iterancestors("article", "main"), None) is not None
