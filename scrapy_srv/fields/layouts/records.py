"""The rule for repeated records: a list of places for each part, and how to group them."""

from bisect import bisect_right
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

from msgspec import Struct

from scrapy_srv.fields.layouts.locator import Hit, Locator
from scrapy_srv.fields.layouts.places import DATA, MARKUP, Place, Trail, View
from scrapy_srv.fields.layouts.rules import (
    RuleMatch,
    describe,
    element_of,
    find_in_all,
    list_finding,
    nothing,
)
from scrapy_srv.fields.layouts.surroundings import cell_around
from scrapy_srv.page import Element
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.values.forms import Scalar

Row = dict[str, Hit]


class Container(NamedTuple):
    """The element around one record: by its tag and names or, if it has none, by its path."""

    tag: str
    names: tuple[str, ...]
    path: str

    def matches(self, trail: Trail) -> bool:
        if trail.tag != self.tag:
            return False
        return trail.path == self.path or (
            bool(self.names) and all(n in trail.names for n in self.names)
        )

    def around(self, place: Place) -> Element | None:
        element: Element | None = place.element
        trail: Trail | None = place.trail
        while element is not None and trail is not None and not self.matches(trail):
            element, trail = element.getparent(), trail.parent
        return element


class ChoicePart(NamedTuple):
    """Where a record shows a choice. One that has no such place has the value `otherwise`."""

    locator: Locator
    otherwise: Scalar | None


@dataclass
class RecordPlan:
    """`parts` is in the order in which the page shows them.

    A record is a `container` or, in JSON, the object at `depth`. With neither, records span
    sibling elements, and a new one starts wherever the order of the parts starts again.
    With `by_column`, a record is a column of a table.
    A `shared` part, such as a heading, belongs to each record under it. `choices` are the parts
    whose values are words of the user's.
    """

    parts: dict[str, list[Locator]]
    container: Container | None = None
    depth: int | None = None
    by_column: bool = False
    shared: tuple[str, ...] = ()
    choices: dict[str, ChoicePart] = field(default_factory=dict)

    @property
    def first(self) -> Locator:
        return next(iter(self.parts.values()))[0]

    def hits(self, view: View, spec: FieldSpec) -> dict[str, list[Hit]]:
        return {n: find_in_all(own, view, spec.parts[n].form) for n, own in self.parts.items()}

    def rows(self, view: View, spec: FieldSpec) -> list[Row]:
        hits = self.hits(view, spec)
        rows = self._own_rows({name: own for name, own in hits.items() if name not in self.shared})
        for name in self.shared:
            _share(name, hits[name], rows)
        return rows

    def _own_rows(self, hits: dict[str, list[Hit]]) -> list[Row]:
        rows: dict[Hashable, Row] = {}
        for name in sorted(hits, key=lambda name: -len(hits[name])):
            for hit in hits[name]:
                for owner in self._owners(hit.place):
                    row = rows.setdefault(owner, {})
                    if name not in row or hit.share > row[name].share + 0.05:
                        row[name] = hit
        if not rows:
            return self._split(hits)
        found = list(rows.values())
        if self.container and self.container.tag == "tr":
            _spread_down(rows)
        if self.by_column or all(next(iter(found[0])) in row for row in found):
            return found
        return sorted(found, key=lambda row: next(iter(row.values())).place.order())

    def anchor(self, row: Row) -> Place:
        """A place that is a record's own."""
        return min(row.items(), key=lambda part: part[0] in self.shared)[1].place

    def owner(self, place: Place) -> Hashable | None:
        if self.depth is not None:
            return place.json.owners[: self.depth + 1]
        if self.by_column:
            return next(iter(self._owners(place)), None)
        return self.container.around(place) if self.container else None

    def _owners(self, place: Place) -> list[Hashable]:
        if not self.by_column:
            return [] if (owner := self.owner(place)) is None else [owner]
        cell = cell_around(place.element)
        spot = None if cell is None else place.view.grid_cell(cell)
        return [(id(spot.grid), column) for column in spot.columns] if spot else []

    def _split(self, hits: dict[str, list[Hit]]) -> list[Row]:
        ranks = {name: rank for rank, name in enumerate(self.parts)}
        ordered = sorted(
            ((name, hit) for name, own in hits.items() for hit in own),
            key=lambda pair: (pair[1].place.order(), ranks[pair[0]]),
        )
        rows: list[Row] = []
        last = len(ranks)
        for name, hit in ordered:
            if ranks[name] <= last:
                rows.append({})
            rows[-1][name], last = hit, ranks[name]
        return rows


