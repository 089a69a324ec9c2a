"""The general part of an image filter: from a page's table to log odds."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from scrapy_srv.images.classifiers import CLIP, Average, Classifier, Linear, Scaler
from scrapy_srv.images.registry import ImageFeature, features_named
from scrapy_srv.images.table import Table
from scrapy_srv.images.vocabulary import VOCABULARIES, Weights, read_weights, weigh
from scrapy_srv.utils.trees import Floats

OWN_SHARE = 0.5
"""A picture's own part in its score. The rest is the mean of the pictures that look like it."""


@dataclass(frozen=True)
class ImageScorer:
    """`borderline` is the row halfway between the average relevant and irrelevant picture."""

    features: list[ImageFeature]
    vocabularies: dict[str, Weights]
    scaler: Scaler
    relevance: Classifier
    lead: Linear
    borderline: Floats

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

    def to_data(self) -> dict[str, Any]:
        return {
            "features": [feature.name for feature in self.features],
            "vocabularies": self.vocabularies,
            "scaler": self.scaler.to_data(),
            "relevance": self.relevance.to_data(),
            "lead": self.lead.to_data(),
            "borderline": self.borderline.tolist(),
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        """Raises what Python or numpy raise for data of the wrong shape."""
        scorer = cls(
            features_named(data["features"]),
            {
                n: read_weights(data["vocabularies"][n])
                for n in VOCABULARIES
                if n in data["vocabularies"]
            },
            Scaler.from_data(data["scaler"]),
            Average.from_data(data["relevance"]),
            Linear.from_data(data["lead"]),
            np.asarray_chkfinite(data["borderline"], dtype=float),
        )
        if scorer.borderline.shape != (len(scorer.columns),) or abs(scorer.borderline).max() > CLIP:
            raise ValueError("its borderline is no row")
        for count in (1, 2):  # An array of the wrong length may broadcast with one of these.
            rows = scorer.scaler.rows(np.tile(scorer.borderline, (count, 1)))
            if any(it.margins(rows).shape != (count,) for it in (scorer.relevance, scorer.lead)):
                raise ValueError("its parts do not fit together")
        return scorer
