"""Reading and writing files of examples."""

import json
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from w3lib.encoding import html_to_unicode

from scrapy_srv.errors import ExamplesError
from scrapy_srv.page.scripts import parse_whole
from scrapy_srv.schema.labels import json_text
from scrapy_srv.schema.rows import KEY_COLUMNS, Cells, column_named, read_rows
from scrapy_srv.utils.files import replacing
from scrapy_srv.utils.urls import clean_url, is_web_url

RawExample = dict[str, Any]

FORMAT = 1
_FORMAT_KEY = "srv_format"
_TYPES: dict[str, tuple[type, str]] = {
    **dict.fromkeys(["url", "path", "html", "site", "lead_image", "time"], (str, "a string")),
    **dict.fromkeys(["fields", "positions"], (dict, "an object")),
    "images": (list, "a list of URLs"),
    _FORMAT_KEY: (int, "a whole number"),
}


def read_examples(
    path: str | PathLike[str], *, encoding: str = "utf-8", lists: Mapping[str, str] | None = None
) -> list[RawExample]:
    """The examples of a JSON Lines or CSV file. Those with neither `html` nor `path` lack `html`.

    `lists` maps each CSV column that holds a list to the separator between its values.
    """
    examples = []
    for where, row in read_rows(path, encoding=encoding):
        try:
            example = _from_cells(row, lists or {}) if isinstance(row, Cells) else row
            _check(example)
            examples.append(_with_page(example, Path(path).parent))
        except ExamplesError as error:
            raise ExamplesError(f"{where}: {error}") from error
    if not examples:
        raise ExamplesError(f"{path} holds no examples.")
    return examples


def write_examples(examples: Iterable[Mapping[str, Any]], path: str | PathLike[str]) -> None:
    """Write JSON Lines. A failure leaves the file as it was."""
    with replacing(path) as file:
        for example in examples:
            line = json.dumps({**example, _FORMAT_KEY: FORMAT}, ensure_ascii=False) + "\n"
            file.write(line.encode(errors="backslashreplace"))


def read_page(path: Path) -> str:
    """A saved page, decoded by the charset that it declares, or else as UTF-8."""
    try:
        return html_to_unicode(None, path.read_bytes())[1]
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ExamplesError(f"cannot read the saved page {path}: {reason}") from error


def _from_cells(cells: Cells, lists: Mapping[str, str]) -> RawExample:
    lists = {column_named(name, cells): separator for name, separator in lists.items()}
    example = {name: text for name, text in cells.items() if name in KEY_COLUMNS}
    if "images" in example:
        example["images"] = _split(example["images"], None)
    example["fields"] = {
        name: _split(text, lists[name]) if name in lists else _table(text)
        for name, text in cells.items()
        if name not in KEY_COLUMNS
    }
    return example


def _table(cell: str) -> Any:
    """A cell's text, or the names and values of the JSON object that it holds."""
    return parse_whole(cell) or cell if cell.startswith("{") else cell


def _split(cell: str, separator: str | None) -> list[Any]:
    """The values of a cell that holds a JSON array, or text with separators."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return [value.strip() for value in cell.split(separator) if value.strip()]
    try:
        return list(json.loads(cell))
    except (ValueError, RecursionError) as error:
        raise ExamplesError(f"{cell!r:.40} is not a valid JSON array: {error}") from error


def _check(example: RawExample) -> None:
    for key, (kind, wanted) in _TYPES.items():
        if not isinstance(example.get(key), kind | None):
            raise ExamplesError(f'"{key}" must be {wanted}, not {example[key]!r:.40}')
    if (version := example.pop(_FORMAT_KEY, None) or FORMAT) > FORMAT:
        raise ExamplesError(
            f"this example has format {version}, and this release reads up to {FORMAT}. "
            "Upgrade scrapy-srv."
        )


def _with_page(example: RawExample, folder: Path) -> RawExample:
    url = example["url"] = (example.get("url") or "").strip()
    if example.get("html") is None and example.get("json") is not None:
        example["html"] = json_text(example.pop("json"), url)
    if example.get("html") is not None:
        return example
    example.pop("html", None)
    if saved := example.pop("path", None):
        path = folder / saved.replace("\\", "/")
        return example | {"html": read_page(path), "url": url or path.absolute().as_uri()}
    if not is_web_url(url):
        found = f", not {clean_url(url)!r:.60}" if url else ""
        raise ExamplesError(f'an example needs "html", "json", "path" or an http(s) "url"{found}')
    return example
