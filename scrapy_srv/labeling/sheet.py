"""One open page: converts between labels and the tables of cells that the browser edits."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from scrapy_srv.errors import ExamplesError
from scrapy_srv.labeling.reading import Cell, Rows
from scrapy_srv.page import Element, Page
from scrapy_srv.page.picture_urls import identity
from scrapy_srv.page.pictures import Picture, find_pictures
from scrapy_srv.schema.spec import FieldSpec, as_list

Json = dict[str, Any]

MAX_PLACED_ROWS = 500
"""A longer list is labelled by its values alone: each place costs a pass over its siblings."""
_UNSEEN = frozenset({"meta", "script", "title"})


class Sheet:
    """The browser names an element by its number in document order, as the view marks it."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._elements = list(page.iter())
        self._numbers = {element: number for number, element in enumerate(self._elements)}

    @cached_property
    def pictures(self) -> list[Picture]:
        return find_pictures(self.page)

    def element(self, node: int | None) -> Element | None:
        if node is None:
            return None
        if not 0 <= node < len(self._elements):
            raise ExamplesError(f"The page has no element {node}.")
        return self._elements[node]

    def node(self, element: Element | None) -> int | None:
        return None if element is None else self._numbers.get(element)

    def draft_of(self, label: Mapping[str, Any], specs: Mapping[str, FieldSpec]) -> Json:
        """A label, or a model's answers in the shape of one, for the browser."""
        positions = label.get("positions", {})
        answers = {
            name: self.rows_to_json(self._rows_of(specs[name], value, positions.get(name)))
            for name, value in label.get("fields", {}).items()
            if name in specs
        }
        images, lead = label.get("images"), label.get("lead_image")
        return {
            "answers": answers,
            "images": images and list(dict.fromkeys(map(self._picture_url, images))),
            "lead": lead and self._picture_url(lead),
        }

    def label_of(self, draft: Json, specs: Mapping[str, FieldSpec]) -> Json:
        label: Json = {"fields": {}, "positions": {}}
        for name, table in draft["answers"].items():
            if name in specs:
                spec, rows = specs[name], self.rows_from_json(table)
                label["fields"][name] = _shaped(spec, [[c and c.value for c in r] for r in rows])
                if 0 < len(rows) <= MAX_PLACED_ROWS:
                    places = [[self._position(cell) for cell in row] for row in rows]
                    label["positions"][name] = _shaped(spec, places)
        if draft.get("images") is not None:
            label["images"] = [str(url) for url in draft["images"]]
            # Pictures kept with none of them starred say nothing about the lead.
            if draft.get("lead") or not label["images"]:
                label["lead_image"] = draft.get("lead")
        return label

    def cell_to_json(self, cell: Cell, *, search: bool = True) -> Json:
        shown = self._shown(cell) if search else cell.element
        nodes = {"node": self.node(cell.element), "shown": self.node(shown)}
        return {"value": cell.value, "text": cell.text, **nodes}

    def rows_to_json(self, rows: Rows) -> list[list[Json | None]]:
        search = len(rows) <= MAX_PLACED_ROWS
        return [[self.cell_to_json(c, search=search) if c else None for c in row] for row in rows]

    def rows_from_json(self, table: list[list[Json | None]]) -> Rows:
        return [[self._cell_from_json(cell) if cell else None for cell in row] for row in table]

    def _shown(self, cell: Cell) -> Element | None:
        """What to outline. A value from the head or from JSON-LD is often in the text as well."""
        if cell.element is not None and cell.element.tag not in _UNSEEN:
            return cell.element
        flow, text = self.page.flow, str(cell.value)
        title_end = next((flow.spans[e][1] for e in self.page.iter("title") if e in flow.spans), 0)
        line = flow.text.find(f"\n{text}\n", title_end)
        start = line + 1 if line >= 0 else flow.text.find(text, title_end)
        if start < 0 or not isinstance(cell.value, str):
            return None
        holder = flow.holders[flow.node_at(start)]
        around = (holder, *holder.iterancestors())
        return next((e for e in around if flow.spans[e][1] >= start + len(text)), None)

    def _cell_from_json(self, cell: Json) -> Cell:
        if not isinstance(cell["value"], str | int | float):
            raise ExamplesError("A value must be text or a number.")
        return Cell(cell["value"], self.element(cell.get("node")), cell.get("text"))

    def _rows_of(self, spec: FieldSpec, value: Any, position: Any) -> Rows:
        places = _table(spec, position)
        return [
            [
                self._cell(part, places[row][column] if row < len(places) else None)
                for column, part in enumerate(values)
            ]
            for row, values in enumerate(_table(spec, value))
        ]

    def _cell(self, value: Any, xpath: object) -> Cell | None:
        element = self.page.element_at(xpath) if isinstance(xpath, str) else None
        return None if value is None else Cell(value, element)

    def _position(self, cell: Cell | None) -> str | None:
        return None if not cell or cell.element is None else self.page.xpath_of(cell.element)

    def _picture_url(self, url: str) -> str:
        """A label may name a picture by any of its URLs. The browser knows it by the largest."""
        url = self.page.resolve(url) or url
        return self._largest.get(url) or self._largest.get(identity(url), url)

    @cached_property
    def _largest(self) -> dict[str, str]:
        pairs = [(url, picture.url) for picture in self.pictures for url in picture.variants]
        return {identity(url): largest for url, largest in pairs} | dict(pairs)


def _table(spec: FieldSpec, shaped: Any) -> list[list[Any]]:
    entries = as_list(shaped)
    if spec.shape != "records":
        return [[entry] for entry in entries]
    records = (entry if isinstance(entry, dict) else {} for entry in entries)
    return [[record.get(part) for part in spec.parts] for record in records]


def _shaped(spec: FieldSpec, table: list[list[Any]]) -> Any:
    if spec.shape == "records":
        return [dict(zip(spec.parts, row, strict=True)) for row in table]
    entries = [row[0] for row in table]
    return entries if spec.shape == "many" else next(iter(entries), None)
