"""How much a label on a page would tell a model."""

from __future__ import annotations

from collections.abc import Mapping
from statistics import fmean
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrapy_srv.model.model import Model
    from scrapy_srv.model.result import Result


def doubt_of(result: Result, expected: Mapping[str, float] | None = None) -> float:
    """From 0 to 1. The least sure field counts most, since one wrong field spoils an item.

    `expected` has the share of pages that have each field: a rare one is seldom missed.
    """
    doubts = [
        1 - confidence
        if result.item[name] not in (None, [])
        else max(confidence, (expected or {}).get(name, 1) ** 2)
        for name, confidence in result.confidence.items()
    ]
    if not doubts:
        doubts = [1 - abs(2 * picture.score - 1) for picture in result.pictures] or [0.0]
    return (max(doubts) + fmean(doubts)) / 2


def expected_by(model: Model) -> dict[str, float]:
    return {name: baseline.found_rate for name, baseline in model.baseline.items()}
