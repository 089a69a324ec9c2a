"""What is measured of each line: its text, its place, and the scores of its words and markup."""

from typing import Any, NamedTuple, Self

import numpy as np

from scrapy_srv.page import Page
from scrapy_srv.page.blocks import Blocks, Floats, Ints, Regions
from scrapy_srv.page.json_ld import top_nodes, types_of

OPENING = 48
"""How many of a line's characters give its words."""
LEVELS = 3
MARKUP_SCORES, OPENING_SCORES = 3, 2
WIDTH = 106

_TAG_GROUPS = (
    "h1", "h2", "h3 h4 h5 h6", "p", "li dd dt", "td th", "pre code", "blockquote",
    "figure figcaption", "button label option select", "form", "nav", "aside", "header", "footer",
    "main", "article", "head",
)  # fmt: skip
_GROUP_OF = {tag: n for n, tags in enumerate(_TAG_GROUPS) for tag in tags.split()}
_BITS = {tag: 1 << n for tag, n in _GROUP_OF.items()}
_STOPS = ".!?。！？।؟"


def _table(characters: str) -> Any:
    table = np.zeros(0x10000, bool)
    table[[*map(ord, characters)]] = True
    return table


_IS_STOP, _IS_COMMA = _table(_STOPS), _table(",，、;،")


class Lines(NamedTuple):
    """All that the learner sees of a page. It holds no tree.

    `markup` has the words of each distinct style, and `openings` those that open each line.
    Element `n` has the style `styles[n]` and belongs to the region `owners[n]`.
    """

    regions: Regions
    sizes: Floats
    prose: Floats
    headline: int
    ancestors: list[Ints]
    columns: Any
    markup: list[tuple[str, ...]]
    styles: Ints
    owners: Ints
    openings: list[list[str]]

    @classmethod
    def of(cls, page: Page) -> Self:
        blocks = page.blocks
        regions, (markup, styles) = blocks.regions, blocks.styles
        codes = np.minimum(blocks.characters, 0xFFFF)
        sizes, prose = blocks.sizes, blocks.prose
        ancestors = _ancestors(regions)
        tagged = _tagged(blocks)
        headline = _headline(page, tagged)
        peers = _peers(blocks, ancestors)
        columns = [
            *tagged,
            *_text_columns(page, codes, sizes),
            *_layout_columns(blocks, sizes, prose, ancestors, headline, peers),
        ]
        declared = [f"@{kind}" for node in top_nodes(page.json_ld) for kind in types_of(node)]
        markup = [*markup, tuple(dict.fromkeys([*declared, f"og:{page.meta.get('og:type', '')}"]))]
        return cls(
            regions,
            sizes,
            prose,
            headline,
            ancestors,
            np.array(columns, np.float32),
            markup,
            np.append(styles, len(markup) - 1),
            np.append(blocks.owners, regions.root),
            [line[:OPENING].lower().split() for line in blocks.lines],
        )

    def rows(self, markup: Floats, openings: Floats) -> Any:
        """A row for each line, given the scores of `markup` and of `openings`."""
        regions, homes = self.regions, self.regions.homes
        columns: list[Any] = []
        for scores in markup[self.styles].T:
            own = np.bincount(self.owners, scores, regions.root + 1)
            columns += [
                regions.inherited(own, how)[homes] for how in (np.add, np.minimum, np.maximum)
            ]
            columns += [own[homes], *(own[level] for level in self.ancestors[:2])]
        words, leads = openings.T
        columns += [words, _shifted(words, 1), _shifted(words, -1), _window(words, 3) / 7]
        counts = regions.lasts - regions.firsts
        means = regions.totals(words) / counts
        columns += [means[level] for level in self.ancestors[:2]]
        openers = np.where(counts > 1, words[regions.firsts], 0)
        columns.append(regions.inherited(openers, np.minimum)[homes])
        numbers = np.arange(len(homes))
        is_heading = self.columns[:3].any(axis=0)
        heading = np.maximum.accumulate(np.where(is_heading, numbers, 0))
        later = np.where(numbers > self.headline, leads, 0)
        columns += [leads[heading], numbers - heading, np.minimum.accumulate(later * is_heading)]
        columns += [np.minimum.accumulate(later), _shifted(_window(leads, 2), 2)]
        # What the markup says of the page's prose as a whole, and of that before each line.
        prose = self.prose * np.tanh(regions.inherited(own)[homes] / 2)
        total = self.prose.sum() + 1
        columns += [np.full(len(homes), prose.sum() / total), np.cumsum(prose) / total]
        page = markup[np.unique(self.styles)].mean(axis=0)
        columns += [np.full(len(homes), score) for score in (*page, *markup[-1])]
        return np.vstack([self.columns, np.array(columns, np.float32)]).T


def _ancestors(regions: Regions) -> list[Ints]:
    """The nearest few regions around each line that have other lines too."""
    homes = regions.homes
    is_alone = regions.lasts[homes] - regions.firsts[homes] == 1
    levels = [np.where(is_alone, regions.parents[homes], homes)]
    for _ in range(LEVELS - 1):
        levels.append(regions.parents[levels[-1]])
    return levels


