"""Trained classifiers as plain arrays. Each turns standardised rows into log odds, or near them."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from scrapy_srv.trees import Floats, Trees

ROWS_PER_BATCH = 500
CLIP = 4.0


class Classifier(Protocol):
    def margins(self, rows: Floats) -> Floats: ...

    def to_data(self) -> dict[str, Any]: ...


@dataclass(frozen=True, eq=False)
class Arrays:
    """Something whose whole state is its fields, each an array of finite numbers."""

    def to_data(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name).tolist() for field in fields(self)}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        arrays = [np.array(data[field.name], dtype=float) for field in fields(cls)]
        if not all(np.isfinite(array).all() for array in arrays):
            raise ValueError("a number is not finite")
        return cls(*arrays)


@dataclass(frozen=True, eq=False)
class Scaler(Arrays):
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


@dataclass(frozen=True, eq=False)
class Linear(Arrays):
    weights: Floats
    bias: Floats

    def margins(self, rows: Floats) -> Floats:
        return rows @ self.weights + self.bias


@dataclass(frozen=True, eq=False)
class Kernel(Arrays):
    """A support vector machine with a radial basis function."""

    vectors: Floats
    weights: Floats
    gamma: Floats
    bias: Floats

    @cached_property
    def _prepared(self) -> tuple[Floats, Floats]:
        return 2 * self.gamma * self.vectors.T, self.gamma * np.square(self.vectors).sum(axis=1)

    def margins(self, rows: Floats) -> Floats:
        vectors, lengths = self._prepared
        sums = [
            np.exp(batch @ vectors - lengths - self.gamma * np.square(batch).sum(1, keepdims=True))
            @ self.weights
            for batch in (rows[i : i + ROWS_PER_BATCH] for i in range(0, len(rows), ROWS_PER_BATCH))
        ]
        margins: Floats = np.concatenate(sums) + self.bias
        return margins


@dataclass(frozen=True, eq=False)
class Vote(Arrays):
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


KINDS: dict[str, Any] = {"trees": Trees, "kernel": Kernel, "vote": Vote, "linear": Linear}


class Average:
    """The mean of one or more classifiers."""

    def __init__(self, *members: Classifier) -> None:
        self.members = members

    def margins(self, rows: Floats) -> Floats:
        first, *rest = (member.margins(rows) for member in self.members)
        return sum(rest, first) / len(self.members)

    def to_data(self) -> dict[str, Any]:
        kinds = {kind: name for name, kind in KINDS.items()}
        return {kinds[type(member)]: member.to_data() for member in self.members}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls(*(KINDS[name].from_data(member) for name, member in data.items()))
