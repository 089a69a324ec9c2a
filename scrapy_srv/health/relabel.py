"""Turning remembered values into labels for a site's new pages, where that is safe."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from scrapy_srv.errors import PageError
from scrapy_srv.health.amounts import Amounts, is_amount
from scrapy_srv.health.memory import SURE, Entry, Memory
from scrapy_srv.health.presence import Presence
from scrapy_srv.health.recall import RESCALED, NewAmounts
from scrapy_srv.health.traits import columns, has_value
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.values import forms
from scrapy_srv.values.forms import Form, Scalar

LEAST_MINORITY = 3


@dataclass(frozen=True)
class Case:
    """A page as it is now, with what became of its remembered values."""

    page: Page
    html: str
    labels: dict[str, Any] = field(default_factory=dict)
    """Those that it still holds as its own."""
    doubtful: dict[str, Any] = field(default_factory=dict)
    """Amounts that it still shows, and that may have ceased to be its price."""
    gone: set[str] = field(default_factory=set)

    @property
    def present(self) -> set[str]:
        return {name for name, label in self.labels.items() if has_value(label)}

    @property
    def is_same_thing(self) -> bool:
        """Whether the URL still leads to what it did."""
        return bool(self.present) and len(self.present) + len(self.doubtful) >= len(self.gone)

    def example(self, fields: set[str]) -> dict[str, Any]:
        """That the old model found no value proves nothing, so only values are taught."""
        labels = {name: self.labels[name] for name in self.labels if name in fields & self.present}
        return {"url": self.page.url, "html": self.html, "fields": labels}


def cases_of(
    pages: Mapping[str, str], memory: Memory, specs: Mapping[str, FieldSpec]
) -> Iterator[Case]:
    """Those of these pages, given as HTML by URL, that are remembered."""
    relabellers, new_amounts = [], NewAmounts()
    for url, html in pages.items():
        with suppress(PageError):
            if url in memory:
                relabellers.append(
                    relabeller := _Relabeller(Page.of(html, url), html, memory[url], new_amounts)
                )
                new_amounts.note(relabeller.amounts)
    unproven = {
        name
        for name, spec in specs.items()
        if spec.is_choice and not _is_varied(it["item"].get(name) for it in memory.values())
    }
    specs = {name: spec for name, spec in specs.items() if name not in unproven}
    return (relabeller.case(specs) for relabeller in relabellers)


def _is_varied(values: Iterable[object]) -> bool:
    """No page shows a choice as it is labelled, and any constant would pass for a constant one."""
    counts = Counter(str(value) for value in values if has_value(value))
    return counts.total() - max(counts.values(), default=0) >= LEAST_MINORITY


class _Relabeller:
    def __init__(self, page: Page, html: str, entry: Entry, new_amounts: NewAmounts) -> None:
        self._case = Case(page, html)
        self._entry = entry
        self._new_amounts = new_amounts
        self._presence = Presence(page)
        self.amounts = Amounts(self._presence)

    def case(self, specs: Mapping[str, FieldSpec]) -> Case:
        case = self._case
        for name, value in self._entry["item"].items():
            if name not in specs or (has_value(value) and self._entry["confidence"][name] < SURE):
                continue
            scalars = [
                (column, spec.form, scalar)
                for column, spec, values in columns(specs[name], value)
                for scalar in values
                if not spec.is_choice
            ]
            if not all(self._presence.holds(form, scalar) for _, form, scalar in scalars):
                case.gone.add(name)
            elif any(self._is_doubtful(*scalar) for scalar in scalars):
                case.doubtful[name] = value
            else:
                case.labels[name] = value
        return case

    def _is_doubtful(self, column: str, form: Form, value: Scalar) -> bool:
        """A price is confirmed only by the page's own data, or by there being no new one."""
        if not is_amount(form, value):
            return False
        if not (places := self.amounts.showing(form, value)):
            if self._presence.places(form, value):
                return False
            rivals = self._new_amounts.rivals(self.amounts, [], self._entry)
            return bool(rivals) or self._has_rival_in_data(value)
        was_marked = self._entry.get("standings", {}).get(column) == "marked"
        if not (was_marked or self.amounts.unmarked(places)):
            return True
        return bool(self._new_amounts.rivals(self.amounts, places, self._entry))

    def _has_rival_in_data(self, value: Scalar) -> bool:
        """Nothing marks a former price there, so any new number of its size puts it in doubt."""
        own = float(forms.read("number", str(value), self._case.page) or 0)
        if own in self._presence.declared_prices:
            return False
        new = set(self._presence.data_numbers) - {own, *self._entry.get("amounts", ())}
        return any(own / RESCALED <= number <= own * RESCALED for number in new)
