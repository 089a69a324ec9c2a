"""What a page declares to machines: its meta tags, JSON-LD and microdata, as one list."""

from collections.abc import Iterator
from typing import NamedTuple, cast

from scrapy_srv.page.document import Page
from scrapy_srv.page.flow import collapse
from scrapy_srv.page.visibility import Element

MACHINE_ATTRIBUTES = frozenset({"content", "datetime", "value"})
"""They hold a value for machines, with a dot for the decimal point."""


class Declaration(NamedTuple):
    """`key` is the meta tag's name, the last JSON-LD key or the `itemprop`, in lower case."""

    key: str
    text: str


def marked_up(page: Page) -> Iterator[tuple[Element, str]]:
    """The elements that give a machine-readable value, each with the attribute that has it."""
    yield from ((element, "datetime") for element in page.iter("time"))
    for root in page.roots:
        marked = cast("list[Element]", root.xpath("descendant::*/@itemprop/parent::*[@content]"))
        yield from ((element, "content") for element in marked)
    yield from ((element, "value") for element in page.iter("data", "meter"))


def declarations(page: Page) -> Iterator[Declaration]:
    yield from map(Declaration._make, page.meta_tags)
    for value in page.json_values:
        yield Declaration(value.path[-1].rpartition(".")[2].lower(), value.text)
    for element, attribute in marked_up(page):
        yield Declaration(element.get("itemprop", "").lower(), collapse(element.get(attribute, "")))
