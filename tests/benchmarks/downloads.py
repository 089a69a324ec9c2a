"""Crawls that download pictures: the relevant ones, beside every `<img>` through Scrapy's pipeline.

A loopback server draws each picture, in the size that its page or its URL states, or else 600x400.
"""

import io
import json
import random
import re
import time
from functools import cache
from urllib.parse import unquote

from PIL import Image, ImageFilter

from scrapy_srv.page import Page
from tests.benchmarks.crawls import ADDON, crawl
from tests.benchmarks.timing import response_of
from tests.servers import Reply, Server

PAGES = 100
LARGEST_SIDE = 1600
_SIZE_IN_URL = re.compile(r"(?<!\d)([1-9]\d{1,3})x([1-9]\d{1,3})(?!\d)")


class Site:
    """The pages, and a picture for any URL under /picture/."""

    def __init__(self, examples):
        self.pages = {}
        self.sizes = {}
        for number, example in enumerate(examples):
            page = Page.of(example["html"], example["url"])
            for image in page.iter("img"):
                size = image.get("width", ""), image.get("height", "")
                if all(re.fullmatch(r"[1-9]\d{0,3}", side) for side in size):
                    self.sizes[page.resolve(image.get("src", ""))] = size
            self.pages[f"/page/{number}"] = Reply(
                response_of(example).body, headers={"X-Url": json.dumps(example["url"])}
            )

    def get(self, path, missing):
        if not path.startswith("/picture/"):
            return self.pages.get(path, missing)
        url = unquote(path.removeprefix("/picture/"))
        stated = _SIZE_IN_URL.findall(url)
        size = stated[-1] if stated else self.sizes.get(url, (600, 400))
        return Reply(photo(*(min(int(side), LARGEST_SIDE) for side in size)), "image/jpeg")


@cache
def photo(width, height):
    """Blurred noise, which compresses about as a photograph does."""
    noise = Image.frombytes("L", (width, height), random.Random(0).randbytes(width * height))
    noise.filter(ImageFilter.BoxBlur(2)).convert("RGB").save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def measure(work):
    examples = work.tested[:PAGES]
    scrapys = {"scrapy.pipelines.images.ImagesPipeline": 1}
    ways = {
        "every_img": ["-a", "every_img=1", "-s", f"ITEM_PIPELINES={json.dumps(scrapys)}"],
        "relevant": [*ADDON, "-s", "SRV_IMAGES=1"],
    }
    figures = {}
    with Server(Site(examples)) as server:
        pages = ["pages", "-a", f"site={server.url}", "-a", f"pages={len(examples)}"]
        for name, options in ways.items():
            start = time.monotonic()
            own = crawl(work, *pages, *options, "-s", f"IMAGES_STORE={name}")
            figures[name] = {
                "requests": own["pages"] - len(examples),
                "megabytes": sum(it.stat().st_size for it in work.folder.glob(f"{name}/*/*")) / 1e6,
                "cpu_s": own["pages"] / own["pages_per_s"],
                "wall_s": time.monotonic() - start,
            }
    return {"pages": len(examples), **figures}
