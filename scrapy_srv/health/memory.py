"""The sample of pages whose values healthy runs remember, and finding those values again."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from heapq import nsmallest
from typing import TYPE_CHECKING, Any, TypedDict
from zlib import crc32

from scrapy_srv.fields.forms import CONVENTIONS, Form, Scalar, mentions, read
from scrapy_srv.fields.matching import Haystack, fold, is_boundary, value_key
from scrapy_srv.health.traits import WORTH_MENTIONING, Traits, columns
from scrapy_srv.page import Page
from scrapy_srv.store.credentials import clean_label

if TYPE_CHECKING:
    from scrapy_srv.model import Model
    from scrapy_srv.result import Result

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


class Finder:
    """Looks for known values in one page, however the page spells them."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._readings: dict[Form, dict[Scalar | None, list[tuple[int, int]]]] = {}

    def places(self, form: Form, value: Scalar) -> list[tuple[int, int]]:
        """The offsets of the value in the page's visible text."""
        if form in CONVENTIONS:
            return self.readings(form).get(value, [])
        found = self._visible.find(str(value))
        return [span for span in found if all(map(self._is_edge, span))]

    def shows(self, form: Form, value: Scalar) -> bool:
        return value in self._links if form == "url" else bool(self.places(form, value))

    def holds(self, form: Form, value: Scalar) -> bool:
        """Whether the value is visible, or is the whole of a meta tag or a JSON-LD value."""
        if self.shows(form, value):
            return True
        hidden = [*self.page.meta.values(), *(it.text for it in self.page.json_values)]
        if form == "text":
            return fold(str(value)) in map(fold, hidden)
        return any(read(form, text, self.page) == value for text in hidden if len(text) < 2000)

    def readings(self, form: Form) -> dict[Scalar | None, list[tuple[int, int]]]:
        """Where each number, or each date, is, in any convention."""
        if form not in self._readings:
            text, found = self.page.flow.text, self._readings.setdefault(form, {})
            for start, end in mentions(form, text):
                ways = CONVENTIONS[form]
                for value in {read(form, text[start:end], self.page, way) for way in ways}:
                    found.setdefault(value, []).append((start, end))
        return self._readings[form]

    def _is_edge(self, offset: int) -> bool:
        flow = self.page.flow
        return is_boundary(flow.text, offset) or flow.starts[flow.node_at(offset)] == offset

    @cached_property
    def _visible(self) -> Haystack:
        return Haystack(self.page.flow.text)

    @cached_property
    def _links(self) -> set[str | None]:
        hrefs = {element.get(name) for element in self.page.iter() for name in ("href", "src")}
        return {self.page.resolve(href) for href in hrefs if href}


def compare(entry: Entry, result: Result, model: Model, finder: Finder) -> Traits:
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
            if fate == "same" or all(finder.shows(spec.form, value) for value in values):
                traits[column] = {"remembered", fate} - {""}
    return traits


def is_amount(form: Form, value: Scalar) -> bool:
    """Whether a value is a number, or text that is little more than a short one."""
    return form == "number" or (form == "text" and bool(_AMOUNT.fullmatch(str(value))))


def _keys(item: Mapping[str, Any], model: Model) -> Iterator[tuple[str, set[str]]]:
    for name in item.keys() & model.fields.keys():
        for column, _, values in columns(model.fields[name], item[name]):
            yield column, set(map(value_key, values))
