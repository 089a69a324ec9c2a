"""Picks that cover several elements, whose paragraphs stay apart."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from scrapy_srv.errors import ExamplesError
from scrapy_srv.labeling.reading import Cell, read_pick
from scrapy_srv.page import Element, Page, collapse
from scrapy_srv.page.flow import BLOCKS, Flow
from scrapy_srv.values.forms import Form

LONG_TEXT = 200
"""Blocks that hold less in all, and are not marked as prose, are the lines of one value."""

_PROSE = frozenset({"p", "li", "blockquote"})
_PARAGRAPHS = BLOCKS - {"td", "th", "button"}


def read_between(page: Page, form: Form, first: Element, last: Element) -> Cell:
    """The value that the two elements spell with all that lies between them."""
    spans = [page.flow.spans.get(element) for element in (first, last)]
    if not (spans[0] and spans[1]):
        raise ExamplesError("Only a text can be extended, and only to more text.")
    text = page.flow.text[min(spans[0][0], spans[1][0]) : max(spans[0][1], spans[1][1])]
    return with_paragraphs(read_pick(page, form, common_ancestor([first, last]), text), form)


def with_paragraphs(cell: Cell, form: Form) -> Cell:
    """A text of several paragraphs, with a blank line between them."""
    if form != "text" or cell.element is None or not len(cell.element):
        return cell
    flow, text = Flow([cell.element]), collapse(str(cell.value))
    if (start := flow.text.replace("\n", " ").find(text)) < 0:
        return cell
    end = start + len(text)
    nodes = range(flow.node_at(start), flow.node_at(end - 1) + 1)
    runs = [(it, [*run]) for it, run in groupby(nodes, lambda n: _paragraph_of(flow.holders[n]))]
    if len(text) < LONG_TEXT and not all(block.tag in _PROSE for block, _ in runs):
        return cell
    spans = ((max(flow.starts[run[0]], start), min(flow.ends[run[-1]], end)) for _, run in runs)
    return replace(cell, value="\n\n".join(collapse(flow.text[slice(*span)]) for span in spans))


def lineage(element: Element) -> list[Element]:
    """From the root down to the element."""
    return [element, *element.iterancestors()][::-1]


def common_ancestor(elements: Iterable[Element]) -> Element:
    lines = [lineage(element) for element in elements]
    shared: list[Element] = [
        level[0] for level in zip(*lines, strict=False) if len(set(level)) == 1
    ]
    if not shared:
        raise ExamplesError("Those places are too far apart to make one value or record.")
    return shared[-1]


def _paragraph_of(element: Element) -> Element:
    return next(
        (it for it in (element, *element.iterancestors()) if it.tag in _PARAGRAPHS), element
    )
