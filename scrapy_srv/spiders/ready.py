"""The spider that turns start URLs and a model into items, with no code."""

from __future__ import annotations

import asyncio
import re
from collections.abc import AsyncIterator, Iterable
from typing import TYPE_CHECKING, Any, Self

from scrapy import Request, Spider, signals
from scrapy.exceptions import DontCloseSpider
from scrapy.http import XmlResponse
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.httpobj import urlparse_cached

from scrapy_srv.addon import Addon
from scrapy_srv.crawling.callbacks import skip
from scrapy_srv.crawling.config import Config
from scrapy_srv.crawling.startup import shorten_errors
from scrapy_srv.errors import SettingsError
from scrapy_srv.navigation.roles import Role
from scrapy_srv.utils.urls import clean_url

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from twisted.python.failure import Failure

    from scrapy_srv.collecting.scope import Scope
    from scrapy_srv.crawling.visiting import Listing, Visitor
    from scrapy_srv.navigation.frontier import Target
    from scrapy_srv.navigation.navigator import Navigator

_TARGET = "srv_target"
"""The meta key of the URL that the navigator chose, which outlasts redirects."""


class SrvSpider(Spider):
    """Finds the pages of the start URLs' sites where a model finds values, and yields each once.

    `start_urls`, and each attribute below, can be set in a subclass or with `-a name=value`.
    """

    name = "srv"
    model: str | None = None
    """Takes the place of SRV_MODEL."""
    kinds: str | Iterable[str] = ()
    """The values of the model's `kind` to yield. For `builtin:auto`: product and article."""
    listing: str | None = None
    """A model of lists, whose records fill what their own pages lack."""
    sitemap_urls: str | Iterable[str] = ()
    """By default, those that robots.txt names, or else /sitemap.xml."""
    allow: str | Iterable[str] = ()
    """Patterns of the URLs to yield items from. Other pages are still fetched, for their links."""
    deny: str | Iterable[str] = ()
    """Patterns of the URLs never to fetch."""
    follow: bool | str = True
    """Whether to go beyond the start URLs. "all" follows every link, however unpromising."""

    scope: Scope
    _listing: Listing | None
    _visitor: Visitor
    _navigator: Navigator | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        # Scrapy imports every spider module in every command, so the heavy imports wait until here.
        from scrapy_srv.collecting.scope import Scope
        from scrapy_srv.crawling.visiting import Listing

        shorten_errors()
        spider = super().from_crawler(crawler, *args, **kwargs)
        if spider.model:
            crawler.settings.set(
                "SRV_MODEL", spider.model, "cmdline" if "model" in kwargs else "spider"
            )
        crawler.settings.setdefault_in_component_priority_dict("ADDONS", Addon, 500)
        config = Config.from_settings(crawler.settings)
        if not (config.model or config.models or config.images):
            raise SettingsError(
                "Name a model, with SRV_MODEL or -a model=PATH. To start without labels, use "
                "builtin:auto."
            )
        spider.scope = Scope.of(spider.start_urls, spider.sitemap_urls, spider.allow, spider.deny)
        spider.allowed_domains = getattr(spider, "allowed_domains", None) or spider.scope.domains
        spider._listing = Listing(spider.listing) if spider.listing else None
        crawler.signals.connect(spider._idle, signals.spider_idle)
        crawler.signals.connect(spider._dropped, signals.request_dropped)
        crawler.signals.connect(spider._scheduled, signals.request_scheduled)
        return spider

    async def start(self) -> AsyncIterator[Request]:
        from scrapy_srv.crawling.visiting import Visitor

        kinds = re.findall(r"[^,\s]+", self.kinds) if isinstance(self.kinds, str) else self.kinds
        self._visitor = Visitor(self.crawler, set(kinds), self._listing)
        if str(self.follow).lower() in ("0", "false", "no", ""):
            for url in self.scope.start_urls:
                yield self.request(url)
        else:
            self._navigator = self._resumed_navigator()
            self._schedule()

    def request(self, url: str) -> Request:
        return Request(url, self.parse, errback=self._failed)

    @skip
    async def parse(self, response: Response, **kwargs: Any) -> list[Any]:
        if not self._navigator:
            is_allowed = self.scope.allows(response.url)
            return await self._visitor.items_of(response) if is_allowed else []
        if not (target := self._navigator.target(response.meta.get(_TARGET, response.url))):
            return await self._visitor.items_of(response)  # Another worker asked for it.
        try:
            if target.role is Role.SITEMAP or isinstance(response, XmlResponse):
                self._navigator.visit_sitemap(target, response.url, response.body)
                return []
            return await self._visitor.visit(response, target, self._navigator)
        finally:
            self._navigator.give_up(target, is_gone=False)
            self._schedule()

    def closed(self, reason: str) -> None:
        navigator, self._navigator = self._navigator, None
        stats = self.crawler.stats
        if left := navigator.left() if navigator else []:
            stats.set_value("srv/spider/links_left", len(left))
            if reason == "finished":
                self.logger.info(
                    "Left %d links that promised no new item, such as %s. To fetch them too, "
                    "use -a follow=all.",
                    *(len(left), clean_url(min(left, key=lambda target: target.role).url)),
                )
        if stats.get_value("srv/pages/extracted", 0) == stats.get_value("srv/pages/skipped", 0):
            self.logger.warning(
                "No page gave a value. Check start_urls, allow, deny and the site's robots.txt, "
                "or see why with: scrapy srv explain MODEL URL"
            )

    def _resumed_navigator(self) -> Navigator:
        from scrapy_srv.navigation.navigator import Navigator

        navigator = Navigator(
            self.scope,
            exhaustive=str(self.follow).lower() == "all",
            lists_first=bool(self._listing),
            max_depth=self.settings.getint("DEPTH_LIMIT"),
            max_url_length=self.settings.getint("URLLENGTH_LIMIT"),
        )
        saved: Navigator = getattr(self, "state", {}).setdefault("srv_navigator", navigator)
        saved.start(self.scope)
        return saved

    def _schedule(self) -> None:
        """Few requests at a time, so that each result still steers the choice of the next."""
        most = 2 * (self.settings.getint("CONCURRENT_REQUESTS") or 16)
        while (navigator := self._navigator) and navigator.in_flight < most:
            if (target := navigator.take()) is None:
                return
            self.crawler.engine.crawl(self._request_for(target))

    def _request_for(self, target: Target) -> Request:
        request = self.request(target.url)
        request.meta.update({_TARGET: target.url, "depth": target.depth})
        if target.role is Role.SITEMAP:
            request.meta["srv_model"] = None
        is_usual = not self.settings.getpriority("REFERRER_POLICY")
        if target.parent and is_usual and self.settings.getbool("REFERER_ENABLED"):
            request.headers.setdefault("Referer", target.parent)
        return request

    def _failed(self, failure: Failure) -> Failure:
        status = failure.value.response.status if isinstance(failure.value, HttpError) else None
        self._give_up(failure.request, is_gone=status in (401, 404, 410))  # type: ignore[attr-defined]
        return failure

    def _dropped(self, request: Request) -> None:
        self._give_up(request, is_gone=True)

    def _scheduled(self, request: Request) -> None:
        """Scrapy drops a redirect that leaves the site, and says so to nobody."""
        host = urlparse_cached(request).hostname
        if not any(f".{host}".endswith(f".{it.lower()}") for it in self.allowed_domains):
            self._give_up(request, is_gone=True)

    def _give_up(self, request: Request, *, is_gone: bool) -> None:
        if self._navigator and (target := self._navigator.target(request.meta.get(_TARGET, ""))):
            self._navigator.give_up(target, is_gone=is_gone)
            asyncio.get_running_loop().call_soon(self._schedule)

    def _idle(self) -> None:
        """Whatever is still in flight was lost, to a middleware or to another worker."""
        if navigator := self._navigator:
            for target in navigator.unfinished():
                navigator.give_up(target, is_gone=False)
            self._schedule()
            if navigator.in_flight:
                raise DontCloseSpider
