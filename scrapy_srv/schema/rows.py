"""Rows of JSON Lines, JSON and CSV files, as people and spreadsheets save them."""

import csv
import gzip
import io
import json
import lzma
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from os import PathLike
from pathlib import Path
from typing import IO, Any

from scrapy_srv.errors import ExamplesError
from scrapy_srv.utils.urls import is_web_url

Row = tuple[str, dict[str, Any]]
"""Where a row is, for messages, and its values."""

KEY_COLUMNS = ("url", "path", "html", "site", "images", "lead_image")
_OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".xz": lzma.open}
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\ufeff\x1a]*")
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]|'*[\t\r\n]")
# What is a formula where a spreadsheet splits a cell at another separator. A bullet is not.
_INNER_FORMULA = r"""(?='*[ "]*(?:[=+@＝＋－＠]|-(?! [^;\t\r\n(|!]{,500}+(?![^;\t\r\n]))))"""
_TOTAL = re.compile(
    r"(?:(?:grand|sub)[ -]?)?(?:total(?:e?s?|t)|totaal|sum(?:me|a)?|gesamt\w*|razem|итого"
    r"|合[計计])(?:\s*[:(].*| \w+)?",
    re.IGNORECASE,
)


class Cells(dict[str, Any]):
    """A row that came from a CSV file, so that every value is text."""


def quote_formula(text: str, delimiter: str = ",") -> str:
    """Put an apostrophe before text that a spreadsheet would run. Reading takes it off again.

    Quotes do not hold a cell together for a spreadsheet that expects another delimiter.
    """
    quoted = re.sub(f"({_other_separators(delimiter)}){_INNER_FORMULA}", r"\1'", text)
    return f"'{quoted}" if _FORMULA.match(text) else quoted


def _other_separators(delimiter: str) -> str:
    return r"[;\t\r\n]" if delimiter == "," else r"[,;\t\r\n]"


def read_rows(
    path: str | PathLike[str], *, encoding: str = "utf-8", key_column: str = "url"
) -> Iterator[Row]:
    """A CSV file's header is its first row with a column named `key_column`, path or html."""
    path = Path(path)
    text = _read_text(path, encoding).removeprefix("\ufeff")
    is_json = {".json", ".jsonl", ".jl"} & set(path.suffixes) or re.match(r'[\s\[]*\{\s*"', text)
    return _json_rows(text, path) if is_json else _csv_rows(text, path, key_column)


def _read_text(path: Path, encoding: str) -> str:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding=encoding) as file:
            return str(file.read())
    except UnicodeError as error:
        raise ExamplesError(
            f"{path} is not {encoding} text ({error}). Save it as UTF-8, or name its "
            "encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from error
    except (OSError, EOFError, LookupError, lzma.LZMAError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise ExamplesError(f"Cannot read {path}: {reason}") from error


def _json_rows(text: str, path: Path) -> Iterator[Row]:
    """One object after another: a line each, indented over many lines, or in an array."""
    decoder = json.JSONDecoder()
    line, counted, end = 1, 0, 0
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        where = f"{path}, line {line}"
        try:
            row, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise ExamplesError(f"{where}: not valid JSON: {error}") from error
        if not isinstance(row, dict):
            raise ExamplesError(f"{where}: expected a JSON object, found {row!r:.40}")
        yield where, row


def column_named(name: str, columns: Collection[str]) -> str:
    """The one column that a user means by a name, whatever its case and spacing, or the name."""

    def key(text: str) -> str:
        return re.sub(r"[\s_-]+", "_", text.casefold())

    alike = [column for column in columns if key(column) == key(name)]
    return alike[0] if len(alike) == 1 else name


def _csv_rows(text: str, path: Path, key_column: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # A cell may hold a whole page.
    lines = io.StringIO(text.rstrip("\x1a")).readlines()
    skipped, delimiter = _find_header(lines, path, key_column)
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    where = f"{path}, line {skipped + 1}"
    try:
        header = _column_names(next(reader))
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise ExamplesError(f"{where}: two columns are named {repeated[0]!r}")
        while True:
            where = f"{path}, line {skipped + reader.line_num + 1}"
            if (cells := next(reader, None)) is None:
                return
            texts = [_cell_text(cell, delimiter) for cell in cells]
            if any(texts) and _column_names(cells) != header and not _is_total(header, texts):
                yield where, _named_cells(header, texts, where)
    except csv.Error as error:
        raise ExamplesError(f"{where}: a quote is misplaced or never closed: {error}") from error


def _find_header(lines: list[str], path: Path, key_column: str) -> tuple[int, str]:
    """The number of title lines above the header, and the separator that the header uses."""
    for number, line in enumerate(lines[:50]):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if len(cells) > 1 and {key_column, "path", "html"} & set(_column_names(cells)):
                return number, delimiter
    raise ExamplesError(
        f"{path} is neither JSON Lines nor a CSV file whose header has a {key_column} or path "
        "column and a column for each field."
    )


def _column_names(cells: Collection[str]) -> list[str]:
    names = [_cell_text(cell) for cell in cells]
    keys = [re.sub(r"[ -]", "_", name.lower()) for name in names]
    return [key if key in KEY_COLUMNS else name for name, key in zip(names, keys, strict=True)]


def _is_total(header: list[str], cells: list[str]) -> bool:
    """Whether a row sums up the others: it starts with such a word, and names no page."""
    label = next(filter(None, cells))
    pages = [text for name, text in zip(header, cells, strict=False) if name in ("path", "html")]
    names_page = any(map(is_web_url, cells)) or any(text not in ("", label) for text in pages)
    return bool(_TOTAL.fullmatch(label)) and not names_page


def _named_cells(header: list[str], cells: list[str], where: str) -> Cells:
    row = Cells()
    for number, text in enumerate(cells):
        if not text:
            continue
        if number >= len(header) or not header[number]:
            raise ExamplesError(
                f"{where}: {text!r:.40} is in column {number + 1}, which has no name. "
                "Name the column, or put quotes around a cell that holds the separator."
            )
        row[header[number]] = text
    return row


def _cell_text(cell: str, delimiter: str = ",") -> str:
    """The cell without the marks that keep a spreadsheet from reading text as something else."""
    cell = cell.strip()
    if literal := re.fullmatch(r'="([^"]*)"', cell):
        return literal[1]
    cell = re.sub(f"({_other_separators(delimiter)})'{_INNER_FORMULA}", r"\1", cell)
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
