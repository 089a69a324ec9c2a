"""From one list entry or record that a person picked, find the others that are built like it."""

from typing import TypeAlias

from scrapy_srv.fields.layouts.places import lineage
from scrapy_srv.labeling.reading import Cell, Rows, cell_at
from scrapy_srv.page import Element, Page, text_of
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.values.forms import Form

_ALTERNATING = frozenset({"odd", "even", "first", "last", "alt", "active", "selected"})

_Kind: TypeAlias = tuple[str, str]


def with_similar(page: Page, spec: FieldSpec, rows: Rows) -> Rows:
    """All the rows in the page's order: those given as they are, and their look-alikes."""
    forms = [part.form for part in spec.parts.values()] or [spec.form]
    sample = max(rows, key=lambda row: len(_elements(row)))
    if not (picked := _elements(sample)):
        return rows
    found = _by_container(page, sample, forms) if len(picked) > 1 else []
    if len(found) < 2:
        found = _in_sequence(page, sample, forms)
    given = {element for row in rows for element in _elements(row)}
    new = [row for row in found if _elements(row) and given.isdisjoint(_elements(row))]
    order = {element: number for number, element in enumerate(page.iter())}
    return sorted(
        rows + new, key=lambda row: min(map(order.__getitem__, _elements(row)), default=0)
    )


def _by_container(page: Page, sample: list[Cell | None], forms: list[Form]) -> Rows:
    """Records that each have an element of their own, in which a part may be missing."""
    lines = [lineage(element) for element in _elements(sample)]
    container = [level[0] for level in zip(*lines, strict=False) if len(set(level)) == 1][-1]
    depth = len(lineage(container))
    return [
        [
            _like(page, cell, form, _follow(other, lineage(cell.element)[depth:]))
            if cell and cell.element is not None
            else None
            for cell, form in zip(sample, forms, strict=True)
        ]
        for other in _cousins(container)
    ]


def _in_sequence(page: Page, sample: list[Cell | None], forms: list[Form]) -> Rows:
    """List entries, or records that only their order sets apart, as with dt and dd."""
    order = {element: number for number, element in enumerate(page.iter())}
    cells = [
        (order[cell.element], order[other], part, _like(page, cell, forms[part], other))
        for part, cell in enumerate(sample)
        if cell and cell.element is not None
        for other in _cousins(cell.element)
    ]
    leading = min(cells, key=lambda found: found[0])[2]
    rows: Rows = []
    for _, _, part, cell in sorted(cells, key=lambda found: found[1]):
        if part == leading:
            rows.append([None] * len(forms))
        if rows and rows[-1][part] is None:
            rows[-1][part] = cell
    return rows


def _like(page: Page, sample: Cell, form: Form, element: Element | None) -> Cell | None:
    """The element's value, without the words that the person left out of the sample's."""
    if element is None or sample.element is None:
        return None
    if not sample.text:
        return cell_at(page, form, element)
    before, _, after = text_of(sample.element).partition(sample.text)
    part = text_of(element).removeprefix(before).removesuffix(after)
    return cell_at(page, form, element, part) if part else None


def _cousins(element: Element) -> list[Element]:
    """The elements that the same kinds lead to from the root. A table cell keeps its column."""
    root, *steps = lineage(element)
    level = [root]
    for step in steps:
        if step.tag in ("td", "th") and len(_siblings(lineage(step)[-2])) > 1:
            level = [cell for row in level if (cell := _follow(row, [step])) is not None]
        else:
            level = [child for parent in level for child in _children(parent, _kind(step))]
    return level


def _follow(start: Element, steps: list[Element]) -> Element | None:
    """Go down from `start` as `steps` go down from their own parent."""
    for step in steps:
        index, children = _siblings(step).index(step), _children(start, _kind(step))
        if index >= len(children):
            return None
        start = children[index]
    return start


def _siblings(element: Element) -> list[Element]:
    parent = element.getparent()
    return [element] if parent is None else _children(parent, _kind(element))


def _children(parent: Element, kind: _Kind) -> list[Element]:
    return [child for child in parent.iterchildren("*") if _kind(child) == kind]


def _kind(element: Element) -> _Kind:
    names = (element.get("class") or "").split()
    lasting = (name for name in names if name not in _ALTERNATING)
    return element.tag, "".join(char for char in next(lasting, "") if not char.isdigit())


def _elements(row: list[Cell | None]) -> list[Element]:
    return [cell.element for cell in row if cell and cell.element is not None]
