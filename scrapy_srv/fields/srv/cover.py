"""The fragments that a growing rule still matches, with every way to bind its variables."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from scrapy_srv.fields.srv.fragments import Fragments
from scrapy_srv.fields.srv.predicates import (
    COMPARE,
    Every,
    Length,
    Position,
    Predicate,
    Relpos,
    Some,
    Test,
)
from scrapy_srv.fields.srv.table import Bools, Ints

Masks: TypeAlias = NDArray[np.uint64]
Measure: TypeAlias = Length | Position | Relpos


def bit(numbers: Ints) -> Masks:
    return np.uint64(1) << numbers.astype(np.uint64)


def unpack(masks: Masks, width: int = 64) -> Bools:
    """A row of bits for each mask, lowest first."""
    octets = masks.astype("<u8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=width, bitorder="little").view(bool)


@dataclass(frozen=True)
class Cover:
    """Binding `b` belongs to fragment `owner[b]`, and puts variable `v` at offset `at[b, v]`.

    Owners never decrease, and every fragment has a binding. `numbers` has each fragment's number
    in the cover of the empty rule.
    """

    fragments: Fragments
    numbers: Ints
    owner: Ints
    at: NDArray[np.int8]

    @classmethod
    def of(cls, fragments: Fragments) -> "Cover":
        numbers = np.arange(len(fragments))
        return cls(fragments, numbers, numbers, np.zeros((len(numbers), 0), dtype=np.int8))

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def variables(self) -> int:
        return int(self.at.shape[1])

    @cached_property
    def width(self) -> int:
        return int(self.fragments.length.max(initial=1))

    @cached_property
    def _first_bindings(self) -> Ints:
        return np.flatnonzero(np.diff(self.owner, prepend=-1))

    def union(self, masks: Masks) -> Masks:
        """For each fragment, the bits that any of its bindings has."""
        return np.bitwise_or.reduceat(masks, self._first_bindings)

    def all_tokens(self) -> Masks:
        return ~np.uint64(0) >> (64 - self.fragments.length).astype(np.uint64)

    def _untaken(self) -> Masks:
        untaken: Masks = self.all_tokens()[self.owner] & ~np.bitwise_or.reduce(bit(self.at), axis=1)
        return untaken

    def tokens_for(self, variable: int) -> Masks:
        """For each fragment, the tokens that a variable takes or, if it is new, could take."""
        new = variable == self.variables
        return self.union(self._untaken() if new else bit(self.at[:, variable]))

    def measure(self, predicate: Measure) -> Ints:
        """For each binding, the number that a predicate compares."""
        length = self.fragments.length[self.owner]
        match predicate:
            case Position(variable, from_last):
                return length - 1 - self.at[:, variable] if from_last else self.at[:, variable]
            case Relpos(first, second):
                return self.at[:, second] - self.at[:, first]
        return length

    def narrowed(self, predicate: Predicate) -> "Cover":
        """What is left once a predicate is added to the rule."""
        if isinstance(predicate, Some) and predicate.variable == self.variables:
            free = self._passing(predicate.test)[self.owner] & self._untaken()
            some = np.flatnonzero(free)
            kept, offsets = np.nonzero(unpack(free[some], self.width))
            at = np.column_stack([self.at[some[kept]], offsets.astype(np.int8)])
            return self._with_bindings(self.owner[some[kept]], at)
        if isinstance(predicate, Some):
            taken = bit(self.at[:, predicate.variable])
            keep = self._passing(predicate.test)[self.owner] & taken != 0
        elif isinstance(predicate, Every):
            keep = (self._passing(predicate.test) == self.all_tokens())[self.owner]
        else:
            keep = COMPARE[predicate.relop](self.measure(predicate), predicate.n)
        return self._with_bindings(self.owner[keep], self.at[keep])

    def _passing(self, test: Test) -> Masks:
        """For each fragment, its tokens that pass a test."""
        fragments = self.fragments
        ahead = fragments.table.passes(test, fragments.rows).astype(np.uint64)
        for step in (1, 2, 4, 8, 16, 32):
            ahead[:-step] |= ahead[step:] << np.uint64(step)
        return ahead[fragments.start] & self.all_tokens()

    def _with_bindings(self, owner: Ints, at: NDArray[np.int8]) -> "Cover":
        first = np.diff(owner, prepend=-1) != 0
        left = owner[first]
        return Cover(self.fragments.take(left), self.numbers[left], np.cumsum(first) - 1, at)
