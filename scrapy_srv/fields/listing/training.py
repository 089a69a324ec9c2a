"""Fit the cards, the parts and the next link, and calibrate them on sites that were held out."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from scrapy_srv.fields import estimators
from scrapy_srv.fields.estimators import Vocabulary, held_out, site_folds
from scrapy_srv.fields.listing import pagination
from scrapy_srv.fields.listing.cards import Cards
from scrapy_srv.fields.listing.parts import Card, describe_values
from scrapy_srv.fields.listing.stage import TERMS, LinkModel, RecordFinder, RecordModel, best_link
from scrapy_srv.fields.ranking import fitting
from scrapy_srv.fields.ranking.linear import Block, Scorer, WeightTable
from scrapy_srv.fields.scorers import Words
from scrapy_srv.page import Page
from scrapy_srv.page.blocks import Floats
from scrapy_srv.schema.report import Progress
from scrapy_srv.schema.spec import Example, FieldSpec, Record
from scrapy_srv.values.matching import fold, value_key

FOLDS = 4
MIN_SITES = 4
MAX_CARDS = 12
"""How many of a page's cards teach the parts. The rest are more of the same."""
MIN_PAGED = 0.8
"""The share of a field's links that must look like a next page's, for it to be taken for one."""
TREES = {"max_iter": 80, "max_depth": 4, "min_samples_leaf": 40, "l2_regularization": 20}
PARTS = fitting.Settings(penalty=3.0, absence=0.05, solo=0.0, steps=60)
LINKS = fitting.Settings(penalty=0.3, absence=0.2, solo=0.0, steps=60)


class Choice(NamedTuple):
    """Some of a block's candidates, and which of those are right."""

    block: Block
    rows: Any
    right: Any
    site: str
    is_money: bool = False


class Sample(NamedTuple):
    """`targets` has 1 for each card that is a record, 0 for one that is not, and -1 if unknown."""

    example: Example
    cards: Cards
    targets: Any
    choices: dict[str, list[Choice]]


def fit_choices(choices: Sequence[Choice], settings: fitting.Settings) -> Scorer:
    """A conditional logit, which keeps only the features that several sites have."""
    coder = fitting.Coder()
    samples = [
        fitting.CodedPage(
            coder.code({TERMS: own.block}, own.rows),
            np.where(own.right, 0, fitting.WRONG),
            own.site,
            0,
            np.ones(len(own.rows), bool),
        )
        for own in choices
    ]
    scorer = fitting.average([fitting.fit(samples, coder, settings)], 0.01)
    spread = Counter(
        name for _, name in {(c.site, name) for c in choices for name in c.block.names}
    )
    table = scorer.tables[TERMS]
    kept = [row for row, name in enumerate(table.names) if spread[name] > 1]
    names = [table.names[row] for row in kept]
    return Scorer({TERMS: WeightTable(names, table.roles, table.weights[kept])}, scorer.bias)


def fit_link(spec: FieldSpec, examples: Sequence[Example]) -> LinkModel | None:
    """None unless the labels are links of the kind that leads to a next page."""
    choices, labelled, missed = [], 0, 0
    for example in examples:
        links, block = pagination.describe(example.parse())
        label = example.labels[spec.name]
        right = np.array([url == label for url, _ in links], bool)
        labelled, missed = labelled + bool(label), missed + bool(label and not right.any())
        if links and (right.any() or not label):
            choices.append(Choice(block, np.arange(len(links)), right, example.site))
        if missed > (1 - MIN_PAGED) * len(examples):
            return None
    sites = [choice.site for choice in choices]
    enough = len({own.site for own in choices if own.right.any()}) >= MIN_SITES
    if missed > (1 - MIN_PAGED) * labelled or not enough:
        return None
    measures, verdicts = [[0.0]] * len(choices), np.zeros(len(choices))
    for taught, tested in held_out(site_folds(sites, 2 * FOLDS)):
        scorer = fit_choices([choices[n] for n in taught], LINKS)
        for n in tested:
            best, measures[n] = best_link(scorer, choices[n].block)
            verdicts[n] = choices[n].right[best]
    calibrator = estimators.fit_calibrator(np.array(measures), verdicts, sites)
    return LinkModel(spec, fit_choices(choices, LINKS), calibrator)


def fit_records(
    spec: FieldSpec, examples: Sequence[Example], progress: Progress
) -> RecordModel | None:
    """None unless several sites' records are in repeated regions."""
    samples = []
    for done, example in enumerate(examples, 1):
        sample = _sample(spec, example)
        if sample.targets.max(initial=0) > 0 or (
            len(sample.targets) and not example.labels[spec.name]
        ):
            samples.append(sample)
        progress("Finding records", done, len(examples))
    if len({own.example.site for own in samples if own.targets.max() > 0}) < MIN_SITES:
        return None
    outcomes = []
    folds = site_folds([sample.example.site for sample in samples], FOLDS)
    for done, (taught, tested) in enumerate(held_out(folds), 1):
        finder = _fit_finder(spec, [samples[n] for n in taught])
        for example in (samples[n].example for n in tested):
            if found := finder.find(example.parse()):
                share = _share_right(found.records, example.labels[spec.name])
                outcomes.append((found.measures, share, example.site))
        progress("Fitting records", done, FOLDS)
    if not outcomes:
        return None
    measures, shares, sites = zip(*outcomes, strict=True)
    confidence = estimators.fit_confidence(np.array(measures), np.array(shares), sites)
    return RecordModel(_fit_finder(spec, samples), confidence)


