"""The third stage: pool the scores of each value's occurrences, and weigh it against its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import exp, inf, log
from typing import Any

import numpy as np

from scrapy_srv.fields.ranking.candidates import CandidateOptions, Span
from scrapy_srv.fields.ranking.groups import PEER, TIES, memberships
from scrapy_srv.fields.ranking.linear import Floats, Ints
from scrapy_srv.fields.ranking.passages import Passages
from scrapy_srv.utils.trees import sigmoid

TOP_VALUES = 6
TOP_LIST_VALUES = 30
LIST_MARGIN = 9.0
"""How far behind the best value an item of a long list may be."""
UNHEARD = -8.0
"""The score that stands in for a rival or an occurrence that is not there."""
_GAPS = ("score", "spelling", "place")
MEASURES = (
    "prefilter", "prefilter lead", "rough score", "rough lead", "place", "spelling", "rules",
    "score", "lead", "share", "behind best", "best occurrence", "occurrences", "shown", "in data",
    "score shown", "score in data", "score in both",
    "inside a better value", "around a better value",
    "kin score", "kin share", "kin size", "kin of best", "distance from best", "siblings' score",
    "neighbours' score",
    *(f"{name} behind its leader" for name in _GAPS), *TIES,
)  # fmt: skip
"""A value with memberships has its leader's measures, but for the last, which compare the two."""


@dataclass(eq=False)
class PooledValue:
    """A value's occurrences and their scores, best first. `number` is the best one's."""

    number: int
    occurrences: list[Span] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    score: float = 0.0
    chance: float = 0.0

    @property
    def best(self) -> Span:
        return self.occurrences[0]


def pool(
    candidates: Sequence[Span], scores: Floats, options: CandidateOptions
) -> list[PooledValue]:
    """The best values, best first. A value's odds are the sum of its occurrences' odds."""
    values: dict[str, PooledValue] = {}
    own = scores.clip(-50, 50).tolist()
    for number in np.argsort(-scores, kind="stable").tolist():
        candidate = candidates[number]
        value = values.get(candidate.key) or values.setdefault(candidate.key, PooledValue(number))
        value.occurrences.append(candidate)
        value.scores.append(own[number])
    for value in values.values():
        value.score = log(sum(map(exp, value.scores)))
    ranked = sorted(values.values(), key=lambda value: -value.score)
    if not options.many:
        return ranked[:TOP_VALUES]
    rest = [v for v in ranked[TOP_LIST_VALUES:] if v.score > ranked[0].score - LIST_MARGIN]
    return ranked[:TOP_LIST_VALUES] + rest


def measure(
    pooled_values: Sequence[PooledValue],
    passages: Passages,
    given: list[Floats],
    options: CandidateOptions,
) -> Floats:
    """A row of `MEASURES` for each pooled value. The earlier cascade have `given` the first few."""
    pooled = np.array([value.score for value in pooled_values])
    rows = np.array([value.best.row for value in pooled_values])
    grouped = options.many and options.cuts
    company = (
        memberships([value.occurrences for value in pooled_values], passages) if grouped else []
    )
    leaders = np.array([one.leader for one in company] or range(len(pooled_values)))
    # Fellows are not rivals, so only each group's leader takes a share.
    leads = leaders == np.arange(len(leaders))
    odds = np.exp(pooled) * leads
    second = pooled[leads][1] if leads.sum() > 1 else UNHEARD
    rivals = np.where(leaders, pooled[0], second)
    shown, in_data = np.array([_by_source(value, passages) for value in pooled_values]).T
    columns = [
        *given,
        pooled,
        (pooled - rivals).clip(-10, 10),
        pooled - np.log(1 + (odds.sum() - odds).clip(0)),
        pooled - pooled[0],
        [value.scores[0] for value in pooled_values],
        np.log([len(value.scores) for value in pooled_values]),
        np.isfinite(shown),
        np.isfinite(in_data),
        shown.clip(UNHEARD),
        in_data.clip(UNHEARD),
        np.minimum(shown, in_data).clip(UNHEARD),
        *_nesting(pooled_values, options),
        *(_company(pooled, rows, passages) if options.many else ()),
    ]
    table = np.zeros((len(pooled_values), len(MEASURES)))
    table[:, : len(columns)] = np.array(columns, dtype=float).T
    if grouped:
        gaps = (table[leaders] - table)[:, [*map(MEASURES.index, _GAPS)]].clip(-10, 10)
        # A cue such as "By" marks only the first of a series, and that is no fault in the rest.
        gaps[[one.ties[PEER] for one in company]] = 0
        table = table[leaders]
        table[:, -len(_GAPS) - len(TIES) :] = np.hstack([gaps, [one.ties for one in company]])
    return table


def _by_source(value: PooledValue, passages: Passages) -> tuple[float, float]:
    """The best score of a value where it is shown, and where it is in data."""
    best = [-inf, -inf]
    for candidate, score in zip(value.occurrences[::-1], value.scores[::-1], strict=True):
        best[candidate.row >= passages.visible] = score
    return best[0], best[1]


def _nesting(
    pooled_values: Sequence[PooledValue], options: CandidateOptions
) -> tuple[list[bool], list[bool]]:
    """Whether each value is part of a better one, and whether it has a better one as a part."""
    inside, around = [], []
    leaders = [value.best for value in pooled_values[:TOP_LIST_VALUES]]
    for rank, value in enumerate(pooled_values):
        own, better = value.best, leaders[:rank]
        if options.itemised:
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
