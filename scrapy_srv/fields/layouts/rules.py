"""The rules for a single value and for a list: locators, and how their answers are combined."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod
from statistics import fmean
from typing import Any, NamedTuple, Protocol, Self

from scrapy_srv.fields.layouts.induction import Taught, learn_list, learn_single, list_score
from scrapy_srv.fields.layouts.locator import MIN_SHARE, Hit, Locator, find_in_all
from scrapy_srv.fields.layouts.places import JSON, Place, View
from scrapy_srv.fields.layouts.surroundings import count_twins
from scrapy_srv.fields.matching import value_key
from scrapy_srv.fields.spec import Answer, FieldSpec
from scrapy_srv.page import Element

_SETTLED = 0.985


class Finding(NamedTuple):
    """A rule's answer, and what it says about the kind of page.

    `fit` is the best share of cues in the page's own content, which excludes its title and meta
    tags. `crowded` says that the place has many more twins than the taught one had, and
    `is_declared` that the most trusted rule found it in JSON-LD.
    """

    answer: Answer
    fit: float = 0.0
    crowded: bool | None = None
    in_markup: bool = False
    is_declared: bool = False


class Rule(Protocol):
    spec: FieldSpec

    @property
    def locators(self) -> Sequence[Locator]: ...

    def find(self, view: View) -> Finding: ...

    def describe(self) -> Iterator[str]: ...

    def to_data(self) -> Any: ...


def chance(locator: Locator, share: float) -> float:
    """The chance that a place with this share of a locator's cues holds the right value."""
    strength = min(1.0, (share - MIN_SHARE) / (0.85 - MIN_SHARE))
    return locator.reliability * (0.6 + 0.4 * strength)


def nothing(spec: FieldSpec, locators: Sequence[Locator]) -> Finding:
    missed = tuple(locators[0].cue_names.values()) if locators else ()
    note = "no place has enough of the taught cues" if locators else "nothing was learned for it"
    return Finding(Answer(spec.empty(), 0.0, missed=missed, notes=(note,)))


def element_of(place: Place) -> Element | None:
    return None if place.kind == JSON else place.element


def describe(head: str, locator: Locator) -> str:
    clauses = ",\n".join(f"  {clause}" for clause in locator.clauses())
    return f"{head} :-\n{clauses}.\n  % reliability {locator.reliability:.2f}"


@dataclass
class SingleRule:
    """Locators vote. Their agreement is the confidence, as SRV combines matching rules."""

    spec: FieldSpec
    locators: list[Locator]

    @classmethod
    def learn(cls, spec: FieldSpec, pages: Sequence[Taught]) -> Self:
        return cls(spec, learn_single(pages, spec))

    def prefer(self, preferred: Sequence[bool]) -> None:
        """Raise the odds of some locators, and lower those of the others."""
        pairs = zip(self.locators, preferred, strict=True)
        weighed = (_with_odds(locator, 2 if chosen else 0.15) for locator, chosen in pairs)
        self.locators = sorted(weighed, key=lambda locator: -locator.reliability)

    def find(self, view: View) -> Finding:
        votes: list[tuple[Locator, Hit]] = []
        for locator in self.locators:
            doubt = min(_doubts(votes).values(), default=1.0)
            in_content = any(not voter.is_generic for voter, _ in votes)
            if 1 - doubt > _SETTLED and in_content:
                break
            if hit := locator.find_one(view, self.spec.form, search=doubt > 0.1 or not in_content):
                votes.append((locator, hit))
        if votes or not self.locators:
            return self._decide(votes)
        # A row with another label is no answer, but it shows that this is the right kind of page.
        content = next((one for one in self.locators if not one.is_generic), None)
        rows = map(content.share, content.at_addresses(view)) if content else ()
        return self._decide(votes)._replace(fit=0.8 * max(rows, default=0.0))

    def find_unmarked(self, view: View) -> Finding:
        """The answer from positions alone, for a page whose labels or names have all changed."""
        hits = ((locator, locator.find_unmarked(view, self.spec.form)) for locator in self.locators)
        return self._decide([(locator, hit) for locator, hit in hits if hit])

    def _decide(self, votes: list[tuple[Locator, Hit]]) -> Finding:
        if not votes:
            return nothing(self.spec, self.locators)
        doubts = _doubts(votes)
        key = min(doubts, key=doubts.__getitem__)
        # At most one of the values is right: weigh each against the others, and against none.
        odds = {other: (1 - doubt) / max(doubt, 1e-6) for other, doubt in doubts.items()}
        confidence = odds[key] / (1 + sum(odds.values()))
        agreeing = [(locator, hit) for locator, hit in votes if value_key(hit.value) == key]
        locator, hit = agreeing[0]
        content = [(voter, h) for voter, h in agreeing if not voter.is_generic]
        shown = [(voter, h) for voter, h in content if voter.kind != JSON]
        others = {str(h.value) for _, h in votes if value_key(h.value) != key}
        notes = [f"{len(agreeing)} of {len(votes)} rules that matched agree"]
        notes += [f"another rule gives {value!r:.80}" for value in sorted(others)]
        matched, missed = locator.evidence(hit.place)
        element = element_of((shown or agreeing)[0][1].place)
        return Finding(
            Answer(hit.value, confidence, matched, missed, element, tuple(notes)),
            fit=max((h.share for voter, h in votes if not voter.is_generic), default=0.0),
            crowded=_is_crowded(*content[0]) if content else None,
            in_markup=bool(shown),
            is_declared=locator is self.locators[0] and bool(locator.subject) and bool(content),
        )

    def describe(self) -> Iterator[str]:
        return (describe(self.spec.name, locator) for locator in self.locators)

    def to_data(self) -> Any:
        return [locator.to_data() for locator in self.locators]

    @classmethod
    def from_data(cls, spec: FieldSpec, data: Any) -> Self:
        return cls(spec, [Locator.from_data(locator) for locator in data])