def _share(name: str, hits: list[Hit], rows: list[Row]) -> None:
    """Give each row the last value before it or, in JSON, that of an object around it."""
    orders = [hit.place.order() for hit in hits]
    objects = {_objects_around(hit.place): hit for hit in hits if hit.place.in_json}
    for row in rows:
        place = next(iter(row.values())).place
        if place.in_json:
            around = (place.json.owners[:depth] for depth in range(len(place.json.owners), 0, -1))
            hit = next(filter(None, map(objects.get, around)), None)
        else:
            hit = hits[at - 1] if (at := bisect_right(orders, place.order())) else None
        if hit:
            row[name] = hit


def _objects_around(place: Place) -> tuple[int, ...]:
    return place.json.owners[:-1] if place.kind == DATA else place.json.owners


def _spread_down(rows: dict[Any, Row]) -> None:
    """Give a cell's value to each row of a table that the cell spans."""
    for row in rows.values():
        for name, hit in row.items():
            cell = cell_around(hit.place.element)
            if (
                cell is not None
                and cell.get("rowspan")
                and rows.get(top := cell.getparent()) is row
            ):
                spot = hit.place.view.grid_cell(cell)
                siblings = () if top is None else top.itersiblings("tr")
                for below in islice(siblings, len(spot.rows) - 1 if spot else 0):
                    rows.get(below, {}).setdefault(name, hit)


class RecordsRule(Struct, tag="records"):
    spec: FieldSpec
    plans: list[RecordPlan]

    def __post_init__(self) -> None:
        for plan in self.plans:
            in_json = {locator.source != MARKUP for own in plan.parts.values() for locator in own}
            is_whole = (
                {*plan.shared} < plan.parts.keys()
                and all(plan.parts.values())
                and in_json == {plan.depth is not None}
            )
            if not is_whole or not {*plan.parts, *plan.choices} <= self.spec.parts.keys():
                raise ValueError(f"a rule of {self.spec.name!r} is incomplete")

    @property
    def locators(self) -> list[Locator]:
        return [locator for plan in self.plans for own in plan.parts.values() for locator in own]

    def find(self, view: View) -> RuleMatch:
        best = nothing(self.spec, self.locators)
        for plan in self.plans:
            enough = 0.5 if plan.first.kind == DATA else min(0.8, plan.first.reliability)
            if best.answer.confidence < enough and (rows := plan.rows(view, self.spec)):
                best = max(best, self._finding(view, plan, rows), key=lambda f: f.answer.confidence)
        return best

    def _finding(self, view: View, plan: RecordPlan, rows: list[Row]) -> RuleMatch:
        names = self.spec.parts
        records = [{n: row[n].value if n in row else None for n in names} for row in rows]
        for name, (locator, otherwise) in plan.choices.items():
            places = {
                plan.owner(hit.place): hit.place for hit in locator.find_all(view, "text")[::-1]
            }
            for record, row in zip(records, rows, strict=True):
                place = places.get(plan.owner(plan.anchor(row)))
                record[name] = locator.cut.value(place, names[name].form) if place else otherwise
        elements = [{n: element_of(hit.place) for n, hit in row.items()} for row in rows]
        hits = [row[name] for name in plan.parts for row in rows if name in row]
        present = [name for name in plan.parts if any(name in row for row in rows)]
        found = list_finding(self.spec, plan.parts[present[0]][0], hits, records, elements)
        # One part alone is often something else that looks like it.
        presence = len(present) / len(plan.parts)
        confidence = found.answer.confidence * min(1.0, 0.35 + 0.8 * presence)
        confidence *= 0.8 + 0.2 * len(hits) / (len(rows) * len(plan.parts))
        answer = replace(found.answer, confidence=confidence)
        return found._replace(answer=answer, fit=found.fit * min(1.0, 0.3 + presence))

    def describe(self) -> Iterator[str]:
        for plan in self.plans:
            for name, locators in plan.parts.items():
                yield from (describe(f"{self.spec.name}.{name}", own) for own in locators)
            for name, part in plan.choices.items():
                yield describe(f"{self.spec.name}.{name}", part.locator)
