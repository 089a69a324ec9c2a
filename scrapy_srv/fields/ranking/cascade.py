"""One field's candidates on one page, from the prefilter to the measures of the best values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scrapy_srv.fields.ranking.candidates import CandidateOptions, Span, candidates_in, eligible
from scrapy_srv.fields.ranking.data import Reach
from scrapy_srv.fields.ranking.features import FeatureOptions, PageFeatures
from scrapy_srv.fields.ranking.linear import Blocks, Floats, Scorer
from scrapy_srv.fields.ranking.pooling import TOP_LIST_VALUES, PooledValue, measure, pool
from scrapy_srv.fields.ranking.prefilter import shortlist
from scrapy_srv.fields.srv import RuleSet
from scrapy_srv.page import Page

CLOSE_LOOKS = 24
"""How many candidates get their fine features, beside those within the margin of the best."""
ROUGH_MARGIN = 3.0
RULED_OCCURRENCES = 3
TEASER_PENALTY = 6.0
"""Off the score of a figure in another page's card, which wins where the page has no other."""


class Ranking(NamedTuple):
    pooled_values: list[PooledValue]
    measures: Floats
    blocks: Blocks


def shortlisted(view: PageFeatures, prefiltered: Floats, options: CandidateOptions) -> list[int]:
    """The shortlist, from every row's score."""
    scores = np.where(eligible(view.passages, options), prefiltered, -np.inf)
    return shortlist(view.passages, scores, options)


@dataclass(frozen=True)
class Cascade:
    """All that a field learns before its calibration."""

    options: CandidateOptions
    prefilter: Scorer
    scorer: Scorer
    rule_sets: Sequence[RuleSet] = ()

    def rank(self, view: PageFeatures, prefiltered: Floats) -> Ranking | None:
        """`prefiltered` has the prefilter's score of each row, computed for all fields at once."""
        rows = shortlisted(view, prefiltered, self.options)
        offered = candidates_in(view.passages, rows, self.options)
        kept = np.arange(len(offered))
        if self.options.current:
            # A struck figure is never the value, but the others are still compared with it.
            kept = np.flatnonzero(
                [not view.passages.is_former(c.row, c.start, c.end) for c in offered]
            )
        if not len(kept):
            return None
        rough = view.rough_blocks(offered, self.options)
        parts = self.scorer.parts(rough)
        scores = parts["place"] + parts.get("tokens", 0)
        if self.options.fragments and len(offered) > CLOSE_LOOKS:
            margin = ROUGH_MARGIN + self.options.many
            bar = min(np.sort(scores)[-CLOSE_LOOKS], scores.max() - margin)
            kept = np.flatnonzero(scores >= bar)
        candidates = [offered[number] for number in kept.tolist()]
        fine = view.fine_blocks(candidates, offered, self.options)
        parts = {name: part[kept] for name, part in parts.items()} | self.scorer.parts(fine)
        totals = np.add.reduce([*parts.values()]) + self.scorer.bias
        if self.options.current and not self.options.many:
            totals[[view.passages.in_teaser(c.row, c.start) for c in candidates]] -= TEASER_PENALTY
        pooled_values = pool(candidates, totals, self.options)
        ruled = np.zeros(len(pooled_values))
        if self.rule_sets:
            ruled[:TOP_LIST_VALUES] = [
                self._ruled(view, v) for v in pooled_values[:TOP_LIST_VALUES]
            ]
            ruled[TOP_LIST_VALUES:] = ruled[:TOP_LIST_VALUES].mean()
        prefilter = prefiltered[[value.best.row for value in pooled_values]]
        best = [value.number for value in pooled_values]
        first, spelled = scores[kept[best]], (parts["text"] + parts.get("tokens", 0))[best]
        given = [prefilter, prefilter - prefiltered[rows[0]], first, first - scores.max()]
        given += parts["place"][best], spelled, ruled
        measures = measure(pooled_values, view.passages, given, self.options)
        blocks = {name: block._replace(uses=block.uses[kept]) for name, block in rough.items()}
        return Ranking(pooled_values, measures, {**blocks, **fine})

    def check(self) -> None:
        """Refuse what a damaged file holds now, so that no page meets it later."""
        view = PageFeatures(Page.of("<p>a</p>"), FeatureOptions(Reach()))
        sample = candidates_in(view.passages, [0], CandidateOptions(fragments=self.options.cuts))
        rough = view.rough_blocks(sample, self.options)
        self.prefilter.check(view.prefilter_blocks)
        self.scorer.check({**rough, **view.fine_blocks(sample, sample, self.options)})

    def matching_rules(self, view: PageFeatures, candidate: Span) -> list[str]:
        fragment = view.fragment(candidate) if self.rule_sets else ()
        rules = (rule for own in self.rule_sets for rule in own.rules)
        return list(dict.fromkeys(str(rule) for rule in rules if rule.matches(fragment)))

    def _ruled(self, view: PageFeatures, value: PooledValue) -> float:
        """SRV's confidence in a value's best-matched occurrence."""
        return max(
            sum(rules.confidence(rules.matching(fragment)) for rules in self.rule_sets)
            for fragment in map(view.fragment, value.occurrences[:RULED_OCCURRENCES])
        ) / len(self.rule_sets)
