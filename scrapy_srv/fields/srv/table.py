"""Tokens as rows of a sparse table of their features, so that many are tested at once."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scrapy_srv.fields.srv.predicates import Path, Test
from scrapy_srv.fields.srv.registry import Feature, FeatureValue
from scrapy_srv.page.tokens import Token

Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

NOWHERE = 0
"""The empty row, where a path ends that leads to no token."""
EXISTS = 0
"""The column that every token has."""
_UNKNOWN = -1


class TokenTable:
    """A column for each pair of a simple feature and a value. Rows are added as paths reach them.

    False has no column: it is `EXISTS` less the column of True, which keeps the table sparse.
    """

    def __init__(self, features: Sequence[Feature]) -> None:
        self.relations = {f.name: f for f in features if f.relational}
        self.columns: list[tuple[str, FeatureValue]] = [("", "")]
        self.flags: list[int] = []
        """The columns whose value is True."""
        self._simple = {
            scope: [f for f in features if f.scope == scope and not f.relational]
            for scope in ("text", "node", "token")
        }
        self._column_of: dict[tuple[str, FeatureValue], int] = {}
        self._shared: dict[object, list[int]] = {}
        self._tokens: list[Any] = [None]
        self._row_of: dict[Token | None, int] = {None: NOWHERE}
        self._entries, self._bounds = array("i"), array("q", [0, 0])
        self._links = {name: np.array([NOWHERE]) for name in self.relations}

    def rows_of(self, tokens: Iterable[Token | None]) -> Ints:
        known = self._row_of
        return np.array([known[t] if t in known else self._add(t) for t in tokens], dtype=np.intp)

    def token_at(self, row: int) -> Token:
        token: Token = self._tokens[row]
        return token

    def _add(self, token: Token | None) -> int:
        assert token is not None
        entries = self._entries
        entries.append(EXISTS)
        for scope, key in ("text", token.text), ("node", (token.sequence, token.node)):
            if key not in self._shared:
                self._shared[key] = self._describe(token, scope)
            entries.extend(self._shared[key])
        entries.extend(self._describe(token, "token"))
        self._bounds.append(len(entries))
        self._row_of[token] = len(self._tokens)
        self._tokens.append(token)
        return self._row_of[token]

    def _describe(self, token: Token, scope: str) -> list[int]:
        return [
            self._column_of.get((feature.name, value)) or self._new_column(feature.name, value)
            for feature in self._simple[scope]
            for value in feature.values(token)
        ]

    def _new_column(self, name: str, value: FeatureValue) -> int:
        column = self._column_of[name, value] = len(self.columns)
        self.columns.append((name, value))
        if value is True:
            self.flags.append(column)
        return column

    def follow(self, rows: Ints, path: Path) -> Ints:
        """The row that a path leads to from each of these."""
        for name in path:
            links = self._links[name]
            if new := len(self._tokens) - len(links):
                links = self._links[name] = np.append(links, np.full(new, _UNKNOWN))
            if len(pending := rows[links[rows] == _UNKNOWN]):
                relation = self.relations[name].function
                links[pending] = self.rows_of(
                    relation(self._tokens[row]) for row in pending.tolist()
                )
            rows = links[rows]
        return rows

    def entries(self, rows: Ints) -> tuple[Ints, Ints]:
        """The columns that these rows have, one row after another, and how many each has."""
        bounds = np.frombuffer(self._bounds, dtype=np.int64)
        starts = bounds[rows]
        counts = bounds[rows + 1] - starts
        return np.frombuffer(self._entries, dtype=np.intc)[ranges(starts, counts)], counts

    def passes(self, test: Test, rows: Ints) -> Bools:
        targets = self.follow(rows, test.path)
        negated = test.value is False
        columns, counts = self.entries(targets)
        wanted = self._column_of.get((test.feature, True if negated else test.value), _UNKNOWN)
        found = np.zeros(len(rows), dtype=bool)
        found[np.cumsum(counts).searchsorted(np.flatnonzero(columns == wanted), "right")] = True
        passed: Bools = (targets != NOWHERE) & ~found if negated else found
        return passed


def ranges(starts: Ints, counts: Ints) -> Ints:
    """The numbers in `range(start, start + count)`, for one pair after another."""
    return np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)
