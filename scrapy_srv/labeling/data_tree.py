"""A page's meta tags, JSON-LD and script data, laid out as a page that is picked from like any."""

import re
from collections.abc import Iterator
from itertools import islice, repeat
from typing import NamedTuple

import lxml.html
from lxml import etree

from scrapy_srv.page import Element, JsonValue, Page
from scrapy_srv.page.data import TABLE, ordinals

MAX_VALUES = 20_000
MAX_UNFOLDED = 300
"""A tree with more values starts with only its sources unfolded."""

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_STYLE = """
body { font: 12.5px/1.7 ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace }
body > *, details > * { display: block }
details > :not(summary) { margin-left: 5px; padding-left: 13px; border-left: 1px solid #dde2e7 }
summary { display: list-item; color: #17212b; font-weight: 600 }
[data-entry] { display: flex; gap: 1ch; align-items: baseline }
dfn { flex: none; max-width: 50%; color: #5d6b78; font-style: normal }
dfn::after { content: ":" }
samp { max-height: 10.2em; overflow: hidden; color: #0f5e8c; font: inherit }
* { overflow-wrap: anywhere }
"""


_Step = tuple[str, int, int]
"""An object's key, a number that tells it from its like, and its place in its list."""


class _Entry(NamedTuple):
    steps: tuple[_Step, ...]
    key: str
    value: JsonValue


def data_tree(page: Page) -> Page:
    """Each key has a tag of its own, so values under the same keys are built alike.

    A `samp` holds each value. An object that can be read as names and values has them in `pairs`.
    """
    entries = list(islice(_entries(page), MAX_VALUES + 1))
    root = lxml.html.Element("html")
    _add(root, "style", _STYLE)
    body = etree.SubElement(root, "body")
    if len(entries) > MAX_VALUES:
        _add(body, "p", f"These are the first {MAX_VALUES:,} values. Type any other with E.")
    elif not entries:
        _add(body, "p", "This page has no meta tags, JSON-LD or data in its scripts.")
    tags: dict[str, str] = {}
    tables: dict[object, str] = {}
    folds: dict[tuple[_Step, ...], Element] = {(): body}

    def keyed(steps: tuple[_Step, ...], key: str) -> Element:
        return etree.SubElement(fold(steps), tags.setdefault(key, f"key-{len(tags)}"))

    def fold(steps: tuple[_Step, ...]) -> Element:
        if steps not in folds:
            outer, (key, number, place) = steps[:-1], steps[-1]
            folds[steps] = details = etree.SubElement(keyed(outer, key), "details")
            _add(details, "summary", f"{key} {place + 1}" if place else key)
            details.set("pairs", tables.get((*outer, (key, number - place, 0)), ""))
            if not outer or len(entries) <= MAX_UNFOLDED:
                details.set("open", "")
        return folds[steps]

    for steps, key, value in entries[:MAX_VALUES]:
        if key == TABLE:
            tables[steps] = _NOT_XML.sub("", value.raw)
            continue
        entry = keyed(steps, key)
        entry.set("data-entry", "")
        _add(entry, "dfn", key)
        _add(entry, "samp", value.text).set("raw", _NOT_XML.sub("", value.raw))
    return Page(root, page.url, 0)


def is_data(page: Page, element: Element) -> bool:
    """Whether an element is of the page's data tree, and not of the page itself."""
    return element.getroottree().getroot() is not page.roots[0].getroottree().getroot()


def value_near(element: Element) -> Element:
    """A pick of a key means its value."""
    around = element.getparent() if element.tag in ("dfn", "summary") else element
    return element if around is None else next(around.iter("samp"), element)


def data_at(element: Element) -> JsonValue:
    """A value with the markup that it may have."""
    return JsonValue((), (), element.get("raw", ""))


def _entries(page: Page) -> Iterator[_Entry]:
    for name, text in [("title", page.title), *page.meta_tags]:
        if text:
            yield _Entry((("meta tags", 0, 0),), name, JsonValue((), (), text))
    for value in page.json_values:
        *keys, key = (step.rpartition(".")[2] for step in value.path)
        names = [f"JSON-LD {value.path[0].partition('.')[0]}", *keys]
        yield _Entry(tuple(zip(names, value.owners, repeat(0))), key, value)
    for value in page.data.values():
        *keys, key = value.path
        yield _Entry(tuple(zip(keys, value.owners, ordinals(value), strict=False)), key, value)


def _add(parent: Element, tag: str, text: str) -> Element:
    element = etree.SubElement(parent, tag)
    element.text = _NOT_XML.sub("", text)
    return element
