"""A page as a few bags of terms, one for each source of evidence."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain, islice, pairwise
from math import log2
from typing import cast
from urllib.parse import urlsplit

import numpy as np
from lxml import etree

from scrapy_srv.page import Element, Page, text_of
from scrapy_srv.page.declared import declarations
from scrapy_srv.page.json_ld import top_nodes, types_of
from scrapy_srv.page.teasers import in_teaser
from scrapy_srv.values.money import CURRENCY

MAX_TERMS = 200
SHORT_LINE = 40
OPENING_LINES = 25

_WORD = re.compile(r"[^\W\d_]{2,20}|\d+")
_NUMBER = re.compile(r"\d+")
_PRICE = re.compile(rf"{CURRENCY} ?\d|\d ?{CURRENCY}|\d[.,]\d\d [A-Z]{{3}}\b")
_SCHEMA = re.compile(r"https?://schema\.org/|[\W_]")
_TERM = re.compile(r"[^\W\d]{2,24}")
_ITEM_TYPES = etree.XPath("descendant::*/@itemtype", smart_strings=False)
_COUNTED = ("a", "article", "button", "h1", "h2", "h3", "li", "p", "pre", "section", "td", "time")


def _words(text: str) -> list[str]:
    return ["9" * min(len(w), 6) if w.isdecimal() else w for w in _WORD.findall(text.lower())]


def markup(page: Page) -> Iterable[str]:
    return chain.from_iterable(page.blocks.styles[0])


def address(page: Page) -> Iterable[str]:
    try:
        parts = urlsplit(page.url[:500])
    except ValueError:
        return ()
    steps = [step for step in parts.path.split("/") if step]
    last = _words(steps[-1]) if steps else []
    return [
        *(f"host {word}" for word in _words(parts.hostname or "")),
        *(f"folder {word}" for step in steps[:-1] for word in _words(step)),
        *(f"last {word}" for word in last),
        *_words(parts.path),
        *_at_least("steps", len(steps)),
        *_at_least("last step's words", len(last)),
    ]


def declared(page: Page) -> Iterable[str]:
    """The types of the things that a page describes, and the names of its meta tags."""
    kinds = [kind for node in top_nodes(page.json_ld) for kind in types_of(node)]
    kinds += (own.rpartition("/")[2] for own in cast("list[str]", _ITEM_TYPES(page.roots[0])))
    return [
        *(f"type {kind}" for kind in kinds),
        *(f"type {kind} often" for kind, count in Counter(kinds).items() if count > 2),
        *page.meta,
        f"og:type {page.meta.get('og:type', '').lower()}",
        *(f"generator {word}" for word in _words(page.meta.get("generator", ""))[:1]),
    ]


def stated(page: Page) -> Iterable[str]:
    """The first value of each declared key that is a single term, such as `InStock`."""
    linked = ((own.get("itemprop", ""), own.get("href", "")) for own in page.iter("link"))
    firsts: dict[str, str] = {}
    for key, text in chain(declarations(page), linked):
        if key and len(text) < 60:
            firsts.setdefault(key.rpartition(":")[2].lower(), text)
    terms = ((key, _SCHEMA.sub("", text).lower()) for key, text in firsts.items())
    return (f"{key}={term}" for key, term in terms if _TERM.fullmatch(term))


def title(page: Page) -> Iterable[str]:
    summary = page.meta.get("description") or page.meta.get("og:description", "")
    return _words(page.title[:200]) + [f"summary {word}" for word in _words(summary[:300])]


def text(page: Page) -> Iterable[str]:
    """The words of short lines, which are the same from page to page of a kind."""
    lines = (line for line in page.blocks.lines if len(line) <= SHORT_LINE)
    return _NUMBER.sub("9", " ".join(islice(lines, 5 * MAX_TERMS)).lower()).split()


def controls(page: Page) -> Iterable[str]:
    """What the buttons after the headline say, and whether they can be pressed."""
    elements = iter(page.iter("h1", "button", "input"))
    if not any(element.tag == "h1" for element in elements):
        elements = page.iter("button", "input")
    for element in islice(elements, MAX_TERMS):
        if element.tag == "button" or element.get("type") == "submit":
            state = "button" if element.get("disabled") is None else "disabled"
            words = _words((text_of(element) or element.get("value", ""))[:SHORT_LINE])
            yield from (f"{state} {word}" for word in words)


def _headline(page: Page) -> int:
    blocks = page.blocks
    has_one = "h1" in blocks.tags
    return blocks.regions.firsts.item(blocks.owners[blocks.tags.index("h1")]) if has_one else 0


def offer(page: Page) -> Iterable[str]:
    """Whether the first prices after the headline are the page's own, or those of cards."""
    blocks, flow, first = page.blocks, page.flow, _headline(page)
    prices = [own.start() for own in islice(_PRICE.finditer(flow.text, blocks.starts[first]), 12)]
    prices = [at for at in prices if not _is_in_footer(flow.holders[flow.node_at(at)])]
    if not prices:
        return ["no price"]
    regions, lines = blocks.regions, blocks.starts.searchsorted(prices, "right") - 1
    # The smallest region with both the headline and a price has all of a list's prices.
    shared = int(np.flatnonzero(regions.around(first) & regions.around(lines[0]))[0])
    is_teased = in_teaser(flow, prices[0])
    is_near = lines[0] - first < OPENING_LINES // 2
    is_alone = np.count_nonzero(lines < min(regions.lasts[shared], lines[0] + OPENING_LINES)) < 3
    names = ("in a card", "near the headline", "alone")
    terms = [
        f"{name} {bool(own)}"
        for name, own in zip(names, (is_teased, is_near, is_alone), strict=True)
    ]
    return [*terms, ", ".join(terms), ", ".join(terms[:2])]


