"""One field's training. Every stage learns from what the one before did on unseen pages."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from joblib import Parallel, delayed

from scrapy_srv.fields import srv
from scrapy_srv.fields.ranking.calibration import fit_judge
from scrapy_srv.fields.ranking.candidates import Habits
from scrapy_srv.fields.ranking.contest import Stages
from scrapy_srv.fields.ranking.features import View
from scrapy_srv.fields.ranking.field import FieldRanker
from scrapy_srv.fields.ranking.fitting import Settings, average, fit
from scrapy_srv.fields.ranking.linear import Scorer
from scrapy_srv.fields.ranking.studies import Notes, RulePage, Study
from scrapy_srv.fields.ranking.survey import spread
from scrapy_srv.fields.spec import FieldSpec, Lesson
from scrapy_srv.fields.srv.registry import Feature

FOLDS = 5
NO_FOLD = -1
MIN_PAGES = 4
"""The fewest pages on which a field's labels must be found."""
SIEVE = Settings(penalty=2.0, absence=0.2, solo=0.0, steps=30)
SCORER = Settings(penalty=0.7, absence=0.1, solo=0.15, steps=50)
LIST_SCORER = SCORER._replace(absence=0.3)
MIN_DEPTH = 5
TRUSTED_PAGES = 100
TRUSTED_MARGIN = 4.0
"""A sieve that learned from so many pages is trusted with a narrower shortlist."""
RULE_PAGES = 40
RULES_PER_FOLD = 3


@dataclass
class Course:
    """`sieves[k]` and `scorers[k]` have not seen fold `k`, nor has `rule_sets[k % 2]`.

    The last scorer, which the model keeps, has seen every page.
    """

    spec: FieldSpec
    habits: Habits
    folds: dict[int, int]
    rule_features: Sequence[Feature]
    homes: dict[int, list[int]] = field(default_factory=dict)
    sieves: list[Scorer] = field(default_factory=list)
    scorers: list[Scorer] = field(default_factory=list)
    rule_sets: list[srv.RuleSet] = field(default_factory=list)

    def study(self, study: Study, notes: Notes) -> None:
        """Take from a page what the first stage that is not yet fitted needs."""
        fold, ruled = study.fold, bool(self.rule_features)
        if not self.sieves:
            notes.take_passages(study, self.habits)
        elif self.scorers:
            rule_sets = self.rule_sets[fold % 2 :][:1]
            stages = Stages(self.habits, self.sieves[fold], self.scorers[fold], rule_sets)
            notes.take_finalists(study, stages)
        elif (homes := self.homes.get(study.number)) is not None:
            notes.take_candidates(study, self.habits, self.sieves[fold], homes, for_rules=ruled)

    def fit_sieves(self, notes: Notes) -> None:
        self.homes = notes.homes
        if sum(map(bool, self.homes.values())) >= TRUSTED_PAGES:
            self.habits = replace(self.habits, margin=TRUSTED_MARGIN)
        self.sieves = self._fit_folds(notes, SIEVE, [])

    def fit_scorers(self, notes: Notes) -> None:
        self.scorers = self._fit_folds(
            notes, LIST_SCORER if self.habits.many else SCORER, [NO_FOLD]
        )
        # Look only a little deeper than where the labels were, allowing for unluckier pages.
        needed = np.quantile([*notes.depths, self.habits.depth], 0.95) + 3 * self.habits.many
        self.habits = replace(
            self.habits, depth=min(int(2 * needed) + MIN_DEPTH, self.habits.depth)
        )

    def fit_rules(self, notes: Notes, view_of: Callable[[int], View]) -> None:
        """Tokens keep their page's tree alive, so rules are learned from only some pages."""

        def sample(page: RulePage) -> srv.Sample:
            fragments = [*map(view_of(page.number).fragment, page.candidates)]
            return srv.Sample(fragments[: page.rights], fragments)

        halves = [[p for p in notes.rule_pages if self.folds[p.number] % 2 != k] for k in (0, 1)]
        if all(halves):
            for half in halves:
                samples = [*map(sample, spread(half, RULE_PAGES))]
                rules = srv.learn_rules(samples, self.rule_features, max_rules=RULES_PER_FOLD)
                self.rule_sets.append(rules)

    def finish(self, notes: Notes) -> FieldRanker:
        judge = fit_judge(np.vstack(notes.measures), np.array(notes.verdicts), notes.sites)
        sieve, scorer = average(self.sieves, 0.02), average([self.scorers[NO_FOLD]], 0.005)
        habits = replace(self.habits, declared=notes.declared_spellings > 0)
        return FieldRanker(self.spec, Stages(habits, sieve, scorer, self.rule_sets), judge)

    def _fit_folds(self, notes: Notes, settings: Settings, more: list[int]) -> list[Scorer]:
        # Threads suffice, since the time goes to sparse products, which release the GIL.
        scorers: list[Scorer] = Parallel(n_jobs=-1, prefer="threads")(
            delayed(fit)([one for one in notes.samples if one.fold != fold], notes.coder, settings)
            for fold in [*range(max(self.folds.values()) + 1), *more]
        )
        return scorers


def can_fit(notes: Notes) -> bool:
    folds = [sample.fold for sample in notes.samples if (sample.marks >= 0).any()]
    return len(folds) >= MIN_PAGES and len(set(folds)) > 1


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
