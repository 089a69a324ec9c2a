"""Real crawls for tests: in this process, or through the `scrapy` command."""

import asyncio
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import cache

from scrapy import Spider, signals
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.utils.reactor import install_reactor

SETTINGS = {
    "ADDONS": {"scrapy_srv.Addon": 500},
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "ROBOTSTXT_OBEY": False,
    "RETRY_ENABLED": False,
    "FEED_MODE": "overwrite",
    "DOWNLOAD_DELAY": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
}


@dataclass
class Crawl:
    items: list
    stats: dict

    @property
    def by_url(self):
        return {item["url"]: item for item in self.items}

    def stats_under(self, prefix):
        found = self.stats.items()
        return {name.removeprefix(prefix): n for name, n in found if name.startswith(prefix)}


@cache
def reactor_loop():
    """A reactor cannot restart, so one runs in a thread of its own for the whole test session."""
    loop = asyncio.new_event_loop()

    def run():
        asyncio.set_event_loop(loop)
        install_reactor("twisted.internet.asyncioreactor.AsyncioSelectorReactor")
        from twisted.internet import reactor

        reactor.getThreadPool().threadFactory = lambda **kw: threading.Thread(daemon=True, **kw)
        reactor.run(installSignalHandlers=False)

    threading.Thread(target=run, daemon=True).start()
    return loop


def crawl(spider, settings=None, *, listeners=None, **arguments):
    """Run a spider (a class or a name) with the add-on on. `listeners` maps signals to handlers."""
    items = []

    def keep(item):
        items.append(item)

    async def run():
        runner = AsyncCrawlerRunner(SETTINGS | (settings or {}))
        crawler = runner.create_crawler(spider)
        for signal, handler in [(signals.item_scraped, keep), *(listeners or {}).items()]:
            crawler.signals.connect(handler, signal)
        await runner.crawl(crawler, **arguments)
        return Crawl(items, crawler.stats.get_stats())

    return asyncio.run_coroutine_threadsafe(run(), reactor_loop()).result(timeout=120)


def scrapy_command(*arguments):
    return [sys.executable, "-m", "scrapy", *map(str, arguments)]


def run_scrapy(*arguments, cwd, status=0):
    """Run `scrapy` as a user would, and check its exit status."""
    done = subprocess.run(
        scrapy_command(*arguments), cwd=cwd, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


class PageSpider(Spider):
    """Yields what `make` returns for each start URL: by default, one item with only its URL."""

    name = "pages"

    def make(self, response):
        return [{"url": response.url}]

    def parse(self, response):
        yield from self.make(response)


def product_urls(website, count=None):
    return [website.url + product.path for product in website.products[:count]]
