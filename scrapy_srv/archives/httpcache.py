"""The entries of Scrapy's HTTP cache on the file system. Their pickles are never opened."""

import ast
import gzip
import zlib
from datetime import UTC, datetime
from pathlib import Path

from scrapy_srv.archives.pages import (
    HEAD_BYTES,
    Damage,
    Entry,
    from_response,
    is_page,
    read_headers,
)
from scrapy_srv.page.document import MAX_BYTES

MARK = "pickled_meta"
"""The file by which Scrapy itself knows an entry's folder."""


def read_entry(folder: Path, json: bool) -> Entry | None:
    """The entry's page, or None if it is a failure, a redirect or another type of file."""
    try:
        with (folder / "meta").open("rb") as file:
            open_file = gzip.open if file.read(2) == b"\x1f\x8b" else open

        def read(name: str, limit: int) -> bytes:
            with open_file(folder / name, "rb") as file:
                return file.read(limit)

        meta = ast.literal_eval(read("meta", HEAD_BYTES).decode())
        url, time = str(meta["response_url"]), datetime.fromtimestamp(meta["timestamp"], UTC)
        if not 200 <= meta["status"] <= 203:
            return None
        headers = read_headers(read("response_headers", HEAD_BYTES))
        body = read("response_body", MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        return Damage(str(folder), f"the cache entry cannot be read: {error}")
    except (ArithmeticError, LookupError, RecursionError, SyntaxError, TypeError, ValueError):
        return Damage(str(folder), "the cache entry's meta file is damaged")
    is_wanted = is_page(headers.get("content-type"), body, json)
    return from_response(url, headers, body, time) if is_wanted else None
