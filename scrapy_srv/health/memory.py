"""The sample of pages whose values healthy runs remember."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from heapq import nsmallest
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict
from zlib import crc32

from scrapy_srv.health.amounts import Amounts, Standing, is_amount
from scrapy_srv.health.presence import Presence
from scrapy_srv.health.traits import WORTH_MENTIONING, columns, has_value
from scrapy_srv.store.credentials import clean_label
from scrapy_srv.values.matching import value_key

if TYPE_CHECKING:
    from scrapy_srv.model.result import Result
    from scrapy_srv.page import Page
    from scrapy_srv.schema.spec import FieldSpec

SAMPLE = 80
SURE = 0.7
"""A value that was less sure is never taught, and counts only where the markup has changed."""
LARGEST_VALUE = 20_000


class Entry(TypedDict):
    """A page's values. An empty one says that the page showed no sign of the field."""

    item: dict[str, Any]
    confidence: dict[str, float]
    standings: NotRequired[dict[str, Standing]]
    """Of the columns that are sums of money."""
    amounts: NotRequired[list[float]]
    """All the page's sums of money, so that a new one can be told from those that were there."""


Memory = dict[str, Entry]


def rank(url: str) -> int:
    """A hash of the path. The lowest are the sample, so every run and worker picks alike."""
    return crc32(url.split("/", 3)[-1].encode(errors="replace"))


def lowest(memory: Memory, count: int = SAMPLE) -> Memory:
    return {url: memory[url] for url in nsmallest(count, memory, key=rank)}


def keys_of(item: Mapping[str, Any], specs: Mapping[str, FieldSpec]) -> dict[str, set[str]]:
    """Each column's values, as they are compared."""
    return {
        column: {value_key(clean_label(value)) for value in values}
        for name in item.keys() & specs.keys()
        for column, _, values in columns(specs[name], item[name])
    }


class Reading:
    """The values read from one page, and what the page shows around them."""

    def __init__(self, page: Page, result: Result, specs: Mapping[str, FieldSpec]) -> None:
        self.page = page
        self.result = result
        self.specs = specs
        self.item = {
            name: value
            for name, value in result.item.items()
            if has_value(value) or not result.truncated
        }
        """Without the fields that may lie in a part of the page that was lost."""

    @cached_property
    def keys(self) -> dict[str, set[str]]:
        return keys_of(self.item, self.specs)

    @cached_property
    def presence(self) -> Presence:
        return Presence(self.page, scripted=any(spec.scripted for spec in self.specs.values()))

    @cached_property
    def amounts(self) -> Amounts:
        return Amounts(self.presence)

    @cached_property
    def standings(self) -> dict[str, Standing]:
        return dict(self._standings())

    def entry(self) -> Entry:
        confidence = self.result.confidence
        item = {
            name: clean_label(value)
            for name, value in self.item.items()
            if (has_value(value) or confidence[name] < WORTH_MENTIONING)
            and len(json.dumps(value)) <= LARGEST_VALUE
        }
        entry: Entry = {"item": item, "confidence": {name: confidence[name] for name in item}}
        if self.standings:
            entry["standings"] = dict(self.standings)
        if self.standings or self.presence.shows_data:
            entry["amounts"] = self.amounts.values
        return entry

    def _standings(self) -> Iterator[tuple[str, Standing]]:
        for name, value in self.item.items():
            for column, spec, values in columns(self.specs[name], value):
                is_number = values and is_amount(spec.form, values[0])
                if is_number and (places := self.amounts.showing(spec.form, values[0])):
                    yield column, self.amounts.standing(places)
