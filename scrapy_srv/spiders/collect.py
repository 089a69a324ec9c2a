"""The spider that gathers the pages worth labelling into a store."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Self

from scrapy import Request, Spider, signals
from scrapy.exceptions import DontCloseSpider

from scrapy_srv.collecting.sitemaps import read_sitemap
from scrapy_srv.crawling.closing import close_as_failed
from scrapy_srv.crawling.config import store_folder
from scrapy_srv.crawling.startup import shorten_errors
from scrapy_srv.errors import SettingsError, StoreError
from scrapy_srv.utils.urls import clean_url, is_web_url

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from scrapy.settings import BaseSettings
    from twisted.python.failure import Failure

    from scrapy_srv.collecting.collector import Collector

MAX_SITEMAPS = 50
_IN_FLIGHT = 8
"""Few, so that each page's links and doubt still steer what is fetched next."""


class CollectSpider(Spider):
    """Each attribute below can be set in a subclass, or with `-a name=value`."""

    name = "srv_collect"
    srv_enabled = False

    sitemap_urls: str | Iterable[str] = ()
    """Sitemaps, indexes of sitemaps or robots.txt files."""
    allow: str | Iterable[str] = ()
    """If given, only pages whose URL matches are kept. Others are fetched for their links."""
    deny: str | Iterable[str] = ()
    """URLs that match are not requested."""
    max_pages: int = 200
    """The pages that one run may request. The next run carries on from there."""
    per_template: int = 50
    """The size of each template's sample."""
    store: str | None = None
    model: str | None = None
    """The model whose doubts guide the choice. By default, the store's current version."""

    _collector: Collector

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        own = {
            "ROBOTSTXT_OBEY": True,
            # The frontier in the store orders requests, drops repeats and resumes.
            "SCHEDULER": "scrapy.core.scheduler.Scheduler",
            "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",
        }
        settings.setdict(own, priority="spider")
        super().update_settings(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        shorten_errors()
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._open()
        crawler.signals.connect(spider._idle, signals.spider_idle)
        return spider

    def _open(self) -> None:
        # Scrapy imports every spider module in every command, so the heavy imports wait until here.
        from scrapy_srv.collecting.collector import Collector
        from scrapy_srv.collecting.scope import Scope
        from scrapy_srv.store import DEFAULT_FOLDER

        scope = Scope.of(self.start_urls, self.sitemap_urls, self.allow, self.deny)
        self.allowed_domains = scope.domains
        self._sitemaps = set(scope.sitemap_urls)
        self._budget = _count("max_pages", self.max_pages)
        self._in_flight: set[str] = set()
        self._collector = Collector(
            self.store or store_folder(self.settings) or DEFAULT_FOLDER,
            scope,
            per_template=_count("per_template", self.per_template),
            model=self.model,
        )

    async def start(self) -> AsyncIterator[Request]:
        if self._collector.frontier.resumed:
            self.logger.info("Resuming with %d URLs to go", len(self._collector.frontier))
        self._collector.frontier.add(self._collector.scope.start_urls)
        self._schedule()
        for url in self._collector.scope.sitemap_urls:
            yield Request(url, self._parse_sitemap)

    def _parse_sitemap(self, response: Response) -> Iterator[Request]:
        """Follow an index's sitemaps, but leave it to the frontier which pages to request."""
        sitemap = read_sitemap(response.body, response.url)
        if not (sitemap.pages or sitemap.sitemaps):
            self.logger.warning("%s lists no page and no sitemap", clean_url(response.url))
        self._collector.frontier.add(sitemap.pages)
        for url in filter(is_web_url, sitemap.sitemaps):
            if url not in self._sitemaps and len(self._sitemaps) < MAX_SITEMAPS:
                self._sitemaps.add(url)
                yield Request(url, self._parse_sitemap)

    async def parse(self, response: Response, **kwargs: Any) -> None:
        frontier = self._collector.frontier
        try:
            visit = await asyncio.to_thread(self._collector.visit, response)
            frontier.add(visit.links)
            self._finish(response.meta["srv_frontier_url"], visit.outcome, visit.doubt)
        except StoreError as error:
            self.logger.error("%s", error)
            # Closing waits for this callback, so it cannot be awaited here.
            self._closing = asyncio.create_task(close_as_failed(self.crawler, "srv_store_failed"))

    def closed(self, reason: str) -> None:
        with self._collector.store as store:
            templates, left = store.pages.templates(), len(self._collector.frontier)
        self.crawler.stats.set_value("srv/collect/templates", len(templates))
        self.crawler.stats.set_value("srv/collect/urls_left", left)
        if queued := sum(template.queued for template in templates):
            self.logger.info(
                "%d pages of %d templates wait in %s. Label them with: scrapy srv label --store %s",
                *(queued, len(templates), store.folder, store.folder),
            )
        else:
            self.logger.warning(
                "No page is waiting for labels. Check the URLs, allow, deny and the site's "
                "robots.txt. If the site redirects to another host, start from that one."
            )

    def _failed(self, failure: Failure) -> None:
        request: Request = failure.request  # type: ignore[attr-defined]
        self.logger.debug("Not collected: %s", clean_url(f"{request.url} ({failure.value})"))
        self._finish(request.meta["srv_frontier_url"], "failed")

    def _finish(self, url: str, outcome: str, doubt: float | None = None) -> None:
        self.crawler.stats.inc_value(f"srv/collect/{outcome}")
        self._in_flight.discard(url)
        self._collector.frontier.finish(url, doubt, failed=outcome == "failed")
        self._schedule()

    def _schedule(self) -> None:
        """Hand requests to the engine, since they have no parent for DEPTH_LIMIT to count from."""
        while self._budget and len(self._in_flight) < _IN_FLIGHT:
            if (url := self._collector.frontier.take()) is None:
                return
            self._budget -= 1
            self._in_flight.add(url)
            meta = {"srv_frontier_url": url, "srv_model": None}
            self.crawler.engine.crawl(Request(url, self.parse, errback=self._failed, meta=meta))

    def _idle(self) -> None:
        """A request that the scheduler drops, such as a redirect off the site, calls nothing."""
        for url in list(self._in_flight):
            self._finish(url, "failed")
        self._schedule()
        if self._in_flight:
            raise DontCloseSpider


def _count(argument: str, value: object) -> int:
    if not str(value).isdecimal() or not int(str(value)):
        raise SettingsError(f"{argument} must be a whole number above 0, not {value!r}.")
    return int(str(value))
