"""The repeated regions of a page, each of which may be a record, and what is measured of them."""

import re
from typing import Any, NamedTuple, Self

import numpy as np

from scrapy_srv.page import Element, Page
from scrapy_srv.page.blocks import Blocks, Floats, Ints, Regions
from scrapy_srv.page.names import names_of
from scrapy_srv.values.money import CURRENCY

MAX_LENGTH = 3000
WIDTH = 36
MARKUP_SCORES = 2

MONEY = re.compile(rf"{CURRENCY}|\d[.,]\d\d\b(?![.,]\d)")
_MARGINS = ("aside", "footer", "header", "nav")


class Cards(NamedTuple):
    """Card `n` is the region `numbers[n]`, and is marked up like the others of `groups[n]`.

    `markup` has the words of each distinct style. Element `n` has the style `styles[n]` and belongs
    to the region `owners[n]`.
    """

    regions: Regions
    numbers: Ints
    groups: Ints
    columns: Floats
    markup: list[tuple[str, ...]]
    styles: Ints
    owners: Ints

    @classmethod
    def of(cls, page: Page) -> Self:
        blocks = page.blocks
        numbers, groups = _repeated(blocks)
        columns = np.array(_columns(page, numbers, groups), float)
        return cls(blocks.regions, numbers, groups, columns, *blocks.styles, blocks.owners)

    def rows(self, markup: Floats) -> Floats:
        """A row for each card, given each style's scores: as a card, and as being around cards."""
        regions, numbers = self.regions, self.numbers
        own, around = (np.bincount(self.owners, s, regions.root + 1) for s in markup[self.styles].T)
        above = regions.parents[numbers]
        inner = regions.within(own)[numbers] / regions.within(np.ones(len(own)))[numbers]
        paths = (regions.inherited(around, how)[above] for how in (np.add, np.minimum))
        return np.vstack([self.columns, own[numbers], inner, around[above], *paths]).T


def _repeated(blocks: Blocks) -> tuple[Ints, Ints]:
    """The regions with the same tags above them and the same first name, if some are siblings."""
    regions, keys = blocks.regions, dict[tuple[int, str, tuple[str, ...]], int]()
    depths = regions.inherited(np.ones(regions.root + 1)).astype(int).tolist()
    lengths = regions.totals(blocks.lengths)
    elements = blocks.outermost
    numbers = np.array([n for n in elements if n != regions.root], np.intp)
    numbers = numbers[(lengths[numbers] <= MAX_LENGTH) & (lengths[numbers] > 2)]
    groups = np.array(
        [
            keys.setdefault((depths[n], elements[n].tag, _first_class(elements[n])), len(keys))
            for n in numbers.tolist()
        ],
        np.intp,
    )
    repeats = np.isin(groups, groups[_counts(groups * len(depths) + regions.parents[numbers]) > 1])
    return numbers[repeats], np.unique(groups[repeats], return_inverse=True)[1]


def _first_class(element: Element) -> tuple[str, ...]:
    return names_of(element)[:1] if element.get("class") else ()


def _counts(keys: Ints) -> Ints:
    """For each key, how often it comes."""
    _, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.asarray(counts[numbers])


def _columns(page: Page, numbers: Ints, groups: Ints) -> list[Any]:
    blocks, regions = page.blocks, page.blocks.regions
    signs = [match.start() for match in MONEY.finditer(blocks.flow.text)]
    priced = np.zeros(len(blocks.lines))
    priced[blocks.starts.searchsorted(signs, "right") - 1] = 1
    links, targets, pictures = (regions.within(own)[numbers] for own in _links_and_pictures(page))
    sizes, prices = regions.totals(blocks.sizes)[numbers], regions.totals(priced)[numbers]
    lines = (regions.lasts - regions.firsts)[numbers]
    members = np.bincount(groups)[groups]

    def mean(values: Any) -> Any:
        return np.bincount(groups, values)[groups] / members

    own = [sizes, lines, prices, links, targets, pictures]
    is_full = (prices > 0) & (pictures > 0) & (links > 0)
    siblings = _counts(groups * (regions.root + 1) + regions.parents[numbers])
    beside = np.bincount(regions.parents[numbers], is_full * 1.0)[regions.parents[numbers]]
    tags = np.array(blocks.tags, str)

    def inside(*names: str) -> Any:
        marked = np.bincount(blocks.owners[np.isin(tags, names)], minlength=regions.root + 1)
        return regions.inherited(marked)[numbers] > 0

    headlines = regions.firsts[blocks.owners[tags == "h1"]]
    seen: dict[str, int] = {}
    is_new = [seen.setdefault(line, n) == n for n, line in enumerate(blocks.lines)]
    fresh = regions.totals(blocks.sizes * is_new)[numbers] / sizes
    return [
        *own,
        *map(mean, own),
        *(mean(1.0 * (values > 0)) for values in (prices, links, pictures)),
        sizes / mean(sizes),
        lines / mean(lines),
        regions.totals(blocks.sizes * blocks.linked)[numbers] / sizes,
        fresh,
        mean(fresh),
        members,
        siblings,
        beside / (beside.max(initial=0) + 1),
        mean(prices) * members / (priced.sum() + 1),
        regions.totals(priced)[regions.parents[numbers]] / (priced.sum() + 1),
        regions.totals(blocks.sizes)[regions.parents[numbers]] / (blocks.sizes.sum() + 1),
        np.full(len(numbers), priced.sum()),
        regions.firsts[numbers] >= (headlines[0] if len(headlines) else 0),
        inside(*_MARGINS),
        inside("main"),
        inside("a"),
    ]


def _links_and_pictures(page: Page) -> Floats:
    """For each region, its own links, those that lead somewhere new, and its own pictures."""
    blocks = page.blocks
    owners = dict(zip(blocks.elements, blocks.owners.tolist(), strict=True))
    found: tuple[list[int], list[int], list[int]] = [], [], []
    last = None
    for element in page.iter("a", "img"):
        holder: Element | None = element
        passed = []
        while holder is not None and holder not in owners:
            passed.append(holder)
            holder = holder.getparent()
        region = blocks.regions.root if holder is None else owners[holder]
        owners.update(dict.fromkeys(passed[1:], region))
        if element.tag == "img":
            found[2].append(region)
        elif target := element.get("href", "").partition("#")[0]:
            found[0].append(region)
            if (path := target.partition("?")[0] or target) != last:
                found[1].append(region)
            last = path
    size = blocks.regions.root + 1
    return np.array([np.bincount(np.array(own, np.intp), minlength=size) for own in found], float)
