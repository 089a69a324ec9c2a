"""A spider's values, of whatever type, as plain data that can be compared with a model's."""

from collections.abc import Mapping
from datetime import date, datetime, time
from decimal import Decimal
from math import isfinite
from typing import Any, TypeAlias

from scrapy_srv.page import Page, collapse
from scrapy_srv.schema.spec import FieldSpec, as_list
from scrapy_srv.values import forms
from scrapy_srv.values.matching import same_value, words_of

Values: TypeAlias = dict[str, Any]
"""An item's fields, as the spider gave them."""

CONTAINERS = (list, tuple, set, frozenset)


def is_blank(value: object) -> bool:
    """Whether it is what a selector gives when it finds nothing, or only white space."""
    if isinstance(value, str):
        return not value or value.isspace()
    if isinstance(value, dict):
        return all(map(is_blank, value.values()))
    return all(map(is_blank, value)) if isinstance(value, CONTAINERS) else value is None


def plain(value: Any) -> Any:
    """The value as a label is written. It shares nothing that a pipeline could change."""
    if is_blank(value):
        return None
    if isinstance(value, str):
        return collapse(value)
    if isinstance(value, Mapping):
        return {str(name): plain(own) for name, own in value.items()}
    if isinstance(value, CONTAINERS):
        entries = [plain(entry) for entry in value if not is_blank(entry)]
        return entries if isinstance(value, list | tuple) else sorted(entries, key=str)
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        value = value.date()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal | float):
        return float(value) if isfinite(value) else None
    return value if isinstance(value, int) else str(value)


def in_form(value: Any, spec: FieldSpec, page: Page) -> Any:
    """A plain value as the model's field would have it: `19.5` for `"$19.50"`."""
    if isinstance(value, list):
        entries = [in_form(entry, spec, page) for entry in value]
        return entries[0] if spec.shape == "one" and len(entries) == 1 else entries
    if isinstance(value, dict) and spec.parts:
        return {name: in_form(value.get(name), part, page) for name, part in spec.parts.items()}
    if isinstance(value, str) and (spec.form == "url" or forms.FORMS[spec.form].typed):
        return read if (read := forms.read(spec.form, value, page)) is not None else value
    return value


def agrees(one: Any, other: Any) -> bool:
    """Whether two plain values say the same, however they are cut into entries."""
    first, second = leaves(one), leaves(other)
    if len(first) != len(second):
        return words_of(" ".join(map(str, first))) == words_of(" ".join(map(str, second)))
    return all(map(_is_same, first, second)) or sorted(map(str, first)) == sorted(map(str, second))


def leaves(value: Any) -> list[Any]:
    if isinstance(value, dict):
        value = [value[name] for name in sorted(value)]
    if isinstance(value, list):
        return [leaf for entry in value for leaf in leaves(entry)]
    return as_list(value)


def _is_same(one: Any, other: Any) -> bool:
    if isinstance(one, str) != isinstance(other, str):  # A model may have "12" for a spider's 12.
        one, other = map(_as_number, (one, other))
    return same_value(one, other)


def _as_number(value: Any) -> Any:
    try:
        return float(value)
    except (ValueError, OverflowError):
        return value
