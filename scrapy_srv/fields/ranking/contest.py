"""One field's candidates on one page, from the sieve to the measures of the finalists."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scrapy_srv.fields.ranking.candidates import Candidate, Habits, candidates_in, eligible
from scrapy_srv.fields.ranking.data import Reach
from scrapy_srv.fields.ranking.features import Reading, View
from scrapy_srv.fields.ranking.linear import Blocks, Floats, Scorer
from scrapy_srv.fields.ranking.pooling import LIST_FINALISTS, Finalist, measure, pool
from scrapy_srv.fields.ranking.sieve import shortlist
from scrapy_srv.fields.srv import RuleSet
from scrapy_srv.page import Page

CLOSE_LOOKS = 24
"""How many candidates get their fine features, beside those within the margin of the best."""
ROUGH_MARGIN = 3.0
RULED_OCCURRENCES = 3
STRUCK_PENALTY = 6.0
"""Off the score of a figure that is struck out, which too few taught sites may have shown."""
TEASER_PENALTY = 6.0
"""Likewise off a single figure in another page's card, which wins where the page has no other."""


class Contest(NamedTuple):
    finalists: list[Finalist]
    measures: Floats
    blocks: Blocks


def sift(view: View, sieved: Floats, habits: Habits) -> list[int]:
    """The shortlist, from every row's score."""
    scores = np.where(eligible(view.passages, habits), sieved, -np.inf)
    return shortlist(view.passages, scores, habits)


@dataclass(frozen=True)
class Stages:
    """All that a field learns before its calibration."""

    habits: Habits
    sieve: Scorer
    scorer: Scorer
    rule_sets: Sequence[RuleSet] = ()

    def contest(self, view: View, sieved: Floats) -> Contest | None:
        """`sieved` has the sieve's score of each row, worked out for all fields at once."""
        rows = sift(view, sieved, self.habits)
        offered = candidates_in(view.passages, rows, self.habits)
        if not offered:
            return None
        rough = view.rough_blocks(offered, self.habits)
        parts = self.scorer.parts(rough)
        scores = parts["place"] + parts.get("tokens", 0)
        kept = np.arange(len(offered))
        if self.habits.fragments and len(offered) > CLOSE_LOOKS:
            margin = ROUGH_MARGIN + self.habits.many
            bar = min(np.sort(scores)[-CLOSE_LOOKS], scores.max() - margin)
            kept = np.flatnonzero(scores >= bar)
        candidates = [offered[number] for number in kept.tolist()]
        fine = view.fine_blocks(candidates, offered, self.habits)
        parts = {name: part[kept] for name, part in parts.items()} | self.scorer.parts(fine)
        totals = np.add.reduce([*parts.values()]) + self.scorer.bias
        if self.habits.current:
            totals[[view.passages.is_struck(c.row, c.start) for c in candidates]] -= STRUCK_PENALTY
        if self.habits.current and not self.habits.many:
            totals[[view.passages.in_teaser(c.row, c.start) for c in candidates]] -= TEASER_PENALTY
        finalists = pool(candidates, totals, self.habits)
        ruled = np.zeros(len(finalists))
        if self.rule_sets:
            ruled[:LIST_FINALISTS] = [self._ruled(view, v) for v in finalists[:LIST_FINALISTS]]
            ruled[LIST_FINALISTS:] = ruled[:LIST_FINALISTS].mean()
        sieve = sieved[[value.best.row for value in finalists]]
        best = [value.number for value in finalists]
        first, spelled = scores[kept[best]], (parts["text"] + parts.get("tokens", 0))[best]
        given = [sieve, sieve - sieved[rows[0]], first, first - scores.max()]
        given += parts["place"][best], spelled, ruled
        measures = measure(finalists, view.passages, given, self.habits)
        blocks = {name: block._replace(uses=block.uses[kept]) for name, block in rough.items()}
        return Contest(finalists, measures, {**blocks, **fine})

    def check(self) -> None:
        """Refuse what a damaged file holds now, so that no page meets it later."""
        if self.habits.depth < 1 or not self.habits.margin > 0:
            raise ValueError("the shortlist is empty")
        view = View(Page.of("<p>a</p>"), Reading(Reach()))
        sample = candidates_in(view.passages, [0], Habits(fragments=self.habits.cuts))
        rough = view.rough_blocks(sample, self.habits)
        self.sieve.check(view.sieve_blocks)
        self.scorer.check({**rough, **view.fine_blocks(sample, sample, self.habits)})

    def matching_rules(self, view: View, candidate: Candidate) -> list[str]:
        fragment = view.fragment(candidate) if self.rule_sets else ()
        rules = (rule for own in self.rule_sets for rule in own.rules)
        return list(dict.fromkeys(str(rule) for rule in rules if rule.matches(fragment)))

    def _ruled(self, view: View, value: Finalist) -> float:
        """SRV's confidence in a value's best-matched occurrence."""
        return max(
            sum(rules.confidence(rules.matching(fragment)) for rules in self.rule_sets)
            for fragment in map(view.fragment, value.occurrences[:RULED_OCCURRENCES])
        ) / len(self.rule_sets)
