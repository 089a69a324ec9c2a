"""Fit each field's three stages. Every stage learns from what the one before did on unseen pages."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from scrapy_srv.fields.ranking.candidates import Habits, candidates_in
from scrapy_srv.fields.ranking.features import View
from scrapy_srv.fields.ranking.field import FieldRanker, contest, sift
from scrapy_srv.fields.ranking.fitting import UNJUDGED, WRONG, Coder, Sample, average, fit
from scrapy_srv.fields.ranking.labels import Finder, marks_of
from scrapy_srv.fields.ranking.linear import Floats, Scorer
from scrapy_srv.fields.ranking.passages import Reach
from scrapy_srv.fields.ranking.pooling import Judge
from scrapy_srv.fields.ranking.survey import survey
from scrapy_srv.fields.spec import FieldSpec, Lesson
from scrapy_srv.trees import Trees

Progress: TypeAlias = Callable[[str, int, int], None]

FOLDS = 5
MIN_PAGES = 4
"""The fewest pages on which a field's labels must be found."""
SIEVE_ROWS = 150
"""How many wrong passages of each page the sieve is fitted to."""
SIEVE = {"penalty": 2.0, "absence": 0.2, "steps": 30}
SCORER = {"penalty": 1.0, "absence": 0.2, "steps": 60}
MIN_TREE_ROWS = 300
"""The fewest right finalists for which the judge has trees."""


@dataclass
class _Course:
    """One field's training so far. `sieves[k]` and `scorers[k]` have not seen fold `k`."""

    spec: FieldSpec
    habits: Habits
    folds: dict[int, int]
    coder: Coder = field(default_factory=Coder)
    samples: list[Sample] = field(default_factory=list)
    homes: dict[int, list[int]] = field(default_factory=dict)
    sieves: list[Scorer] = field(default_factory=list)
    scorers: list[Scorer] = field(default_factory=list)
    measures: list[Floats] = field(default_factory=list)
    verdicts: list[bool] = field(default_factory=list)

    def study_passages(self, number: int, lesson: Lesson, view: View, finder: Finder) -> None:
        labels, habits = lesson.values(self.spec.name), self.habits
        marks = np.full(view.passages.size, WRONG)
        sightings = finder.find(labels, habits.form, habits.convention)
        wholes = {sighting.label for sighting in sightings if sighting.whole}
        for sighting in sorted(sightings, key=lambda sighting: sighting.whole):
            if sighting.whole or (habits.cuts and sighting.label not in wholes):
                marks[sighting.row] = sighting.label
            elif habits.cuts:
                marks[sighting.row] = UNJUDGED
        right, wrong = np.flatnonzero(marks >= 0), np.flatnonzero(marks == WRONG)
        if labels and not len(right):
            return
        self.homes[number] = right[np.unique(marks[right], return_index=True)[1]].tolist()
        drawn = np.random.default_rng(number).permutation(wrong)[:SIEVE_ROWS]
        rows = np.concatenate([right, drawn])
        boost = np.log(max(1, len(wrong) / SIEVE_ROWS))
        coded = self.coder.code(view.sieve_blocks, rows)
        self.samples.append(Sample(coded, marks[rows], lesson.site, self.folds[number], boost))

    def study_candidates(self, number: int, lesson: Lesson, view: View, _: Finder) -> None:
        if number not in self.homes:
            return
        labels, fold = lesson.values(self.spec.name), self.folds[number]
        rows = sift(view, self.sieves[fold], self.habits)[1]
        candidates = candidates_in(view.passages, rows, self.habits)
        marks = marks_of(candidates, labels)
        if labels and not (marks >= 0).any():
            rows = list(dict.fromkeys(self.homes[number] + rows))
            candidates = candidates_in(view.passages, rows, self.habits)
            marks = marks_of(candidates, labels)
        if candidates and (not labels or (marks >= 0).any()):
            coded = self.coder.code(view.blocks(candidates, self.habits), np.arange(len(marks)))
            self.samples.append(Sample(coded, marks, lesson.site, fold))

    def study_finalists(self, number: int, lesson: Lesson, view: View, _: Finder) -> None:
        fold = self.folds[number]
        if held := contest(view, self.sieves[fold], self.scorers[fold], self.habits):
            best = [value.best for value in held.finalists]
            self.measures.append(held.measures)
            self.verdicts += (marks_of(best, lesson.values(self.spec.name)) != WRONG).tolist()

    def can_fit(self) -> bool:
        folds = [sample.fold for sample in self.samples if (sample.marks >= 0).any()]
        return len(folds) >= MIN_PAGES and len(set(folds)) > 1

    def fit_folds(self, settings: dict[str, Any]) -> list[Scorer]:
        # Threads suffice, since the time goes to sparse products, which release the GIL.
        scorers: list[Scorer] = Parallel(n_jobs=-1, prefer="threads")(
            delayed(fit)([s for s in self.samples if s.fold != fold], self.coder, **settings)
            for fold in range(max(self.folds.values()) + 1)
        )
        self.coder, self.samples = Coder(), []
        return scorers

    def finish(self) -> FieldRanker:
        judge = fit_judge(np.vstack(self.measures), np.array(self.verdicts))
        sieve, scorer = average(self.sieves, 0.02), average(self.scorers, 0.005)
        return FieldRanker(self.spec, self.habits, sieve, scorer, judge)


