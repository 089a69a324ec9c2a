"""The third stage: pool the scores of each value's occurrences, and weigh it against its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from typing import Any, Self

import numpy as np

from scrapy_srv.fields.ranking.candidates import Candidate, Habits
from scrapy_srv.fields.ranking.linear import Floats, finite
from scrapy_srv.fields.ranking.passages import Passages
from scrapy_srv.trees import Trees, sigmoid

FINALISTS = 6
LIST_FINALISTS = 30
LIST_MARGIN = 6.0
"""How far behind the best value an item of a long list may be."""
MEASURES = (
    "score", "lead", "share", "behind best", "best occurrence", "sieve", "sieve lead",
    "occurrences", "visible", "in data", "inside a better value", "around a better value",
    "kin score", "kin share", "kin size", "kin of best", "distance from best",
)  # fmt: skip


@dataclass
class Finalist:
    """A value, with the numbers of its candidates, best first."""

    best: Candidate
    members: list[int]
    score: float
    chance: float = 0.0


def pool(candidates: Sequence[Candidate], scores: Floats, habits: Habits) -> list[Finalist]:
    """The best values, best first. A value's odds are the sum of its occurrences' odds."""
    values: dict[str, Finalist] = {}
    odds = np.exp(scores.clip(-50, 50)).tolist()
    for number in np.argsort(-scores, kind="stable").tolist():
        candidate = candidates[number]
        if value := values.get(candidate.key):
            value.members.append(number)
            value.score += odds[number]
        else:
            values[candidate.key] = Finalist(candidate, [number], odds[number])
    ranked = sorted(values.values(), key=lambda value: -value.score)
    for value in ranked:
        value.score = log(value.score)
    if not habits.many:
        return ranked[:FINALISTS]
    rest = [v for v in ranked[LIST_FINALISTS:] if v.score > ranked[0].score - LIST_MARGIN]
    return ranked[:LIST_FINALISTS] + rest


def measure(
    finalists: Sequence[Finalist],
    candidates: Sequence[Candidate],
    scores: Floats,
    passages: Passages,
    sieved: Floats,
    habits: Habits,
) -> Floats:
    """A row of `MEASURES` for each finalist."""
    pooled = np.array([value.score for value in finalists])
    rows = np.array([value.best.row for value in finalists])
    odds = np.exp(pooled)
    rivals = np.where(np.arange(len(pooled)), pooled[0], pooled[1] if len(pooled) > 1 else -8)
    shown = [[candidates[n].row < passages.visible for n in value.members] for value in finalists]
    columns = [
        pooled,
        (pooled - rivals).clip(-10, 10),
        pooled - np.log(1 + (odds.sum() - odds).clip(0)),
        pooled - pooled[0],
        scores[[value.members[0] for value in finalists]],
        sieved[rows],
        sieved[rows] - sieved.max(),
        np.log([len(value.members) for value in finalists]),
        [*map(any, shown)],
        [not all(places) for places in shown],
        *_nesting(finalists),
    ]
    if habits.many:
        kin = np.unique(passages.kin[rows], return_inverse=True)[1]
        sizes, masses = np.bincount(kin), np.bincount(kin, sigmoid(pooled))
        places = np.array([passages.first[row] if row < passages.visible else 0 for row in rows])
        columns += [
            (np.bincount(kin, pooled) / sizes)[kin],
            (masses / (masses.max() + 1e-9))[kin],
            np.log(sizes)[kin],
            kin == kin[0],
            np.log1p(abs(places - places[0])),
        ]
    table = np.zeros((len(finalists), len(MEASURES)))
    table[:, : len(columns)] = np.array(columns, dtype=float).T
    return table


def _nesting(finalists: Sequence[Finalist]) -> tuple[list[bool], list[bool]]:
    keys = [value.best.key for value in finalists]
    inside = [
        any(key in better for better in keys[: min(n, LIST_FINALISTS)])
        for n, key in enumerate(keys)
    ]
    around = [
        any(better in key for better in keys[: min(n, LIST_FINALISTS)])
        for n, key in enumerate(keys)
    ]
    return inside, around


class Judge:
    """Turns a finalist's measures into the chance that it is right."""

    def __init__(self, weights: Floats, bias: float, trees: Trees | None = None) -> None:
        self.weights = weights.reshape(len(MEASURES))
        self.bias = bias
        self.trees = trees

    def chances(self, table: Floats) -> Floats:
        margins = table @ self.weights + self.bias
        return sigmoid((margins + self.trees.margins(table)) / 2 if self.trees else margins)

    def to_data(self) -> dict[str, Any]:
        weights = dict(zip(MEASURES, self.weights.tolist(), strict=True))
        return {"weights": weights, "bias": self.bias, "trees": self.trees and self.trees.to_data()}

    @classmethod
    def from_data(cls, data: Any) -> Self:
        trees = Trees.from_data(data["trees"]) if data["trees"] else None
        if trees and trees.width != len(MEASURES):
            raise ValueError("the trees were fitted to other measures")
        weights = finite([data["weights"][name] for name in MEASURES])
        return cls(weights, float(finite(data["bias"])), trees)
