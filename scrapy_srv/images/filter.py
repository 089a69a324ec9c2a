"""A trained image filter, and its verdict on each picture of a page."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scrapy_srv.images.adaptation import Adaptation
from scrapy_srv.images.candidate import Candidate, candidates_of
from scrapy_srv.images.scorer import ImageScorer
from scrapy_srv.images.table import Table
from scrapy_srv.page import Page, collapse, text_of
from scrapy_srv.utils.trees import Floats, sigmoid

THRESHOLD = 0.4
RULED_OUT = -8.0


@dataclass(frozen=True, slots=True)
class ScoredPicture:
    """`url` is the first and largest of `variants`. `score` is between 0 and 1."""

    url: str
    score: float
    kept: bool
    lead: bool
    caption: str
    alt: str
    variants: tuple[str, ...]


@dataclass(frozen=True)
class ImageFilter:
    scorer: ImageScorer
    adaptation: Adaptation | None = None
    threshold: float = THRESHOLD

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise ValueError(f"the image threshold must be from 0 to 1, not {self.threshold}")

    def with_threshold(self, threshold: float) -> Self:
        """The same filter, keeping fewer pictures if the threshold is higher."""
        return replace(self, threshold=threshold)

    def judge(self, page: Page) -> list[ScoredPicture]:
        """Every picture: the lead, the other kept ones, then the dropped, each in page order."""
        candidates = candidates_of(page)
        scored = self.verdicts(candidates) if candidates else []
        return sorted(scored, key=lambda picture: (not picture.lead, not picture.kept))

    def verdicts(self, candidates: list[Candidate]) -> list[ScoredPicture]:
        table = Table.of(candidates, self.scorer.features)
        cues = self.adaptation.cues(candidates) if self.adaptation else []
        scores, lead = self.decide(table, cues)
        return [
            ScoredPicture(
                c.picture.url,
                round(score, 4),
                score >= self.threshold,
                index == lead,
                "" if c.caption is None else collapse(text_of(c.caption)),
                collapse(c.alt),
                tuple(c.picture.variants),
            )
            for index, (c, score) in enumerate(zip(candidates, scores.tolist(), strict=True))
        ]

    def decide(self, table: Table, cues: list[set[str]]) -> tuple[Floats, int | None]:
        """Each picture's score, and the index of the lead if any picture is kept."""
        margins = general_margins(self.scorer, table)
        relevance, lead = self.adaptation.apply(margins, cues) if self.adaptation else margins
        scores = sigmoid(relevance)
        kept = np.flatnonzero(scores >= self.threshold)
        return scores, int(kept[lead[kept].argmax()]) if len(kept) else None


def general_margins(scorer: ImageScorer, table: Table) -> tuple[Floats, Floats]:
    relevance, lead = scorer.margins(table)
    relevance[table.ruled_out] = RULED_OUT
    return relevance, lead
