"""Names and values, as tables, definition lists and lists of "name: value" show them."""

import re
from collections.abc import Iterator
from itertools import groupby

from scrapy_srv.page.flow import HEADINGS, Flow, collapse
from scrapy_srv.page.names import selector_of
from scrapy_srv.page.tables import own_parts
from scrapy_srv.page.visibility import Element

MAX_NAME_LENGTH = 80
MAX_LEVELS = 8

Pair = tuple[str, str]

_NAMED = re.compile(
    rf"([^:：\n]{{1,{MAX_NAME_LENGTH}}}?) ?(?::(?!//|(?<=\d:)\d)|：)\s*(\S.*)", re.S
)


def pairs_in(element: Element, flow: Flow | None = None) -> dict[str, str]:
    """Every name and value in an element. A name that comes twice keeps its first value."""
    found: dict[str, str] = {}
    for name, value in _Reader(flow or Flow([element])).pairs(element, MAX_LEVELS):
        name = collapse(name).rstrip(" :：")
        if value and len(name) <= MAX_NAME_LENGTH and any(map(str.isalnum, name)):
            found.setdefault(name, collapse(value))
    return found


class _Reader:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow

    def text(self, element: Element) -> str:
        return self.flow.text[slice(*self.flow.spans.get(element, (0, 0)))]

    def pairs(self, element: Element, levels: int) -> list[Pair]:
        if element not in self.flow.spans or element.tag in HEADINGS or not levels:
            return []
        if element.tag in ("table", "tbody", "tr"):
            return [*self._in_table(element)]
        if element.tag == "dl" or next(element.iterchildren("dt"), None) is not None:
            return [*self._in_definitions(element)]
        children = [child for child in element if child in self.flow.spans]
        inner = [self.pairs(child, levels - 1) for child in children]
        is_group = any(len(own) > 1 for own in inner) or 2 * sum(map(bool, inner)) > len(inner)
        if is_group and not _has_own_text(element):
            return [pair for own in inner for pair in own]
        return self._in_lines(element) or self._side_by_side(element, children)

    def _in_table(self, table: Element) -> Iterator[Pair]:
        rows = [table] if table.tag == "tr" else own_parts(table, "tr")
        grid = [own_parts(row, "td", "th") for row in rows if row in self.flow.spans]
        are_headers = [all(cell.tag == "th" for cell in row) for row in grid]
        if are_headers == [True, False] and len(grid[0]) == len(grid[1]) and grid[1][0].tag == "td":
            yield from zip(map(self.text, grid[0]), map(self.text, grid[1]), strict=True)
            return
        for row, is_header in zip(grid, are_headers, strict=True):
            texts = [*map(self.text, row)]
            if len(row) == 1:
                yield from self._in_lines(row[0])
            elif len(row) % 2 == 0 and not is_header and not _is_in_head(row[0]):
                yield from zip(texts[::2], texts[1::2], strict=True)
            elif len(row) == 3 and texts[1] in (":", "：", ""):
                yield texts[0], texts[2]

    def _in_definitions(self, element: Element) -> Iterator[Pair]:
        name = ""
        for tag, run in groupby(own_parts(element, "dt", "dd"), key=lambda part: part.tag):
            text = ", ".join(filter(None, map(self.text, run)))
            if tag == "dt":
                name = text
            else:
                yield name, text

    def _in_lines(self, element: Element) -> list[Pair]:
        text = re.sub(r"(?<=[:：])\n", " ", self.text(element))
        lines = text.split("\n")
        named = [(match[1], match[2]) for match in map(_NAMED.fullmatch, lines) if match]
        return named if 2 * len(named) > len(lines) else []

    def _side_by_side(self, element: Element, children: list[Element]) -> list[Pair]:
        """A name in one element, and its value in the next one or in the text after it."""
        text = self.text(element)
        if len(children) > 3:
            looks = [*map(selector_of, children)]
            alternates = looks[0] != looks[1] and looks == looks[:2] * (len(looks) // 2)
            texts = [*map(self.text, children)] if alternates else []
            return [*zip(texts[::2], texts[1::2], strict=True)]
        is_pair = len(children) == 2 or (len(children) == 1 and children[0].tag != "a")
        name = self.text(children[0]) if is_pair else ""
        if not name or "\n" in name or not text.startswith(name) or element.tag in ("ul", "ol"):
            return []
        return [(name, value)] if (value := text[len(name) :].strip()) else []


def _has_own_text(element: Element) -> bool:
    return any(text and text.strip() for text in (element.text, *(own.tail for own in element)))


def _is_in_head(cell: Element) -> bool:
    return next(cell.iterancestors("thead", "table"), cell).tag == "thead"
