"""The predicates that could come next in a rule, in families that are counted together.

Negative fragments are far too many to test one by one. They are first counted token by token,
which gives a floor for every predicate at once; only those that could still win are then counted
exactly, 64 at a time.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any, Protocol, TypeAlias

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from scrapy_srv.fields.srv.cover import Cover, Masks, Measure, bit, unpack
from scrapy_srv.fields.srv.predicates import (
    COMPARE,
    MAX_VARIABLES,
    Every,
    Length,
    Path,
    Position,
    Predicate,
    Relpos,
    Some,
    Test,
)
from scrapy_srv.fields.srv.table import EXISTS, Bools, Ints

MAX_BINDINGS = 30_000_000
BATCH = 64

Floats: TypeAlias = NDArray[np.float64]


class PredicateGroup(Protocol):
    hits: Any
    """A matrix of which predicates (rows) match which positive fragments (columns)."""
    negatives: Floats
    """How many negative fragments each predicate matches: at least, unless `exact`."""
    exact: Bools

    def predicate(self, index: int) -> Predicate: ...

    def count_exactly(self, indexes: Ints) -> None: ...


def families(positives: Cover, negatives: Cover, paths: Sequence[Path]) -> Iterator[PredicateGroup]:
    """Every legal predicate that matches a positive. Of two equal ones, the earlier is taken."""
    bound = positives.variables
    yield Comparisons(positives, negatives)
    tests = Tests(positives, negatives, paths)
    room = bound < MAX_VARIABLES and len(negatives.owner) * negatives.width <= MAX_BINDINGS
    for variable in range(bound + (room or not bound)):
        yield SomeTests(tests, positives, negatives, variable)
    yield EveryTests(tests, positives, negatives)


class Comparisons:
    """The `length`, `position` and `relpos` predicates, which are cheap to count exactly."""

    def __init__(self, positives: Cover, negatives: Cover) -> None:
        variables = range(positives.variables)
        measures: list[tuple[Measure, int]] = [(Length("=", 0), 1)]
        measures += [(Position(v, last, "=", 0), 0) for v in variables for last in (False, True)]
        measures += [(Relpos(a, b, "=", 0), -32) for a, b in combinations(variables, 2)]
        self._measures = measures
        hits, counts = [], []
        for measure, lowest in measures:
            hits.append(self._compared(self._values(positives, measure, lowest), lowest))
            kinds, sizes = np.unique(self._values(negatives, measure, lowest), return_counts=True)
            counts.append(sizes.astype(float) @ self._compared(kinds, lowest))
        self.hits = np.hstack(hits).T
        self.negatives: Floats = np.concatenate(counts)
        self.exact: Bools = np.ones(len(self.negatives), dtype=bool)

    @staticmethod
    def _values(cover: Cover, measure: Measure, lowest: int) -> Masks:
        return cover.union(bit(np.clip(cover.measure(measure) - lowest, 0, 63)))

    @staticmethod
    def _compared(values: Masks, lowest: int) -> Bools:
        """For each set of values, whether one equals, is under and is over each of 64 numbers."""
        numbers = bit(np.arange(64))
        under = numbers - np.uint64(1)
        wanted = np.array([numbers, under, ~(under | numbers)])
        if lowest < 0:  # The two ends also stand for the distances beyond them.
            wanted[:, [0, -1]] = 0
        compared: Bools = values[:, None] & wanted.ravel() != 0
        return compared

    def predicate(self, index: int) -> Predicate:
        measure, lowest = self._measures[index // 192]
        return replace(measure, relop=list(COMPARE)[index // 64 % 3], n=index % 64 + lowest)

    def count_exactly(self, indexes: Ints) -> None:
        raise AssertionError("every count is exact")


class Tests:
    """The tests that a token of a positive fragment passes, along any of the paths.

    `positive` and `negative` have a row for each token and a column for each pair of a path and
    a column of the table. `sums` turns those columns into tests, those for False included.
    """

    def __init__(self, positives: Cover, negatives: Cover, paths: Sequence[Path]) -> None:
        self._table = table = positives.fragments.table
        self._paths = paths
        targets = [
            np.column_stack([table.follow(cover.fragments.rows, path) for path in paths])
            for cover in (positives, negatives)
        ]
        self._stride = stride = len(table.columns)
        positive, negative = map(self._keys, targets)
        origins = np.arange(len(paths))[:, None] * stride
        flags = (origins + np.array(table.flags, dtype=np.intp)).ravel()
        keys = np.unique(np.concatenate([positive[0], flags, origins.ravel() + EXISTS]))
        column_of = np.full(len(paths) * stride, len(keys), dtype=np.int32)
        column_of[keys] = np.arange(len(keys))
        self.positive, self.negative = (
            _matrix(column_of[found], counts, len(keys) + 1)
            for found, counts in (positive, negative)
        )
        tested = np.concatenate([keys[keys % stride != EXISTS], flags])
        negated = np.arange(len(tested)) >= len(tested) - len(flags)
        order = np.argsort(tested // stride, kind="stable")
        self._tested, self._negated = tested, negated = tested[order], negated[order]
        self.pathless = int(np.count_nonzero(tested < stride))
        columns = np.column_stack(
            [column_of[tested], column_of[tested // stride * stride + EXISTS]]
        )
        signs = np.column_stack([1 - 2 * negated, negated]).astype(np.int32)
        self.sums = csc_array(
            (signs.ravel(), columns.ravel(), np.arange(len(tested) + 1) * 2),
            shape=(len(keys) + 1, len(tested)),
        )
        self.sums.eliminate_zeros()

    def _keys(self, targets: Ints) -> tuple[Ints, Ints]:
        columns, counts = self._table.entries(targets.ravel())
        origins = np.tile(np.arange(len(self._paths), dtype=np.int32) * self._stride, len(targets))
        return columns + np.repeat(origins, counts), counts.reshape(targets.shape).sum(axis=1)

    def __getitem__(self, index: int) -> Test:
        path, column = divmod(int(self._tested[index]), self._stride)
        name, value = self._table.columns[column]
        return Test(self._paths[path], name, False if self._negated[index] else value)

    def passed_by_negatives(self, indexes: Ints) -> Masks:
        """For each token of a negative fragment, a bit for each of up to 64 tests."""
        weights = self.sums[:, indexes] @ bit(np.arange(len(indexes))).view(np.int64)
        passed: Masks = (self.negative @ weights).view(np.uint64)
        return passed


class _TokenTests:
    """One predicate for each test, over chosen tokens of each fragment."""

    hits: Any
    negatives: Floats
    exact: Bools
    combine: np.ufunc

    def __init__(
        self, tests: Tests, positives: Cover, negatives: Cover, choose: Callable[[Cover], Masks]
    ) -> None:
        self._tests = tests
        chosen = _matrix(*_chosen(positives, choose(positives)), len(positives.fragments.rows))
        self._passes = (chosen @ tests.positive @ tests.sums).T
        self._tokens, counts = _chosen(negatives, choose(negatives))
        self._counts = counts[counts > 0]

    def count_exactly(self, indexes: Ints) -> None:
        passed = self._tests.passed_by_negatives(indexes)[self._tokens]
        matched = self.combine.reduceat(passed, np.cumsum(self._counts) - self._counts)
        kinds, sizes = np.unique(matched, return_counts=True)
        self.negatives[indexes] = sizes.astype(float) @ unpack(kinds, len(indexes))
        self.exact[indexes] = True


class SomeTests(_TokenTests):
    combine = np.bitwise_or

    def __init__(self, tests: Tests, positives: Cover, negatives: Cover, variable: int) -> None:
        super().__init__(tests, positives, negatives, partial(Cover.tokens_for, variable=variable))
        self._variable = variable
        self.hits = self._passes > 0
        # Each fragment is shared out among its tokens, so it is counted once at most.
        shares = np.repeat(1 / self._counts, self._counts)
        weights = np.bincount(self._tokens, shares, minlength=tests.negative.shape[0])
        self.negatives = np.ceil(weights @ tests.negative @ tests.sums - 1e-3).clip(0)
        self.exact = np.full(len(self.negatives), self._counts.max(initial=1) == 1)

    def predicate(self, index: int) -> Predicate:
        return Some(self._variable, self._tests[index])


class EveryTests(_TokenTests):
    combine = np.bitwise_and

    def __init__(self, tests: Tests, positives: Cover, negatives: Cover) -> None:
        super().__init__(tests, positives, negatives, Cover.all_tokens)
        self.hits = self._passes.tocsr()[: tests.pathless]
        self.hits.data = self.hits.data == positives.fragments.length[self.hits.indices]
        self.negatives = np.zeros(tests.pathless)
        self.exact = np.zeros(tests.pathless, dtype=bool)

    def predicate(self, index: int) -> Predicate:
        return Every(self._tests[index])


def _chosen(cover: Cover, masks: Masks) -> tuple[Ints, Ints]:
    """The tokens that the masks choose, one fragment after another, and how many each has."""
    start: Ints = cover.fragments.start.astype(np.int32)
    chosen = np.add.outer(start, np.arange(cover.width, dtype=np.int32))[unpack(masks, cover.width)]
    return chosen, np.bitwise_count(masks).astype(np.intp)


def _matrix(columns: Ints, counts: Ints, width: int) -> Any:
    bounds = np.append(0, np.cumsum(counts)).astype(np.int32)
    ones = np.ones(len(columns), dtype=np.int32)
    return csr_array((ones, columns, bounds), shape=(len(counts), width))
