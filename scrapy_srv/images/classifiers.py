"""Trained classifiers as plain arrays. Each turns standardised rows into log odds, or near them."""

from functools import cached_property
from typing import Annotated, Self, TypeAlias

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from scrapy_srv.utils.trees import Floats, Trees

# BLAS hands a larger product to its threads, which on a busy machine costs 20 times the work.
ROWS_PER_BLOCK = 32
VECTORS_PER_BLOCK = 48
CLIP = 4.0


class Scaler(Struct, frozen=True, eq=False):
    """Puts pixels, counts and shares on one scale: logarithmic, centred and clipped."""

    centres: Floats
    factors: Floats

    @classmethod
    def fit(cls, values: Floats) -> Self:
        squashed = _squash(values)
        spreads = np.maximum(squashed.std(axis=0), 0.05)
        return cls(squashed.mean(axis=0).round(4), (1 / spreads).round(4))

    def rows(self, values: Floats) -> Floats:
        return ((_squash(values) - self.centres) * self.factors).clip(-CLIP, CLIP)


def _squash(values: Floats) -> Floats:
    squashed: Floats = np.copysign(np.log1p(np.abs(values)), values)
    return squashed


class Linear(Struct, tag="linear", frozen=True, eq=False):
    weights: Floats
    bias: Floats

    def margins(self, rows: Floats) -> Floats:
        return rows @ self.weights + self.bias


class Kernel(Struct, tag="kernel", frozen=True, eq=False, dict=True):
    """A support vector machine with a radial basis function."""

    vectors: Floats
    weights: Floats
    gamma: Floats
    bias: Floats

    def __post_init__(self) -> None:
        if not 0 < self.gamma <= 1 or np.abs(self.vectors).max() > CLIP:
            raise ValueError("the kernel's numbers are out of range")

    @cached_property
    def _blocks(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """A squared distance is |row|² - 2 row·vector + |vector|², so one product gives all."""
        padding = -len(self.weights) % VECTORS_PER_BLOCK
        vectors = np.pad(self.vectors, ((0, padding), (0, 0)))
        lengths = np.square(vectors).sum(axis=1)
        terms = self.gamma * np.column_stack([2 * vectors, -np.ones_like(lengths), -lengths])
        blocks = terms.reshape(-1, VECTORS_PER_BLOCK, terms.shape[1]).transpose(0, 2, 1)
        weights = np.pad(self.weights, (0, padding)).reshape(-1, VECTORS_PER_BLOCK, 1)
        return np.ascontiguousarray(blocks, dtype=np.float32), weights.astype(np.float32)

    def margins(self, rows: Floats) -> Floats:
        blocks, weights = self._blocks
        table = np.ones((len(rows), blocks.shape[1]), dtype=np.float32)
        table[:, :-2], table[:, -2] = rows, np.square(rows).sum(axis=1)
        sums = [
            (np.exp(table[start : start + ROWS_PER_BLOCK] @ blocks) @ weights).sum(axis=(0, 2))
            for start in range(0, len(table), ROWS_PER_BLOCK)
        ]
        margins: Floats = np.concatenate(sums) + self.bias
        return margins


class Vote(Struct, tag="vote", frozen=True, eq=False):
    """AdaBoost's weighted vote. Each voter is a column of `squares`, `weights` and `biases`.

    Gaussian naive Bayes decides by a sum of squares; for a linear voter the squares weigh nothing.
    """

    squares: Floats
    weights: Floats
    biases: Floats
    say: Floats

    def margins(self, rows: Floats) -> Floats:
        opinions = np.square(rows) @ self.squares + rows @ self.weights + self.biases
        margins: Floats = np.where(opinions > 0, 1.0, -1.0) @ self.say
        return margins


Classifier: TypeAlias = Trees | Kernel | Vote | Linear


class Average(Struct, frozen=True, eq=False):
    """The mean of one or more classifiers."""

    members: Annotated[tuple[Classifier, ...], Meta(min_length=1)]

    def margins(self, rows: Floats) -> Floats:
        first, *rest = (member.margins(rows) for member in self.members)
        return sum(rest, first) / len(self.members)
