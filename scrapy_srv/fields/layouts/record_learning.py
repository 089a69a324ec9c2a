"""Learning a rule for records: a list for each part, and the way that groups them best."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise
from statistics import fmean

from msgspec import structs

from scrapy_srv.fields.layouts.alignment import PageLabels, list_groups
from scrapy_srv.fields.layouts.continuation import continuation
from scrapy_srv.fields.layouts.cuts import Cut
from scrapy_srv.fields.layouts.indicators import Scope, find_indicators, page_places
from scrapy_srv.fields.layouts.lists import MAX_TRIALS, learn_list
from scrapy_srv.fields.layouts.places import MARKUP, SOURCES, Place, Trail, View, lineage, source_of
from scrapy_srv.fields.layouts.records import ChoicePart, Container, RecordPlan, RecordsRule, Row
from scrapy_srv.fields.layouts.rules import cover, list_reliability, preference
from scrapy_srv.fields.layouts.weighing import weigh_list
from scrapy_srv.page import Element
from scrapy_srv.page.document import MAX_DEPTH
from scrapy_srv.page.flow import HEADINGS
from scrapy_srv.schema.spec import FieldSpec, Record
from scrapy_srv.values.matching import same_value, value_key


@dataclass(eq=False)
class PageRecords:
    """One page's records, and each part's labels as a list of its own."""

    view: View
    records: list[Record]
    parts: dict[str, PageLabels]

    def __post_init__(self) -> None:
        """A value that several records share is looked for once."""
        for part in self.parts.values():
            for _, run in groupby(range(len(part.labels)), key=part.labels.__getitem__):
                first, *others = run
                looks = Counter(_look(own.place) for own in part.occurrences[first])
                if len(others) >= max(looks.values(), default=0):
                    for index in others:
                        part.occurrences[index] = []

    def mark_continuations(self, spec: FieldSpec) -> None:
        """Note the records that follow the labelled ones, by the part that tells most apart."""
        found = {
            name: own for name, own in self.parts.items() if own.labels and all(own.occurrences)
        }
        if not found:
            return
        name = max(found, key=lambda n: (len(set(found[n].labels)), -len(found[n].occurrences[0])))
        pools = found[name].occurrences
        keys = {value_key(label) for own in self.parts.values() for label in own.labels}
        groups = (own.places for own in list_groups(pools, spec.parts[name]))
        whole = (places for places in groups if len(set(places)) == len(pools) == len(self.records))
        runs = (
            continuation(places, 1, keys, self._lone_record(places))
            for places in islice(whole, MAX_TRIALS)
        )
        continuations = [run for run in runs if run]
        for part in self.parts.values():
            part.continuations = continuations

    def _lone_record(self, places: list[Place]) -> Element | None:
        """The smallest element that has all the parts, if only one record is labelled."""
        if len(places) > 1 or places[0].in_json:
            return None
        pools = [own.occurrences[0] for own in self.parts.values() if any(own.occurrences)]
        holders = [{up for one in own for up in lineage(one.place.element)} for own in pools]
        return next(up for up in lineage(places[0].element)[::-1] if all(up in h for h in holders))

    def is_unlabelled(self, row: Row) -> bool:
        places = ((self.parts[name], hit.place) for name, hit in row.items())
        return any(p.unlabelled(own) is not None and not p.holds_label(own) for p, own in places)


def _look(place: Place) -> object:
    return place.json.path if place.in_json else (place.kind, place.trail.path)


def learn_records(spec: FieldSpec, pages: Sequence[PageRecords]) -> RecordsRule:
    absent = [page for page in pages if not page.records]

    def learn(left: list[PageRecords]) -> list[RecordPlan]:
        options = (_learn_plan(spec, left, absent, source) for source in SOURCES)
        return sorted(filter(None, options), key=lambda plan: preference(plan.first))

    present = [page for page in pages if page.records]
    return RecordsRule(spec, cover(present, learn, lambda plan, p: _score(plan, [p], spec) >= 0.7))


def _learn_plan(
    spec: FieldSpec, pages: list[PageRecords], absent: list[PageRecords], source: str
) -> RecordPlan | None:
    learned = {
        name: learn_list(
            [p.parts[name] for p in (*pages, *absent)], part, source=source, in_records=True
        )
        for name, part in spec.parts.items()
    }
    parts = {name: locators for name, locators in learned.items() if locators}
    taught = [pair for page in pages for pair in _taught_rows(RecordPlan(parts), page, spec)]
    rows = [row for _, row in taught]
    if not rows:
        return None
    parts = {name: parts[name] for name in _shown_order(rows, list(parts))}
    options = (
        own
        for shared in _sharings(taught)
        for own in _groupings(RecordPlan(parts, shared=shared), rows)
    )
    # A choice may be shown anywhere in its record, so it needs the widest container.
    has_choice = any(part.is_choice for part in spec.parts.values())
    ordered = sorted(options, key=lambda own: has_choice * _depth(own))
    plan = max(ordered, key=lambda option: _merit(option, pages, spec))
    served = [page for page in pages if plan.rows(page.view, spec)]
    reliability = list_reliability(_score(plan, [*served, *absent], spec), sum(map(len, rows)))
    # One page shows few of the ways in which a site's records vary.
    reliability = round(reliability * (1 - 0.065 / len(pages) ** 2), 4)
    plan.parts = {
        n: [structs.replace(one, reliability=reliability) for one in own]
        for n, own in parts.items()
    }
    for name, part in spec.parts.items():
        if part.is_choice and (choice := _learn_choice(plan, part, taught)):
            plan.choices[name] = choice
    return plan


def _taught_rows(plan: RecordPlan, page: PageRecords, spec: FieldSpec) -> list[tuple[Record, Row]]:
    """Each taught record, with the hits that give it."""
    rows: list[Row] = [{} for _ in page.records]
    for name, hits in plan.hits(page.view, spec).items():
        having = [i for i, record in enumerate(page.records) if record.get(name) is not None]
        for index, hit in page.parts[name].matched(hits).items():
            rows[having[index]][name] = hit
    return [(record, row) for record, row in zip(page.records, rows, strict=True) if row]


def _shown_order(rows: list[Row], names: list[str]) -> list[str]:
    def place_in(row: Row, name: str) -> float:
        return sorted(row, key=lambda other: row[other].place.order()).index(name) / len(row)

    fullest = max(map(len, rows))

    def usual_place(name: str) -> float:
        having = [row for row in rows if name in row]
        full = [row for row in having if len(row) == fullest] or having
        return fmean(place_in(row, name) for row in full) if full else 1.0

    return sorted(names, key=usual_place)


def _sharings(taught: list[tuple[Record, Row]]) -> list[tuple[str, ...]]:
    """The sets of parts that records may share, the likeliest first."""
    names = dict.fromkeys(name for _, row in taught for name in row)
    repeated = tuple(
        name
        for name in names
        if any(
            name not in row and record.get(name) == before.get(name) is not None
            for (before, _), (record, row) in pairwise(taught)
        )
    )
    # A heading over a list or table is shared, though each had one row under it when taught.
    row = max((row for _, row in taught), key=len)
    listed = {n for n, hit in row.items() if {"li", "tr"} & {*hit.place.trail.path.split("/")[-4:]}}
    headings = tuple(n for n in row if n not in listed and row[n].place.element.tag in HEADINGS)
    is_over_list = len(headings) == 1 and len(listed) == len(row) - 1 > 1
    options = [headings] * is_over_list + [(), repeated]
    return [own for own in dict.fromkeys(options) if len(own) < len(names)]


def _groupings(plan: RecordPlan, taught: list[Row]) -> Iterator[RecordPlan]:
    own = ({n: hit for n, hit in row.items() if n not in plan.shared} for row in taught)
    rows = [row for row in own if row]
    if plan.first.source == MARKUP:
        yield from (replace(plan, container=container) for container in _containers(rows))
        yield plan
        yield replace(plan, by_column=True)
    else:
        deepest = max(len(hit.place.json.owners) for row in rows for hit in row.values())
        yield from (replace(plan, depth=depth) for depth in range(deepest))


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


def _learn_choice(
    plan: RecordPlan, spec: FieldSpec, taught: list[tuple[Record, Row]]
) -> ChoicePart | None:
    """What shows a choice inside each record."""
    anchors = [plan.anchor(row) for _, row in taught]
    views = list(dict.fromkeys(anchor.view for anchor in anchors))
    inside: dict[object, list[Place]] = {}
    for place in (own for view in views for own in page_places(view)):
        if source_of(place.kind) == plan.first.source and (owner := plan.owner(place)) is not None:
            inside.setdefault((place.view, owner), []).append(place)
    scopes = [
        Scope(inside.get((anchor.view, plan.owner(anchor)), []), record.get(spec.name))
        for anchor, (record, _) in zip(anchors, taught, strict=True)
    ]
    for indicator in find_indicators(scopes, spec)[:1]:
        labelled = {place for scope in scopes for place in scope.places}
        locator = weigh_list(indicator.places, views, labelled.__contains__, lambda place: None)
        cut = Cut(notation=indicator.notation)
        locator = structs.replace(locator, cut=cut, anchor=None, required=(indicator.cue,))
        return ChoicePart(locator, indicator.otherwise)
    return None


def _depth(plan: RecordPlan) -> float:
    return plan.container.path.count("/") if plan.container else MAX_DEPTH


def _merit(plan: RecordPlan, pages: Sequence[PageRecords], spec: FieldSpec) -> tuple[float, bool]:
    """A plan's score, and whether it gives the records after the labelled ones."""
    rows = ((page, row) for page in pages for row in plan.rows(page.view, spec))
    return round(_score(plan, pages, spec), 2), any(page.is_unlabelled(row) for page, row in rows)


def _score(plan: RecordPlan, pages: Sequence[PageRecords], spec: FieldSpec) -> float:
    """The F1 of a plan's values. A value is right only beside the others of its record."""
    right = total = 0
    for page in pages:
        rows = [row for row in plan.rows(page.view, spec) if not page.is_unlabelled(row)]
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
