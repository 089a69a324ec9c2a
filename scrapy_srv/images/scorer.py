"""The general part of an image filter: from a page's table to log odds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scrapy_srv.images.classifiers import CLIP, Average, Linear, Scaler
from scrapy_srv.images.registry import ImageFeature, features_named
from scrapy_srv.images.table import Table
from scrapy_srv.images.vocabulary import VOCABULARIES, Weights, weigh
from scrapy_srv.utils.trees import Floats

OWN_SHARE = 0.5
"""A picture's own part in its score. The rest is the mean of the pictures that look like it."""


@dataclass(frozen=True)
class ImageScorer:
    """`borderline` is the row halfway between the average relevant and irrelevant picture."""

    feature_names: list[str]
    vocabularies: dict[str, Weights]
    scaler: Scaler
    relevance: Average
    lead: Linear
    borderline: Floats

    def __post_init__(self) -> None:
        if not self.vocabularies.keys() <= set(VOCABULARIES):
            raise ValueError("it has an unknown vocabulary")
        if self.borderline.shape != (len(self.columns),) or abs(self.borderline).max() > CLIP:
            raise ValueError("its borderline is no row")
        for count in (1, 2):  # An array of the wrong length may broadcast with one of these.
            rows = self.scaler.rows(np.tile(self.borderline, (count, 1)))
            if any(it.margins(rows).shape != (count,) for it in (self.relevance, self.lead)):
                raise ValueError("its parts do not fit together")

    @cached_property
    def features(self) -> list[ImageFeature]:
        return features_named(self.feature_names)

    @property
    def columns(self) -> list[str]:
        return [feature.name for feature in self.features] + list(self.vocabularies)

    def values(self, table: Table) -> Floats:
        weighed = [
            [weigh(weights, words) for words in table.words[name]]
            for name, weights in self.vocabularies.items()
        ]
        return np.column_stack([table.columns(self.features), *weighed])

    def margins(self, table: Table) -> tuple[Floats, Floats]:
        """Each picture's log odds of being relevant, and of being the lead."""
        rows = self.scaler.rows(self.values(table))
        own = self.relevance.margins(rows)
        shared = np.bincount(table.looks, own) / np.bincount(table.looks)
        return OWN_SHARE * own + (1 - OWN_SHARE) * shared[table.looks], self.lead.margins(rows)
