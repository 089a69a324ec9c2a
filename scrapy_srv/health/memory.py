"""The sample of pages whose values healthy runs remember, and how those values have fared."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from heapq import nsmallest
from typing import TYPE_CHECKING, Any, TypedDict
from zlib import crc32

from scrapy_srv.health.presence import Presence
from scrapy_srv.health.traits import WORTH_MENTIONING, Traits, columns
from scrapy_srv.store.credentials import clean_label
from scrapy_srv.values.forms import Form, Scalar
from scrapy_srv.values.matching import value_key

if TYPE_CHECKING:
    from scrapy_srv.model.model import Model
    from scrapy_srv.model.result import Result

SAMPLE = 80
SURE = 0.7
LARGEST_VALUE = 20_000
_AMOUNT = re.compile(r"\D{0,6}\d{1,6}(?:[.,' ]\d{1,3}){0,3}\D{0,6}")


class Entry(TypedDict):
    """A page's confident values. An empty one says that the page showed no sign of the field."""

    item: dict[str, Any]
    confidence: dict[str, float]


Memory = dict[str, Entry]


def rank(url: str) -> int:
    """A hash of the path. The lowest are the sample, so every run and worker picks alike."""
    return crc32(url.split("/", 3)[-1].encode(errors="replace"))


def lowest(memory: Memory, count: int = SAMPLE) -> Memory:
    return {url: memory[url] for url in nsmallest(count, memory, key=rank)}


def entry_of(result: Result) -> Entry:
    item = {
        name: clean_label(value)
        for name, value in result.item.items()
        if not WORTH_MENTIONING <= result.confidence[name] < SURE
        and len(json.dumps(value)) <= LARGEST_VALUE
    }
    return {"item": item, "confidence": {name: result.confidence[name] for name in item}}


def compare(entry: Entry, result: Result, model: Model, presence: Presence) -> Traits:
    """How each remembered value has fared. One that has left the page has really changed."""
    before = dict(_keys(entry["item"], model))
    now = dict(_keys(result.item, model))
    traits: Traits = {}
    for name in entry["item"].keys() & model.fields.keys():
        for column, spec, values in columns(model.fields[name], entry["item"][name]):
            if not values:
                traits[column] = set() if now[column] else {"never had it"}
                continue
            if before[column] <= now[column]:
                fate = "same"
            elif not now[column]:
                fate = "lost"
            elif now[column] in before.values():
                fate = "swapped"
            elif result.confidence[name] <= entry["confidence"][name] - 0.1:
                fate = "displaced"
            else:
                # A sale leaves the old price beside the new one, but other values are not left so.
                fate = "" if is_amount(spec.form, values[0]) else "replaced"
            if fate == "same" or all(presence.shows(spec.form, value) for value in values):
                traits[column] = {"remembered", fate} - {""}
    return traits


def is_amount(form: Form, value: Scalar) -> bool:
    """Whether a value is a number, or text that is little more than a short one."""
    return form == "number" or (form == "text" and bool(_AMOUNT.fullmatch(str(value))))


def _keys(item: Mapping[str, Any], model: Model) -> Iterator[tuple[str, set[str]]]:
    for name in item.keys() & model.fields.keys():
        for column, _, values in columns(model.fields[name], item[name]):
            yield column, set(map(value_key, values))
