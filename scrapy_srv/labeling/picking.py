"""Picks that cover several elements, whose paragraphs stay apart."""

from collections.abc import Iterable
from itertools import islice

from scrapy_srv.errors import ExamplesError
from scrapy_srv.labeling.reading import Cell, cell_at, read_pick
from scrapy_srv.page import Element, Page
from scrapy_srv.values.forms import Form, form_of

LONG_TEXT = 200
"""Blocks that hold less in all, and are not marked as prose, are the lines of one value."""


def read_between(page: Page, form: Form, first: Element, last: Element) -> Cell:
    """The value that the two elements spell with all that lies between them."""
    for flow in (view.flow for view in (page, page.revealed)):
        if first in flow.spans and last in flow.spans:
            offsets = *flow.spans[first], *flow.spans[last]
            text = flow.text[min(offsets) : max(offsets)]
            cell = read_pick(page, form, common_ancestor([first, last]), text)
            return with_paragraphs(page, form, cell)
    raise ExamplesError("Only a text of the page can be extended, and only to more text.")


def with_paragraphs(page: Page, form: Form, cell: Cell) -> Cell:
    """A text of several paragraphs keeps them, which makes its field one of paragraphs."""
    if form != "text" or cell.element is None or not len(cell.element):
        return cell
    is_prose = len([*islice(cell.element.iterdescendants("p", "li", "blockquote"), 2)]) > 1
    if not is_prose and len(str(cell.value)) < LONG_TEXT:
        return cell
    parted = cell_at(page, "paragraphs", cell.element, cell.text)
    return parted if parted and form_of(parted.value) == "paragraphs" else cell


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
