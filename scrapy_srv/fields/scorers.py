"""The fitted linear parts of the whole-page learners, which need only NumPy to run."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from scrapy_srv.fields.ranking.linear import Block, WeightTable
from scrapy_srv.page.blocks import Floats
from scrapy_srv.utils.structs import Weight
from scrapy_srv.utils.trees import sigmoid

UNSURE = 0.85


class Words(Struct, dict=True, eq=False):
    """Scores for bags of words. `weights` has a row for each score, and a column for each word."""

    words: list[str]
    weights: Floats

    def __post_init__(self) -> None:
        if self.weights.ndim != 2 or self.weights.shape[1] != len(self.words):
            raise ValueError("the weights fit other words")
        self._table = WeightTable(self.words, [""], self.weights.T[:, None, :])
        self._rows = {word: row for row, word in enumerate(self.words)}

    def scores(self, bags: Sequence[Iterable[str]]) -> Floats:
        """A row for each bag, and a column for each score."""
        return self._table.scores(Block.of(bags, np.arange(len(bags)), ("",)))

    def strongest(
        self, score: int, limit: int, among: Iterable[str] | None = None
    ) -> list[tuple[str, float]]:
        """The words that add most to a score, or with a negative limit those that take most."""
        rows = self._rows.values() if among is None else map(self._rows.get, among)
        known = np.unique(np.array([row for row in rows if row is not None], np.intp))
        weights = self.weights[score, known]
        order = np.argsort(-weights * limit, kind="stable")[: abs(limit)].tolist()
        return [(self.words[known[n]], weights.item(n)) for n in order if weights[n] * limit > 0]

    def describe(self, score: int = 0, limit: int = 10) -> str:
        terms = self.strongest(score, limit) + self.strongest(score, -limit)
        return "\n".join(f"{weight:+.2f}  {word}" for word, weight in terms)


class Logistic(Struct, eq=False):
    """Turns the measures of an answer into the chance that it is right."""

    weights: Floats
    bias: Weight

    def chance(self, measures: Sequence[float]) -> float:
        return float(sigmoid(self.weights @ np.asarray(measures) + self.bias))


class Confidence(Struct, eq=False):
    """For an answer that may be partly right: the `share` that is, and the chance that `all` is."""

    share: Logistic
    all: Logistic

    def of(self, measures: Sequence[float]) -> float:
        """The share that is likely right, but never sure unless nearly all of it likely is."""
        return min(self.share.chance(measures), max(self.all.chance(measures), UNSURE))

    def takes(self, measures: int) -> bool:
        return len(self.share.weights) == len(self.all.weights) == measures
