"""Reading and writing items of every type that itemadapter knows."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

from itemadapter import ItemAdapter
from scrapy import Item

from scrapy_srv.model.switch import Switch

if TYPE_CHECKING:
    from collections.abc import Collection

    from scrapy_srv.model.model import Model
    from scrapy_srv.model.result import Result

ITEM_KINDS = ("product", "article")


def is_empty(value: object) -> bool:
    """Zero and False are values."""
    return value is None or (isinstance(value, str | list | tuple | dict) and not value)


def _adapted(item: Any) -> Any:
    """An adapter costs more than all else that is done with a dict."""
    return item if type(item) is dict else ItemAdapter(item)


def value_of(item: Any, name: str | None) -> Any:
    try:
        return _adapted(item)[name] if name else None
    except (KeyError, AttributeError):
        return None


def is_set(item: Any, name: str) -> bool:
    try:
        return name in _adapted(item)
    except AttributeError:  # A dataclass or attrs field with `init=False` and no default.
        return False


def shallow_copy(item: Any) -> Any:
    try:
        return item.copy() if isinstance(item, Item) else copy.copy(item)
    except AttributeError:  # A class with slots can be copied only once every field is set.
        for name in ItemAdapter(item).field_names():
            assign(item, name, value_of(item, name))
        return copy.copy(item)


def assign(item: Any, name: str, value: object) -> None:
    """Set a field, a frozen one too. KeyError says that the item's class lacks the field."""
    try:
        _adapted(item)[name] = value
    except AttributeError:  # A frozen dataclass or attrs class.
        object.__setattr__(item, name, value)
    except ValueError:
        is_frozen = getattr(item, "model_config", {}).get("frozen")
        if not (is_frozen or ItemAdapter(item).get_field_meta(name).get("frozen")):
            raise
        object.__setattr__(item, name, value)
        item.model_fields_set.add(name)


def tells_kinds(model: Model) -> bool:
    """Whether it gives each kind of page its own fields, as `builtin:auto` does."""
    return any(isinstance(stage, Switch) for stage in model.stages)


def holds_item(result: Result, model: Model, kinds: Collection[str] = ()) -> bool:
    """Whether a model found a value. One that tells kinds finds some in any page."""
    kinds = kinds or (ITEM_KINDS if tells_kinds(model) else ())
    values = dict(result.item) or {"images": result.images}
    if kinds and values.pop("kind", None) not in kinds:
        return False
    return not all(map(is_empty, values.values()))


def describe(result: Result, version: str) -> dict[str, Any]:
    """How sure the model is of an item, and which model that is."""
    meta: dict[str, Any] = {
        "model": version,
        "confidence": {name: round(value, 3) for name, value in result.confidence.items()},
    }
    if result.pictures:
        meta["images"] = [
            {
                "url": picture.url,
                "score": round(picture.score, 3),
                "lead": picture.lead,
                "caption": picture.caption,
                "alt": picture.alt,
                "variants": list(picture.variants),
            }
            for picture in result.pictures
            if picture.kept
        ]
    return meta
