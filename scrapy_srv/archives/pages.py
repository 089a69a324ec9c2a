"""A page as an archive gives it, and the way there from a saved HTTP response."""

import io
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple, TypeAlias

from scrapy.http import TextResponse
from urllib3 import HTTPResponse
from urllib3.exceptions import HTTPError

from scrapy_srv.page import Page
from scrapy_srv.page.document import MAX_BYTES

HEAD_BYTES = 2**16
"""The most that headers may take, and what is read of a file to tell its type."""

_HTML_TYPE = re.compile(r"\s*(?:text/html|application/xhtml\+xml)", re.IGNORECASE)
_JSON_TYPE = re.compile(r"\s*\w+/(?:[\w.-]+\+)?json\b", re.IGNORECASE)
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<\?xml[^>]*>|<!--.*?-->)*+<(?:!doctype\s+html|html|head|body)\b",
    re.IGNORECASE | re.DOTALL,
)


class ArchivedPage(NamedTuple):
    """It is decoded only by `parse`, so it is cheap to send to another process."""

    url: str
    body: bytes | str
    content_type: str | None = None
    time: datetime | None = None

    @property
    def text(self) -> str:
        if isinstance(self.body, str):
            return self.body
        headers = {"Content-Type": self.content_type or ""}
        return TextResponse("", headers=headers, body=self.body).text

    def parse(self, *, json: bool = True) -> Page:
        """What `Model.extract` takes. Raises PageError past the limits."""
        return Page.of(self.text, self.url, self.time, json=json)


class Damage(NamedTuple):
    """A record or a file that had to be skipped."""

    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"

    @classmethod
    def too_large(cls, place: str) -> "Damage":
        return cls(place, f"the page is past the limit of {MAX_BYTES:,} bytes")


Entry: TypeAlias = ArchivedPage | Damage
Headers: TypeAlias = Mapping[str, str]
"""Their names are in lower case."""


def read_headers(raw: bytes) -> Headers:
    lines = (line.partition(":") for line in raw.decode(errors="replace").split("\n"))
    return {name.strip().lower(): value.strip() for name, colon, value in lines if colon}


def is_page(content_type: str | None, start: bytes, json: bool) -> bool:
    if json and _JSON_TYPE.match(content_type or ""):
        return True
    return bool(_HTML_TYPE.match(content_type) if content_type else _HTML_START.match(start))


def from_response(url: str, headers: Headers, body: bytes, time: datetime | None) -> Entry:
    """The page in a body that is still in its `Content-Encoding`, unless the archiver undid it."""
    if (encoding := headers.get("content-encoding")) and not _is_decoded(body):
        encoded = HTTPResponse(
            io.BytesIO(body), {"content-encoding": encoding}, preload_content=False
        )
        try:
            decoded = encoded.read(MAX_BYTES + 1)
        except HTTPError:
            decoded = b""
        if not decoded or (decoded == body and encoding.lower() != "identity"):
            return Damage(url, f"the body cannot be decoded as {encoding:.40}")
        body = decoded
    if len(body) > MAX_BYTES:
        return Damage.too_large(url)
    with suppress(KeyError, ValueError, OverflowError):
        time = parsedate_to_datetime(headers["date"])
    return ArchivedPage(url, body, headers.get("content-type"), time)


def _is_decoded(body: bytes) -> bool:
    return bool(_HTML_START.match(body)) or body.startswith((b'{"', b"[{"))
