"""From the list entries or records that a person picked, find the others that are built alike."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import chain, islice

from scrapy_srv.labeling.data_tree import is_data
from scrapy_srv.labeling.picking import common_ancestor, lineage, read_between, with_paragraphs
from scrapy_srv.labeling.reading import Cell, Rows, cell_at
from scrapy_srv.page import Element, Page, collapse, text_of
from scrapy_srv.values.forms import Form

MAX_SAMPLES = 20

_PASSING = re.compile(r"\d+|(?:odd|even|first|last|alt|active|selected)$")
_WRAPPERS = frozenset("a b em font i p span strong u".split())
_OUTLINE_SIZE, _LEAST_OUTLINE = 200, 4


def with_similar(page: Page, forms: Sequence[Form], rows: Rows) -> Rows:
    """All the rows in the page's order: those given as they are, and their look-alikes.

    A part that only one of several records has so far is filled in for the others.
    """
    finder, rows = _Finder(page, forms, rows), [list(row) for row in rows]
    fresh = [part for part in range(len(forms)) if sum(bool(row[part]) for row in rows) == 1]
    taken = {it: row for row in rows for element in _elements(row) for it in _wrapped(element)}
    for sample in finder.samples(rows):
        for found in filter(_elements, finder.rows_like(sample)):
            places = [it for element in _elements(found) for it in _wrapped(element)]
            if (known := next((taken[it] for it in places if it in taken), None)) is None:
                rows.append(found)
                taken |= dict.fromkeys(places, found)
                continue
            for part in fresh:
                known[part] = known[part] or found[part]
    return sorted(
        rows, key=lambda row: min(map(finder.order.__getitem__, _elements(row)), default=0)
    )


def with_other_paragraphs(page: Page, form: Form, cell: Cell) -> Cell:
    """One text, from the first to the last of the nearest elements that are like the cell's."""
    if cell.element is None:
        return cell
    own = _wrapped(cell.element)[-1]
    others = _Finder(page, [form], [[cell]]).cousins(own)
    for ancestor in own.iterancestors():
        inside = [it for it in others if ancestor in it.iterancestors() and it in page.flow.spans]
        if len(inside) > 1:
            return read_between(page, form, inside[0], inside[-1])
    return cell


