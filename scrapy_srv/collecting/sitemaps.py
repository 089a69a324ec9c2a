"""What a sitemap, an index of sitemaps or a robots.txt file lists."""

import gzip
import io
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urljoin

from lxml import etree

MAX_BYTES = 50 * 2**20
"""The protocol's own limit. The rest of a longer sitemap is not read."""

_DIRECTIVE = re.compile(r"^[ \t]*sitemap[ \t]*:[ \t]*(\S+)", re.IGNORECASE | re.MULTILINE)
_URL_LINE = re.compile(r"^[ \t]*(https?://\S+)", re.MULTILINE)


@dataclass
class Sitemap:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)


def read_sitemap(body: bytes, url: str) -> Sitemap:
    """The absolute URLs in XML or text, compressed or not. A damaged file gives what it can."""
    body = _decompressed(body)[:MAX_BYTES].removeprefix(b"\xef\xbb\xbf").lstrip()
    if not body.startswith(b"<"):
        text = body.decode(errors="replace")
        return Sitemap(_URL_LINE.findall(text), _absolute(_DIRECTIVE.findall(text), url))
    found: dict[str, list[str]] = {"url": [], "sitemap": []}
    entries = etree.iterparse(
        io.BytesIO(body), tag=["{*}url", "{*}sitemap"], recover=True, resolve_entities=False
    )
    with suppress(etree.XMLSyntaxError):
        for _, entry in entries:
            if location := entry.findtext("{*}loc", "").strip():
                found[entry.tag.rpartition("}")[2]].append(location)
            entry.clear()
    return Sitemap(_absolute(found["url"], url), _absolute(found["sitemap"], url))


def _decompressed(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    plain = bytearray()
    with suppress(OSError, EOFError, zlib.error), gzip.open(io.BytesIO(body)) as file:
        while len(plain) < MAX_BYTES and (chunk := file.read1(2**16)):
            plain += chunk
    return bytes(plain)


def _absolute(references: list[str], base: str) -> list[str]:
    urls = []
    for reference in references:
        with suppress(ValueError):
            urls.append(urljoin(base, reference))
    return urls
