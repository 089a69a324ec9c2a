"""Fit a page classifier on whichever sources of evidence do best on unseen sites."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from scrapy_srv.fields.batches import in_batches
from scrapy_srv.fields.classification.features import SOURCES, terms_of
from scrapy_srv.fields.classification.stage import Class, PageClassifier, Terms, measures_of, scale
from scrapy_srv.fields.estimators import (
    Vocabulary,
    fit_calibrator,
    held_out,
    site_folds,
    site_weights,
)
from scrapy_srv.page.blocks import Floats, Ints
from scrapy_srv.schema.report import Progress
from scrapy_srv.schema.spec import Example

FOLDS = 5
FREEDOM = 30.0
NEVER = -10.0
"""The score of a class that was not among those learned from."""


class View(NamedTuple):
    """Some sources. With `focus`, a few telling terms decide, and not many weak ones."""

    sources: tuple[str, ...]
    focus: bool


VIEWS = (
    View(("markup", "address", "declared", "title", "text", "offer", "shape"), focus=False),
    View(("stated", "controls"), focus=True),
    View(("stated", "controls", "opening", "address", "title"), focus=True),
)


def fit(
    examples: Sequence[Example], labels: Sequence[Class], progress: Progress, *, even: bool = False
) -> PageClassifier:
    """With `even`, each class counts the same, however many of its pages there are."""
    batches = in_batches(_read, examples, "Reading pages", progress, pages=len(examples))
    pages, sites = [own for batch in batches for own in batch], [own.site for own in examples]
    classes = sorted(set(labels), key=repr)
    targets, weights = np.array([*map(classes.index, labels)]), site_weights(sites)
    if even:
        weights *= weights.sum() / len(classes) / np.bincount(targets, weights)[targets]
    known = {s: Vocabulary([[page[s]] for page in pages], sites) for s in SOURCES}
    tables = {
        source: known[source].matrix(bags).multiply(np.c_[[*map(scale, bags)]])
        for source in SOURCES
        for bags in [[page[source] for page in pages]]
    }
    trials = []
    for view in VIEWS:
        rows = sparse.hstack([tables[source] for source in view.sources], format="csr")
        scores = np.zeros((len(pages), len(classes)))
        for taught, tested in held_out(site_folds(sites, FOLDS)):
            table, biases = _fit(rows[taught], targets[taught], weights[taught], len(classes), view)
            scores[tested] = rows[tested] @ table + biases
        loss = -weights @ log_softmax(scores, axis=1)[np.arange(len(pages)), targets]
        trials.append((loss, view, rows, scores))
    _, view, rows, scores = min(trials, key=lambda trial: trial[0])
    table, biases = _fit(rows, targets, weights, len(classes), view)
    parts = np.split(table, np.cumsum([len(known[source].words) for source in view.sources]))
    measures, verdicts = np.array([*map(measures_of, scores)]), scores.argmax(axis=1) == targets
    return PageClassifier(
        classes,
        biases.round(3),
        {s: known[s].weighted(own, 0.15) for s, own in zip(view.sources, parts, strict=False)},
        fit_calibrator(measures, 1.0 * verdicts, sites),
    )


def _read(examples: Sequence[Example]) -> list[Terms]:
    return [terms_of(example.parse(), SOURCES) for example in examples]


def _fit(
    rows: Any, targets: Ints, weights: Floats, count: int, view: View
) -> tuple[Floats, Floats]:
    """A weight for each term and class, and a bias for each class."""
    table, biases, seen = (
        np.zeros((rows.shape[1], count)),
        np.full(count, NEVER),
        np.unique(targets),
    )
    if len(seen) == 1:
        biases[seen] = 0
        return table, biases
    strengths = _strengths(rows, targets, weights) if view.focus else np.ones(rows.shape[1])
    fitted = LogisticRegression(C=FREEDOM, solver="newton-cg", tol=1e-3, max_iter=1000)
    fitted.fit(rows.multiply(strengths).tocsr(), targets, weights)
    # Two classes have one set of log odds, which they share.
    sides = np.array([-0.5, 0.5]) if len(seen) == 2 else 1
    table[:, seen], biases[seen] = (
        fitted.coef_.T * strengths[:, None] * sides,
        fitted.intercept_ * sides,
    )
    return table, biases


def _strengths(rows: Any, targets: Ints, weights: Floats) -> Floats:
    """How far each term's count in some class is from chance, in standard deviations."""
    has, members = (
        (rows > 0).astype(float),
        (targets[:, None] == np.unique(targets)) * weights[:, None],
    )
    counts, sizes = has.T @ members, members.sum(axis=0)
    rates = counts.sum(axis=1, keepdims=True) / sizes.sum()
    spreads = np.sqrt(sizes * rates * (1 - rates).clip(0) * (1 - sizes / sizes.sum()) + 0.5)
    strengths = (np.abs(counts - rates * sizes) / spreads).max(axis=1)
    return np.asarray(strengths / np.sqrt((has @ strengths**2).sum() / (has.sum() + 1) + 1e-9))
