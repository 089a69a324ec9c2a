"""Where two models answer differently."""

from typing import Any, Literal, TypeAlias, get_args

from msgspec import Struct

from scrapy_srv.evaluation.comparing import is_empty
from scrapy_srv.model.model import MIN_CONFIDENCE, Model
from scrapy_srv.page import Page
from scrapy_srv.utils.urls import clean_url

Change: TypeAlias = Literal["changed", "gained", "lost"]
CHANGES: tuple[Change, ...] = get_args(Change)


class Difference(Struct, frozen=True):
    url: str
    field: str
    change: Change
    old: Any
    new: Any


def differences(
    old: Model, new: Model, page: Page, *, min_confidence: float = MIN_CONFIDENCE
) -> list[Difference]:
    """Values are compared exactly, since whatever reads the items will see any change."""
    before, after = (_answers(model, page, min_confidence) for model in (old, new))
    pairs = {name: (before.get(name), after.get(name)) for name in before | after}
    return [
        Difference(clean_url(page.url), name, _change(*pair), *pair)
        for name, pair in pairs.items()
        if pair[0] != pair[1] and not all(map(is_empty, pair))
    ]


def _answers(model: Model, page: Page, min_confidence: float) -> dict[str, Any]:
    result = model.extract(page, min_confidence=min_confidence)
    return {"images": result.images, "lead_image": result.lead_image} | result.item


def _change(old: object, new: object) -> Change:
    return "gained" if is_empty(old) else "lost" if is_empty(new) else "changed"
