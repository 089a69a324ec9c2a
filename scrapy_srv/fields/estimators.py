"""What the whole-page learners fit: word weights, trees and a calibrator, held out by site."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from scrapy_srv.fields.scorers import Confidence, Logistic, Words
from scrapy_srv.page.blocks import Floats, Ints
from scrapy_srv.utils.trees import LEAF, Trees

MIN_WORD_SITES = 4
MIN_WORD_WEIGHT = 0.02
WORD_FREEDOM = 0.5
PRIOR_PAGES = 2.0
"""Pages' worth of doubt, which keeps a few flawless pages from making a calibrator certain."""

NEARLY_ALL = 0.9
BINS = 48

_BINNED_ROWS = 20_000

Bag = Sequence[str]


class Task(NamedTuple):
    """One page's rows for a linear model."""

    rows: Any
    targets: Floats
    weights: Floats


def site_folds(sites: Sequence[str], count: int) -> Ints:
    """A fold for each page, the same for all of a site's."""
    numbers = {site: n for n, site in enumerate(sorted(set(sites)))}
    return np.array([numbers[site] % count for site in sites], np.intp)


def site_weights(sites: Sequence[str]) -> Floats:
    """A weight for each page, so that a site counts as the square root of its pages."""
    sizes = Counter(sites)
    weights = np.array([sizes[site] ** -0.5 for site in sites])
    return np.asarray(weights / weights.mean())


class Vocabulary:
    """The words that several sites have, so that no model holds a single site's."""

    def __init__(self, pages: Sequence[Sequence[Bag]], sites: Sequence[str]) -> None:
        by_site: dict[str, set[str]] = {}
        for bags, site in zip(pages, sites, strict=True):
            by_site.setdefault(site, set()).update(*bags)
        spread = Counter(word for words in by_site.values() for word in words)
        least = min(MIN_WORD_SITES, 1 + len(by_site) // 10)
        self.words = sorted(word for word, count in spread.items() if count >= least) or [""]
        self._columns = {word: column for column, word in enumerate(self.words)}

    def matrix(self, bags: Sequence[Bag]) -> Any:
        """A sparse row for each bag, with a count for each word."""
        known = self._columns
        rows = [[known[word] for word in bag if word in known] for bag in bags]
        ends = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        columns = np.array([column for row in rows for column in row], np.int32)
        return sparse.csr_array((np.ones(len(columns)), columns, ends), (len(rows), len(known)))

    def weighted(self, weights: Floats, least: float = MIN_WORD_WEIGHT) -> Words:
        """`weights` has a row for each word, and a column for each score."""
        kept = np.flatnonzero(np.abs(weights).max(axis=1) >= least)
        rounded = weights[kept].round(2) + 0  # The sum drops the sign of a zero.
        return Words([self.words[row] for row in kept], rounded.T)


def fit_linear(rows: Any, targets: Floats, weights: Floats, freedom: float) -> tuple[Floats, float]:
    """Logistic regression on targets between 0 and 1: a weight for each column, and the bias."""
    index, labels, shares = _hardened(targets, weights)
    if labels.all() or not labels.any():
        return np.zeros(rows.shape[1]), 0.0
    fitted = LogisticRegression(C=freedom, max_iter=1000, tol=1e-3, solver="newton-cg")
    fitted.fit(rows[index], labels, shares)
    return fitted.coef_[0], float(fitted.intercept_[0])


def fit_folds(tasks: Sequence[Task], folds: Ints, count: int) -> list[Floats]:
    """The words' weights without each fold of the pages, and last their mean."""
    rows = sparse.vstack([task.rows for task in tasks], format="csr")
    targets = np.concatenate([task.targets for task in tasks])
    weights = np.concatenate([task.weights for task in tasks])
    by_row = np.repeat(folds, [len(task.targets) for task in tasks])
    fitted = [
        fit_linear(rows[taught], targets[taught], weights[taught], WORD_FREEDOM)[0]
        for taught in (by_row != fold for fold in range(count))
    ]
    return [*fitted, np.mean(fitted, axis=0)]


def by_region(owners: Ints, styles: Ints, regions: int) -> Any:
    """A sparse row for each region, with a count of its elements of each style."""
    shape = regions, styles.max(initial=-1) + 1
    return sparse.csr_array((np.ones(len(owners)), (owners, styles)), shape)


def fit_trees(rows: Any, targets: Floats, weights: Floats, **options: Any) -> Trees:
    """Boosted trees for the log odds. `options` are scikit-learn's."""
    labels = targets > 0.5
    if labels.all() or not labels.any():
        odds = (labels.sum() + 1) / ((~labels).sum() + 1)
        return Trees(round(float(np.log(odds)), 4), rows.shape[1], [])
    # scikit-learn takes longer over weighted quantiles than over the trees, so it is given bins.
    edges = [_edges(column) for column in rows[:: 1 + len(rows) // _BINNED_ROWS].T]
    bins = np.column_stack(
        [own.searchsorted(column) for own, column in zip(edges, rows.T, strict=True)]
    )
    boosted = HistGradientBoostingClassifier(
        max_features=0.3, early_stopping=False, random_state=0, **options
    )
    trees = Trees.from_estimator(boosted.fit(bins, labels, weights / weights.mean()), bins)
    for tree in trees.trees:
        for at in range(0, len(tree), 2):
            if tree[at] != LEAF:
                tree[at + 1] = float(edges[int(tree[at])][int(tree[at + 1])])
    return Trees(round(trees.bias, 5), trees.width, trees.trees)


def _edges(column: Floats) -> Floats:
    """Where to cut a column into bins: at quantiles, halfway to the next value."""
    values = np.unique(column).astype(float)
    cuts = np.arange(len(values) - 1)
    if len(values) > BINS:
        quantiles = np.quantile(column, np.linspace(0, 1, BINS), method="lower")
        cuts = cuts[np.isin(values[:-1], quantiles)]
    return np.unique(((values[cuts] + values[cuts + 1]) / 2).round(4))


def fit_calibrator(measures: Floats, targets: Floats, sites: Sequence[str]) -> Logistic:
    """The chance of being right, from the measures of answers on sites that were held out."""
    doubt = PRIOR_PAGES / (len(targets) + PRIOR_PAGES)
    centre, scale = measures.mean(axis=0), measures.std(axis=0).clip(0.05)
    rows, softened = (measures - centre) / scale, targets * (1 - doubt) + doubt / 2
    weights, bias = fit_linear(rows, softened, site_weights(sites), freedom=1.0)
    weights = weights / scale
    return Logistic(weights.round(4), round(float(bias - weights @ centre), 4))


def fit_confidence(measures: Floats, shares: Floats, sites: Sequence[str]) -> Confidence:
    """From the share of each held-out answer that was right."""
    targets = (shares.clip(0, 1), (shares >= NEARLY_ALL).astype(float))
    return Confidence(*(fit_calibrator(measures, own, sites) for own in targets))


def held_out(folds: Ints) -> Iterator[tuple[list[int], list[int]]]:
    """For each fold, which rows to learn from, and which to score."""
    for fold in np.unique(folds):
        yield np.flatnonzero(folds != fold).tolist(), np.flatnonzero(folds == fold).tolist()


def _hardened(targets: Floats, weights: Floats) -> tuple[Ints, Any, Floats]:
    """A row that is partly right, as a right row and a wrong one that share its weight."""
    shares = np.concatenate([weights * targets, weights * (1 - targets)])
    kept = np.flatnonzero(shares > 0)
    return kept % len(targets), kept < len(targets), shares[kept]
