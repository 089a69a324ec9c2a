"""Keeps a public page from sending image downloads into the crawler's own network."""

from __future__ import annotations

import asyncio
import logging
import socket
from collections import OrderedDict
from functools import lru_cache
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit
from urllib.request import getproxies

from scrapy.exceptions import IgnoreRequest
from scrapy.utils.defer import maybe_deferred_to_future
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import arg_to_iter

from scrapy_srv.crawling.config import Config
from scrapy_srv.crawling.filling import image_urls_field
from scrapy_srv.crawling.items import value_of
from scrapy_srv.utils.addresses import is_private

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

logger = logging.getLogger(__name__)

ORIGIN = "srv_image_origin"
"""The meta key of a guarded request: the host of the page that named the image."""
REMEMBERED_URLS = 20_000


@lru_cache(maxsize=10_000)
def _look_up(host: str) -> frozenset[str]:
    return frozenset(str(info[4][0]) for info in socket.getaddrinfo(host, None))


class AddressGuard:
    """A downloader middleware that checks each image request, and each redirect of one."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.url_field = Config.from_settings(crawler.settings).url_field
        self.images_field = image_urls_field(crawler)
        self._origins: OrderedDict[str, str] = OrderedDict()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def note_origin(self, item: Any, response: Response) -> None:
        """Remember where an item's URLs came from, since a page can put anything in a field."""
        direct = response.ip_address and not response.meta.get("proxy")
        origin = str(response.ip_address) if direct else urlparse_cached(response).hostname or ""
        urls = [*arg_to_iter(value_of(item, self.images_field)), value_of(item, self.url_field)]
        for url in map(str, filter(None, urls)):
            self._origins[url] = origin
            self._origins.move_to_end(url)
        while len(self._origins) > REMEMBERED_URLS:
            self._origins.popitem(last=False)

    def origin_of(self, image_url: str, page_url: str) -> str:
        """The host that named an image. An item that no response gave is taken at its word."""
        try:
            claimed = urlsplit(page_url).hostname or ""
        except ValueError:
            claimed = ""
        return self._origins.get(image_url, self._origins.get(page_url, claimed))

    async def process_request(self, request: Request) -> None:
        if ORIGIN not in request.meta:
            return
        if reason := await self._objection(request):
            self.crawler.stats.inc_value("srv/images/refused")
            logger.warning("Not downloading the image %s: %s", request.url, reason)
            raise IgnoreRequest(reason)
        request.meta["allow_offsite"] = True

    async def _objection(self, request: Request) -> str | None:
        url = urlparse_cached(request)
        if url.scheme == "data":
            return None
        if url.scheme not in ("http", "https"):
            return "it is not on the web"
        addresses = await self._addresses(url.hostname or "")
        if not addresses:
            proxied = request.meta.get("proxy") or url.scheme in getproxies()
            return None if proxied else "its host name does not resolve"
        if not any(map(is_private, addresses)):
            return None
        origin = await self._addresses(request.meta[ORIGIN])
        if origin and all(map(is_private, origin)):
            return None
        return "its address is private, and its page's is not"

    async def _addresses(self, host: str) -> frozenset[str]:
        try:
            return frozenset([str(ip_address(host))])
        except ValueError:
            pass
        try:
            addresses = await asyncio.to_thread(_look_up, host) if host else frozenset()
            if any("." in address for address in addresses):
                addresses |= await self._as_scrapy_resolves(host)
        except (OSError, UnicodeError):
            return frozenset()
        return addresses

    async def _as_scrapy_resolves(self, host: str) -> set[str]:
        """Scrapy caches this answer, so a name cannot change its address after the check."""
        if not self.crawler.settings.getbool("TWISTED_REACTOR_ENABLED"):
            return set()
        from twisted.internet import reactor

        return {await maybe_deferred_to_future(reactor.resolve(host))}  # type: ignore[arg-type]
