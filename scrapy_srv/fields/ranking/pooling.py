"""The third stage: pool the scores of each value's occurrences, and weigh it against its rivals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from math import exp, log
from typing import Any, Self

import numpy as np

from scrapy_srv.fields.ranking.candidates import Candidate, Habits, bounds
from scrapy_srv.fields.ranking.linear import Floats, Ints, finite
from scrapy_srv.fields.ranking.passages import Passages
from scrapy_srv.trees import Trees, sigmoid

FINALISTS = 6
LIST_FINALISTS = 30
LIST_MARGIN = 9.0
"""How far behind the best value an item of a long list may be."""
_JOINT = re.compile(r"\s?[,;/&|·]\s?|,? [^\W\dA-Z]{1,3} ")
MEASURES = (
    "sieve", "sieve lead", "rough score", "rough lead", "rules",
    "score", "lead", "share", "behind best", "best occurrence", "occurrences", "shown", "in data",
    "inside a better value", "around a better value",
    "kin score", "kin share", "kin size", "kin of best", "distance from best", "siblings' score",
    "neighbours' score", "like the best", "listed with a better value",
)  # fmt: skip


@dataclass(eq=False)
class Finalist:
    """A value's occurrences and their scores, best first. `number` is the best one's."""

    number: int
    occurrences: list[Candidate] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    score: float = 0.0
    chance: float = 0.0

    @property
    def best(self) -> Candidate:
        return self.occurrences[0]


def pool(candidates: Sequence[Candidate], scores: Floats, habits: Habits) -> list[Finalist]:
    """The best values, best first. A value's odds are the sum of its occurrences' odds."""
    values: dict[str, Finalist] = {}
    own = scores.clip(-50, 50).tolist()
    for number in np.argsort(-scores, kind="stable").tolist():
        candidate = candidates[number]
        value = values.get(candidate.key) or values.setdefault(candidate.key, Finalist(number))
        value.occurrences.append(candidate)
        value.scores.append(own[number])
    for value in values.values():
        value.score = log(sum(map(exp, value.scores)))
    ranked = sorted(values.values(), key=lambda value: -value.score)
    if not habits.many:
        return ranked[:FINALISTS]
    rest = [v for v in ranked[LIST_FINALISTS:] if v.score > ranked[0].score - LIST_MARGIN]
    return ranked[:LIST_FINALISTS] + rest


def measure(
    finalists: Sequence[Finalist], passages: Passages, given: list[Floats], habits: Habits
) -> Floats:
    """A row of `MEASURES` for each finalist. The earlier stages have `given` the first few."""
    pooled = np.array([value.score for value in finalists])
    rows = np.array([value.best.row for value in finalists])
    odds = np.exp(pooled)
    rivals = np.where(np.arange(len(pooled)), pooled[0], pooled[1] if len(pooled) > 1 else -8)
    shown = [[c.row < passages.visible for c in value.occurrences] for value in finalists]
    columns = [
        *given,
        pooled,
        (pooled - rivals).clip(-10, 10),
        pooled - np.log(1 + (odds.sum() - odds).clip(0)),
        pooled - pooled[0],
        [value.scores[0] for value in finalists],
        np.log([*map(len, shown)]),
        [*map(any, shown)],
        [not all(places) for places in shown],
        *_nesting(finalists, habits),
        *(_company(pooled, rows, passages) if habits.many else ()),
        *(_fellowship(finalists, passages) if habits.many and habits.cuts else ()),
    ]
    table = np.zeros((len(finalists), len(MEASURES)))
    table[:, : len(columns)] = np.array(columns, dtype=float).T
    return table


def _nesting(finalists: Sequence[Finalist], habits: Habits) -> tuple[list[bool], list[bool]]:
    """Whether each value is part of a better one, and whether it has a better one as a part."""
    inside, around = [], []
    leaders = [value.best for value in finalists[:LIST_FINALISTS]]
    for rank, value in enumerate(finalists):
        own, better = value.best, leaders[:rank]
        if habits.itemised:
            # One item of a list may well repeat another's words.
            better = [c for c in better if c.start < own.end and own.start < c.end]
        inside.append(any(own.key in other.key for other in better))
        around.append(any(other.key in own.key for other in better))
    return inside, around


def _company(pooled: Floats, rows: Ints, passages: Passages) -> list[Any]:
    """How well the look-alikes of each value do, since a list's items stand or fall together."""
    kin = np.unique(passages.kin[rows], return_inverse=True)[1]
    sizes, masses = np.bincount(kin), np.bincount(kin, sigmoid(pooled))
    shown = rows < passages.visible
    places, parents = np.zeros((2, len(rows)), np.intp)
    places[shown] = passages.first[rows[shown]]
    parents[shown] = passages.parents[passages.wrappers[rows[shown]]] + 1
    family = np.unique(parents * len(rows) + kin, return_inverse=True)[1]
    order = np.lexsort((places, kin))
    line, joined = pooled[order], np.diff(kin[order]) == 0
    neighbours = np.empty(len(rows))
    neighbours[order] = np.minimum(
        np.concatenate([line[:1], np.where(joined, line[:-1], line[1:])]),
        np.concatenate([np.where(joined, line[1:], line[:-1]), line[-1:]]),
    )
    return [
        (np.bincount(kin, pooled) / sizes)[kin],
        (masses / (masses.max() + 1e-9))[kin],
        np.log(sizes)[kin],
        kin == kin[0],
        np.log1p(abs(places - places[0])),
        (np.bincount(family, pooled) / np.bincount(family))[family],
        neighbours,
    ]


def _fellowship(finalists: Sequence[Finalist], passages: Passages) -> tuple[list[bool], ...]:
    """Whether each short value looks like the best, and whether a comma or "and" joins them."""
    kin = passages.kin
    looks = [
        {kin.item(c.row) for c in value.occurrences if c.text == passages.text_at(c.row)}
        for value in finalists
    ]
    leaders: list[Finalist] = []
    alike, listed = [], []
    for value, own in zip(finalists, looks, strict=True):
        key = value.best.key
        apart = not any(key in other.best.key or other.best.key in key for other in leaders)
        alike.append(apart and bool(leaders) and not own.isdisjoint(looks[0]))
        listed.append(apart and any(_are_listed(value, other, passages) for other in leaders))
        if not leaders or ((alike[-1] or listed[-1]) and len(leaders) < LIST_FINALISTS):
            leaders.append(value)
    return alike, listed


def _are_listed(value: Finalist, other: Finalist, passages: Passages) -> bool:
    for one, two in product(value.occurrences[:3], other.occurrences[:3]):
        if one.row == two.row or max(one.row, two.row) < passages.visible:
            start, end = min(one.end, two.end), max(one.start, two.start)
            if 0 < end - start < 8 and _JOINT.fullmatch(bounds(passages, one.row)[0], start, end):
                return True
    return False


class Judge:
    """Turns a finalist's measures into the chance that it is right."""

    def __init__(self, weights: Floats, bias: float, trees: Trees | None = None) -> None:
        self.weights = weights.reshape(len(MEASURES))
        self.bias = bias
        self.trees = trees

    def log_odds(self, table: Floats) -> Floats:
        margins: Floats = table @ self.weights + self.bias
        return (margins + self.trees.margins(table)) / 2 if self.trees else margins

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
