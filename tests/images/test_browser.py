"""Real boxes from real Chromium, on pages where only the style sheet tells a photo from an icon."""

import io
import json
import shutil

import pytest
from PIL import Image

from scrapy_srv.images.explanation import explain
from tests.crawling import run_scrapy
from tests.images.pages import builtin, kept, page_of, story
from tests.labeling.driving import FLAGS
from tests.servers import Reply, Server

pytest.importorskip("scrapy_playwright")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")

SPIDER = """
import scrapy
from scrapy_srv.images.browser import record_boxes

class Rendering(scrapy.Spider):
    name = "rendering"

    async def start(self):
        for url in self.urls.split():
            meta = {"playwright": True, "playwright_page_methods": [record_boxes()]}
            yield scrapy.Request(url, meta=meta)

    def parse(self, response):
        yield {"url": response.url, "html": response.text}
"""
STYLES = {
    "first": ".a {width: 760px} .b {width: 24px}",
    "second": ".a {width: 24px} .b {width: 760px}",
    "unsized": "",
}


def markup(style, folder):
    a, b = (f'<figure><img class="{n}" src="/{folder}/{n}.jpg" alt=""></figure>' for n in "ab")
    return story(a, b, head=f'<link rel="stylesheet" href="/{style}.css">')


@pytest.fixture(scope="module")
def items(tmp_path_factory):
    """Each style sheet with images that load, and with images that do not."""
    photo = io.BytesIO()
    Image.new("RGB", (900, 600)).save(photo, "JPEG")
    pages = {f"/{s}/{folder}": markup(s, folder) for s in STYLES for folder in ("media", "gone")}
    routes = {f"/{s}.css": Reply(css, content_type="text/css") for s, css in STYLES.items()}
    routes |= {f"/media/{n}.jpg": Reply(photo.getvalue(), content_type="image/jpeg") for n in "ab"}
    settings = {
        "ADDONS": {"scrapy_srv.Addon": 500},
        "SRV_MODEL": "builtin:images",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": shutil.which("chromium"), "args": FLAGS},
    }
    options = [f"-s{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in settings.items()]
    folder = tmp_path_factory.mktemp("rendering")
    (folder / "spider.py").write_text(SPIDER)
    with Server(pages | routes) as server:
        urls = " ".join(server.url + path for path in pages)
        run_scrapy("runspider", "spider.py", f"-aurls={urls}", "-oout.json", *options, cwd=folder)
    found = json.loads((folder / "out.json").read_text())
    return {item["url"].removeprefix(server.url): item for item in found}


def names(item):
    return [url.rpartition("/")[2] for url in item["image_urls"]]


def test_markup_alone_cannot_tell_them_apart():
    assert kept(builtin(), page_of(markup("first", "media"))) == ["/media/a.jpg", "/media/b.jpg"]


@pytest.mark.parametrize("folder", ["media", "gone"])
def test_style_sheet_decides(items, folder):
    assert names(items[f"/first/{folder}"]) == ["a.jpg"]
    assert names(items[f"/second/{folder}"]) == ["b.jpg"]


def test_image_that_did_not_load_is_not_taken_for_an_icon(items):
    assert names(items["/unsized/gone"]) == ["a.jpg", "b.jpg"]


def test_only_boxes_are_added_to_the_page(items):
    page = page_of(items["/first/gone"]["html"])
    (photo,) = (image for image in page.iter("img") if image.get("class") == "a")
    assert set(photo.attrib) == {"class", "src", "alt", "data-srv-box"}
    assert photo.get("data-srv-box").split()[2] == "760"
    assert "with measured geometry" in explain(builtin(), page)
