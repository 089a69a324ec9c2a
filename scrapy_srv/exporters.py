"""A CSV exporter for text that strangers wrote."""

import json
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

from scrapy.exporters import CsvItemExporter
from scrapy.utils.serialize import ScrapyJSONEncoder

from scrapy_srv.schema.rows import quote_formula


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
