"""What the browser sends. It names an element by its number, as the view marks it."""

from typing import Any, TypeAlias

from msgspec import Struct

from scrapy_srv.store.columns import StoredField
from scrapy_srv.values.forms import FORMS, Form, Scalar

Json: TypeAlias = dict[str, Any]
CellValue: TypeAlias = Scalar | dict[str, str]


class PickedCell(Struct):
    """`text` is the part of the node that is meant, and `shown` is the node to outline."""

    value: CellValue
    node: int | None = None
    text: str | None = None
    shown: int | None = None


PickedRows: TypeAlias = list[list[PickedCell | None]]


class Draft(Struct):
    """A label as the browser edits it. `answers` has a table for each field, by the field's id."""

    answers: dict[str, PickedRows] = {}
    images: list[str] | None = None
    lead: str | None = None


class Pick(Struct):
    """An element, a `text` in it, all from it `until` another, or a value that was `typed`."""

    form: Form
    node: int | None = None
    text: str | None = None
    until: int | None = None
    typed: str = ""

    def __post_init__(self) -> None:
        if self.form not in FORMS:
            raise ValueError(f"there is no form {self.form!r:.40}")


class Completion(Struct):
    field: StoredField
    rows: PickedRows


class Conversion(Struct):
    drafts: list[Draft | None]
    before: list[StoredField]
    after: list[StoredField]


class Revision(Struct):
    """The save of a page that the browser last saw."""

    head: int


class Save(Revision):
    draft: Draft
    fields: list[StoredField]
    corrections: int | None = None


class FieldEdit(Struct):
    """To undo one, swap its two lists and give the labels that it saved as `restoring`."""

    before: list[StoredField]
    after: list[StoredField]
    restoring: set[int] = set()


class Switch(Struct):
    on: bool


class Publication(Struct):
    force: bool = False


class ResultsQuery(Struct):
    """`sort` is the id of the field whose confidence counts, or None for each row's lowest."""

    sort: str | None = None
    descending: bool = False
    with_empty: bool = False
    start: int = 0