def _is_crowded(locator: Locator, hit: Hit) -> bool:
    return count_twins(hit.place) >= 3 * locator.twins


def _with_odds(locator: Locator, factor: float) -> Locator:
    right, wrong = factor * locator.reliability, 1 - locator.reliability
    return replace(locator, reliability=round(right / (right + wrong), 4))


def _doubts(votes: list[tuple[Locator, Hit]]) -> dict[str, float]:
    """For each value, the chance that all its voters are wrong. They often err together."""
    chances: dict[str, list[float]] = {}
    for locator, hit in votes:
        vote = chance(locator, hit.share) * (0.5 if hit.contested else 1)
        if str(hit.value).endswith(("...", "…")):
            vote *= 0.6
        chances.setdefault(value_key(hit.value), []).append(vote)
    return {
        key: prod((1 - vote) ** (0.45**rank) for rank, vote in enumerate(sorted(own, reverse=True)))
        for key, own in chances.items()
    }


def list_reliability(score: float, values: int) -> float:
    """How far to trust a list rule that has this F1 on this many taught values."""
    return round(score * (1 - 0.25 / (values + 2)) * 0.985, 4)


def list_finding(
    spec: FieldSpec, locator: Locator, hits: list[Hit], value: Any, elements: Any
) -> Finding:
    share = fmean(hit.share for hit in hits)
    matched, missed = locator.evidence(hits[0].place)
    answer = Answer(value, chance(locator, share), matched, missed, elements)
    return Finding(answer, 0.0 if locator.is_generic else share, in_markup=locator.kind != JSON)


@dataclass
class ListRule:
    """Each plan is a set of locators that together give the list. The best match answers."""

    spec: FieldSpec
    plans: list[list[Locator]]

    @property
    def locators(self) -> list[Locator]:
        return [locator for plan in self.plans for locator in plan]

    @classmethod
    def learn(cls, spec: FieldSpec, pages: Sequence[Taught]) -> Self:
        plans: list[list[Locator]] = []
        left = [page for page in pages if any(page.occurrences)]
        absent = [page for page in pages if not page.labels]
        while left and len(plans) < 8:
            options = [
                learn_list([*left, *absent], spec, in_json=source) for source in (True, False)
            ]
            rated = [_rated(plan, left, absent, spec) for plan in options if plan]
            rated = [plan for plan in rated if plan[0].reliability > 0.3]
            plans += sorted(rated, key=lambda plan: -round(plan[0].reliability, 2))
            rest = [p for p in left if all(list_score(plan, [p], spec) < 0.8 for plan in rated)]
            left = rest if len(rest) < len(left) else []
        return cls(spec, plans)

    def find(self, view: View) -> Finding:
        best = nothing(self.spec, self.locators)
        for plan in self.plans:
            if best.answer.confidence >= min(0.85, plan[0].reliability):
                continue
            if hits := find_in_all(plan, view, self.spec.form):
                values = [hit.value for hit in hits]
                elements = [element_of(hit.place) for hit in hits]
                found = list_finding(self.spec, plan[0], hits, values, elements)
                best = max(best, found, key=lambda finding: finding.answer.confidence)
        return best

    def describe(self) -> Iterator[str]:
        return (describe(self.spec.name, locator) for locator in self.locators)

    def to_data(self) -> Any:
        return [[locator.to_data() for locator in plan] for plan in self.plans]

    @classmethod
    def from_data(cls, spec: FieldSpec, data: Any) -> Self:
        return cls(
            spec, [[Locator.from_data(locator) for locator in plan] for plan in data if plan]
        )


def _rated(
    plan: list[Locator], pages: list[Taught], absent: list[Taught], spec: FieldSpec
) -> list[Locator]:
    served = [page for page in pages if find_in_all(plan, page.view, spec.form)]
    score = list_score(plan, [*served, *absent], spec)
    reliability = list_reliability(score, sum(len(page.labels) for page in served))
    return [replace(locator, reliability=reliability) for locator in plan]
