"""One field's training. Every stage learns from what the one before did on unseen pages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from scrapy_srv.fields import srv
from scrapy_srv.fields.ranking.calibration import fit_judge
from scrapy_srv.fields.ranking.candidates import Candidate, Habits, candidates_in, eligible
from scrapy_srv.fields.ranking.contest import Stages, sift
from scrapy_srv.fields.ranking.features import View
from scrapy_srv.fields.ranking.field import FieldRanker
from scrapy_srv.fields.ranking.fitting import UNJUDGED, WRONG, Coder, Sample, Settings, average, fit
from scrapy_srv.fields.ranking.labels import Finder, marks_of
from scrapy_srv.fields.ranking.linear import Floats, Ints, Scorer
from scrapy_srv.fields.ranking.pooling import Finalist
from scrapy_srv.fields.spec import FieldSpec, Lesson
from scrapy_srv.fields.srv.registry import Feature

FOLDS = 5
NO_FOLD = -1
MIN_PAGES = 4
"""The fewest pages on which a field's labels must be found."""
SIEVE = Settings(penalty=2.0, absence=0.2, solo=0.0, steps=30)
SCORER = Settings(penalty=0.7, absence=0.1, solo=0.15, steps=50)
LIST_SCORER = SCORER._replace(absence=0.3)
SIEVE_ROWS = 150
SCORER_ROWS = 250
RULE_ROWS = 40
"""The most wrong passages or candidates of one page that each learner is fitted to."""
MIN_DEPTH = 5
RULE_PAGES = 40
RULES_PER_FOLD = 3


class Study(NamedTuple):
    """A lesson while its page is parsed."""

    number: int
    lesson: Lesson
    view: View
    finder: Finder


