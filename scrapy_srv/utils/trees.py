"""Boosted trees as plain arrays, so that a model file needs neither pickle nor scikit-learn."""

from typing import Any, Self

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray

from scrapy_srv.errors import TrainingError
from scrapy_srv.utils.structs import MAX_NUMBER, Count, Weight

Floats = NDArray[np.float64]

MAX_DEPTH = 64
CELLS_PER_BATCH = 50_000
"""Rows times trees in one step: few enough to stay in the processor's cache."""
LEAF = -1


class Trees(Struct, tag="trees", dict=True, eq=False):
    """A sum of regression trees over finite numeric features.

    Each tree is listed breadth first as a feature and a number for each node: a split's
    threshold, or the value of a leaf, whose feature is -1. That order fixes where each node's
    children are, so no file can describe a cycle.
    """

    bias: Weight
    width: Count
    trees: list[list[int | float]]

    def __post_init__(self) -> None:
        bias, width = self.bias, self.width
        trees = [[*zip(map(int, flat[::2]), flat[1::2], strict=True)] for flat in self.trees]
        features = np.array([feature for tree in trees for feature, _ in tree], dtype=np.intp)
        self._numbers = np.array([number for tree in trees for _, number in tree], dtype=float)
        if not (np.abs([bias, *self._numbers]) < MAX_NUMBER).all():
            raise ValueError("a number is not finite")
        if ((features < LEAF) | (features >= width)).any():
            raise ValueError("a split names no feature")
        is_split = features != LEAF
        self._roots, self._left, self._depth = _link(trees)
        self._features = np.where(is_split, features, 0)
        self._thresholds = np.where(is_split, self._numbers, np.inf)

    def margins(self, rows: ArrayLike) -> Floats:
        """The raw score of each row: log odds for a classifier, the value for a regressor."""
        table = np.ascontiguousarray(rows, dtype=float).reshape(-1, self.width)
        step = max(1, CELLS_PER_BATCH // max(1, len(self._roots)))
        sums = [self._sums(table[start : start + step]) for start in range(0, len(table), step)]
        return np.concatenate(sums) + self.bias if sums else np.zeros(0)

    def _sums(self, table: Floats) -> Floats:
        """Move every row down every tree at once. A leaf is its own left child."""
        offsets = np.arange(0, table.size, self.width)[:, None]
        nodes = np.broadcast_to(self._roots, (len(table), len(self._roots)))
        for _ in range(self._depth):
            values = table.take(self._features.take(nodes) + offsets)
            nodes = self._left.take(nodes) + (values > self._thresholds.take(nodes))
        sums: Floats = self._numbers.take(nodes).sum(axis=1)
        return sums

    @classmethod
    def from_estimator(cls, estimator: Any, rows: ArrayLike) -> Self:
        """Export a fitted binary `HistGradientBoostingClassifier`, or the regressor.

        That reads private attributes, so the export is checked against the estimator on `rows`.
        """
        sample = np.asarray(rows, dtype=float)[:500]
        exported = cls(
            float(np.ravel(estimator._baseline_prediction)[0]),
            int(estimator.n_features_in_),
            [_breadth_first(predictor.nodes.tolist(), predictor.nodes.dtype.names)
             for (predictor,) in estimator._predictors],
        )  # fmt: skip
        expected = getattr(estimator, "decision_function", estimator.predict)(sample)
        if not np.allclose(exported.margins(sample), expected, atol=1e-2):
            raise TrainingError(
                "The exported trees disagree with scikit-learn's. Their features must be numeric "
                "and finite; if they are, this version of scikit-learn is not supported."
            )
        return exported


def _breadth_first(records: list[tuple[Any, ...]], names: list[str]) -> list[int | float]:
    nodes = [dict(zip(names, record, strict=True)) for record in records]
    queue, tree = [nodes[0]], list[float]()
    for node in queue:
        if node["is_leaf"]:
            tree += LEAF, round(node["value"], 5)
        else:
            tree += node["feature_idx"], node["num_threshold"]
            queue += nodes[node["left"]], nodes[node["right"]]
    return tree


def _link(trees: list[list[tuple[int, float]]]) -> tuple[NDArray[np.intp], NDArray[np.intp], int]:
    """Each tree's root, each node's left child (the right one follows it), and the depth."""
    roots: list[int] = []
    left: list[int] = []
    deepest = 0
    for tree in trees:
        root, depths = len(left), [0]
        roots.append(root)
        for index, (feature, _) in enumerate(tree):
            if index >= len(depths):
                raise ValueError("a node has no parent")
            left.append(root + (index if feature == LEAF else len(depths)))
            if feature != LEAF:
                depths += [depths[index] + 1] * 2
        if len(depths) != len(tree) or depths[-1] > MAX_DEPTH:
            raise ValueError("a tree is cut short, or too deep")
        deepest = max(deepest, depths[-1])
    return np.array(roots, dtype=np.intp), np.array(left, dtype=np.intp), deepest


def sigmoid(margins: ArrayLike) -> Floats:
    """Log odds as probabilities, without overflow."""
    chances: Floats = 0.5 + 0.5 * np.tanh(np.asarray(margins, dtype=float) / 2)
    return chances
