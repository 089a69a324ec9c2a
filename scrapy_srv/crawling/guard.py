"""Keeps a public page from sending image downloads into the crawler's own network."""

from __future__ import annotations

import asyncio
import logging
from collections import OrderedDict
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from urllib.parse import urlsplit

from scrapy import Request, signals
from scrapy.exceptions import IgnoreRequest
from scrapy.pipelines.images import ImagesPipeline
from scrapy.utils.defer import maybe_deferred_to_future
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import arg_to_iter

from scrapy_srv.crawling.config import Config
from scrapy_srv.crawling.items import value_of
from scrapy_srv.utils.addresses import Host, objection, resolve
from scrapy_srv.utils.urls import clean_url

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response

logger = logging.getLogger(__name__)

ORIGINS = "srv_image_origins"
"""The meta key of a guarded request: where the pages that may have named the image came from."""
REMEMBERED_URLS = 20_000
REMEMBERED_ORIGINS = 20


class Origin(NamedTuple):
    host: str
    address: str | None = None
    """Unknown behind a proxy."""


class AddressGuard:
    """A downloader middleware that checks each request of every images pipeline, and redirects."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.config = Config.from_settings(crawler.settings)
        self._url_fields = {self.config.url_field}
        self._origin_of_url: OrderedDict[str, Origin] = OrderedDict()
        self._origins: set[Origin] = set()
        crawler.signals.connect(self.spider_opened, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def spider_opened(self) -> None:
        for pipeline in self.crawler.engine.scraper.itemproc.middlewares:
            if isinstance(pipeline, ImagesPipeline):
                self._url_fields.add(pipeline.images_urls_field)
                self._mark_requests_of(pipeline)

    def _mark_requests_of(self, pipeline: Any) -> None:
        """Nothing else in a request says which pipeline made it, or for which item."""
        get_media_requests = pipeline.get_media_requests

        def marked(item: Any, info: Any) -> list[Request]:
            requests: list[Request] = list(arg_to_iter(get_media_requests(item, info)))
            origins = self._origins_of(item)
            for request in requests:
                request.meta[ORIGINS] = origins
            return requests

        pipeline.get_media_requests = marked

    def note_origin(self, item: Any, response: Response) -> None:
        """Remember where an item's URLs came from, since a page can put anything in a field."""
        direct = response.ip_address and not response.meta.get("proxy")
        address = str(response.ip_address) if direct else None
        origin = Origin(urlparse_cached(response).hostname or "", address)
        if len(self._origins) <= REMEMBERED_ORIGINS:
            self._origins.add(origin)
        for url in self._urls_in(item):
            self._origin_of_url[url] = origin
            self._origin_of_url.move_to_end(url)
        while len(self._origin_of_url) > REMEMBERED_URLS:
            self._origin_of_url.popitem(last=False)

    def _urls_in(self, item: Any) -> list[str]:
        values = (arg_to_iter(value_of(item, name)) for name in self._url_fields)
        return [str(url) for urls in values for url in urls if url]

    def _origins_of(self, item: Any) -> set[Origin]:
        """An item that no response gave is taken at its word, or else may be from any page."""
        if noted := set(filter(None, map(self._origin_of_url.get, self._urls_in(item)))):
            return noted
        with suppress(ValueError):
            if claimed := urlsplit(str(value_of(item, self.config.url_field))).hostname:
                return {Origin(claimed)}
        return set(self._origins) if len(self._origins) <= REMEMBERED_ORIGINS else set()

    async def process_request(self, request: Request) -> None:
        if ORIGINS in request.meta and (reason := await self._objection(request)):
            self.crawler.stats.inc_value("srv/images/refused")
            logger.warning("Not downloading the image %s: %s", clean_url(request.url), reason)
            raise IgnoreRequest(reason)

    async def _objection(self, request: Request) -> str | None:
        url = urlparse_cached(request)
        name = url.hostname or ""
        trusted = self.config.trusted_image_hosts
        if url.scheme == "data" or any(f".{name}".endswith(f".{it.lower()}") for it in trusted):
            return None
        if url.scheme not in ("http", "https"):
            return "it is not on the web"
        pages = [await self._host(*origin) for origin in request.meta[ORIGINS]]
        reason = objection(await self._host(name), pages)
        return reason and f"{reason}. To allow the host, add it to SRV_TRUSTED_IMAGE_HOSTS."

    async def _host(self, name: str, address: str | None = None) -> Host:
        if address:
            return Host(name, frozenset([address]))
        host = await asyncio.to_thread(resolve, name)
        uses_reactor = self.crawler.settings.getbool("TWISTED_REACTOR_ENABLED")
        if not (uses_reactor and any("." in it and it != name for it in host.addresses)):
            return host
        from twisted.internet import reactor

        try:  # Scrapy caches this answer, so a name cannot change its address after the check.
            cached = await maybe_deferred_to_future(reactor.resolve(name))  # type: ignore[arg-type]
        except OSError:
            return Host(name)
        return Host(name, host.addresses | {cached})
