"""A conditional logit: one of several options is chosen, or none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from scrapy_srv.utils.trees import Floats


class Options(NamedTuple):
    """A row of features for each option, whose last is a constant, and which options are right."""

    rows: Floats
    right: NDArray[np.bool_]
    weight: float = 1.0


def fit_logit(found: Sequence[Options], penalty: float) -> list[float]:
    """The right options together against all, with no answer as one more."""
    width = found[0].rows.shape[1]
    rows = np.vstack([np.vstack([own.rows, np.zeros(width)]) for own in found])
    right = np.concatenate([[*own.right, not own.right.any()] for own in found])
    group = np.repeat(np.arange(len(found)), [len(own.right) + 1 for own in found])
    counts = np.array([own.weight for own in found])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(np.clip(rows @ weights, -40, 40))
        every, wanted = np.bincount(group, odds), np.bincount(group, odds * right)
        slope = counts[group] * (odds / every[group] - odds * right / wanted[group])
        value = float(counts @ np.log(every / wanted) + penalty * weights[:-1] @ weights[:-1])
        return value, rows.T @ slope + 2 * penalty * np.append(weights[:-1], 0)

    fitted = minimize(loss, np.zeros(width), jac=True, method="L-BFGS-B").x
    return list(fitted.round(2).tolist())
