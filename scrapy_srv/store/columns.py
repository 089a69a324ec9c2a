"""Fields that keep their identity when they are edited, so that labels can follow them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from msgspec import Struct

from scrapy_srv.schema.spec import FieldSpec, Shape, as_list
from scrapy_srv.values.forms import Form

Placed: TypeAlias = tuple[Any, Any]
"""A value and its position. Either may be None."""
Reread: TypeAlias = Callable[[Placed, Form, Form], Placed]
"""Gives a value of the first form in the second."""


class StoredField(Struct, frozen=True):
    """A field or a record's part. Its `id` outlasts a change of name, shape or form."""

    id: str
    name: str
    shape: Shape = "one"
    form: Form = "text"
    parts: tuple["StoredField", ...] = ()

    @property
    def columns(self) -> tuple["StoredField", ...]:
        """Whatever its shape, a field's label is a table with a row for each value or record."""
        return self.parts or (self,)

    @property
    def spec(self) -> FieldSpec:
        return FieldSpec(self.name, self.shape, self.form, {p.name: p.spec for p in self.parts})

    def rows_of(self, label: Mapping[str, Any]) -> list[list[Placed]]:
        values = self._table(label["fields"][self.name])
        places = self._table(label.get("positions", {}).get(self.name))
        places += [[None] * len(self.columns)] * (len(values) - len(places))
        return [list(zip(*pair, strict=True)) for pair in zip(values, places, strict=False)]

    def write(self, label: dict[str, Any], rows: list[list[Placed]]) -> None:
        label["fields"][self.name] = self._shaped([[value for value, _ in row] for row in rows])
        if any(place for row in rows for _, place in row):
            label["positions"][self.name] = self._shaped([[at for _, at in row] for row in rows])

    def _table(self, shaped: Any) -> list[list[Any]]:
        if not self.parts:
            return [[entry] for entry in as_list(shaped)]
        records = (entry if isinstance(entry, dict) else {} for entry in as_list(shaped))
        return [[record.get(part.name) for part in self.parts] for record in records]

    def _shaped(self, table: list[list[Any]]) -> Any:
        if self.parts:
            return [{p.name: it for p, it in zip(self.parts, row, strict=True)} for row in table]
        entries = [row[0] for row in table]
        return entries if self.shape == "many" else next(iter(entries), None)


def converted(
    label: Mapping[str, Any],
    before: Sequence[StoredField],
    after: Sequence[StoredField],
    reread: Reread,
) -> dict[str, Any]:
    """The label under other fields. Of a field that keeps none of its values, it says nothing."""
    given, places = label.get("fields", {}), label.get("positions", {})
    olds = {field.id: field for field in before if field.name in given}
    result: dict[str, Any] = {"fields": {}, "positions": {}}
    for new in after:
        if (old := olds.get(new.id)) is None:
            continue
        if (old.shape, old.form, old.parts) == (new.shape, new.form, new.parts):
            result["fields"][new.name] = given[old.name]
            if old.name in places:
                result["positions"][new.name] = places[old.name]
            continue
        rows = [_converted_row(row, old, new, reread) for row in old.rows_of(label)]
        kept = [row for row in rows if any(value is not None for value, _ in row)]
        if kept or not rows:
            new.write(result, kept)
    return {**label, **{key: own for key, own in result.items() if own or key in label}}


def _converted_row(
    row: list[Placed], old: StoredField, new: StoredField, reread: Reread
) -> list[Placed]:
    cells = {column.id: (cell, column.form) for column, cell in zip(old.columns, row, strict=True)}
    found = [(*cells.get(it.id, ((None, None), it.form)), it.form) for it in new.columns]
    return [
        cell if cell[0] is None or was == form else reread(cell, was, form)
        for cell, was, form in found
    ]
