"""The last stage, which turns a pooled value's measures into the chance that it is right."""

from typing import Any, Self

from scrapy_srv.fields.ranking.linear import Floats, finite
from scrapy_srv.fields.ranking.pooling import MEASURES
from scrapy_srv.utils.trees import Trees


class Calibrator:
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
