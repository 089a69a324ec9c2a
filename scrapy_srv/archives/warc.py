"""The pages of a WARC file. The WARC libraries stop at the first damage, and this reads on."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import BinaryIO

from scrapy_srv.archives.pages import (
    HEAD_BYTES,
    Damage,
    Entry,
    Headers,
    from_response,
    is_page,
    read_headers,
)
from scrapy_srv.page.document import MAX_BYTES

_BLOCK = 2**16
_GZIP_MEMBER = re.compile(rb"\x1f\x8b\x08[\x00\x04\x08]")
_RECORD = re.compile(rb"WARC/[01]\.\d\d?\r?\n")
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_SUCCESS = re.compile(rb"HTTP/\S+ +20[0-3]\b")
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([\da-fA-F]{1,8})[ \t]*(?:;[^\r\n]*)?\r?\n")
_OVERLAP = 16
"""The bytes kept between two blocks, so that a mark which spans them is found."""


def read_warc(
    file: BinaryIO, name: str, *, compressed: bool, json: bool = False
) -> Iterator[Entry]:
    """Each page that was fetched with success. A damaged stretch gives one `Damage`."""
    stream = _Stream(file, compressed)
    number, is_lost = 0, False
    while True:
        is_there, passed_junk = stream.seek_record()
        if (passed_junk or stream.is_broken) and not is_lost:
            is_lost = True
            yield Damage(f"{name}, after record {number}", "these bytes are no WARC record")
        if not is_there:
            if stream.resume():
                continue
            return
        number += 1
        entry, is_whole = _read_record(stream, f"{name}, record {number}", json)
        is_lost = not is_whole
        if entry:
            yield entry


class _Stream:
    """A file's plain bytes. They end early where compression is broken, until `resume`."""

    def __init__(self, file: BinaryIO, compressed: bool) -> None:
        self.buffer = bytearray()
        self._file = file
        self._blocks = self._inflated() if compressed else iter(lambda: file.read(_BLOCK), b"")
        self._broken_at: int | None = None

    @property
    def is_broken(self) -> bool:
        return self._broken_at is not None and len(self.buffer) <= _OVERLAP

    def fill(self, size: int) -> bool:
        while len(self.buffer) < size:
            if (block := next(self._blocks, None)) is None:
                return False
            self.buffer += block
        return True

    def seek_record(self) -> tuple[bool, bool]:
        """Drop all before the next record. Say whether there is one, and whether that lost any."""
        passed_junk = False
        while not (found := _RECORD.search(self.buffer)):
            passed_junk |= bool(self.buffer[:-_OVERLAP].strip())
            del self.buffer[:-_OVERLAP]
            if not self.fill(len(self.buffer) + 1):
                return False, passed_junk or bool(self.buffer.strip())
        passed_junk |= bool(self.buffer[: found.start()].strip())
        del self.buffer[: found.start()]
        return True, passed_junk

    def resume(self) -> bool:
        """Go on from the first gzip member after a broken one."""
        if self._broken_at is None:
            return False
        at, self._broken_at = self._broken_at + 1, None
        self.buffer.clear()
        while len(block := self._read_at(at)) > _OVERLAP:
            if found := _GZIP_MEMBER.search(block):
                self._file.seek(at + found.start())
                self._blocks = self._inflated()
                return True
            at += len(block) - _OVERLAP
        return False

    def _read_at(self, offset: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(_BLOCK)

    def _inflated(self) -> Iterator[bytes]:
        data = b""
        while data := data or self._file.read(_BLOCK):
            start, inflater = self._file.tell() - len(data), zlib.decompressobj(wbits=31)
            with suppress(zlib.error):
                while True:
                    yield (block := inflater.decompress(data, 4 * _BLOCK))
                    if inflater.eof:
                        break
                    data = inflater.unconsumed_tail or self._file.read(_BLOCK)
                    if not (data or block):
                        break
                    if not block:  # Nothing that inflates was in these bytes.
                        start = max(start, self._file.tell() - 3 * _BLOCK)
            if not inflater.eof:
                self._broken_at = start
                return
            data = inflater.unused_data


def _read_record(stream: _Stream, place: str, json: bool) -> tuple[Entry | None, bool]:
    """What the record at the start of the buffer gives, and whether its end was found."""
    buffer = stream.buffer
    stream.fill(HEAD_BYTES)
    following = _RECORD.search(buffer, 1, HEAD_BYTES)
    gap = _BLANK_LINE.search(buffer, 0, following.start() if following else HEAD_BYTES)
    start = gap.end() if gap else 0
    headers = read_headers(bytes(buffer[:start]))
    length = headers.get("content-length", "")
    if not re.fullmatch(r"[0-9]{1,18}", length):
        del buffer[0]
        return Damage(place, "the record has no length"), False
    end = start + int(length)
    if end > MAX_BYTES + 2 * HEAD_BYTES:  # Its length may be wrong, so the next is searched for.
        entry = _entry(headers, bytes(buffer[start:HEAD_BYTES]), json)
        del buffer[:start]
        return entry and Damage.too_large(place), False
    stream.fill(end + _OVERLAP)
    if not _ends_at(buffer, start, end):
        del buffer[:start]
        return Damage(place, "the record is cut short, or its length is wrong"), False
    block = bytes(buffer[start:end])
    del buffer[:end]
    return _entry(headers, block, json), True


def _ends_at(buffer: bytearray, start: int, end: int) -> bool:
    """A block that lost bytes may end at a blank line of a later record, by chance."""
    if not (gap := _BLANK_LINE.match(buffer, end)):
        return len(buffer) == end
    is_followed = gap.end() == len(buffer) or _RECORD.match(buffer, gap.end())
    return bool(is_followed or not _RECORD.search(buffer, start, end))


def _entry(record: Headers, block: bytes, json: bool) -> Entry | None:
    url = record.get("warc-target-uri", "").strip("<>")
    if record.get("warc-type") == "resource":
        headers: Headers = {"content-type": record.get("content-type", "")}
    elif record.get("warc-type") == "response" and _SUCCESS.match(block):
        if not (gap := _BLANK_LINE.search(block, 0, HEAD_BYTES)):
            return Damage(url, "the response's headers have no end")
        headers, block = read_headers(block[: gap.start()]), block[gap.end() :]
    else:
        return None
    chunked = "chunked" in headers.get("transfer-encoding", "").lower()
    body = _unchunked(block) if chunked and _CHUNK_SIZE.match(block) else block
    if not is_page(headers.get("content-type"), body or b"", json):
        return None
    if body is None or "warc-truncated" in record:
        return Damage(url, "only a part of the page was saved")
    return from_response(url, headers, body, _time(record.get("warc-date", "")))


def _unchunked(body: bytes) -> bytes | None:
    chunks: list[bytes] = []
    at = 0
    while line := _CHUNK_SIZE.match(body, at):
        if not (size := int(line[1], 16)):
            return b"".join(chunks)
        at = line.end() + size
        chunks.append(body[line.end() : at])
    return None


def _time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None
