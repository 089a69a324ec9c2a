"""What each stage of a field's training takes from one page."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from scrapy_srv.fields.ranking.candidates import CandidateOptions, Span, candidates_in, eligible
from scrapy_srv.fields.ranking.cascade import Cascade, shortlisted
from scrapy_srv.fields.ranking.features import PageFeatures
from scrapy_srv.fields.ranking.fitting import IGNORED, WRONG, CodedPage, Coder
from scrapy_srv.fields.ranking.labels import RowFinder, marks_of
from scrapy_srv.fields.ranking.linear import Blocks, Floats, Ints, Scorer
from scrapy_srv.fields.ranking.pooling import PooledValue
from scrapy_srv.schema.spec import Example

PREFILTER_ROWS = 150
SCORER_ROWS = 250
RULE_ROWS = 40
"""The most wrong passages or candidates of one page that each learner is fitted to."""


class TrainingPage(NamedTuple):
    """A example while its page is parsed, and its fold and labels in one field."""

    number: int
    example: Example
    view: PageFeatures
    finder: RowFinder
    fold: int
    labels: list[Any]


class RulePage(NamedTuple):
    """Candidates for SRV to learn from, of which the first `rights` are right."""

    number: int
    candidates: list[Span]
    rights: int


@dataclass
class TrainingSet:
    """One stage's notes on some pages. They hold no tree, and can cross between processes.

    `homes` has a row for each label of a page, and `depths` says how far down the shortlists the
    labels were.
    """

    coder: Coder = field(default_factory=Coder)
    samples: list[CodedPage] = field(default_factory=list)
    homes: dict[int, list[int]] = field(default_factory=dict)
    depths: list[int] = field(default_factory=list)
    rule_pages: list[RulePage] = field(default_factory=list)
    measures: list[Floats] = field(default_factory=list)
    verdicts: list[bool] = field(default_factory=list)
    sites: list[str] = field(default_factory=list)
    declared_spellings: int = 0

    def extend(self, later: "TrainingSet") -> None:
        self.samples += self.coder.adopt(later.samples, later.coder)
        self.homes |= later.homes
        self.depths += later.depths
        self.rule_pages += later.rule_pages
        self.measures += later.measures
        self.verdicts += later.verdicts
        self.sites += later.sites
        self.declared_spellings += later.declared_spellings

    def take_passages(self, training_page: TrainingPage, options: CandidateOptions) -> None:
        passages = training_page.view.passages
        marks = np.where(eligible(passages, options), WRONG, IGNORED)
        label_rows = training_page.finder.find(training_page.labels, options.form)
        wholes = {(one.label, one.row < passages.visible) for one in label_rows if one.whole}
        for one in sorted(label_rows, key=lambda one: one.whole):
            if one.whole or options.cuts:
                needed = one.whole or (one.label, one.row < passages.visible) not in wholes
                marks[one.row] = one.label if needed else IGNORED
        right = np.flatnonzero(marks >= 0)
        if len(right) or not training_page.labels:
            self.homes[training_page.number] = right[
                np.unique(marks[right], return_index=True)[1]
            ].tolist()
            rows, boost = _thinned(marks, PREFILTER_ROWS)
            coded = self.coder.code(training_page.view.prefilter_blocks, rows)
            shown = rows < passages.visible
            self.samples.append(
                CodedPage(
                    coded, marks[rows], training_page.example.site, training_page.fold, shown, boost
                )
            )

    def take_candidates(
        self,
        training_page: TrainingPage,
        options: CandidateOptions,
        prefilter: Scorer,
        homes: list[int],
        *,
        for_rules: bool,
    ) -> None:
        """Where the prefilter lets no label through, their `homes` join the shortlist."""
        labels, view = training_page.labels, training_page.view
        shortlist = shortlisted(view, prefilter.scores(view.prefilter_blocks), options)
        for rows in shortlist, dict.fromkeys(homes + shortlist):
            offered = candidates_in(view.passages, rows, options)
            marks = marks_of(offered, labels)
            if offered and (not labels or (marks >= 0).any()):
                break
        else:
            return
        if labels and rows is shortlist:
            self.depths.append(shortlist.index(offered[(marks >= 0).argmax()].row))
        kept, boost = _thinned(marks, SCORER_ROWS)
        own = [offered[number] for number in kept.tolist()]
        blocks: Blocks = {
            **view.rough_blocks(own, options),
            **view.fine_blocks(own, offered, options),
        }
        coded = self.coder.code(blocks, np.arange(len(own)))
        shown = np.array([candidate.row < view.passages.visible for candidate in own])
        self.samples.append(
            CodedPage(
                coded, marks[kept], training_page.example.site, training_page.fold, shown, boost
            )
        )
        if for_rules:
            few = [offered[n]._replace(window=None) for n in _thinned(marks, RULE_ROWS)[0].tolist()]
            self.rule_pages.append(RulePage(training_page.number, few, int((marks >= 0).sum())))

    def take_values(self, training_page: TrainingPage, cascade: Cascade) -> None:
        if held := cascade.rank(
            training_page.view, cascade.prefilter.scores(training_page.view.prefilter_blocks)
        ):
            marks = marks_of([value.best for value in held.pooled_values], training_page.labels)
            self.measures.append(held.measures)
            self.verdicts += (marks != WRONG).tolist()
            self.sites += [training_page.example.site] * len(marks)
            self._take_spelling(training_page, held.pooled_values[0])

    def _take_spelling(self, training_page: TrainingPage, value: PooledValue) -> None:
        """Count whether labels follow the metadata or the text, where quotes or case differ."""
        visible = training_page.view.passages.visible
        spellings = {(c.row >= visible, c.value in training_page.labels) for c in value.occurrences}
        if (True, True) in spellings and (False, False) in spellings:
            self.declared_spellings += (False, True) not in spellings
        elif (False, True) in spellings and (True, False) in spellings:
            self.declared_spellings -= (True, True) not in spellings


def _thinned(marks: Ints, limit: int) -> tuple[Ints, float]:
    """The right rows, then some wrong ones, and the log of how many each of those stands for."""
    wrong = np.flatnonzero(marks == WRONG)
    drawn = np.random.default_rng(len(marks)).permutation(wrong)[:limit]
    return np.concatenate([np.flatnonzero(marks >= 0), drawn]), np.log(max(1, len(wrong) / limit))
