"""Fit a calibrator to the pooled_values of pages that the earlier cascade had not seen."""

from collections import Counter
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from scrapy_srv.fields.ranking.calibrator import Calibrator
from scrapy_srv.fields.ranking.linear import Floats
from scrapy_srv.fields.ranking.pooling import MEASURES
from scrapy_srv.utils.trees import Trees, sigmoid

MIN_TREE_ROWS = 150
"""The fewest right pooled_values, and wrong ones, for which the calibrator has trees."""
FREEDOM = 0.1
"""How far each weight may stray from `USUAL`, as the inverse of a penalty."""
USUAL = {
    "prefilter lead": 0.3, "rough lead": 0.1, "score": 0.15, "lead": 0.2, "share": 0.15,
    "behind best": 0.15, "occurrences": 0.2, "score in both": 0.15,
    "inside a better value": -1.2, "around a better value": -0.5,
}  # fmt: skip
"""The proportions of a typical calibrator's weights. Few labels only scale them."""
PRIOR_PAGES = 2.0
"""How many pages' worth of belief the calibrator starts with, that the scorer's odds are right."""


def fit_calibrator(table: Floats, verdicts: Any, sites: list[str]) -> Calibrator:
    sizes = Counter(sites)
    shares = np.array([sizes[site] ** -0.5 for site in sites])
    shares /= shares.mean()
    # Each pooled value also counts a little as right and as wrong, by the scorer's own odds. That
    # keeps a few flawless pages from making the calibrator certain.
    beliefs = sigmoid(table[:, MEASURES.index("share")])
    prior = PRIOR_PAGES / max(1, verdicts.sum()) * shares
    rights = shares * verdicts + prior * beliefs
    wrongs = shares * ~verdicts + prior * (1 - beliefs)
    centre, scale = table.mean(axis=0), table.std(axis=0).clip(0.25)
    usual = 10 * np.array([USUAL.get(name, 0) for name in MEASURES])
    basis = np.column_stack([np.diag(1 / scale), usual])
    linear = LogisticRegression(C=FREEDOM, max_iter=500).fit(
        np.tile((table - centre) @ basis, (2, 1)),
        np.repeat([True, False], len(table)),
        np.concatenate([rights, wrongs]),
    )
    weights = basis @ linear.coef_[0]
    bias = float(linear.intercept_[0] - weights @ centre)
    trees = None
    if min(verdicts.sum(), (~verdicts).sum()) >= MIN_TREE_ROWS:
        boosted = HistGradientBoostingClassifier(
            max_iter=60,
            max_depth=4,
            min_samples_leaf=30,
            l2_regularization=5,
            early_stopping=False,
            random_state=0,
        )
        trees = Trees.from_estimator(boosted.fit(table, verdicts), table)
    named = dict(zip(MEASURES, weights.round(4).tolist(), strict=True))
    return Calibrator(named, round(bias, 4), trees)
