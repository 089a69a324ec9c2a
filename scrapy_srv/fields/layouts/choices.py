"""The rule for a choice, or a yes or no: where to look, and what the words there mean."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Annotated, NamedTuple, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

from scrapy_srv.fields.layouts.cuts import Cut
from scrapy_srv.fields.layouts.indicators import Indicator, Scope, find_indicators, page_places
from scrapy_srv.fields.layouts.locator import Hit, Locator
from scrapy_srv.fields.layouts.places import MARKUP, View
from scrapy_srv.fields.layouts.rules import RuleMatch, chance, describe, element_of, nothing
from scrapy_srv.fields.layouts.weighing import weigh_single
from scrapy_srv.page.names import is_generated
from scrapy_srv.schema.spec import Answer, FieldSpec
from scrapy_srv.values.base import Excerpt, Scalar
from scrapy_srv.values.choices import truth
from scrapy_srv.values.forms import FORMS

MAX_TRIALS = 12
MAX_LOCATORS = 3
MAX_LANDMARKS = 30


class PageChoice(NamedTuple):
    view: View
    label: Scalar | None


class ChoiceRule(Struct, tag="choice"):
    """The first locator that finds its place decides, and the others check it.

    A page with no such place has the value `otherwise`, if it has most of the `landmarks`, which
    are classes that every taught page had.
    """

    spec: FieldSpec
    locators: list[Locator]
    otherwise: Scalar | None = None
    landmarks: Annotated[tuple[str, ...], Meta(max_length=MAX_LANDMARKS)] = ()

    @classmethod
    def learn(cls, spec: FieldSpec, pages: Sequence[PageChoice]) -> Self:
        """Locators for each layout that was taught several values, or else for all the pages."""
        groups = _by_layout(pages)
        if len(groups) > 1 and all(len({page.label for page in own}) > 1 for own in groups):
            rules = [cls._learn(spec, own) for own in groups]
            if all(own.locators and own.otherwise is None for own in rules):
                return cls(spec, [locator for own in rules for locator in own.locators])
        return cls._learn(spec, pages)

    @classmethod
    def _learn(cls, spec: FieldSpec, pages: Sequence[PageChoice]) -> Self:
        scopes = [Scope(page_places(page.view), page.label) for page in pages]
        indicators = find_indicators(scopes, spec)[:MAX_TRIALS]
        shared = set.intersection(*(page.view.names for page in pages))
        names = sorted(name for name in shared if not is_generated(name[1:]))
        rule = cls(spec, [], None, tuple(names[:: len(names) // MAX_LANDMARKS + 1]))
        chosen: list[Indicator] = []
        for indicator in indicators:
            if chosen and (len(chosen) == MAX_LOCATORS or not _may_join(indicator, chosen)):
                continue
            locators = [*rule.locators, _locator(indicator, pages)]
            trial = replace(rule, locators=locators, otherwise=indicator.otherwise)
            if all(trial.find(page.view).answer.value == page.label for page in pages):
                rule = trial
                chosen.append(indicator)
        return rule

    def find(self, view: View) -> RuleMatch:
        hits = ((locator, locator.find_one(view, "text")) for locator in self.locators)
        return self._decide(view, list(hits))

    def find_unmarked(self, view: View) -> RuleMatch:
        hits = ((locator, locator.find_unmarked(view, "text")) for locator in self.locators)
        return self._decide(view, list(hits))

    def _decide(self, view: View, hits: list[tuple[Locator, Hit | None]]) -> RuleMatch:
        votes = [(locator, hit, self._read(locator, hit)) for locator, hit in hits if hit]
        if not votes:
            return self._without_place(view) if self.locators else nothing(self.spec, [])
        locator, hit, value = votes[0]
        notes = [f"the page says {hit.value!r:.80}" + ", which was never taught" * (value is None)]
        against = sum(other not in (None, value) for *_, other in votes)
        confidence = 0.0 if value is None else chance(locator, hit.share) / (1 + against)
        evidence = locator.evidence(hit.place)
        answer = Answer(value, confidence, *evidence, element_of(hit.place), tuple(notes))
        fit = 0.0 if locator.is_generic else hit.share
        return RuleMatch(answer, fit, in_markup=locator.source == MARKUP)

    def _read(self, locator: Locator, hit: Hit) -> Scalar | None:
        return FORMS[self.spec.form].read(hit.place.excerpt(hit.place.text), locator.cut.notation)

    def _without_place(self, view: View) -> RuleMatch:
        is_intact = not self.landmarks or fmean(own in view.names for own in self.landmarks) > 0.75
        confidence = self.locators[0].reliability
        if is_intact and self.otherwise is not None:
            note = "the page lacks the place, as the pages with this label did"
            return RuleMatch(Answer(self.otherwise, confidence, notes=(note,)))
        if not is_intact and len(values := self._said(view)) == 1:
            note = "the layout is new, but the page has the words that were taught for it"
            return RuleMatch(Answer(values.pop(), confidence / 1.2, notes=(note,)))
        return nothing(self.spec, self.locators)

    def _said(self, view: View) -> set[Scalar | None]:
        """The values whose taught phrases are anywhere on a page. A bare `yes` tells nothing."""
        page, form = view.page, FORMS[self.spec.form]
        texts = {*page.flow.text.split("\n"), *(value.raw for value in page.json_values)}
        excerpts = [Excerpt(own, page) for own in texts if len(own) < 80 and truth(own) is None]
        notations = (own.cut.notation for own in self.locators if not own.cut.notation.names)
        return {form.read(own, notation) for notation in notations for own in excerpts} - {None}

    def describe(self) -> Iterator[str]:
        yield from (describe(self.spec.name, locator) for locator in self.locators)
        if self.otherwise is not None:
            yield f"{self.spec.name}({self.otherwise!r}) :-\n  no_such_place."


def _by_layout(pages: Sequence[PageChoice]) -> list[list[PageChoice]]:
    """Pages that have most of their classes in common."""
    groups: list[list[PageChoice]] = []
    for page in pages:
        names = page.view.names
        shared = (
            len(names & own[0].view.names) / (len(names | own[0].view.names) or 1) for own in groups
        )
        if (number := next((n for n, share in enumerate(shared) if share > 0.75), None)) is None:
            groups.append([page])
        else:
            groups[number].append(page)
    return groups


def _may_join(indicator: Indicator, chosen: list[Indicator]) -> bool:
    """Another witness must be about the same thing, and at another place."""
    is_new = all(indicator.places[0] is not other.places[0] for other in chosen)
    first = chosen[0]
    return is_new and indicator.named and indicator.otherwise == first.otherwise


def _locator(indicator: Indicator, pages: Sequence[PageChoice]) -> Locator:
    locator, _ = weigh_single(indicator.places, [page.view for page in pages], lambda place: True)
    # The rule of succession, in which a fitting name counts for several pages.
    trials = len(pages) + 10 * indicator.named
    # The words change with the value, so how they look is no cue.
    kept = [name for name in locator.weights if name not in ("shape", "in_title")]
    return replace(
        locator,
        weights={name: locator.weights[name] for name in kept},
        caps={name: locator.caps[name] for name in kept},
        cut=Cut(notation=indicator.notation),
        marks=(indicator.cue,),
        reliability=round((trials + 1) / (trials + 2), 4),
    )
