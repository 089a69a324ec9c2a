import gzip
import os

import pytest

from scrapy_srv.archives import Archive
from scrapy_srv.errors import SrvError
from tests.archives.records import response, write_warc
from tests.crawling import PageSpider, crawl
from tests.servers import Reply, redirect


def test_a_folder_gives_its_pages_in_order_and_no_other_file(tmp_path):
    files = {
        "b.htm": b"<p>b",
        "a.html.gz": gzip.compress(b"<p>a"),
        "broken.html.gz": b"<p>",
        "logo.png": b"\x89PNG",
        "robots.txt": b"User-agent: *",
        "shop/oak stool": b"<!-- Mirrored -->\n<!doctype html>c",
    }
    (tmp_path / "shop").mkdir()
    for name, body in files.items():
        (tmp_path / name).write_bytes(body)
    write_warc(tmp_path / "shop/z.warc.gz", [response("http://other.example/", "<p>d")])
    (tmp_path / "shop/loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.html")
    assert [(it.url, it.text[-1]) for it in Archive(tmp_path, url="http://a.example/x")] == [
        ("http://a.example/x/a.html.gz", "a"),
        ("http://a.example/x/b.htm", "b"),
        ("http://a.example/x/shop/oak%20stool", "c"),
        ("http://other.example/", "d"),
    ]
    with pytest.raises(SrvError, match="no file or folder"):
        list(Archive(tmp_path / "gone"))


@pytest.mark.parametrize("compressed", [False, True])
def test_the_cache_that_scrapy_writes(serve, tmp_path, compressed, caplog):
    routes = {
        "/plain": "<p>é",
        "/zipped": Reply(gzip.compress(b"<p>z"), headers={"Content-Encoding": "gzip"}),
        "/moved": redirect("/gone"),
        "/logo": Reply(b"\x89PNG", "image/png"),
    }
    site = serve(routes)
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": tmp_path, "HTTPCACHE_GZIP": compressed}
    crawl(PageSpider, cache, start_urls=[site.url + path for path in routes])
    pages = {page.url.removeprefix(site.url): page.text for page in Archive(tmp_path)}
    assert pages == {"/plain": "<p>é", "/zipped": "<p>z"}
    for meta in tmp_path.rglob("meta"):
        meta.write_text("__import__('os').abort()")
    assert list(Archive(tmp_path)) == []
    assert caplog.text.count("meta file is damaged") == 5
