"""One response's items, and the healing of them."""

from __future__ import annotations

import sys
from functools import reduce
from typing import TYPE_CHECKING, Any

from itemadapter import ItemAdapter

from scrapy_srv.crawling.items import shallow_copy
from scrapy_srv.learning.base import MOST_ITEMS, values_of

if TYPE_CHECKING:
    from scrapy_srv.healing.learned import Learned
    from scrapy_srv.healing.values import Values
    from scrapy_srv.healing.watch import SpiderWatch


class Output:
    """Items pass at once until one lacks a field. It and those after it wait for the last.

    Only the items of one class count: the learned one, or else that of the first.
    """

    def __init__(self, watch: SpiderWatch, meta_field: str, *, is_open: bool = True) -> None:
        self.item_class = watch.learned.item_class if watch.learned else ""
        self.values: list[Values] = []
        self.held: dict[int, Any] = {}
        self.is_open = is_open
        """Whether an item could be made for a callback that gave none."""
        self.watch = watch
        self._meta_field = meta_field

    @property
    def is_too_long(self) -> bool:
        return len(self.values) > MOST_ITEMS

    def add(self, item: Any) -> list[Any]:
        """The items that may now pass."""
        name = f"{type(item).__module__}:{type(item).__qualname__}"
        self.item_class = self.item_class or name
        if name != self.item_class or self.is_too_long:
            self.is_open = False
            return [item]
        self.values.append(values := values_of(item))
        values.pop(self._meta_field, None)
        if not (self.held or self.watch.lacks(values)):
            return [item]
        self.held[len(self.values) - 1] = shallow_copy(item)  # The callback may reuse the object.
        return self.release() if self.is_too_long else []

    def release(self) -> list[Any]:
        items, self.held = list(self.held.values()), {}
        return items


def new_item(learned: Learned, values: Values, url: str) -> Any:
    """An item like the spider's, or None. No module is imported on the word of a store."""
    module, _, name = learned.item_class.partition(":")
    cls = reduce(lambda it, part: getattr(it, part, None), name.split("."), sys.modules.get(module))
    if not (learned.template and isinstance(cls, type) and ItemAdapter.is_item_class(cls)):
        return None
    return cls(
        **learned.template.constants | dict.fromkeys(learned.template.url_fields, url) | values
    )
