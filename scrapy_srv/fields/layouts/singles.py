"""The rule for one value a page: several locators, from different occurrences, that vote."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import exp, log, prod
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from scrapy_srv.fields.layouts.alignment import Group, PageLabels, groups_from
from scrapy_srv.fields.layouts.locator import Hit, Locator
from scrapy_srv.fields.layouts.places import DATA, JSON, MARKUP, SOURCES, URL, Place, View
from scrapy_srv.fields.layouts.rules import RuleMatch, chance, describe, element_of, nothing
from scrapy_srv.fields.layouts.surroundings import COLONS, count_twins, is_labelled
from scrapy_srv.fields.layouts.weighing import weigh_single
from scrapy_srv.page.data import ordinals
from scrapy_srv.page.names import name_words
from scrapy_srv.schema.spec import Answer, FieldSpec
from scrapy_srv.values.forms import FORMS
from scrapy_srv.values.matching import same_value, value_key

MAX_TRIALS = 32
MAX_VOTERS = 5
MAX_TEMPLATES = 12

_SETTLED = 0.985
_ALIGNING = "label role name parent within tag nesting path section rank".split()


class SingleRule(Struct, tag="one"):
    """Locators vote. Their agreement is the confidence, as SRV combines matching rules."""

    spec: FieldSpec
    locators: list[Locator]

    @classmethod
    def learn(cls, spec: FieldSpec, pages: Sequence[PageLabels]) -> Self:
        return cls(spec, _learn_locators(pages, spec))

    def prefer(self, preferred: Sequence[bool]) -> None:
        """Raise the odds of some locators, and lower those of the others."""
        pairs = zip(self.locators, preferred, strict=True)
        weighed = (_with_odds(locator, 2 if chosen else 0.15) for locator, chosen in pairs)
        self.locators = sorted(weighed, key=lambda locator: -locator.reliability)

    def find(self, view: View) -> RuleMatch:
        votes: list[tuple[Locator, Hit]] = []
        doubt, in_content = 1.0, False
        for locator in sorted(self.locators, key=lambda own: own.kind == DATA):
            # Scripts are dear to read, so they are asked only if the rest leave doubt.
            if locator.kind == DATA and in_content and doubt < 0.1 and len(_doubts(votes)) == 1:
                break
            if 1 - doubt > _SETTLED and in_content:
                break
            if hit := locator.find_one(view, self.spec.form, search=doubt > 0.1 or not in_content):
                votes.append((locator, hit))
                doubt = min(_doubts(votes).values())
                in_content = in_content or not locator.is_generic
        if votes or not self.locators:
            return self._decide(votes)
        # A row with another label is no answer, but it shows that this is the right kind of page.
        content = next((one for one in self.locators if not one.is_generic), None)
        places = content.at_addresses(view) if content else []
        rows = (1.0 if own.kind == DATA else content.share(own) for own in places if content)
        return self._decide(votes)._replace(fit=0.8 * max(rows, default=0.0))

    def find_unmarked(self, view: View) -> RuleMatch:
        """The answer from positions alone, for a page whose labels or names have all changed."""
        hits = ((locator, locator.find_unmarked(view, self.spec.form)) for locator in self.locators)
        return self._decide([(locator, hit) for locator, hit in hits if hit])

    def _decide(self, votes: list[tuple[Locator, Hit]]) -> RuleMatch:
        if not votes:
            return nothing(self.spec, self.locators)
        # A cut that gives a piece of another rule's whole value has met its delimiter too soon.
        wholes = [str(hit.value) for locator, hit in votes if locator.cut.is_whole]
        votes = [(one, hit) for one, hit in votes if one.cut.is_whole or not _is_piece(hit, wholes)]
        doubts = _doubts(votes)
        key = min(doubts, key=doubts.__getitem__)
        # At most one of the values is right: weigh each against the others, and against none.
        odds = {other: (1 - doubt) / max(doubt, 1e-6) for other, doubt in doubts.items()}
        confidence = odds[key] / (1 + sum(odds.values()))
        agreeing = [(locator, hit) for locator, hit in votes if value_key(hit.value) == key]
        locator, hit = agreeing[0]
        content = [(voter, h) for voter, h in agreeing if not voter.is_generic]
        shown = [(voter, h) for voter, h in content if voter.source == MARKUP]
        others = {h.value: element_of(h.place) for _, h in votes if value_key(h.value) != key}
        notes = [f"{len(agreeing)} of {len(votes)} rules that matched agree"]
        notes += [f"another rule gives {value!r:.80}" for value in others]
        matched, missed = locator.evidence(hit.place)
        element = element_of((shown or agreeing)[0][1].place)
        return RuleMatch(
            Answer(
                hit.value,
                confidence,
                matched,
                missed,
                element,
                tuple(notes),
                rivals=(*others.items(),),
            ),
            fit=max((h.share for voter, h in votes if not voter.is_generic), default=0.0),
            crowded=partial(_is_crowded, *content[0]) if content else None,
            in_markup=bool(shown),
            is_declared=locator is self.locators[0] and bool(locator.subject) and bool(content),
        )

    def describe(self) -> Iterator[str]:
        return (describe(self.spec.name, locator) for locator in self.locators)


def _is_piece(hit: Hit, wholes: list[str]) -> bool:
    text = hit.value
    return isinstance(text, str) and any(text in whole and text != whole for whole in wholes)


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
        chances.setdefault(value_key(hit.value), []).append(vote)
    return {
        key: prod((1 - vote) ** (0.35**rank) for rank, vote in enumerate(sorted(own, reverse=True)))
        for key, own in chances.items()
    }


class _Hypothesis(NamedTuple):
    group: Group
    locator: Locator
    right: set[PageLabels]
    wrong: int


def _learn_locators(pages: Sequence[PageLabels], spec: FieldSpec) -> list[Locator]:
    """Several locators for each template, from different occurrences, the most reliable first."""
    left = [page for page in pages if page.labels and page.occurrences[0]]
    pools = [page.occurrences[0] for page in left]
    chosen: list[_Hypothesis] = []
    for _ in range(MAX_TEMPLATES):
        if not left:
            break
        groups = groups_from(left[0].occurrences[0], pools, spec, _ALIGNING)
        hypotheses = [_try_single(group, pages, spec) for group in _varied(groups)]
        hypotheses = [hypothesis for hypothesis in hypotheses if left[0] in hypothesis.right]
        ranked = _best_at_each_offset(hypotheses)
        voters = ranked[: 2 if chosen else MAX_VOTERS]
        # After a redesign, only another source may be left.
        for source in SOURCES:
            own = [t for t in ranked if t.locator.source == source and not t.locator.is_generic]
            voters += [t for t in own[: 3 if source == JSON else 1] if t not in voters]
        chosen += voters
        left = [
            page
            for page in left[1:]
            if not any(page in hypothesis.right for hypothesis in voters[:1])
        ]
    return sorted(
        (hypothesis.locator for hypothesis in chosen), key=lambda locator: -locator.reliability
    )


def _varied(groups: list[Group]) -> list[Group]:
    """The first groups, with no more than a few from each offset."""
    kept: list[Group] = []
    for group in groups:
        if sum(other.seed.offset == group.seed.offset for other in kept) < 2:
            kept.append(group)
    return kept[:MAX_TRIALS]


def _best_at_each_offset(hypotheses: list[_Hypothesis]) -> list[_Hypothesis]:
    best: dict[int, _Hypothesis] = {}
    for hypothesis in sorted(
        hypotheses, key=lambda hypothesis: hypothesis.wrong - len(hypothesis.right)
    ):
        best.setdefault(hypothesis.group.seed.offset, hypothesis)
    ranked = sorted(best.values(), key=lambda t: (t.wrong - len(t.right), -t.locator.reliability))
    return [
        hypothesis
        for hypothesis in ranked
        if hypothesis is ranked[0] or hypothesis.locator.reliability > 0.5
    ]


def _try_single(group: Group, pages: Sequence[PageLabels], spec: FieldSpec) -> _Hypothesis:
    by_view = {page.view: page for page in pages}
    views = [place.view for place in group.places] + [p.view for p in pages if not p.labels]

    def is_rival(place: Place) -> bool:
        return not by_view[place.view].holds_label(place)

    locator, rival_share = weigh_single(group.places, views, is_rival)
    locator = replace(locator, cut=group.cut, twins=max(map(count_twins, group.places)))
    hits = {page: hit for page in pages if (hit := locator.find_one(page.view, spec.form))}
    right = {p for p, hit in hits.items() if p.labels and same_value(hit.value, p.labels[0])}
    wrong = sum(page not in right and all(page.occurrences) for page in hits)
    odds = _prior_odds(group, locator, spec) + 2.2 * (1 - rival_share)
    odds += 1.4 * log(len({value_key(page.labels[0]) for page in right}) or 1)
    reliability = (len(right) + 0.5) / (len(right) + 2 * wrong + 0.5) / (1 + exp(-odds))
    return _Hypothesis(group, replace(locator, reliability=round(reliability, 4)), right, wrong)


def _prior_odds(group: Group, locator: Locator, spec: FieldSpec) -> float:
    """The log odds that an occurrence is the one meant, and not the same words by chance."""
    place, cut = group.seed.place, group.cut
    after_label = cut.start is not None and cut.start.delimiter.endswith(COLONS)
    odds = 0.1 if locator.is_generic else 0.6
    if not cut.is_whole and not after_label:
        odds -= 0.4 if FORMS[spec.form].typed else 0.8 * (bool(cut.start) + bool(cut.end))
    # A label was most likely copied from a place that spells it exactly so.
    odds += 0.5 * all(str(member.label) in member.place.text for member in group.members)
    if place.kind == JSON:
        odds += 1.0 - 0.6 * (len(place.json.path) - 1)
    elif place.kind == DATA:
        odds -= 0.6 * any(ordinals(place.json))
    elif place.kind == URL:
        odds += 1.5  # The label is nowhere else.
    elif place.kind.startswith("@"):
        odds -= 0 if place.kind in ("@content", "@datetime") or spec.form == "url" else 0.8
    elif after_label or is_labelled(place) or place.element.tag == "h1":
        odds += 0.8
    naming = (
        v
        for name in ("label", "name", "role", "parent", "json_branch", "last_keys", "entry_name")
        for v in locator.weights.get(name, ())
    )
    words = name_words(" ".join([*naming, cut.start.delimiter if cut.start else ""]))
    return odds + 0.9 * (not set(name_words(spec.name)).isdisjoint(words))