@dataclass
class Course:
    """`sieves[k]` and `scorers[k]` have not seen fold `k`, nor has `rule_sets[k % 2]`.

    The last scorer, which the model keeps, has seen every page.
    """

    spec: FieldSpec
    habits: Habits
    folds: dict[int, int]
    rule_features: Sequence[Feature]
    coder: Coder = field(default_factory=Coder)
    samples: list[Sample] = field(default_factory=list)
    homes: dict[int, list[int]] = field(default_factory=dict)
    depths: list[int] = field(default_factory=list)
    sieves: list[Scorer] = field(default_factory=list)
    scorers: list[Scorer] = field(default_factory=list)
    rule_samples: tuple[list[srv.Sample], ...] = field(default_factory=lambda: ([], []))
    rule_sets: list[srv.RuleSet] = field(default_factory=list)
    measures: list[Floats] = field(default_factory=list)
    verdicts: list[bool] = field(default_factory=list)
    sites: list[str] = field(default_factory=list)
    declared_spellings: int = 0

    def study_passages(self, study: Study) -> None:
        labels, passages = study.lesson.values(self.spec.name), study.view.passages
        marks = np.where(eligible(passages, self.habits), WRONG, UNJUDGED)
        sightings = study.finder.find(labels, self.habits.form)
        wholes = {(one.label, one.row < passages.visible) for one in sightings if one.whole}
        for one in sorted(sightings, key=lambda one: one.whole):
            if one.whole or self.habits.cuts:
                needed = one.whole or (one.label, one.row < passages.visible) not in wholes
                marks[one.row] = one.label if needed else UNJUDGED
        right = np.flatnonzero(marks >= 0)
        if len(right) or not labels:
            self.homes[study.number] = right[np.unique(marks[right], return_index=True)[1]].tolist()
            rows, boost = _thinned(marks, SIEVE_ROWS)
            coded = self.coder.code(study.view.sieve_blocks, rows)
            self._add(study, coded, marks[rows], rows, boost)

    def study_candidates(self, study: Study) -> None:
        if study.number not in self.homes:
            return
        labels, view = study.lesson.values(self.spec.name), study.view
        sieved = self.sieves[self.folds[study.number]].scores(view.sieve_blocks)
        shortlist = sift(view, sieved, self.habits)
        for rows in shortlist, dict.fromkeys(self.homes[study.number] + shortlist):
            offered = candidates_in(view.passages, rows, self.habits)
            marks = marks_of(offered, labels)
            if offered and (not labels or (marks >= 0).any()):
                if labels and rows is shortlist:
                    self.depths.append(shortlist.index(offered[(marks >= 0).argmax()].row))
                kept, boost = _thinned(marks, SCORER_ROWS)
                own = [offered[number] for number in kept.tolist()]
                blocks = {
                    **view.rough_blocks(own, self.habits),
                    **view.fine_blocks(own, offered, self.habits),
                }
                coded = self.coder.code(blocks, np.arange(len(own)))
                self._add(study, coded, marks[kept], [c.row for c in own], boost)
                self._keep_for_rules(study, offered, marks)
                return

    def study_finalists(self, study: Study) -> None:
        fold = self.folds[study.number]
        rule_sets = self.rule_sets[fold % 2 :][:1]
        stages = Stages(self.habits, self.sieves[fold], self.scorers[fold], rule_sets)
        if held := stages.contest(study.view, stages.sieve.scores(study.view.sieve_blocks)):
            marks = marks_of([v.best for v in held.finalists], study.lesson.values(self.spec.name))
            self.measures.append(held.measures)
            self.verdicts += (marks != WRONG).tolist()
            self.sites += [study.lesson.site] * len(marks)
            self._note_spelling(study, held.finalists[0])

    def _note_spelling(self, study: Study, value: Finalist) -> None:
        """Count whether labels follow the metadata or the text, where quotes or case differ."""
        label, visible = study.lesson.labels[self.spec.name], study.view.passages.visible
        spellings = {(c.row >= visible, c.value == label) for c in value.occurrences}
        if (True, True) in spellings and (False, False) in spellings:
            self.declared_spellings += (False, True) not in spellings
        elif (False, True) in spellings and (True, False) in spellings:
            self.declared_spellings -= (True, True) not in spellings

    def can_fit(self) -> bool:
        folds = [sample.fold for sample in self.samples if (sample.marks >= 0).any()]
        return len(folds) >= MIN_PAGES and len(set(folds)) > 1

    def fit_sieves(self) -> None:
        self.sieves = self._fit_folds(SIEVE, [])

    def fit_scorers(self) -> None:
        self.scorers = self._fit_folds(LIST_SCORER if self.habits.many else SCORER, [NO_FOLD])
        # Look only a little deeper than where the labels were, allowing for unluckier pages.
        needed = np.quantile([*self.depths, self.habits.depth], 0.95) + 3 * self.habits.many
        self.habits = replace(
            self.habits, depth=min(int(2 * needed) + MIN_DEPTH, self.habits.depth)
        )
        if all(self.rule_samples):
            self.rule_sets = [
                srv.learn_rules(samples, self.rule_features, max_rules=RULES_PER_FOLD)
                for samples in self.rule_samples
            ]
        self.rule_samples = ()

    def finish(self) -> FieldRanker:
        judge = fit_judge(np.vstack(self.measures), np.array(self.verdicts), self.sites)
        sieve, scorer = average(self.sieves, 0.02), average([self.scorers[NO_FOLD]], 0.005)
        habits = replace(self.habits, declared=self.declared_spellings > 0)
        return FieldRanker(self.spec, Stages(habits, sieve, scorer, self.rule_sets), judge)

    def _add(self, study: Study, coded: Any, marks: Ints, rows: Any, boost: float) -> None:
        fold, shown = self.folds[study.number], np.less(rows, study.view.passages.visible)
        self.samples.append(Sample(coded, marks, study.lesson.site, fold, shown, boost))

    def _keep_for_rules(self, study: Study, candidates: list[Candidate], marks: Ints) -> None:
        """Tokens keep their page's tree alive, so only some pages are kept, evenly spaced."""
        samples = self.rule_samples[1 - self.folds[study.number] % 2]
        due = len(self.folds) * len(samples) <= RULE_PAGES * len(self.samples)
        if self.rule_features and due and len(samples) < RULE_PAGES:
            rows = _thinned(marks, RULE_ROWS)[0].tolist()
            fragments = [study.view.fragment(candidates[row]) for row in rows]
            samples.append(srv.Sample(fragments[: (marks >= 0).sum()], fragments))

    def _fit_folds(self, settings: Settings, more: list[int]) -> list[Scorer]:
        # Threads suffice, since the time goes to sparse products, which release the GIL.
        scorers: list[Scorer] = Parallel(n_jobs=-1, prefer="threads")(
            delayed(fit)([one for one in self.samples if one.fold != fold], self.coder, settings)
            for fold in [*range(max(self.folds.values()) + 1), *more]
        )
        self.coder, self.samples = Coder(), []
        return scorers


def assign_folds(lessons: Sequence[Lesson], name: str) -> dict[int, int]:
    """A fold for each lesson that speaks of a field: by site, or by page if one site has most."""
    numbers = [number for number, lesson in enumerate(lessons) if name in lesson.labels]
    labelled = Counter(lessons[n].site for n in numbers if lessons[n].values(name))
    if max(labelled.values()) > 0.8 * labelled.total():
        numbers.sort(key=lambda number: not lessons[number].values(name))
        return {number: nth % FOLDS for nth, number in enumerate(numbers)}
    sizes, folds = [0] * min(FOLDS, len(labelled)), {}
    for site in sorted({lessons[n].site for n in numbers}, key=lambda s: (-labelled[s], s)):
        folds[site] = sizes.index(min(sizes))
        sizes[folds[site]] += labelled[site] or 1
    return {number: folds[lessons[number].site] for number in numbers}


def _thinned(marks: Ints, limit: int) -> tuple[Ints, float]:
    """The right rows, then some wrong ones, and the log of how many each of those stands for."""
    wrong = np.flatnonzero(marks == WRONG)
    drawn = np.random.default_rng(len(marks)).permutation(wrong)[:limit]
    return np.concatenate([np.flatnonzero(marks >= 0), drawn]), np.log(max(1, len(wrong) / limit))