def _is_in_footer(element: Element) -> bool:
    return element.tag == "footer" or next(element.iterancestors("footer"), None) is not None


def opening(page: Page) -> Iterable[str]:
    """The words of the short lines just after the headline."""
    blocks, first = page.blocks, _headline(page)
    lines = blocks.lines[first + 1 : first + OPENING_LINES]
    for words in (_words(line) for line in lines if len(line) <= SHORT_LINE):
        yield from words
        yield from map(" ".join, pairwise(words))


def shape(page: Page) -> Iterable[str]:
    """How much the page has of prose, links, prices and each kind of element."""
    blocks = page.blocks
    total, own = blocks.sizes.sum() + 1, blocks.prose
    by_parent = np.bincount(blocks.regions.parents[blocks.regions.homes], own)
    long_links = (blocks.linked > 0.9) & (blocks.sizes > 25)
    amounts = {
        "hundreds of prose": own.sum() / 100,
        "hundreds of prose in one place": by_parent.max() / 100,
        "lines of prose": np.count_nonzero(own),
        "places with prose": np.count_nonzero(by_parent),
        "long links": long_links.sum(),
        "prices": len([*islice(_PRICE.finditer(blocks.flow.text), MAX_TERMS)]),
        **{f"<{tag}>": blocks.tags.count(tag) for tag in _COUNTED},
    }
    shares = {
        "prose": own.sum() / total,
        "links": blocks.linked @ blocks.sizes / total,
        "prose in one place": by_parent.max() / (own.sum() + 1),
    }
    return [
        *(term for name, amount in amounts.items() for term in _at_least(name, amount)),
        *(f"{name} over {n}0%" for name, share in shares.items() for n in range(int(10 * share))),
    ]


def _at_least(name: str, amount: float) -> list[str]:
    return [f"{name} {2**power}+" for power in range(int(log2(amount)) + 1 if amount >= 1 else 0)]


SOURCES: dict[str, Callable[[Page], Iterable[str]]] = {
    read.__name__: read
    for read in (markup, address, declared, stated, title, text, controls, opening, offer, shape)
}


def terms_of(page: Page, sources: Iterable[str]) -> dict[str, list[str]]:
    return {source: list(dict.fromkeys(SOURCES[source](page))) for source in sources}
