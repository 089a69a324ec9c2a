"""The rule for repeated records: a list of places for each part, and how to group them."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple, Self

from msgspec import Struct, structs

from scrapy_srv.fields.layouts.alignment import PageLabels
from scrapy_srv.fields.layouts.lists import learn_list
from scrapy_srv.fields.layouts.locator import Hit, Locator
from scrapy_srv.fields.layouts.places import JSON, Place, Trail, View, lineage
from scrapy_srv.fields.layouts.rules import (
    RuleMatch,
    cover,
    describe,
    element_of,
    find_in_all,
    list_finding,
    list_reliability,
    nothing,
)
from scrapy_srv.page import Element
from scrapy_srv.schema.spec import FieldSpec, Record
from scrapy_srv.values.matching import same_value

Row = dict[str, Hit]


@dataclass(eq=False)
class PageRecords:
    """One page's records, and each part's labels as a list of its own."""

    view: View
    records: list[Record]
    parts: dict[str, PageLabels]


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


@dataclass
class RecordPlan:
    """`parts` is in the order in which the page shows them.

    A record is a `container` or, in JSON-LD, the object at `depth`. With neither, records span
    sibling elements, and a new one starts wherever the order of the parts starts again.
    """

    parts: dict[str, list[Locator]]
    container: Container | None = None
    depth: int | None = None

    @property
    def first(self) -> Locator:
        return next(iter(self.parts.values()))[0]

    def hits(self, view: View, spec: FieldSpec) -> dict[str, list[Hit]]:
        return {n: find_in_all(own, view, spec.parts[n].form) for n, own in self.parts.items()}

    def rows(self, view: View, spec: FieldSpec) -> list[Row]:
        hits = self.hits(view, spec)
        rows: dict[Hashable, Row] = {}
        for name in sorted(hits, key=lambda name: -len(hits[name])):
            for hit in hits[name]:
                if (owner := self._owner(hit.place)) is not None:
                    row = rows.setdefault(owner, {})
                    if name not in row or hit.share > row[name].share + 0.05:
                        row[name] = hit
        if not rows:
            return self._split(hits)
        found = list(rows.values())
        if all(next(iter(found[0])) in row for row in found):
            return found
        return sorted(found, key=lambda row: next(iter(row.values())).place.order())

    def _owner(self, place: Place) -> Hashable | None:
        if self.depth is not None:
            return place.json.owners[: self.depth + 1]
        return self.container.around(place) if self.container else None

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


class RecordsRule(Struct, tag="records"):
    spec: FieldSpec
    plans: list[RecordPlan]

    def __post_init__(self) -> None:
        for plan in self.plans:
            in_json = {locator.kind == JSON for own in plan.parts.values() for locator in own}
            is_whole = all(plan.parts.values()) and in_json == {plan.depth is not None}
            if not is_whole or not plan.parts.keys() <= self.spec.parts.keys():
                raise ValueError(f"a rule of {self.spec.name!r} is incomplete")

    @property
    def locators(self) -> list[Locator]:
        return [locator for plan in self.plans for own in plan.parts.values() for locator in own]

    @classmethod
    def learn(cls, spec: FieldSpec, pages: Sequence[PageRecords]) -> Self:
        absent = [page for page in pages if not page.records]

        def learn(left: list[PageRecords]) -> list[RecordPlan]:
            options = (_learn_plan(spec, left, absent, in_json) for in_json in (False, True))
            return sorted(filter(None, options), key=lambda plan: -plan.first.reliability)

        present = [page for page in pages if page.records]
        return cls(spec, cover(present, learn, lambda plan, p: _score(plan, [p], spec) >= 0.7))

    def find(self, view: View) -> RuleMatch:
        best = nothing(self.spec, self.locators)
        for plan in self.plans:
            if best.answer.confidence < min(0.8, plan.first.reliability) and (
                rows := plan.rows(view, self.spec)
            ):
                best = max(best, self._finding(plan, rows), key=lambda f: f.answer.confidence)
        return best

    def _finding(self, plan: RecordPlan, rows: list[Row]) -> RuleMatch:
        names = self.spec.parts
        records = [{n: row[n].value if n in row else None for n in names} for row in rows]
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


def _learn_plan(
    spec: FieldSpec, pages: list[PageRecords], absent: list[PageRecords], in_json: bool
) -> RecordPlan | None:
    learned = {
        name: learn_list(
            [p.parts[name] for p in (*pages, *absent)], part, in_json=in_json, in_records=True
        )
        for name, part in spec.parts.items()
    }
    parts = {name: locators for name, locators in learned.items() if locators}
    rows = [row for page in pages for row in _taught_rows(RecordPlan(parts), page, spec)]
    if not rows:
        return None
    parts = {name: parts[name] for name in _shown_order(rows, list(parts))}
    if in_json:
        depths = range(max(len(hit.place.json.owners) for row in rows for hit in row.values()))
        options = [RecordPlan(parts, depth=depth) for depth in depths]
    else:
        options = [
            *(RecordPlan(parts, container) for container in _containers(rows)),
            RecordPlan(parts),
        ]
    plan = max(options, key=lambda option: round(_score(option, pages, spec), 2))
    served = [page for page in pages if plan.rows(page.view, spec)]
    reliability = list_reliability(_score(plan, [*served, *absent], spec), sum(map(len, rows)))
    # One page shows few of the ways in which a site's records vary.
    reliability = round(reliability * (1 - 0.065 / len(pages) ** 2), 4)
    plan.parts = {
        n: [structs.replace(one, reliability=reliability) for one in own]
        for n, own in parts.items()
    }
    return plan


def _taught_rows(plan: RecordPlan, page: PageRecords, spec: FieldSpec) -> list[Row]:
    """The hits that give each taught record."""
    rows: list[Row] = [{} for _ in page.records]
    for name, hits in plan.hits(page.view, spec).items():
        having = [i for i, record in enumerate(page.records) if record.get(name) is not None]
        for index, hit in page.parts[name].matched(hits).items():
            rows[having[index]][name] = hit
    return [row for row in rows if row]


def _shown_order(rows: list[Row], names: list[str]) -> list[str]:
    def place_in(row: Row, name: str) -> float:
        return sorted(row, key=lambda other: row[other].place.order()).index(name) / len(row)

    fullest = max(map(len, rows))

    def usual_place(name: str) -> float:
        having = [row for row in rows if name in row]
        full = [row for row in having if len(row) == fullest] or having
        return fmean(place_in(row, name) for row in full) if full else 1.0

    return sorted(names, key=usual_place)


def _containers(rows: list[Row]) -> list[Container]:
    """Guesses at the element around a record: the lowest over its parts, and those above it."""
    levels: list[list[Trail]] = [[], [], []]
    fullest = max(map(len, rows))
    for row in (row for row in rows if len(row) == fullest):
        view = next(iter(row.values())).place.view
        steps = zip(*(lineage(hit.place.element) for hit in row.values()), strict=False)
        shared = [step[0] for step in steps if all(a is b for a, b in pairwise(step))]
        for level, element in zip(levels, reversed(shared), strict=False):
            level.append(view.trail(element))
    return [_common(trails) for trails in levels if trails]


def _common(trails: list[Trail]) -> Container:
    path = Counter(trail.path for trail in trails).most_common(1)[0][0]
    first, *others = (trail for trail in trails if trail.path == path)
    names = (name for name in first.names if all(name in other.names for other in others))
    return Container(first.tag, tuple(names)[:1], path)


def _score(plan: RecordPlan, pages: Sequence[PageRecords], spec: FieldSpec) -> float:
    """The F1 of a plan's values. A value is right only beside the others of its record."""
    right = total = 0
    for page in pages:
        rows = plan.rows(page.view, spec)
        total += sum(map(len, rows)) + sum(
            sum(map(bool, p.occurrences)) for p in page.parts.values()
        )
        start = 0
        for row in rows:
            ahead = page.records[start : start + 4]
            counts = [
                sum(
                    record.get(n) is not None and same_value(hit.value, record[n])
                    for n, hit in row.items()
                )
                for record in ahead
            ]
            if any(counts):
                right += max(counts)
                start += counts.index(max(counts)) + 1
    return 2 * right / (total or 1)
