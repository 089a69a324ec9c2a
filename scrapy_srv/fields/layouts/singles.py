"""The rule for one value a page: a locator for each hypothesis that the labels allow."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

from msgspec import Struct

from scrapy_srv.fields.layouts.locator import Hit, Locator
from scrapy_srv.fields.layouts.places import DATA, JSON, MARKUP, View
from scrapy_srv.fields.layouts.rules import RuleMatch, describe, element_of, nothing
from scrapy_srv.fields.layouts.surroundings import count_twins, twins_of
from scrapy_srv.fields.layouts.voting import Taught, Vote, chances, describe_votes, score
from scrapy_srv.schema.spec import Answer, FieldSpec
from scrapy_srv.utils.structs import Weight
from scrapy_srv.values.matching import value_key

FIRM = 0.6
"""Once a vote in the page's content has this share of its cues times its reliability, the other
locators look only at their taught addresses and paths."""


class SingleRule(Struct, tag="one", dict=True):
    """The locators vote, the most reliable first. Where they part, the confidence falls."""

    spec: FieldSpec
    locators: list[Locator]
    weights: dict[str, Weight]
    taught: Taught | None = None

    @cached_property
    def _in_turn(self) -> list[Locator]:
        return sorted(self.locators, key=lambda own: (own.reliability < 0.5, own.kind == DATA))

    @cached_property
    def _declaring(self) -> Locator | None:
        return next((one for one in self.locators if one.subject and not one.is_generic), None)

    def votes(self, view: View) -> tuple[list[Vote], list[Locator]]:
        """The votes, and the locators that were asked."""
        form = self.spec.form
        firm: Vote | None = None
        votes: list[Vote] = []
        asked: list[Locator] = []
        for locator in self._in_turn:
            # Scripts are dear to read, so another is asked only if the rest leave doubt.
            is_dear = bool(votes and locator.script) and locator.script != votes[0].locator.script
            is_settled = firm and (firm.locator.kind != DATA or len(votes) > 1)
            if is_dear and is_settled and len({vote.key for vote in votes}) == 1:
                continue
            asked.append(locator)
            if firm and locator.kind != JSON and (hit := locator.repeats(view, form, *firm[1:])):
                votes.append(Vote(locator, hit, firm.key))
                continue
            is_searched = not firm and locator.kind != DATA
            if hit := (locator.find_one if is_searched else locator.find_near)(view, form):
                votes.append(Vote(locator, hit, value_key(hit.value)))
                if not firm and hit.share * locator.reliability >= FIRM and not locator.is_generic:
                    firm = votes[-1]
        return votes + self._searched(view, votes, asked), asked

    def _searched(self, view: View, votes: list[Vote], asked: list[Locator]) -> list[Vote]:
        """A vote from beyond the taught paths, which is worth its cost if one vote is all there is.

        So is data that has left its path, if there is no other source.
        """
        if len(votes) == 1 and votes[0].locator.kind != DATA:
            later = asked[asked.index(votes[0].locator) + 1 :]
            locators = [own for own in later if own.marks and own.source == MARKUP][:1]
        else:
            locators = asked if not votes and asked and asked[0].kind == DATA else []
        hits = ((own, own.find_one(view, self.spec.form)) for own in locators)
        return [*islice((Vote(own, hit, value_key(hit.value)) for own, hit in hits if hit), 1)]

    def find(self, view: View) -> RuleMatch:
        votes, asked = self.votes(view)
        if votes or not self.locators:
            return self._decide(votes, asked)
        # A row with another label is no answer, but it shows that this is the right kind of page.
        content = next((one for one in self.locators if not one.is_generic), None)
        places = content.at_addresses(view) if content else []
        rows = (1.0 if own.kind == DATA else content.share(own) for own in places if content)
        return nothing(self.spec, self.locators)._replace(fit=0.8 * max(rows, default=0.0))

    def find_unmarked(self, view: View) -> RuleMatch:
        """The answer from positions alone, for a page whose labels or names have all changed."""
        asked = [locator for locator in self.locators if locator.kind != DATA]
        hits = ((locator, locator.find_unmarked(view, self.spec.form)) for locator in asked)
        return self._decide(
            [Vote(one, hit, value_key(hit.value)) for one, hit in hits if hit], asked
        )

    def _decide(self, votes: list[Vote], asked: Sequence[Locator]) -> RuleMatch:
        if not votes:
            return nothing(self.spec, self.locators)
        scores = [score(own, self.weights) for own in describe_votes(votes, asked, self.taught)]
        values = chances(votes, scores)
        key = max(values, key=values.__getitem__)
        agreeing = [vote for vote in votes if vote.key == key]
        locator, hit, _ = agreeing[0]
        content = [vote for vote in agreeing if not vote.locator.is_generic]
        shown = [vote for vote in content if vote.locator.source == MARKUP]
        rivals = {vote.key: vote.hit for vote in reversed(votes) if vote.key != key}
        notes = [f"{len(agreeing)} of {len(votes)} rules that matched agree"]
        notes += [
            f"another rule gives {h.value!r:.80} ({values[k]:.2f})" for k, h in rivals.items()
        ]
        answer = Answer(
            hit.value,
            values[key],
            *locator.evidence(hit.place),
            element_of((shown or agreeing)[0].hit.place),
            tuple(notes),
            rivals=tuple((own.value, element_of(own.place)) for own in rivals.values()),
        )
        return RuleMatch(
            answer,
            fit=max((vote.hit.share for vote in votes if not vote.locator.is_generic), default=0.0),
            crowded=partial(_is_crowded, *content[0][:2]) if content else None,
            in_markup=bool(shown),
            is_declared=any(vote.locator is self._declaring for vote in content),
        )

    def describe(self) -> Iterator[str]:
        return (describe(self.spec.name, locator) for locator in self.locators)


def _is_crowded(locator: Locator, hit: Hit) -> bool:
    """Whether many blocks have the place. Rows under other labels, and copies, do not count."""
    place = hit.place
    if count_twins(place) < 3 * locator.twins:
        return False
    if place.in_json or not locator.marks:
        return True
    marked = filter(locator.is_marked, place.view.places(twins_of(place), place.kind))
    return len({*{own.text: own.element.getparent() for own in marked}.values()}) >= 3
