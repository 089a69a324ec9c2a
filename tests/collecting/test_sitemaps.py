import gzip

import pytest

from scrapy_srv.collecting.scope import Scope
from scrapy_srv.collecting.sitemaps import Sitemap, read_sitemap

URL = "https://shop.example/maps/all.xml"
URLSET = b"""
<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="images">
<url><loc> https://shop.example/a?x=1&amp;y=2 </loc><i:image><i:loc>/a.jpg</i:loc></i:image></url>
<url><loc>/b</loc></url><url><loc>http://[</loc></url><url/><url><loc>c</loc></url></urlset>"""
PAGES = [f"https://shop.example/{path}" for path in ("a?x=1&y=2", "b", "maps/c")]


@pytest.mark.parametrize("body", [URLSET, URLSET[:-9], gzip.compress(URLSET)[:-8]])
def test_pages_relative_ones_too_even_if_the_file_is_cut_short(body):
    assert read_sitemap(body, URL) == Sitemap(PAGES)


@pytest.mark.parametrize(
    "body",
    [
        b"<sitemapindex><sitemap><loc>/1.xml</loc></sitemap></sitemapindex>",
        b"User-agent: *\r\nSITEMAP: /1.xml\r\n",
    ],
)
def test_further_sitemaps(body):
    assert read_sitemap(body, URL) == Sitemap([], ["https://shop.example/1.xml"])


def test_a_sitemap_of_plain_text():
    assert read_sitemap("\n".join(PAGES).encode(), URL) == Sitemap(PAGES)


@pytest.mark.parametrize("body", [b"", b"<", b"\x1f\x8bno", b"<html><p>Not found"])
def test_anything_else_lists_nothing(body):
    assert read_sitemap(body, URL) == Sitemap()


@pytest.mark.parametrize("start", ["https://bücher.example/", "https://xn--bcher-kva.example:443"])
def test_a_site_is_the_same_in_either_spelling(start):
    scope = Scope.of(start, (), (), ())
    assert scope.may_fetch("https://xn--bcher-kva.example/a")
    assert scope.may_fetch("https://www.BÜCHER.example/a")
    assert scope.domains == ["xn--bcher-kva.example"]
