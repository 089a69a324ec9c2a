"""The benchmark's spider. It prints its items per second of CPU time, start-up aside."""

import json
import time
from typing import ClassVar

from scrapy import Request, Spider


class BenchmarkSpider(Spider):
    name = "benchmark"
    xpaths = "[]"
    allowed_domains = ("127.0.0.1",)
    custom_settings: ClassVar = {
        "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
        "DOWNLOAD_DELAY": 0,
        "HTTPPROXY_ENABLED": False,
        "METAREFRESH_ENABLED": False,  # A saved page must not send the crawl to its real host.
        "REMOTE_CONTROL_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
    }

    async def start(self):
        self.started = time.process_time()
        for number in range(int(self.pages)):
            yield Request(f"{self.site}/{number}")

    def parse(self, response):
        values = {
            it: response.xpath(f"normalize-space({it})").get() for it in json.loads(self.xpaths)
        }
        yield {"url": response.url, **values}

    def closed(self, reason):
        items = self.crawler.stats.get_value("item_scraped_count", 0)
        print(items / (time.process_time() - self.started))