def _tagged(blocks: Blocks) -> Any:
    """For each group of tags, whether each line is in such an element."""
    regions, count = blocks.regions, len(blocks.lines) + 1
    groups = np.array([_GROUP_OF.get(tag, -1) for tag in blocks.tags], np.intp)
    owners, offsets = blocks.owners[groups >= 0], groups[groups >= 0] * count
    opens, closes = (
        np.bincount(offsets + edges[owners], minlength=len(_TAG_GROUPS) * count)
        for edges in (regions.firsts, regions.lasts)
    )
    return np.cumsum((opens - closes).reshape(-1, count), axis=1)[:, :-1] > 0


def _headline(page: Page, tagged: Any) -> int:
    """The line of the heading that the title has, or else of the first top heading."""
    lines, title = page.blocks.lines, f"{page.title} {page.meta.get('og:title', '')}".lower()
    tops, others = np.flatnonzero(tagged[0]), np.flatnonzero(tagged[1] | tagged[2])
    named = (
        n for n in [*tops[:20], *others[:20]] if len(lines[n]) > 15 and lines[n].lower() in title
    )
    return int(next(named, tops[0] if len(tops) else 0))


def _peers(blocks: Blocks, ancestors: list[Ints]) -> Ints:
    """A number that lines share if they, and the regions around them, are marked up alike."""
    markup, styles = blocks.styles
    numbers: dict[tuple[str, ...], int] = {}
    same = np.array([numbers.setdefault(words, len(numbers)) for words in markup], np.intp)
    outermost = np.zeros(blocks.regions.root + 1, np.intp)
    outermost[blocks.owners] = same[styles]
    keys = outermost[blocks.regions.homes]
    for level in ancestors[:2]:
        keys = keys * (len(markup) + 1) + outermost[level]
    return np.unique(keys, return_inverse=True)[1]


def _text_columns(page: Page, codes: Any, sizes: Floats) -> list[Any]:
    blocks = page.blocks
    lines, lengths = blocks.lines, blocks.lengths.clip(1)
    firsts: dict[str, int] = {}
    first = np.array([firsts.setdefault(line, n) for n, line in enumerate(lines)])
    summary = page.meta.get("description") or page.meta.get("og:description") or ""
    opening = summary[:OPENING] if len(summary) >= OPENING else "\n"
    last = codes[blocks.ends - 1]
    return [
        sizes,
        blocks.linked,
        blocks.share_in({"b", "strong"}),
        blocks.share_in({"em", "i", "small", "time"}),
        blocks.count(_IS_STOP[codes]),
        blocks.count(_IS_COMMA[codes]) / lengths,
        blocks.count(codes - 48 < 10) / lengths,
        blocks.count(codes - 65 < 26) / lengths,
        _IS_STOP[last],
        last == ord(":"),
        (last == ord("…"))
        | ((last == ord(".")) & (codes[blocks.ends - 1 - (lengths > 1)] == last)),
        first < np.arange(len(lines)),
        np.bincount(first)[first],
        [opening in line for line in lines],
    ]


def _layout_columns(
    blocks: Blocks, sizes: Floats, prose: Floats, ancestors: list[Ints], headline: int, peers: Ints
) -> list[Any]:
    regions, count = blocks.regions, len(sizes)
    linked = blocks.linked * sizes
    total, before = prose.sum() + 1, np.cumsum(prose) - prose
    numbers = np.arange(count)
    columns = [
        numbers / count,
        numbers - headline,
        before / total,
        (before - before[headline]) / total,
    ]
    columns += [_shifted(own, step) for own in (sizes, blocks.linked) for step in (1, -1)]
    columns += [_window(own, 4) / _window(sizes + 1, 4) for own in (prose, linked)]

    weights, counts = regions.totals(sizes + 1), regions.lasts - regions.firsts
    shares = regions.totals(prose) / total
    by_region = (counts, weights / counts, regions.totals(linked) / weights, shares)
    columns += [own[level] for level in ancestors for own in by_region]
    columns.append(numbers - regions.firsts[ancestors[0]])
    columns.append(np.bincount(regions.parents)[ancestors[1]])
    columns += [np.bincount(peers)[peers], np.bincount(peers, prose)[peers] / total]

    # How much of the prose a line's smallest region with the headline, or with most prose, has.
    for spine in (regions.around(headline), shares > 0.6):
        columns.append(
            1 + regions.inherited(np.where(spine, shares - 1, 0), np.minimum)[regions.homes]
        )
        columns.append(regions.inherited(spine)[regions.homes] - spine.sum())
        columns.append(regions.inherited(~spine)[regions.homes])
    whole = (total, count, total / (sizes.sum() + 1), blocks.tags.count("article"))
    return columns + [np.full(count, own) for own in whole]


def _shifted(values: Floats, step: int) -> Floats:
    """The value of the line `step` lines earlier, or zero."""
    padded = np.concatenate([np.zeros(2), values, np.zeros(2)])
    return padded[2 - step : 2 - step + len(values)]


def _window(values: Floats, reach: int) -> Floats:
    return np.convolve(values, np.ones(2 * reach + 1))[reach:-reach]
