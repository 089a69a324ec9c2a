"""One open page: converts between labels and the tables of cells that the browser edits."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

from scrapy_srv.errors import ExamplesError
from scrapy_srv.labeling.data_tree import data_tree, is_data
from scrapy_srv.labeling.messages import Draft, Json, PickedCell, PickedRows
from scrapy_srv.labeling.reading import Cell, Rows, cell_at, read_typed
from scrapy_srv.page import Element, Page
from scrapy_srv.page.picture_urls import identity
from scrapy_srv.page.pictures import Picture, find_pictures
from scrapy_srv.store import Store
from scrapy_srv.store.columns import Placed, StoredField
from scrapy_srv.values.forms import FORMS, Form, form_of
from scrapy_srv.values.rendered import RenderedForm

MAX_PLACED_ROWS = 500
"""A longer list is labelled by its values alone: each place costs a pass over its siblings."""
_UNSEEN = frozenset({"meta", "script", "title"})


class Sheet:
    """The browser names an element by its number in document order, as the view marks it.

    The elements of the page's data tree follow the page's own.
    """

    def __init__(self, page: Page) -> None:
        self.page = page
        self._elements = list(page.iter())
        self._numbers = {element: number for number, element in enumerate(self._elements)}
        self._tree: Page | None = None
        self._lock = threading.Lock()

    @classmethod
    def of(cls, store: Store, page: int) -> Self:
        return cls(store.pages.parsed(page))

    @cached_property
    def pictures(self) -> list[Picture]:
        return find_pictures(self.page)

    def tree(self) -> Page:
        """It is made only when it is asked for, since it has every script parsed."""
        with self._lock:
            if self._tree is None:
                self._tree = data_tree(self.page)
                added = list(self._tree.iter())
                self._numbers |= {it: n for n, it in enumerate(added, len(self._elements))}
                self._elements += added
            return self._tree

    def element(self, node: int | None) -> Element | None:
        if node is None:
            return None
        if node >= len(self._elements):
            self.tree()
        if not 0 <= node < len(self._elements):
            raise ExamplesError(f"The page has no element {node}.")
        return self._elements[node]

    def node(self, element: Element | None) -> int | None:
        return None if element is None else self._numbers.get(element)

    def draft_of(self, label: Mapping[str, Any], fields: Sequence[StoredField]) -> Draft:
        """A label, or a model's answers in the shape of one, for the browser."""
        answers = {
            field.id: self.picked_rows([[*map(self._cell, row)] for row in field.rows_of(label)])
            for field in fields
            if field.name in label.get("fields", {})
        }
        images, lead = label.get("images"), label.get("lead_image")
        pictures = images and list(dict.fromkeys(map(self._picture_url, images)))
        return Draft(answers, pictures, lead and self._picture_url(lead))

    def label_of(self, draft: Draft, fields: Sequence[StoredField]) -> Json:
        label: Json = {"fields": {}, "positions": {}}
        for field in fields:
            if field.id in draft.answers:
                rows = self.rows_of(draft.answers[field.id], field)
                with_places = len(rows) <= MAX_PLACED_ROWS
                field.write(label, [[self._placed(it, with_places) for it in row] for row in rows])
        if draft.images is not None:
            label["images"] = draft.images
            # Pictures kept with none of them starred say nothing about the lead.
            if draft.lead or not draft.images:
                label["lead_image"] = draft.lead
        return label

    def reread(self, placed: Placed, was: Form, form: Form) -> Placed:
        """A value in another form: what the same pick would give, or else the same typed text."""
        value, element, old = str(placed[0]), self._element_at(placed[1]), FORMS[was]
        if isinstance(old, RenderedForm):
            value = old.shown(value, self.page)
        if element is not None and element.tag not in _UNSEEN:
            is_text = was != "pairs" and (was == "text" or isinstance(old, RenderedForm))
            if cell := cell_at(self.page, form, element, value if is_text else None):
                return self._placed(cell)
        # Any words would pass for a relative link.
        if was != "pairs" and (form != "url" or form_of(value) == "url"):
            with suppress(ExamplesError):
                return self._placed(read_typed(self.page, form, value, None))
        return None, None

    def picked(self, cell: Cell, *, search: bool = True) -> PickedCell:
        shown = self._shown(cell) if search else cell.element
        return PickedCell(cell.value, self.node(cell.element), cell.text, self.node(shown))

    def picked_at(self, placed: Placed) -> PickedCell:
        return self.picked(Cell(placed[0], self._element_at(placed[1])))

    def picked_rows(self, rows: Rows) -> PickedRows:
        search = len(rows) <= MAX_PLACED_ROWS
        return [[self.picked(it, search=search) if it else None for it in row] for row in rows]

    def rows_of(self, picked: PickedRows, field: StoredField) -> Rows:
        if any(len(row) != len(field.columns) for row in picked):
            raise ExamplesError(f"Each row of {field.name} needs {len(field.columns)} cell(s).")
        return [
            [Cell(it.value, self.element(it.node), it.text) if it else None for it in row]
            for row in picked
        ]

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

    def _cell(self, placed: Placed) -> Cell | None:
        return None if placed[0] is None else Cell(placed[0], self._element_at(placed[1]))

    def _element_at(self, position: object) -> Element | None:
        return self.page.element_at(position) if isinstance(position, str) else None

    def _placed(self, cell: Cell | None, with_place: bool = True) -> Placed:
        if (
            cell
            and cell.element is not None
            and with_place
            and not is_data(self.page, cell.element)
        ):
            return cell.value, self.page.xpath_of(cell.element)
        return cell and cell.value, None

    def _picture_url(self, url: str) -> str:
        """A label may name a picture by any of its URLs. The browser knows it by the largest."""
        url = self.page.resolve(url) or url
        return self._largest.get(url) or self._largest.get(identity(url), url)

    @cached_property
    def _largest(self) -> dict[str, str]:
        pairs = [(url, picture.url) for picture in self.pictures for url in picture.variants]
        return {identity(url): largest for url, largest in pairs} | dict(pairs)
