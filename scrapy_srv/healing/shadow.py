"""Comparing a model with the spider, page by page."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from scrapy_srv.healing.rows import Table
from scrapy_srv.healing.values import Values, agrees, in_form, plain
from scrapy_srv.health.reference import Reference, Subject
from scrapy_srv.health.tally import PAGE
from scrapy_srv.health.traits import Traits
from scrapy_srv.health.watch import Watch
from scrapy_srv.model.model import Model
from scrapy_srv.model.result import Result
from scrapy_srv.page import Page

SHADOW = "shadow:"
REPORTED_PAGES = 20


class Comparison(NamedTuple):
    field: str
    outcome: Literal["same", "different", "spider_only", "model_only"]
    spider: Any
    model: Any


class ShadowWatch(Watch):
    """Compares the fields that both have. Its findings are never alarms."""

    def __init__(self, subject: Subject, model: Model, least: float, reference: Reference) -> None:
        super().__init__(subject, model.version, reference)
        self._specs = model.fields
        self._least = least
        self._spiders_fields: set[str] = set()

    def observe(
        self, url: str, page: Page, items: list[Values], result: Result
    ) -> list[Comparison]:
        self._spiders_fields.update(name for item in items for name in item)
        comparisons = list(self._compare(page, items, result))
        traits: Traits = {PAGE: {"seen"}}
        for name, outcome, value, answer in comparisons:
            found = traits.setdefault(name, {"shadowed"})
            if outcome != "same" and "differs" not in found:
                found.add("differs")
                self.note_change(name, url, value, answer, most=REPORTED_PAGES)
        self.count(url, traits)
        return comparisons

    def _compare(self, page: Page, items: list[Values], result: Result) -> Iterator[Comparison]:
        table = Table(self._specs, self._records())
        names = [name for name in table.specs if name in self._spiders_fields]
        for item, row in zip(items, table.aligned(items, result, page), strict=True):
            for name in names:
                value, guess = plain(item.get(name)), row.get(name)
                answer = guess.value if guess and guess.confidence >= self._least else None
                if value is None:
                    yield Comparison(
                        name, "same" if answer is None else "model_only", value, answer
                    )
                elif answer is None:
                    yield Comparison(name, "spider_only", value, answer)
                else:
                    is_same = agrees(in_form(value, table.specs[name], page), answer)
                    yield Comparison(name, "same" if is_same else "different", value, answer)

    def _records(self) -> str | None:
        """The model's field of records that the spider gives as separate items."""
        own = self._spiders_fields
        shared = {n: len(it.parts.keys() & own) for n, it in self._specs.items() if n not in own}
        best = max(shared, key=shared.__getitem__, default=None)
        return best if best and shared[best] > len(self._specs.keys() & own) else None