def _share_right(records: list[Record], labels: list[Record]) -> float:
    """The share of the given values that some label has in the same record."""
    given, wanted = (
        [{(n, value_key(v)) for n, v in record.items() if v is not None} for record in side]
        for side in (records, labels)
    )
    right = sum(max((len(own & label) for label in wanted), default=0) for own in given)
    return right / sum(map(len, given))


def _sample(spec: FieldSpec, example: Example) -> Sample:
    page = example.parse()
    cards = Cards.of(page)
    matches = _matches(spec, example.labels[spec.name], page, cards)
    targets = np.zeros(len(cards.numbers), int)
    targets[list(matches)] = 1
    for group in np.unique(cards.groups[targets > 0]):
        # The labels may be only the first few of the list.
        members = np.flatnonzero(cards.groups == group)
        later = members[members > members[targets[members] > 0].max()]
        targets[later] = -(2 * len(later) > len(members))
    own = [Card(page, page.blocks.outermost[cards.numbers.item(n)]) for n in matches]
    choices: dict[str, list[Choice]] = {name: [] for name in spec.parts}
    for name, part in spec.parts.items() if own else ():
        by_card, block = describe_values(own, part.form)
        ends = np.cumsum([len(values) for values in by_card])
        rows = [*zip(by_card, ends, matches.values(), strict=True)]
        for values, end, record in rows[:: 1 + len(rows) // MAX_CARDS]:
            label = record.get(name)
            right = np.array([value_key(v.value) == value_key(label) for v in values], bool)
            if values and (label is None or right.any()):
                numbers = np.arange(end - len(values), end)
                is_money = any("unit money" in v.features for v in compress(values, right))
                choices[name].append(Choice(block, numbers, right, example.site, is_money))
    return Sample(example, cards, targets, choices)


def _matches(spec: FieldSpec, labels: list[Record], page: Page, cards: Cards) -> dict[int, Record]:
    """The record of each card that has just one. Of nested such cards, the outermost counts."""
    keys = [name for name, part in spec.parts.items() if part.form in ("text", "url")]
    wanted = {
        frozenset(fold(str(record[name])) for name in keys if record.get(name) is not None): record
        for record in reversed(labels)
    }
    matches: dict[int, Record] = {}
    regions, outer = cards.regions, cards.regions.lasts[-1]
    for card, region in reversed(list(enumerate(cards.numbers.tolist()))):
        if regions.firsts[region] >= outer:
            continue
        own = Card(page, page.blocks.outermost[region])
        text = fold(page.flow.text[slice(*page.flow.spans[own.element])])
        links = {fold(str(value.value)) for value in own.values("url")}
        held = [values for values in wanted if values and all(v in text for v in values - links)]
        # A name may be in an attribute alone, and a menu's entry may have the same link.
        if not held and regions.lasts[region] - regions.firsts[region] > 1:
            held = [values for values in wanted if values & links]
        if len(held) == 1:
            matches[card], outer = wanted[held[0]], regions.firsts[region]
    return dict(reversed(matches.items()))


def _fit_finder(spec: FieldSpec, samples: Sequence[Sample]) -> RecordFinder:
    markup, rows = _fit_markup(samples)
    shares = estimators.site_weights([sample.example.site for sample in samples])
    weights = [share * _weights(sample) for share, sample in zip(shares, samples, strict=True)]
    table, targets = np.vstack(rows), np.concatenate([sample.targets for sample in samples])
    known = targets >= 0
    trees = estimators.fit_trees(
        table[known], targets[known], np.concatenate(weights)[known], **TREES
    )
    choices = {name: [c for own in samples for c in own.choices[name]] for name in spec.parts}
    scorers = {
        name: fit_choices(own, PARTS)
        for name, own in choices.items()
        if any(c.right.any() for c in own)
    }
    priced = [n for n in scorers if fmean(c.is_money for c in choices[n] if c.right.any()) > 0.8]
    return RecordFinder(spec, markup, trees, scorers, priced)


def _weights(sample: Sample) -> Floats:
    """A group of cards counts as the square root of its size."""
    groups = sample.cards.groups
    return np.asarray(np.bincount(groups)[groups] ** -0.5)


def _fit_markup(samples: Sequence[Sample]) -> tuple[Words, list[Floats]]:
    """The weights of the words of cards and of what is around them, and held-out rows."""
    sites = [sample.example.site for sample in samples]
    known = Vocabulary([sample.cards.markup for sample in samples], sites)
    styles = [known.matrix(sample.cards.markup) for sample in samples]
    folds = site_folds(sites, FOLDS)
    tasks = zip(*map(_tasks, samples, styles), strict=True)
    weights = np.stack([estimators.fit_folds(own, folds, FOLDS) for own in tasks], axis=2)
    rows = [
        sample.cards.rows(style @ weights[fold])
        for sample, style, fold in zip(samples, styles, folds, strict=True)
    ]
    return known.weighted(weights[-1]), rows


def _tasks(sample: Sample, styles: Any) -> tuple[estimators.Task, estimators.Task]:
    cards, regions = sample.cards, sample.cards.regions
    rows = estimators.by_region(cards.owners, cards.styles, regions.root + 1) @ styles
    known = sample.targets >= 0
    is_record = np.bincount(cards.numbers, sample.targets > 0, regions.root + 1)
    is_card = np.bincount(cards.numbers, minlength=regions.root + 1)
    holders = np.flatnonzero((regions.within(is_card) > 2) & (regions.inherited(is_record) == 0))
    return (
        estimators.Task(
            rows[cards.numbers[known]], 1.0 * sample.targets[known], _weights(sample)[known]
        ),
        estimators.Task(
            rows[holders],
            regions.within(is_record)[holders].clip(0, 1),
            np.full(len(holders), 0.3),
        ),
    )
