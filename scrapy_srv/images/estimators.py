"""Fit each kind of classifier with scikit-learn, and keep only its numbers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from scrapy_srv.images.classifiers import Average, Classifier, Kernel, Linear, Vote
from scrapy_srv.images.table import Flags
from scrapy_srv.utils.trees import Floats, Trees

Fit = Callable[[Floats, Flags, Floats], Average]
"""From rows, labels and sample weights to a classifier."""

MAX_KERNEL_ROWS = 12_000
"""Fitting a kernel takes quadratic time, so a larger table is sampled."""
MARGIN_SCALE = 3.0
"""Brings a support vector machine's margins, and a vote's, near log odds."""
NOISY_ROWS = 30_000
MIN_COPIES, MAX_COPIES = 3, 20
"""With fewer copies of each row, the luck of the draw shows in the filter's accuracy."""
NOISE = 0.15
BOOSTING_ROUNDS = 10


def fit_linear(rows: Floats, labels: Flags, weights: Floats) -> Linear:
    model = LogisticRegression(C=0.05, max_iter=500).fit(rows, labels, weights)
    return Linear(model.coef_[0].round(4), model.intercept_.round(4))


def fit_kernel(rows: Floats, labels: Flags, weights: Floats) -> Kernel:
    chosen = np.random.default_rng(0).permutation(len(rows))[:MAX_KERNEL_ROWS]
    chosen = np.union1d(chosen, [labels.argmin(), labels.argmax()])
    gamma = 0.7 / rows.shape[1]
    model = SVC(C=2, gamma=gamma).fit(rows[chosen].round(1), labels[chosen], weights[chosen])
    return Kernel(
        model.support_vectors_,
        (MARGIN_SCALE * model.dual_coef_[0]).round(5),
        np.array(gamma),
        (MARGIN_SCALE * model.intercept_).round(5),
    )


def fit_trees(rows: Floats, labels: Flags, weights: Floats) -> Trees:
    """Trained on copies of the rows in which some values are swapped for other rows' values.

    On a new site some cue always misleads, so the trees must not lean on any single one.
    """
    random = np.random.default_rng(0)
    size = min(max(NOISY_ROWS, MIN_COPIES * len(rows)), MAX_COPIES * len(rows))
    chosen = random.choice(len(rows), size, p=weights / weights.sum())
    copies = rows[chosen].round(2)
    noisy = np.where(random.random(copies.shape) < NOISE, random.permuted(copies, axis=0), copies)
    model = HistGradientBoostingClassifier(
        max_iter=120,
        max_depth=6,
        max_features=0.2,
        max_bins=32,
        l2_regularization=3,
        early_stopping=False,
        random_state=0,
    )
    return Trees.from_estimator(model.fit(noisy, labels[chosen]), rows)


def fit_vote(voter: Any, rows: Floats, labels: Flags, weights: Floats) -> Vote:
    model = AdaBoostClassifier(voter, n_estimators=BOOSTING_ROUNDS, random_state=0)
    model.fit(rows, labels, weights)
    squares, linear, biases = map(np.array, zip(*map(_polynomial, model.estimators_), strict=True))
    say = model.estimator_weights_[: len(model.estimators_)]
    return Vote(squares.T, linear.T, biases, MARGIN_SCALE * say / say.sum())


def _polynomial(voter: Any) -> tuple[Floats, Floats, float]:
    """A voter's decision as the weights of each feature's square and of itself, and a bias."""
    if not isinstance(voter, GaussianNB):
        return np.zeros_like(voter.coef_[0]), voter.coef_[0], voter.intercept_[0]
    means, variances = voter.theta_, voter.var_
    constants = np.log(voter.class_prior_) - (np.log(variances) + means**2 / variances).sum(1) / 2
    no, yes = zip(-0.5 / variances, means / variances, constants, strict=True)
    return yes[0] - no[0], yes[1] - no[1], yes[2] - no[2]


def _average(*fits: Callable[[Floats, Flags, Floats], Classifier]) -> Fit:
    return lambda *table: Average(tuple(fit(*table) for fit in fits))


# AdaBoost's sample weights sum to 1, so the logistic voter's C is set for one sample, not many.
CLASSIFIERS: dict[str, Fit] = {
    "default": _average(fit_trees, fit_kernel),
    "svm": _average(fit_kernel),
    "logistic": _average(partial(fit_vote, LogisticRegression(C=200, max_iter=500))),
    "perceptron": _average(partial(fit_vote, Perceptron())),
    "naive-bayes": _average(partial(fit_vote, GaussianNB(var_smoothing=0.05))),
}
