"""Many fragments as ranges over one array of tokens, and the matching of a rule on all of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from scrapy_srv.fields.srv.predicates import Test
from scrapy_srv.fields.srv.rules import Rule
from scrapy_srv.fields.srv.table import Bools, Ints, TokenTable, ranges
from scrapy_srv.page.tokens import Fragment, Token

MAX_LENGTH = 64
"""Sets of a fragment's tokens are held as the bits of one machine word."""


@dataclass(frozen=True)
class Fragments:
    """Fragment `i` has the tokens in `rows[start[i]:][:length[i]]`. Starts never decrease."""

    table: TokenTable
    rows: Ints
    start: Ints
    length: Ints

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, index: int) -> Fragment:
        rows = self.rows[self.start[index] :][: self.length[index]]
        return [self.table.token_at(row) for row in rows.tolist()]

    @classmethod
    def within(
        cls, table: TokenTable, sequences: Iterable[Iterable[Token]], lengths: range
    ) -> "Fragments":
        """Every run of tokens that has one of these lengths."""
        parts = [table.rows_of(sequence) for sequence in sequences]
        rows = np.concatenate([*parts, np.zeros(0, dtype=np.intp)])
        sizes = np.array([len(part) for part in parts], dtype=np.intp)
        room = np.repeat(np.cumsum(sizes), sizes) - np.arange(len(rows))
        counts = np.clip(room - lengths.start + 1, 0, len(lengths))
        start = np.repeat(np.arange(len(rows)), counts)
        return cls(table, rows, start, ranges(np.full(len(rows), lengths.start), counts))

    @classmethod
    def of(cls, table: TokenTable, fragments: Sequence[Fragment]) -> "Fragments":
        length = np.array([len(fragment) for fragment in fragments], dtype=np.intp)
        rows = table.rows_of(token for fragment in fragments for token in fragment)
        return cls(table, rows, np.cumsum(length) - length, length)

    @classmethod
    def joined(cls, table: TokenTable, parts: Sequence["Fragments"]) -> "Fragments":
        offsets = np.cumsum([0, *(len(part.rows) for part in parts)])
        return cls(
            table,
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.start + at for part, at in zip(parts, offsets, strict=False)]),
            np.concatenate([part.length for part in parts]),
        )

    def take(self, keep: Bools | Ints) -> "Fragments":
        """Some of the fragments, over only the tokens that they use."""
        start, length = self.start[keep], self.length[keep]
        reach = np.maximum.accumulate(start + length)
        fresh = np.maximum(start, np.append(0, reach)[:-1])
        kept = reach - fresh
        rows = self.rows[ranges(fresh, kept)]
        return Fragments(self.table, rows, start - reach + np.cumsum(kept), length)

    def among(self, fragments: Iterable[Fragment]) -> Bools:
        """Which of these fragments are also in the other collection."""
        others = [fragment for fragment in fragments if len(fragment) <= MAX_LENGTH]
        firsts = self.table.rows_of(fragment[0] for fragment in others)
        keys = firsts * (MAX_LENGTH + 1) + [len(fragment) for fragment in others]
        return np.isin(self.rows[self.start] * (MAX_LENGTH + 1) + self.length, keys)


class Scanner:
    """Finds the fragments that rules match. Each test is made once for each token."""

    def __init__(self, fragments: Fragments) -> None:
        self.fragments = fragments
        self._passed: dict[Test, Bools] = {}

    def _passing(self, tests: Sequence[Test]) -> Bools:
        table, rows = self.fragments.table, self.fragments.rows
        passing = np.ones(len(rows), dtype=bool)
        for test in tests:
            if test not in self._passed:
                self._passed[test] = table.passes(test, rows)
            passing &= self._passed[test]
        return passing

    def matches(self, rule: Rule) -> Ints:
        """The numbers of the fragments that a rule matches."""
        start, length = self.fragments.start, self.fragments.length
        found = np.flatnonzero((length >= rule.length.low) & (length <= rule.length.high))
        if rule.every:
            failures = _running_count(~self._passing(rule.every))
            found = found[failures[start[found] + length[found]] == failures[start[found]]]
        choices = []
        for variable in rule.variables:
            passing = self._passing(variable.tests)
            count = _running_count(passing)
            found = found[count[start[found] + length[found]] > count[start[found]]]
            choices.append((variable, np.flatnonzero(passing), count))
        # A variable's choices in a fragment are a slice of all the tokens that pass its tests.
        first, size = start[found], length[found]
        slices, possible = [], np.ones(len(found), dtype=bool)
        for variable, tokens, count in choices:
            low = np.maximum(variable.from_first.low, size - 1 - variable.from_last.high)
            high = np.minimum(variable.from_first.high + 1, size - variable.from_last.low)
            low, high = (count[first + np.clip(end, 0, size)] for end in (low, high))
            possible &= low < high
            slices.append((tokens, low, high))
        if len(slices) > 1:
            for i in np.flatnonzero(possible).tolist():
                possible[i] = rule.can_bind([t[a[i] : b[i]].tolist() for t, a, b in slices])
        return found[possible]


def _running_count(flags: Bools) -> Ints:
    return np.append(0, np.cumsum(flags))
