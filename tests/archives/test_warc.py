import gzip
import io
import random
import tracemalloc
import zlib

import brotli
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapy_srv.archives import Archive, ArchivedPage, Damage
from scrapy_srv.archives.warc import read_warc
from scrapy_srv.page.document import MAX_BYTES
from tests.archives.records import record, response, write_warc

HTML = "Content-Type: text/html"
PAGES = {
    f"http://a.example/{n}": f"<html><p>{random.Random(n).randbytes(300).hex()}" for n in range(6)
}
RECORDS = [response(*page) for page in PAGES.items()]


def read(data, compressed=False):
    entries = list(read_warc(io.BytesIO(data), "a.warc", compressed=compressed))
    pages = {it.url: it.text for it in entries if isinstance(it, ArchivedPage)}
    return pages, [it.reason for it in entries if isinstance(it, Damage)]


def test_plain_and_both_ways_of_compressing():
    assert read(b"".join(RECORDS)) == (PAGES, [])
    assert read(gzip.compress(b"".join(RECORDS)), True) == (PAGES, [])
    assert read(b"".join(map(gzip.compress, RECORDS)), True) == (PAGES, [])
    assert read(b"", True) == ({}, [])


def test_only_pages_that_were_fetched_are_given():
    others = [
        record("", b"software: wget", "warcinfo"),
        record("u", b"GET / HTTP/1.1\r\n\r\n", "request"),
        record("u", b"HTTP/1.1 200 OK\r\n\r\n", "revisit"),
        response("u", "<html>Gone", status=404),
        response("u", RECORDS[0], "Content-Type: application/warc"),
        response("u", bytes(MAX_BYTES * 2), "Content-Type: video/mp4"),
        record("saved", b"<p>Kept", "resource", f"{HTML}\r\n"),
        response("untyped", "<!DOCTYPE html>Kept", "Server: old"),
    ]
    assert read(b"".join(others)) == ({"saved": "<p>Kept", "untyped": "<!DOCTYPE html>Kept"}, [])


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ("<html>é.".encode("cp1252"), HTML),
        ("<html>é.".encode("utf-16-le"), f"{HTML}; charset=utf-16le"),
        (b"3\r\n<ht\r\n6;x\r\nml>\xc3\xa9.\r\n0\r\n\r\n", f"{HTML}\r\nTransfer-Encoding: chunked"),
        ("<html>é.", f"{HTML}\r\nTransfer-Encoding: chunked\r\nContent-Encoding: gzip"),
        (gzip.compress("<html>é.".encode(), mtime=0), f"{HTML}\r\ncontent-encoding: GZIP"),
        (zlib.compress("<html>é.".encode()), f"{HTML}\r\nContent-Encoding: deflate"),
        (brotli.compress("<html>é.".encode()), f"{HTML}\r\nContent-Encoding: br"),
    ],
)
def test_a_body_is_decoded(body, headers):
    assert read(response("u", body, headers)) == ({"u": "<html>é."}, [])


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (b"junk\r\n" * 9, "no WARC record"),
        (RECORDS[0][:-200], "cut short"),
        (RECORDS[0].replace(b"Length: ", b"Length: x"), "no length"),
        (RECORDS[0].replace(b"Length: ", b"Length: 9"), "cut short"),
        (RECORDS[0].replace(b"Length: ", b"Length: 99999999"), "past the limit"),
        (response("u", "<p>", more="WARC-Truncated: length\r\n"), "only a part"),
        (response("u", "9\r\n<p>", f"{HTML}\r\nTransfer-Encoding: chunked"), "only a part"),
        (response("u", b"\0\1\2", f"{HTML}\r\nContent-Encoding: gzip"), "cannot be decoded"),
        (response("u", b"\0\1\2", f"{HTML}\r\nContent-Encoding: new"), "cannot be decoded"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_record_costs_only_itself(bad, reason):
    pages, [damage] = read(b"".join([*RECORDS[:3], bad, *RECORDS[3:]]))
    assert (pages, reason in damage) == (PAGES, True)


@settings(max_examples=300)
@given(st.booleans(), st.integers(0, 5), st.floats(0, 1), st.integers(0, 900), st.binary())
def test_any_damage_spares_the_other_records(compressed, number, where, lost, added):
    parts = [gzip.compress(it, mtime=0) if compressed else it for it in RECORDS]
    at = int(where * len(parts[number]))
    parts[number] = parts[number][:at] + added + parts[number][at + lost :]
    pages, damage = read(b"".join(parts), compressed)
    others = {url: html for url, html in PAGES.items() if not url.endswith(str(number))}
    assert others.items() <= pages.items()
    if compressed and parts[number]:
        assert pages == PAGES or (pages == others and damage)


def test_memory_is_bounded_for_a_long_file_and_for_a_body_that_inflates(tmp_path, caplog):
    bomb = response("bomb", gzip.compress(bytes(10**8), 1), f"{HTML}\r\nContent-Encoding: gzip")
    page = gzip.compress(response("u", "<p>" * 300_000), 1)
    (path := tmp_path / "a.warc.gz").write_bytes(page * 120 + gzip.compress(bomb))
    tracemalloc.start()
    count = sum(1 for _ in Archive(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < 5 * MAX_BYTES) == (120, True)
    assert "bomb: the page is past the limit" in caplog.text


def test_a_page_knows_when_it_was_fetched(tmp_path):
    dated = response("b", "<p>", f"{HTML}\r\nDate: Tue, 02 Jan 2001 03:04:05 GMT")
    archive = Archive(write_warc(tmp_path / "a.warc", [RECORDS[0], dated]))
    assert [page.parse().time.year for page in archive] == [2024, 2001]
    assert archive.bytes_read == archive.size
