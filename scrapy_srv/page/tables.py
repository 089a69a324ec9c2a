"""Where each cell of a table is, once spans of rows and columns are counted."""

from typing import NamedTuple

from scrapy_srv.page.visibility import Element

MAX_COLUMNS = 100


class GridCell(NamedTuple):
    """The rows and columns that a cell takes up in its table's grid."""

    grid: dict[tuple[int, int], Element]
    rows: range
    columns: range

    @property
    def fills_row(self) -> bool:
        """Whether it spans every column, as a heading over a group of rows does."""
        is_last = (self.rows.start, self.columns.stop) not in self.grid
        return len(self.columns) > 1 and self.columns.start == 0 and is_last


def lay_out(table: Element) -> dict[Element, GridCell]:
    grid: dict[tuple[int, int], Element] = {}
    places = {}
    rows = own_parts(table, "tr")
    for top, row in enumerate(rows):
        left = 0
        for cell in own_parts(row, "td", "th"):
            while (top, left) in grid:
                left += 1
            down = range(top, min(top + _span(cell, "rowspan"), len(rows)))
            across = range(left, min(left + _span(cell, "colspan"), MAX_COLUMNS))
            if across:
                places[cell] = GridCell(grid, down, across)
                grid.update({(y, x): cell for y in down for x in across})
                left = across.stop
    return places


def own_parts(parent: Element, *tags: str) -> list[Element]:
    """The rows of a table or the cells of a row, through wrappers but not into inner tables."""
    found, pending = [], list(parent.iterchildren("*", reversed=True))
    while pending:
        element = pending.pop()
        if element.tag in tags:
            found.append(element)
        elif element.tag not in ("table", "tr"):
            pending += element.iterchildren("*", reversed=True)
    return found


def _span(cell: Element, name: str) -> int:
    text = cell.get(name, "").strip()[:4]
    return min(max(int(text), 1), MAX_COLUMNS) if text.isdecimal() else 1
