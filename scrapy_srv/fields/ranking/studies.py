"""What each stage of a field's training takes from one page."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from scrapy_srv.fields.ranking.candidates import Candidate, Habits, candidates_in, eligible
from scrapy_srv.fields.ranking.contest import Stages, sift
from scrapy_srv.fields.ranking.features import View
from scrapy_srv.fields.ranking.fitting import UNJUDGED, WRONG, Coder, Sample
from scrapy_srv.fields.ranking.labels import Finder, marks_of
from scrapy_srv.fields.ranking.linear import Blocks, Floats, Ints, Scorer
from scrapy_srv.fields.ranking.pooling import Finalist
from scrapy_srv.fields.spec import Lesson

SIEVE_ROWS = 150
SCORER_ROWS = 250
RULE_ROWS = 40
"""The most wrong passages or candidates of one page that each learner is fitted to."""


class Study(NamedTuple):
    """A lesson while its page is parsed, and its fold and labels in one field."""

    number: int
    lesson: Lesson
    view: View
    finder: Finder
    fold: int
    labels: list[Any]


class RulePage(NamedTuple):
    """Candidates for SRV to learn from, of which the first `rights` are right."""

    number: int
    candidates: list[Candidate]
    rights: int


@dataclass
class Notes:
    """One stage's notes on some pages. They hold no tree, and can cross between processes.

    `homes` has a row for each label of a page, and `depths` says how far down the shortlists the
    labels were.
    """

    coder: Coder = field(default_factory=Coder)
    samples: list[Sample] = field(default_factory=list)
    homes: dict[int, list[int]] = field(default_factory=dict)
    depths: list[int] = field(default_factory=list)
    rule_pages: list[RulePage] = field(default_factory=list)
    measures: list[Floats] = field(default_factory=list)
    verdicts: list[bool] = field(default_factory=list)
    sites: list[str] = field(default_factory=list)
    declared_spellings: int = 0

    def extend(self, later: "Notes") -> None:
        self.samples += self.coder.adopt(later.samples, later.coder)
        self.homes |= later.homes
        self.depths += later.depths
        self.rule_pages += later.rule_pages
        self.measures += later.measures
        self.verdicts += later.verdicts
        self.sites += later.sites
        self.declared_spellings += later.declared_spellings

    def take_passages(self, study: Study, habits: Habits) -> None:
        passages = study.view.passages
        marks = np.where(eligible(passages, habits), WRONG, UNJUDGED)
        sightings = study.finder.find(study.labels, habits.form)
        wholes = {(one.label, one.row < passages.visible) for one in sightings if one.whole}
        for one in sorted(sightings, key=lambda one: one.whole):
            if one.whole or habits.cuts:
                needed = one.whole or (one.label, one.row < passages.visible) not in wholes
                marks[one.row] = one.label if needed else UNJUDGED
        right = np.flatnonzero(marks >= 0)
        if len(right) or not study.labels:
            self.homes[study.number] = right[np.unique(marks[right], return_index=True)[1]].tolist()
            rows, boost = _thinned(marks, SIEVE_ROWS)
            coded = self.coder.code(study.view.sieve_blocks, rows)
            shown = rows < passages.visible
            self.samples.append(
                Sample(coded, marks[rows], study.lesson.site, study.fold, shown, boost)
            )

    def take_candidates(
        self, study: Study, habits: Habits, sieve: Scorer, homes: list[int], *, for_rules: bool
    ) -> None:
        """Where the sieve lets no label through, their `homes` join the shortlist."""
        labels, view = study.labels, study.view
        shortlist = sift(view, sieve.scores(view.sieve_blocks), habits)
        for rows in shortlist, dict.fromkeys(homes + shortlist):
            offered = candidates_in(view.passages, rows, habits)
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
            **view.rough_blocks(own, habits),
            **view.fine_blocks(own, offered, habits),
        }
        coded = self.coder.code(blocks, np.arange(len(own)))
        shown = np.array([candidate.row < view.passages.visible for candidate in own])
        self.samples.append(Sample(coded, marks[kept], study.lesson.site, study.fold, shown, boost))
        if for_rules:
            few = [offered[n]._replace(window=None) for n in _thinned(marks, RULE_ROWS)[0].tolist()]
            self.rule_pages.append(RulePage(study.number, few, int((marks >= 0).sum())))

    def take_finalists(self, study: Study, stages: Stages) -> None:
        if held := stages.contest(study.view, stages.sieve.scores(study.view.sieve_blocks)):
            marks = marks_of([value.best for value in held.finalists], study.labels)
            self.measures.append(held.measures)
            self.verdicts += (marks != WRONG).tolist()
            self.sites += [study.lesson.site] * len(marks)
            self._take_spelling(study, held.finalists[0])

    def _take_spelling(self, study: Study, value: Finalist) -> None:
        """Count whether labels follow the metadata or the text, where quotes or case differ."""
        visible = study.view.passages.visible
        spellings = {(c.row >= visible, c.value in study.labels) for c in value.occurrences}
        if (True, True) in spellings and (False, False) in spellings:
            self.declared_spellings += (False, True) not in spellings
        elif (False, True) in spellings and (True, False) in spellings:
            self.declared_spellings -= (True, True) not in spellings


def _thinned(marks: Ints, limit: int) -> tuple[Ints, float]:
    """The right rows, then some wrong ones, and the log of how many each of those stands for."""
    wrong = np.flatnonzero(marks == WRONG)
    drawn = np.random.default_rng(len(marks)).permutation(wrong)[:limit]
    return np.concatenate([np.flatnonzero(marks >= 0), drawn]), np.log(max(1, len(wrong) / limit))