def fit_judge(table: Floats, verdicts: Any) -> Judge:
    centre, scale = table.mean(axis=0), table.std(axis=0).clip(0.5)
    linear = LogisticRegression(C=0.5, max_iter=500).fit((table - centre) / scale, verdicts)
    weights = linear.coef_[0] / scale
    bias = float(linear.intercept_[0] - weights @ centre)
    trees = None
    if min(verdicts.sum(), (~verdicts).sum()) >= MIN_TREE_ROWS:
        boosted = HistGradientBoostingClassifier(
            max_iter=60, max_depth=4, min_samples_leaf=30, l2_regularization=5, early_stopping=False
        )
        trees = Trees.from_estimator(boosted.fit(table, verdicts), table)
    return Judge(weights.round(4), round(bias, 4), trees)


def assign_folds(lessons: Sequence[Lesson], name: str) -> dict[int, int]:
    """A fold for each lesson that speaks of a field: by site, or by page if one site has nearly all."""
    numbers = [number for number, lesson in enumerate(lessons) if name in lesson.labels]
    labelled = Counter(lessons[n].site for n in numbers if lessons[n].values(name))
    if max(labelled.values()) > 0.8 * labelled.total():
        return {number: nth % FOLDS for nth, number in enumerate(numbers)}
    sizes, folds = [0] * min(FOLDS, len(labelled)), {}
    for site in sorted({lessons[n].site for n in numbers}, key=lambda s: (-labelled[s], s)):
        folds[site] = sizes.index(min(sizes))
        sizes[folds[site]] += labelled[site] or 1
    return {number: folds[lessons[number].site] for number in numbers}


def train_fields(
    specs: dict[str, FieldSpec], lessons: Sequence[Lesson], progress: Progress
) -> tuple[Reach, frozenset[str], dict[str, FieldRanker]]:
    reach, habits, lexicon = survey(specs, lessons)
    courses = [_Course(specs[name], habits[name], assign_folds(lessons, name)) for name in habits]

    def pages(stage: str) -> Iterator[tuple[_Course, tuple[int, Lesson, View, Finder]]]:
        for number, lesson in enumerate(lessons):
            if concerned := [course for course in courses if number in course.folds]:
                view = View(lesson.parse(), reach, lexicon)
                page = number, lesson, view, Finder(view.passages)
                yield from ((course, page) for course in concerned)
            progress(stage, number + 1, len(lessons))

    with threadpool_limits(1):
        for course, page in pages("Reading passages"):
            course.study_passages(*page)
        courses = [course for course in courses if course.can_fit()]
        for done, course in enumerate(courses, 1):
            course.sieves = course.fit_folds(SIEVE)
            progress("Fitting sieves", done, len(courses))
        for course, page in pages("Reading candidates"):
            course.study_candidates(*page)
        courses = [course for course in courses if course.can_fit()]
        for done, course in enumerate(courses, 1):
            course.scorers = course.fit_folds(SCORER)
            progress("Fitting rankers", done, len(courses))
        for course, page in pages("Calibrating"):
            course.study_finalists(*page)
        return reach, lexicon, {course.spec.name: course.finish() for course in courses}
