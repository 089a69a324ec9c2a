"""Reading an existing spider's feed as examples: each item becomes the label of its page."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scrapy_srv.errors import ExamplesError
from scrapy_srv.page.scripts import parse_whole
from scrapy_srv.schema.files import RawExample
from scrapy_srv.schema.rows import Cells, Row, column_named
from scrapy_srv.utils.urls import is_web_url

_PIPELINE_OUTPUT = frozenset({"images", "files", "file_urls"})


@dataclass
class FeedReader:
    url_field: str = "url"
    html_field: str = "html"
    images_field: str = "image_urls"
    fields: Sequence[str] = ()
    """The item fields to take. By default, all that a page could show."""
    lists: Mapping[str, str] = field(default_factory=dict)
    """The separator of each CSV column that holds a list."""
    records: str | None = None
    """The name of the field that a page's several items become."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How often each reason to leave something out came up."""

    def examples(self, rows: Iterable[Row]) -> list[RawExample]:
        by_url: dict[str, list[RawExample]] = {}
        for where, item in rows:
            example = self._example(where, item)
            by_url.setdefault(example["url"], []).append(example)
        examples = [merged for same in by_url.values() if (merged := self._merge(same))]
        named = {name for same in by_url.values() for example in same for name in example["fields"]}
        if unknown := set(self.fields) - named:
            raise ExamplesError(f"--field {min(unknown)}: no item of the feed has that field.")
        if not examples:
            reasons = "".join(f" Left out: {reason}." for reason in self.left_out)
            raise ExamplesError(f"The feed has no item to import.{reasons}")
        return examples

    def _example(self, where: str, item: dict[str, Any]) -> RawExample:
        if isinstance(item, Cells):
            item = self._split_cells(item)
        url = item.get(self.url_field)
        url = url[0] if isinstance(url, list) and len(url) == 1 else url  # An item loader's output.
        if not isinstance(url, str) or not is_web_url(url):
            raise ExamplesError(
                f'{where}: "{self.url_field}" does not hold the URL of the item\'s page. '
                f"Name the field that does with --url-field. The item has: {', '.join(item)}."
            )
        example: RawExample = {"url": url, "fields": self._labels(item)}
        if isinstance(item.get(self.html_field), str):
            example["html"] = item[self.html_field]
        if isinstance(item.get(self.images_field), list):
            example["images"] = item[self.images_field]
        return example

    def _split_cells(self, cells: Cells) -> dict[str, Any]:
        """A spreadsheet's user may have retyped `image_urls` as `Image URLs`."""
        known = {column_named(name, cells): name for name in (self.url_field, self.images_field)}
        named = {known.get(column, column): text for column, text in cells.items()}
        separators = {self.images_field: ","} | {
            column_named(name, named): separator for name, separator in self.lists.items()
        }
        return {name: _cell_value(text, separators.get(name)) for name, text in named.items()}

    def _labels(self, item: dict[str, Any]) -> dict[str, Any]:
        reserved = {self.url_field, self.html_field, self.images_field, *_PIPELINE_OUTPUT}
        labels = {}
        for name, value in item.items():
            if name not in self.fields and (self.fields or name in reserved or name[:1] == "_"):
                continue
            if _is_label(value):
                labels[name] = _tidy(value)
            else:
                self.left_out[f'values of "{name}" that nest lists or dicts'] += 1
        return labels

    def _merge(self, same: list[RawExample]) -> RawExample | None:
        if self.records:
            records = [example["fields"] for example in same]
            if not _is_label(records):
                raise ExamplesError("A record's parts cannot be lists. Choose others with --field.")
            page = {key: same[0][key] for key in ("url", "html") if key in same[0]}
            return page | {"fields": {self.records: records}}
        if any(example["fields"] != same[0]["fields"] for example in same):
            self.left_out["pages with several items (--records NAME makes them records)"] += 1
            return None
        return same[0]


def _cell_value(text: str, separator: str | None) -> Any:
    """The CSV exporter writes tables, records and some lists as JSON."""
    if text.startswith(("{", '["', "[{")) and (parsed := parse_whole(text)):
        return parsed
    return text.split(separator) if separator else text


def spread(examples: list[RawExample], count: int) -> list[RawExample]:
    """At most `count` examples, from all through the feed, since its start is one aisle."""
    count = min(count, len(examples))
    return [examples[index * len(examples) // count] for index in range(count)]


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | int | float | None)


def _is_label(value: object) -> bool:
    if isinstance(value, dict):
        return all(map(_is_scalar, value.values()))
    if not isinstance(value, list):
        return _is_scalar(value)
    records = (isinstance(entry, dict) and all(map(_is_scalar, entry.values())) for entry in value)
    return all(map(_is_scalar, value)) or all(records)


def _tidy(value: Any) -> Any:
    """Selectors return stray white space, and an empty string for what a page lacks."""
    if isinstance(value, list):
        return [tidy for entry in value if (tidy := _tidy(entry)) is not None]
    if isinstance(value, dict):
        return {name: _tidy(part) for name, part in value.items()}
    return " ".join(value.split()) or None if isinstance(value, str) else value
