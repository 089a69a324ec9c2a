"""Feed exporters for text that strangers wrote."""

import json
import re
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

from scrapy.exporters import CsvItemExporter, XmlItemExporter
from scrapy.utils.serialize import ScrapyJSONEncoder

from scrapy_srv.schema.rows import quote_formula

_NAME_START = "A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff"
_XML_NAME = re.compile(f"[{_NAME_START}][{_NAME_START}0-9.-]*")


class SafeCsvItemExporter(CsvItemExporter):
    """No cell can become a formula, and records are JSON rather than Python's spelling."""

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        joined = value if isinstance(value, list | tuple) and "serializer" not in field else ()
        if any(isinstance(it, str) and self._join_multivalued in it for it in joined):
            return list(value)  # Once joined, these could not be told apart again.
        return super().serialize_field(field, name, value)

    def _build_row(self, values: Iterable[Any]) -> Iterable[Any]:
        delimiter = self.csv_writer.dialect.delimiter
        for value in super()._build_row(values):
            if isinstance(value, list | tuple | dict):
                value = json.dumps(value, cls=ScrapyJSONEncoder, ensure_ascii=False)
            is_text = not (value is None or isinstance(value, Number))
            yield quote_formula(str(value), delimiter) if is_text else value


class SafeXmlItemExporter(XmlItemExporter):
    """Scrapy writes a dict's keys as tags. A table whose names cannot be tags becomes a list."""

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        return _with_safe_names(super().serialize_field(field, name, value))


def _with_safe_names(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_with_safe_names(entry) for entry in value]
    if not isinstance(value, dict):
        return value
    entries = {name: _with_safe_names(entry) for name, entry in value.items()}
    if all(_XML_NAME.fullmatch(str(name)) for name in entries):
        return entries
    return [{"name": name, "value": entry} for name, entry in entries.items()]
