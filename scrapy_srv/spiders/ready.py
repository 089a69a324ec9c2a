"""The spider that turns start URLs and a model into items, with no code."""

from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.linkextractors import LinkExtractor

from scrapy_srv.addon import Addon
from scrapy_srv.crawling.config import Config
from scrapy_srv.crawling.startup import shorten_errors
from scrapy_srv.errors import SettingsError

if TYPE_CHECKING:
    from scrapy_srv.collecting.scope import Scope


class SrvSpider(Spider):
    """Follows links within the start URLs' sites, and yields each page where a model finds values.

    `start_urls`, `model`, `allow`, `deny` and `follow` are also spider arguments.
    """

    name = "srv"
    model: str | None = None
    """Takes the place of SRV_MODEL."""
    allow: str | Iterable[str] = ()
    """Patterns of the URLs to extract from. Other pages are still fetched, for their links."""
    deny: str | Iterable[str] = ()
    """Patterns of the URLs never to fetch."""
    follow: bool | str = True
    """Whether to go beyond the start URLs."""

    links = LinkExtractor()
    scope: "Scope"
    config: Config

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        from scrapy_srv.collecting.scope import Scope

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
                "builtin:article or builtin:product."
            )
        spider.scope = Scope.of(spider.start_urls, (), spider.allow, spider.deny)
        spider.allowed_domains = getattr(spider, "allowed_domains", None) or spider.scope.domains
        spider.follow = str(spider.follow).lower() not in ("0", "false", "no", "")
        spider.config = config
        return spider

    async def start(self) -> AsyncIterator[Request]:
        for url in self.scope.start_urls:
            yield self.request(url)

    def request(self, url: str) -> Request:
        return Request(url, self.parse, meta={"srv_skip_empty": True})

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Any]:
        if not response.meta.get("depth"):  # A start URL may redirect to a subdomain.
            landed = self.scope.of([response.url], (), (), ()).sites
            self.scope = replace(self.scope, sites=self.scope.sites | landed)
        is_page = isinstance(response, HtmlResponse) or type(response) is TextResponse
        if is_page and self._wants(response.url):
            yield {self.config.url_field: response.url}
        if self.follow and isinstance(response, HtmlResponse):
            for link in self.links.extract_links(response):
                if self.scope.may_fetch(link.url):
                    yield self.request(link.url)

    def closed(self, reason: str) -> None:
        count = self.crawler.stats.get_value
        if count("srv/pages/extracted", 0) == count("srv/pages/skipped", 0):
            self.logger.warning(
                "No page gave a value. Check start_urls, allow, deny and the site's robots.txt, "
                "or see why with: scrapy srv explain MODEL URL"
            )

    def _wants(self, url: str) -> bool:
        return self.scope.allows(url) and self.config.source_for(url) is not None
