"""From pages with marked fragments to a validated rule set."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from scrapy_srv.fields.srv.fragments import MAX_LENGTH, Fragments, Scanner
from scrapy_srv.fields.srv.registry import Feature
from scrapy_srv.fields.srv.rules import Rule, RuleSet
from scrapy_srv.fields.srv.table import TokenTable
from scrapy_srv.page.tokens import Fragment, Tokens

FOLDS = 3
MAX_NEGATIVE_TOKENS = 20_000_000
"""Past this total length, the search sees a sample of the negatives. Validation sees them all."""


@dataclass(frozen=True)
class Sample:
    """One page: the instances of a field, and where its negatives come from.

    Those are the other `candidates`, and every other fragment of the `sequences` that is no
    shorter than the shortest instance on any page and no longer than the longest.
    """

    positives: Sequence[Fragment]
    candidates: Sequence[Fragment] = ()
    sequences: Sequence[Tokens] = ()


def lengths_of(samples: Sequence[Sample]) -> range:
    lengths = [len(f) for sample in samples for f in sample.positives if 0 < len(f) <= MAX_LENGTH]
    return range(min(lengths, default=1), max(lengths, default=0) + 1)


def learn_rules(
    samples: Sequence[Sample],
    features: Sequence[Feature] | TokenTable,
    *,
    max_rules: int | None = None,
    min_support: int = 2,
    on_fold: Callable[[], None] = lambda: None,
) -> RuleSet:
    """Learn on each two thirds of the pages, validate on the other third, and keep all the rules.

    A single page with instances is validated on itself. `max_rules` is for each fold. Fields can
    share the work of describing their tokens by passing one table in place of the features.
    """
    from scrapy_srv.fields.srv.search import covering_rules  # Matching does without scipy.

    table = features if isinstance(features, TokenTable) else TokenTable(features)
    lengths = lengths_of(samples)
    if not lengths:
        return RuleSet()
    pages = [_split(table, sample, lengths) for sample in samples]
    rules: list[Rule] = []
    validation: list[tuple[int, int]] = []
    for taught, held_out in _folds([len(positives) > 0 for positives, _ in pages]):
        positives, negatives = _joined(table, [pages[number] for number in taught])
        found = covering_rules(positives, _thinned(negatives), min(min_support, len(positives)))
        right, wrong = map(Scanner, _joined(table, [pages[number] for number in held_out]))
        for rule in islice(found, max_rules):
            hits = len(right.matches(rule))
            rules.append(rule)
            validation.append((hits, hits + len(wrong.matches(rule))))
        on_fold()
    instances, others = (sum(map(len, side)) for side in zip(*pages, strict=True))
    return RuleSet(rules, validation, instances / (instances + others))


def _split(table: TokenTable, sample: Sample, lengths: range) -> tuple[Fragments, Fragments]:
    """A page's positives and negatives."""
    positives, candidates = (
        list(dict.fromkeys(tuple(f) for f in fragments if 0 < len(f) <= MAX_LENGTH))
        for fragments in (sample.positives, sample.candidates)
    )
    parts = [Fragments.of(table, candidates), Fragments.within(table, sample.sequences, lengths)]
    others = Fragments.joined(table, parts)
    return Fragments.of(table, positives), others.take(~others.among(positives))


def _joined(
    table: TokenTable, pages: Sequence[tuple[Fragments, Fragments]]
) -> tuple[Fragments, Fragments]:
    positives, negatives = zip(*pages, strict=True)
    return Fragments.joined(table, positives), Fragments.joined(table, negatives)


def _folds(has_instances: Sequence[bool]) -> list[tuple[list[int], list[int]]]:
    """The pages to learn from and to validate on. Pages with instances are dealt out evenly."""
    pages = random.Random(0).sample(range(len(has_instances)), len(has_instances))
    pages.sort(key=has_instances.__getitem__)
    count = min(FOLDS, sum(has_instances))
    if count == 1:
        return [(pages, pages)]
    thirds = [set(pages[fold::count]) for fold in range(count)]
    return [([page for page in pages if page not in third], sorted(third)) for third in thirds]


def _thinned(negatives: Fragments) -> Fragments:
    share = MAX_NEGATIVE_TOKENS / max(int(negatives.length.sum()), 1)
    if share >= 1:
        return negatives
    return negatives.take(np.random.default_rng(0).random(len(negatives)) < share)
