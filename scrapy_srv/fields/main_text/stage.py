"""The fitted model of one long text."""

from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Any, Self

import numpy as np
from msgspec import Struct

from scrapy_srv.fields.main_text.features import MARKUP_SCORES, OPENING_SCORES, WIDTH, Lines
from scrapy_srv.fields.scorers import Confidence, Words
from scrapy_srv.page import Element, Page
from scrapy_srv.page.blocks import Blocks, Floats
from scrapy_srv.page.names import selector_of
from scrapy_srv.schema.spec import Answer, FieldSpec
from scrapy_srv.utils.trees import Trees, sigmoid

MEASURES = 6
MAX_LINES = 20_000
SHELL_LENGTH = 200
"""A page that shows less is a shell for its scripts, and its text is what it keeps hidden."""


class TextModel(Struct, eq=False):
    markup: Words
    openings: Words
    trees: Trees
    confidence: Confidence

    def __post_init__(self) -> None:
        sizes = self.trees.width, len(self.markup.weights), len(self.openings.weights)
        if sizes != (WIDTH, MARKUP_SCORES, OPENING_SCORES) or not self.confidence.takes(MEASURES):
            raise ValueError("the weights were fitted to other features")

    def answer(self, page: Page, lines: Lines) -> Answer:
        rows = lines.rows(self.markup.scores(lines.markup), self.openings.scores(lines.openings))
        chosen, measures = choose(sigmoid(self.trees.margins(rows)), lines)
        blocks = page.blocks
        counts = blocks.regions.totals(chosen)
        holder = int(np.flatnonzero(counts == counts[-1])[0])
        is_part = blocks.regions.lasts - blocks.regions.firsts < len(chosen) - 1
        kept, dropped = (self._words(lines, own) for own in (is_part & (counts > 0), counts == 0))
        return Answer(
            _text(blocks, chosen),
            self.confidence.of(measures),
            tuple(f"in {word}" for word, _ in self.markup.strongest(1, 5, kept)),
            elements=_elements(blocks, chosen),
            notes=(
                f"{chosen.sum()} of the page's {len(chosen)} lines, in {_name(blocks, holder)}.",
                *(f"Left out: {word}." for word, _ in self.markup.strongest(1, -3, dropped)),
            ),
        )

    def _words(self, lines: Lines, regions: Any) -> list[str]:
        styles = np.unique(lines.styles[regions[lines.owners]]).tolist()
        return [word for style in styles for word in lines.markup[style]]


class MainText(Struct, tag="main_text"):
    """Gives each of its fields the lines of a page that belong to it, on any site."""

    fields: dict[str, TextModel]

    @property
    def specs(self) -> list[FieldSpec]:
        return [FieldSpec(name) for name in self.fields]

    def answers(self, page: Page, names: Iterable[str]) -> dict[str, Answer]:
        known = [name for name in names if name in self.fields]
        if not known:
            return {}
        page = readable(page)
        if reason := why_unreadable(page):
            return dict.fromkeys(known, Answer(None, 0.0, notes=(reason,)))
        lines = Lines.of(page)
        return {name: self.fields[name].answer(page, lines) for name in known}

    def without(self, names: Collection[str]) -> Self:
        return type(self)({name: own for name, own in self.fields.items() if name not in names})

    def describe(self, name: str) -> list[str]:
        if (own := self.fields.get(name)) is None:
            return []
        return [
            f"% {name} is the lines that trees choose; their strongest markup\n"
            + own.markup.describe(1)
        ]


def readable(page: Page) -> Page:
    is_shell = (
        len(page.flow.text) < SHELL_LENGTH and len(page.revealed.flow.text) > 5 * SHELL_LENGTH
    )
    return page.revealed if is_shell else page


def why_unreadable(page: Page) -> str:
    if page.flow.text.count("\n") >= MAX_LINES:
        return f"The page has more than {MAX_LINES:,} lines of text."
    return "" if page.flow.text else "The page has no text."


def choose(chances: Floats, lines: Lines) -> tuple[Any, list[float]]:
    """The lines with the best expected overlap with the true text, and the measures of that."""
    sizes, order = lines.sizes, np.argsort(-chances, kind="stable")
    mass, given = np.cumsum((chances * sizes)[order]), np.cumsum(sizes[order])
    overlaps = 2 * mass / (given + mass[-1] + 1e-9)
    last = int(overlaps.argmax())
    expected = float(overlaps[last].clip(1e-3, 1 - 1e-3))
    chosen = chances >= chances[order[last]]
    return chosen, [
        np.log(expected / (1 - expected)),
        expected,
        np.log1p(given[last]),
        np.log1p(np.count_nonzero(np.diff(chosen))),
        lines.prose[~chosen].sum() / (lines.prose.sum() + 1),
        lines.prose[chosen].sum() / (given[last] + 1),
    ]


def _text(blocks: Blocks, chosen: Any) -> str:
    """Paragraphs have a blank line between them, and preformatted text keeps its spacing."""
    numbers, homes = np.flatnonzero(chosen).tolist(), blocks.regions.homes.tolist()
    spacing, starts = blocks.flow.spacing, blocks.starts.tolist()
    parts = [blocks.lines[numbers[0]]]
    for before, line in pairwise(numbers):
        gap = "\n\n"
        if line == before + 1 and "\n" in spacing.get(starts[line], ""):
            gap = spacing[starts[line]].lstrip(" \t\r")
        elif line == before + 1 and homes[line] == homes[before]:
            # Two `<br>` in a row part paragraphs, and so a break after running text is taken to.
            gap = gap if blocks.prose[before] else "\n"
        parts += gap, blocks.lines[line]
    return "".join(parts)


def _elements(blocks: Blocks, chosen: Any) -> list[Element]:
    """The largest elements that hold only chosen lines, or that a chosen line lies directly in."""
    regions = blocks.regions
    is_kept = regions.totals(chosen) == regions.lasts - regions.firsts
    is_kept[regions.homes[chosen]] = True
    is_top = is_kept & (regions.inherited(is_kept) + is_kept[-1] == 1)
    outermost = blocks.outermost
    return [outermost[own] for own in np.flatnonzero(is_top).tolist() if own in outermost]


def _name(blocks: Blocks, region: int) -> str:
    numbers = np.flatnonzero(blocks.owners == region)
    return selector_of(blocks.elements[numbers[0]]) if len(numbers) else "the page"
