"""The rule for many values a page."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Annotated, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

from scrapy_srv.fields.layouts.alignment import Group, PageLabels, list_groups
from scrapy_srv.fields.layouts.continuation import continuation
from scrapy_srv.fields.layouts.locator import Locator
from scrapy_srv.fields.layouts.places import DATA, JSON, MARKUP, Place, View, source_of
from scrapy_srv.fields.layouts.rules import (
    RuleMatch,
    cover,
    describe,
    element_of,
    find_in_all,
    list_finding,
    list_reliability,
    nothing,
    preference,
)
from scrapy_srv.fields.layouts.weighing import weigh_list
from scrapy_srv.page.names import name_words
from scrapy_srv.schema.spec import FieldSpec

MAX_TRIALS = 8
DATA_PLANS = 3


class ListRule(Struct, tag="many"):
    """Each plan is a set of locators that together give the list. The best match answers."""

    spec: FieldSpec
    plans: list[Annotated[list[Locator], Meta(min_length=1)]]

    @property
    def locators(self) -> list[Locator]:
        return [locator for plan in self.plans for locator in plan]

    @classmethod
    def learn(cls, spec: FieldSpec, pages: Sequence[PageLabels]) -> Self:
        absent = [page for page in pages if not page.labels]

        def learn(left: list[PageLabels]) -> list[list[Locator]]:
            options = (learn_list([*left, *absent], spec, source=own) for own in (JSON, MARKUP))
            plans = [*options, *_in_data([*left, *absent], spec)]
            rated = (_rated(plan, left, absent, spec) for plan in plans if plan)
            kept = (plan for plan in rated if plan[0].reliability > 0.3)
            return sorted(kept, key=lambda plan: preference(plan[0]))

        present = [page for page in pages if any(page.occurrences)]
        return cls(spec, cover(present, learn, lambda plan, p: list_score(plan, [p], spec) >= 0.8))

    def find(self, view: View) -> RuleMatch:
        best = nothing(self.spec, self.locators)
        for plan in self.plans:
            is_answered = best.answer.confidence >= 0.5 and plan[0].kind == DATA
            if is_answered or best.answer.confidence >= min(0.85, plan[0].reliability):
                continue
            if hits := find_in_all(plan, view, self.spec.form):
                values = [hit.value for hit in hits]
                elements = [element_of(hit.place) for hit in hits]
                found = list_finding(self.spec, plan[0], hits, values, elements)
                best = max(best, found, key=lambda finding: finding.answer.confidence)
        return best

    def describe(self) -> Iterator[str]:
        return (describe(self.spec.name, locator) for locator in self.locators)


def _in_data(pages: list[PageLabels], spec: FieldSpec) -> Iterator[list[Locator]]:
    """Plans for a few of the paths in script data that have the list, since paths come and go."""
    for _ in range(DATA_PLANS):
        if not (plan := learn_list(pages, spec, source=DATA)):
            return
        yield plan
        pages = [page.without(find_in_all(plan, page.view, spec.form)) for page in pages]


def mark_continuations(page: PageLabels, spec: FieldSpec) -> None:
    """Note the things that follow a page's labels, wherever the page has all of those."""
    pools = [own for own in page.occurrences if own]
    groups = list_groups(pools, spec) if len(pools) > 1 else []
    whole = (group.places for group in groups if len(set(group.places)) == len(pools))
    found = [continuation(places, least=2) for places in islice(whole, MAX_TRIALS)]
    page.continuations = [own for own in found if own] if found and found[0] else []


def _rated(
    plan: list[Locator], pages: list[PageLabels], absent: list[PageLabels], spec: FieldSpec
) -> list[Locator]:
    served = [page for page in pages if find_in_all(plan, page.view, spec.form)]
    score = list_score(plan, [*served, *absent], spec)
    reliability = list_reliability(score, sum(len(page.labels) for page in served))
    return [replace(locator, reliability=reliability) for locator in plan]


def learn_list(
    pages: Sequence[PageLabels], spec: FieldSpec, *, source: str, in_records: bool = False
) -> list[Locator]:
    """Locators whose places together are the list, all from one source."""
    left = {
        (page, index): pool
        for page in pages
        for index, occurrences in enumerate(page.occurrences)
        if (pool := [o for o in occurrences if source_of(o.place.kind) == source])
    }
    chosen: list[Locator] = []
    best = 0.0
    while left and len(chosen) < 3:
        groups = list_groups(list(left.values()), spec)
        options = _list_locators(groups, pages, _rival_test(pages, in_records))
        scored = [
            (list_score([*chosen, option], pages, spec, in_records), option) for option in options
        ]
        score, option = max(
            scored, key=lambda pair: _merit(pair[0], pair[1], spec), default=(0.0, None)
        )
        if option is None or score < best + (0.02 if option.cut.is_whole else 0.15):
            break
        chosen.append(option)
        best = score
        for page in pages:
            for index in page.matched(find_in_all(chosen, page.view, spec.form)):
                left.pop((page, index), None)
    return chosen


def _merit(score: float, locator: Locator, spec: FieldSpec) -> tuple[float, bool, bool]:
    """Of paths in data that are as good, the best has the field's name, and needs no other test."""
    keys = name_words(" ".join(locator.weights.get("last_keys", ())))
    is_named = any(key[:5] == word[:5] for key in keys for word in name_words(spec.name))
    return round(score, 2), is_named, locator.kind == DATA and not locator.required


def _rival_test(pages: Sequence[PageLabels], in_records: bool) -> Callable[[Place], bool]:
    by_view = {page.view: page for page in pages}

    def is_rival(place: Place) -> bool:
        page = by_view[place.view]
        # A record takes one value for each part, so a second copy of it does no harm.
        is_copy = page.holds_label(place) and (in_records or len(page.labels) == 1)
        is_meant = is_copy or page.unlabelled(place) is not None
        return not is_meant and not page.resembles_lost_label(place)

    return is_rival


def _list_locators(
    groups: list[Group], pages: Sequence[PageLabels], is_rival: Callable[[Place], bool]
) -> Iterator[Locator]:
    by_view = {page.view: page for page in pages}

    def unlabelled(place: Place) -> int | None:
        return by_view[place.view].unlabelled(place)

    seen = set()
    for group in groups:
        places = frozenset(group.places)
        if places in seen or len(group.members) < 0.6 * len(groups[0].members):
            continue
        seen.add(places)
        views = [
            *dict.fromkeys(p.view for p in group.places),
            *(p.view for p in pages if not p.labels),
        ]
        yield replace(weigh_list(group.places, views, is_rival, unlabelled), cut=group.cut)
        if len(seen) == MAX_TRIALS:
            return


def list_score(
    locators: list[Locator], pages: Sequence[PageLabels], spec: FieldSpec, in_records: bool = False
) -> float:
    """The F1 of these locators on the labels that are on their pages."""
    right = total = 0
    is_rival = _rival_test(pages, in_records)
    for page in pages:
        hits = find_in_all(locators, page.view, spec.form)
        matched = page.matched(hits).values()
        places = {hit.place for hit in matched}
        right += len(matched)
        total += sum(hit.place in places or is_rival(hit.place) for hit in hits)
        total += sum(map(bool, page.occurrences))
    return 2 * right / (total or 1)
