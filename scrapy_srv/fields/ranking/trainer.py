"""One field's training. Every stage learns from what the one before did on unseen pages."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from joblib import Parallel, delayed

from scrapy_srv.fields import srv
from scrapy_srv.fields.ranking.calibration import fit_calibrator
from scrapy_srv.fields.ranking.candidates import CandidateOptions
from scrapy_srv.fields.ranking.cascade import Cascade
from scrapy_srv.fields.ranking.features import PageFeatures
from scrapy_srv.fields.ranking.field import FieldRanker
from scrapy_srv.fields.ranking.fitting import Settings, average, fit
from scrapy_srv.fields.ranking.linear import Scorer
from scrapy_srv.fields.ranking.survey import spread
from scrapy_srv.fields.ranking.training_set import RulePage, TrainingPage, TrainingSet
from scrapy_srv.fields.srv.registry import Feature
from scrapy_srv.schema.spec import Example, FieldSpec

FOLDS = 5
NO_FOLD = -1
MIN_PAGES = 4
"""The fewest pages on which a field's labels must be found."""
PREFILTER = Settings(penalty=2.0, absence=0.2, solo=0.0, steps=30)
SCORER = Settings(penalty=0.7, absence=0.1, solo=0.15, steps=50)
LIST_SCORER = SCORER._replace(absence=0.3)
MIN_DEPTH = 5
TRUSTED_PAGES = 100
TRUSTED_MARGIN = 4.0
"""A prefilter that learned from so many pages is trusted with a narrower shortlist."""
RULE_PAGES = 40
RULES_PER_FOLD = 3


@dataclass
class FieldTrainer:
    """`prefilters[k]` and `scorers[k]` have not seen fold `k`, nor has `rule_sets[k % 2]`.

    The last scorer, which the model keeps, has seen every page.
    """

    spec: FieldSpec
    options: CandidateOptions
    folds: dict[int, int]
    rule_features: Sequence[Feature]
    homes: dict[int, list[int]] = field(default_factory=dict)
    prefilters: list[Scorer] = field(default_factory=list)
    scorers: list[Scorer] = field(default_factory=list)
    rule_sets: list[srv.RuleSet] = field(default_factory=list)

    def collect(self, page: TrainingPage, data: TrainingSet) -> None:
        """Take from a page what the first stage that is not yet fitted needs."""
        fold, ruled = page.fold, bool(self.rule_features)
        if not self.prefilters:
            data.take_passages(page, self.options)
        elif self.scorers:
            rule_sets = self.rule_sets[fold % 2 :][:1]
            cascade = Cascade(self.options, self.prefilters[fold], self.scorers[fold], rule_sets)
            data.take_values(page, cascade)
        elif (homes := self.homes.get(page.number)) is not None:
            data.take_candidates(page, self.options, self.prefilters[fold], homes, for_rules=ruled)

    def fit_prefilters(self, data: TrainingSet) -> None:
        self.homes = data.homes
        if sum(map(bool, self.homes.values())) >= TRUSTED_PAGES:
            self.options = replace(self.options, margin=TRUSTED_MARGIN)
        self.prefilters = self._fit_folds(data, PREFILTER, [])

    def fit_scorers(self, data: TrainingSet) -> None:
        self.scorers = self._fit_folds(
            data, LIST_SCORER if self.options.many else SCORER, [NO_FOLD]
        )
        # Look only a little deeper than where the labels were, allowing for unluckier pages.
        needed = np.quantile([*data.depths, self.options.depth], 0.95) + 3 * self.options.many
        self.options = replace(
            self.options, depth=min(int(2 * needed) + MIN_DEPTH, self.options.depth)
        )

    def fit_rules(self, data: TrainingSet, view_of: Callable[[int], PageFeatures]) -> None:
        """Tokens keep their page's tree alive, so rules are learned from only some pages."""

        def sample(page: RulePage) -> srv.Sample:
            fragments = [*map(view_of(page.number).fragment, page.candidates)]
            return srv.Sample(fragments[: page.rights], fragments)

        halves = [[p for p in data.rule_pages if self.folds[p.number] % 2 != k] for k in (0, 1)]
        if all(halves):
            for half in halves:
                samples = [*map(sample, spread(half, RULE_PAGES))]
                rules = srv.learn_rules(samples, self.rule_features, max_rules=RULES_PER_FOLD)
                self.rule_sets.append(rules)

    def finish(self, data: TrainingSet) -> FieldRanker:
        calibrator = fit_calibrator(np.vstack(data.measures), np.array(data.verdicts), data.sites)
        prefilter, scorer = average(self.prefilters, 0.02), average([self.scorers[NO_FOLD]], 0.005)
        options = replace(self.options, declared=data.declared_spellings > 0)
        return FieldRanker(
            self.spec, Cascade(options, prefilter, scorer, self.rule_sets), calibrator
        )

    def _fit_folds(self, data: TrainingSet, settings: Settings, more: list[int]) -> list[Scorer]:
        # Threads suffice, since the time goes to sparse products, which release the GIL.
        scorers: list[Scorer] = Parallel(n_jobs=-1, prefer="threads")(
            delayed(fit)(
                [one for one in data.samples if one.fold != fold],
                data.coder,
                settings,
            )
            for fold in [*range(max(self.folds.values()) + 1), *more]
        )
        return scorers


def can_fit(data: TrainingSet) -> bool:
    folds = [sample.fold for sample in data.samples if (sample.marks >= 0).any()]
    return len(folds) >= MIN_PAGES and len(set(folds)) > 1


def assign_folds(examples: Sequence[Example], name: str) -> dict[int, int]:
    """A fold for each example that speaks of a field: by site, or by page if one site has most."""
    numbers = [number for number, example in enumerate(examples) if name in example.labels]
    labelled = Counter(examples[n].site for n in numbers if examples[n].values(name))
    if max(labelled.values()) > 0.8 * labelled.total():
        numbers.sort(key=lambda number: not examples[number].values(name))
        return {number: nth % FOLDS for nth, number in enumerate(numbers)}
    sizes, folds = [0] * min(FOLDS, len(labelled)), {}
    for site in sorted({examples[n].site for n in numbers}, key=lambda s: (-labelled[s], s)):
        folds[site] = sizes.index(min(sizes))
        sizes[folds[site]] += labelled[site] or 1
    return {number: folds[examples[number].site] for number in numbers}
