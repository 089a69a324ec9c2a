"""The last stage, which turns a value's measures into the chance that it is right."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scrapy_srv.fields.ranking.linear import Floats
from scrapy_srv.fields.ranking.pooling import MEASURES
from scrapy_srv.utils.structs import Weight
from scrapy_srv.utils.trees import Trees


@dataclass(frozen=True)
class Calibrator:
    weights: dict[str, Weight]
    bias: Weight
    trees: Trees | None = None

    def __post_init__(self) -> None:
        if tuple(self.weights) != MEASURES or (self.trees and self.trees.width != len(MEASURES)):
            raise ValueError("the calibrator was fitted to other measures")

    @cached_property
    def _vector(self) -> Floats:
        return np.array([*self.weights.values()])

    def log_odds(self, table: Floats) -> Floats:
        margins: Floats = table @ self._vector + self.bias
        return (margins + self.trees.margins(table)) / 2 if self.trees else margins
