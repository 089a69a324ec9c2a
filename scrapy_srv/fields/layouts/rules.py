"""What the rules for single values, lists and records have in common."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

from scrapy_srv.fields.layouts.locator import MIN_SHARE, Hit, Locator
from scrapy_srv.fields.layouts.places import DATA, ELEMENT, MARKUP, URL, Place, View, lineage
from scrapy_srv.page import Element, JsonValue
from scrapy_srv.schema.spec import Answer, FieldSpec
from scrapy_srv.values.forms import Form

MAX_PLANS = 8

Plan = TypeVar("Plan")
Sheet = TypeVar("Sheet")


class RuleMatch(NamedTuple):
    """A rule's answer, and what it says about the kind of page.

    `fit` is the best share of cues in the page's own content, which excludes its title and meta
    tags. `crowded` tells whether the place has many more twins than the taught one had, and
    `is_declared` that the most trusted rule found it in JSON-LD.
    """

    answer: Answer
    fit: float = 0.0
    crowded: Callable[[], bool] | None = None
    in_markup: bool = False
    is_declared: bool = False


def chance(locator: Locator, share: float) -> float:
    """The chance that a place with this share of a locator's cues holds the right value."""
    strength = min(1.0, (share - MIN_SHARE) / (0.8 - MIN_SHARE))
    return locator.reliability * (0.6 + 0.4 * strength)


def preference(locator: Locator) -> float:
    """Sorts the most reliable first, but data, which is dear to read, after its near equals."""
    return -round(locator.reliability - 0.02 * (locator.kind == DATA), 2)


def nothing(spec: FieldSpec, locators: Sequence[Locator]) -> RuleMatch:
    missed = tuple(locators[0].cue_names.values()) if locators else ()
    note = "no place has enough of the taught cues" if locators else "nothing was learned for it"
    return RuleMatch(Answer(spec.empty(), 0.0, missed=missed, notes=(note,)))


def element_of(place: Place) -> Element | JsonValue | None:
    return place.json if place.in_json else None if place.kind == URL else place.element


def describe(head: str, locator: Locator) -> str:
    clauses = ",\n".join(f"  {clause}" for clause in locator.clauses())
    return f"{head} :-\n{clauses}.\n  % reliability {locator.reliability:.2f}"


def cover(
    pages: list[Sheet],
    learn: Callable[[list[Sheet]], list[Plan]],
    serves: Callable[[Plan, Sheet], bool],
) -> list[Plan]:
    """Plans for each template: learn from the pages, set aside those served, and learn again."""
    plans: list[Plan] = []
    while pages and len(plans) < MAX_PLANS:
        learned = learn(pages)
        plans += learned
        rest = [page for page in pages if not any(serves(plan, page) for plan in learned)]
        pages = rest if len(rest) < len(pages) else []
    return plans


def find_in_all(locators: Sequence[Locator], view: View, form: Form) -> list[Hit]:
    """The places of several locators as one list, without those inside one another."""
    hits = locators[0].find_all(view, form) if locators else []
    for locator in locators[1:]:
        taken = {hit.place for hit in hits}
        if locator.source != MARKUP:
            more = [hit for hit in locator.find_all(view, form) if hit.place not in taken]
        else:
            whole = {place.element for place in taken if place.kind == ELEMENT}
            around = {above for place in taken for above in lineage(place.element)}
            more = [
                hit
                for hit in locator.find_all(view, form)
                if hit.place not in taken
                and whole.isdisjoint(lineage(hit.place.element))
                and not (locator.kind == ELEMENT and hit.place.element in around)
            ]
        if more:
            hits = sorted([*hits, *more], key=lambda hit: hit.place.order())
    return hits


def list_reliability(score: float, values: int) -> float:
    """How far to trust a list rule that has this F1 on this many taught values."""
    # The score passes 1 where a rule gives labels that were not found as places.
    return round(min(score, 1.0) * (1 - 0.25 / (values + 2)) * 0.985, 4)


def list_finding(
    spec: FieldSpec, locator: Locator, hits: list[Hit], value: Any, elements: Any
) -> RuleMatch:
    share = fmean(hit.share for hit in hits)
    matched, missed = locator.evidence(hits[0].place)
    answer = Answer(value, chance(locator, share), matched, missed, elements)
    return RuleMatch(
        answer, 0.0 if locator.is_generic else share, in_markup=locator.source == MARKUP
    )
