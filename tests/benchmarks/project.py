"""The benchmark's Scrapy project: its settings, its spider and its meter."""

import json
import mmap
import time
from pathlib import Path
from urllib.parse import quote

from scrapy import Request, Spider, signals

SPIDER_MODULES = [__name__]
EXTENSIONS = {f"{__name__}.Meter": 0}
DOWNLOADER_MIDDLEWARES = {f"{__name__}.OnLoopback": 1}
LOG_LEVEL = "CRITICAL"
CONCURRENT_REQUESTS_PER_DOMAIN = 8
DOWNLOAD_DELAY = 0
HTTPPROXY_ENABLED = False
METAREFRESH_ENABLED = False  # A saved page must not send the crawl to its real host.
REMOTE_CONTROL_ENABLED = False
TELNETCONSOLE_ENABLED = False


class PagesSpider(Spider):
    name = "pages"
    allowed_domains = ("127.0.0.1",)
    xpaths = "[]"
    carry_html = False
    every_img = False

    async def start(self):
        for number in range(int(self.pages)):
            yield Request(f"{self.site}/page/{number}")
            if self.crawler.engine.needs_backout():  # Waiting requests would count as growth.
                await self.crawler.signals.wait_for(signals.scheduler_empty)

    def parse(self, response):
        item = {
            it: response.xpath(f"normalize-space({it})").get() for it in json.loads(self.xpaths)
        }
        if self.every_img:
            urls = map(response.urljoin, response.xpath("//img/@src").getall())
            item["image_urls"] = [url for url in urls if url.startswith("http")]
        yield item | {"url": response.url} | ({"html": response.text} if self.carry_html else {})


class OnLoopback:
    """Lets a page keep its own URL, and has the loopback server answer for every other host."""

    @classmethod
    def from_crawler(cls, crawler):
        middleware = cls()
        middleware.crawler = crawler
        return middleware

    def process_request(self, request):
        site = getattr(self.crawler.spider, "site", None)
        if site and not request.url.startswith(f"{site}/"):
            return request.replace(url=f"{site}/picture/{quote(request.url, safe='')}")
        return None

    def process_response(self, request, response):
        url = response.headers.get("X-Url")
        return response.replace(url=json.loads(url) or response.url) if url else response


class Meter:
    """Prints a crawl's pages per CPU second, start-up aside, and its memory early and late."""

    def __init__(self, crawler):
        self.stats = crawler.stats
        self.megabytes = []
        crawler.signals.connect(self.opened, signals.spider_opened)
        crawler.signals.connect(self.received, signals.response_received)
        crawler.signals.connect(self.stopped, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def opened(self):
        self.started = time.process_time()

    def received(self):
        if self.stats.get_value("response_received_count", 0) % 50 <= 1:
            resident = int(Path("/proc/self/statm").read_text().split()[1])
            self.megabytes.append(resident * mmap.PAGESIZE // 2**20)

    def stopped(self):
        stats = self.stats.get_stats()
        pages = stats["response_received_count"]
        figures = {
            "pages": pages,
            "errors": sum(count for name, count in stats.items() if name.endswith("/errors")),
            "pages_per_s": pages / (time.process_time() - self.started),
            "quarter_mb": self.megabytes[len(self.megabytes) // 4],
            "end_mb": self.megabytes[-1],
        }
        print(json.dumps(figures))