class _Finder:
    def __init__(self, page: Page, forms: Sequence[Form], rows: Rows) -> None:
        self.page = page
        self.forms = forms
        picked = (element for row in rows for element in _elements(row))
        data = {lineage(element)[0] for element in picked if is_data(page, element)}
        elements = chain(page.iter(), *(root.iter("*") for root in data))
        self.order = {element: number for number, element in enumerate(elements)}
        self._classes = cache(_classes)
        self._outline = cache(self._read_outline)

    def samples(self, rows: Rows) -> Rows:
        """One row of each build, the fullest first: a pick of a missed entry teaches its kind."""
        builds: dict[object, list[Cell | None]] = {}
        for row in sorted(filter(_elements, rows), key=lambda row: -len(_elements(row))):
            build = tuple(self._kind(step) for it in _elements(row) for step in lineage(it))
            builds.setdefault(build, row)
        return list(builds.values())[:MAX_SAMPLES]

    def rows_like(self, row: list[Cell | None]) -> Rows:
        sample = [cell and _whole(cell, form) for cell, form in zip(row, self.forms, strict=True)]
        found = self._by_container(sample) if len(_elements(sample)) > 1 else []
        return found if len(found) > 1 else self._in_sequence(sample)

    def cousins(self, element: Element) -> list[Element]:
        """The elements that like steps lead to from the root. A table cell keeps its column."""
        root, *steps = lineage(element)
        level = [root]
        for step in steps:
            if step.tag in ("td", "th") and len(level) > 1:
                level = [cell for row in level if (cell := self._follow(row, [step])) is not None]
                continue
            level = [it for up in level for it in up.iterchildren("*") if self._alike(it, step)]
            if step.tag == "li" or self._classes(step):  # Sub-lists, and replies inside posts.
                inner = (it for outer in level for it in outer.iterdescendants(step.tag))
                level += [it for it in inner if self._kind(it) == self._kind(step)]
                level = sorted(set(level), key=self.order.__getitem__)
        return level

    def _by_container(self, sample: list[Cell | None]) -> Rows:
        """Records that each have an element of their own, in which a part may be missing."""
        container = common_ancestor(_elements(sample))
        depth = len(lineage(container))
        return [
            [
                self._like(cell, form, self._follow(other, lineage(cell.element)[depth:]))
                if cell and cell.element is not None
                else None
                for cell, form in zip(sample, self.forms, strict=True)
            ]
            for other in self.cousins(container)
        ]

    def _in_sequence(self, sample: list[Cell | None]) -> Rows:
        """List entries, or records that only their order sets apart, as with dt and dd."""
        cells = [
            (self.order[cell.element], self.order[other], part, found)
            for part, cell in enumerate(sample)
            if cell and cell.element is not None
            for other in _apart(self.cousins(cell.element))
            for found in [self._like(cell, self.forms[part], other)]
        ]
        leading = min(cells, key=lambda found: found[0], default=(0, 0, 0))[2]
        rows: Rows = []
        for _, _, part, cell in sorted(cells, key=lambda found: found[1]):
            if part == leading:
                rows.append([None] * len(self.forms))
            if rows and rows[-1][part] is None:
                rows[-1][part] = cell
        return rows

    def _like(self, sample: Cell, form: Form, element: Element | None) -> Cell | None:
        """The element's value, without the words that the person left out of the sample's."""
        if element is None or sample.element is None:
            return None
        part = None
        whole, picked = collapse(text_of(sample.element)), collapse(sample.text or "")
        if picked and picked != whole and picked in whole:
            before, _, after = whole.partition(picked)
            if not (part := collapse(text_of(element)).removeprefix(before).removesuffix(after)):
                return None
        cell = cell_at(self.page, form, element, part)
        return cell and with_paragraphs(self.page, form, cell)

    def _follow(self, start: Element, steps: list[Element]) -> Element | None:
        """Go down from `start` as `steps` go down from their own parent."""
        for step in steps:
            earlier = [*step.itersiblings("*", preceding=True)]
            siblings = {self._kind(it) for it in (*earlier, *step.itersiblings("*"))}
            index = sum(self._kind(it) == self._kind(step) for it in earlier)
            children = [*start.iterchildren("*")]
            # A child of another kind will do, unless the sample has that kind for another purpose.
            found = [it for it in children if self._kind(it) == self._kind(step)] or [
                it for it in children if self._kind(it) not in siblings and self._alike(it, step)
            ]
            if index >= len(found):
                return None
            start = found[index]
        return start

    def _alike(self, other: Element, step: Element) -> bool:
        """By their first class, by most of their classes, or else by what they hold."""
        if self._kind(other) == self._kind(step):
            return True
        if _overlap({*self._classes(other)}, {*self._classes(step)}) >= 0.5:
            return True
        if other.tag != step.tag:
            return False
        if step.tag == "li" and not self._classes(other):
            return True
        outline = self._outline(step)
        return len(outline) >= _LEAST_OUTLINE and _overlap(outline, self._outline(other)) >= 0.5

    def _kind(self, element: Element) -> tuple[str, ...]:
        return element.tag, *self._classes(element)[:1]

    def _read_outline(self, element: Element) -> set[object]:
        inside = islice(element.iterdescendants("*"), _OUTLINE_SIZE)
        return {self._kind(it) for it in inside if self._classes(it)}


def _classes(element: Element) -> list[str]:
    """Without what changes from one entry to the next, such as numbers and `odd`."""
    names = (_PASSING.sub("", name) for name in (element.get("class") or "").split())
    return [name for name in names if name]


def _overlap(first: set[object], second: set[object]) -> float:
    return len(first & second) / (len(first | second) or 1)


def _wrapped(element: Element) -> list[Element]:
    """The element and, if it is mere formatting that the next entry may lack, what it fills."""
    line, text = [element], text_of(element)
    for parent in element.iterancestors():
        if line[-1].tag not in _WRAPPERS or line[-1].get("class") or text_of(parent) != text:
            break
        line.append(parent)
    return line


def _whole(cell: Cell, form: Form) -> Cell:
    """A sample, with its outermost element and the text that a saved label leaves implied."""
    if cell.element is None or form == "url" or not text_of(cell.element):
        return cell
    text = cell.text or (str(cell.value) if form == "text" else None)
    return Cell(cell.value, _wrapped(cell.element)[-1], text)


def _apart(elements: list[Element]) -> list[Element]:
    """Of nested list items the inner ones are entries. Of anything else, the outer."""
    found = set(elements)
    nested = [(it, up) for it in elements for up in it.iterancestors() if up in found]
    dropped = {outer if outer.tag == "li" else inner for inner, outer in nested}
    return [element for element in elements if element not in dropped]


def _elements(row: list[Cell | None]) -> list[Element]:
    return [cell.element for cell in row if cell and cell.element is not None]
