"""A model's result as rows that stand beside a callback's items."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from scrapy_srv.healing.values import Values, agrees, in_form, leaves, plain
from scrapy_srv.health.traits import has_value, is_guessed
from scrapy_srv.model.result import Result
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.values.matching import value_key


class Guess(NamedTuple):
    """A model's best value for a field, however unsure."""

    value: Any
    confidence: float
    by_rule: bool


Row: TypeAlias = dict[str, Guess]


class Table:
    """With `records`, each of that field's records is a row, and shares the page's other fields."""

    def __init__(self, specs: Mapping[str, FieldSpec], records: str | None) -> None:
        self.records = records
        self.parts = specs[records].parts if records else {}
        self.specs = {name: spec for name, spec in specs.items() if name != records} | self.parts

    def rows(self, result: Result) -> list[Row]:
        shared = {
            name: Guess(own.value, own.confidence, not is_guessed(own))
            for name, own in result.evidence.items()
            if has_value(own.value)
        }
        if not (records := shared.pop(self.records or "", None)):
            return [shared]
        return [
            shared | {name: records._replace(value=it) for name, it in own.items() if has_value(it)}
            for own in records.value
        ]

    def aligned(self, items: Sequence[Values], result: Result, page: Page) -> list[Row]:
        """Each item's row. An item that no record is known to be has only the shared fields."""
        rows = self.rows(result)
        if not self.records:
            return rows * len(items)
        shared = {name: guess for name, guess in rows[0].items() if name not in self.parts}
        given = [
            {
                name: in_form(value, spec, page)
                for name, spec in self.parts.items()
                if (value := plain(item.get(name))) is not None
            }
            for item in items
        ]
        matches = _by_value(given, rows)
        # Order counts only if the two lists are as long, and no value says otherwise.
        if len(rows) == len(items) and all(it in (None, at) for at, it in enumerate(matches)):
            matches = [
                at if match is not None or _is_compatible(given[at], rows[at]) else None
                for at, match in enumerate(matches)
            ]
        return [shared if match is None else rows[match] for match in matches]


def _by_value(items: Sequence[Values], rows: Sequence[Row]) -> list[int | None]:
    """The row of each item, by the values that only one item and one row have."""
    in_rows = _index([{name: guess.value for name, guess in row.items()} for row in rows])
    found: list[set[int]] = [set() for _ in items]
    for key, owners in _index(items).items():
        if len(owners) == len(in_rows[key]) == 1:
            found[owners[0]].update(in_rows[key])
    return [own.pop() if len(own) == 1 else None for own in found]


def _index(rows: Sequence[Values]) -> dict[tuple[str, ...], list[int]]:
    index = defaultdict(list)
    for at, row in enumerate(rows):
        for name, value in row.items():
            index[name, *map(value_key, leaves(value))].append(at)
    return index


def _is_compatible(item: Values, row: Row) -> bool:
    shared = item.keys() & row.keys()
    return not shared or any(agrees(item[name], row[name].value) for name in shared)
