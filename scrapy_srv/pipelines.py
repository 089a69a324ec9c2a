"""The item pipelines, which work from the item alone."""

from __future__ import annotations

import json
import logging
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urljoin

from scrapy import Request
from scrapy.exceptions import DropItem, NotConfigured
from scrapy.http import HtmlResponse
from scrapy.http.request import NO_CALLBACK
from scrapy.pipelines.images import ImagesPipeline
from scrapy.utils.misc import arg_to_iter

from scrapy_srv.crawling.config import Config
from scrapy_srv.crawling.extractor import Extractor
from scrapy_srv.crawling.filling import Filler
from scrapy_srv.crawling.guard import AddressGuard
from scrapy_srv.crawling.items import assign, is_empty, value_of
from scrapy_srv.errors import SettingsError
from scrapy_srv.utils.urls import clean_url

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.pipelines.media import FileInfoOrError, MediaPipeline

logger = logging.getLogger(__name__)


class ExtractionPipeline:
    """Fills items that carry their own HTML, in the field that SRV_HTML_FIELD names."""

    def __init__(self, crawler: Crawler) -> None:
        self.extractor = Extractor.of(crawler)
        self.config = self.extractor.config
        if not self.config.html_field:
            raise NotConfigured
        self.filler = Filler(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_item(self, item: Any) -> Any:
        html = value_of(item, self.config.html_field)
        url = str(value_of(item, self.config.url_field) or "")
        if is_empty(html) or not (source := self.config.source_for(url)):
            return item
        html = json.dumps(html, default=str) if isinstance(html, dict) else html
        document = HtmlResponse(url, body=html) if isinstance(html, bytes) else str(html)
        if extraction := await self.extractor.extract(document, url, source):
            self.filler.fill(item, extraction)
        return item


class RequiredFieldsPipeline:
    """Drops items that lack any of SRV_REQUIRED_FIELDS. An entry `a|b` is met by either field."""

    def __init__(self, crawler: Crawler) -> None:
        self.required = Config.from_settings(crawler.settings).required_fields
        if not self.required:
            raise NotConfigured
        self.stats = crawler.stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        lacking = [
            entry
            for entry in self.required
            if all(is_empty(value_of(item, name)) for name in entry.split("|"))
        ]
        if not lacking:
            return item
        self.stats.inc_value("srv/items/dropped")
        for entry in lacking:
            self.stats.inc_value(f"srv/items/dropped/{entry}")
        raise DropItem(f"Missing required field(s): {', '.join(lacking)}")


class RelevantImagesPipeline(ImagesPipeline):
    """Scrapy's pipeline, but it reaches CDNs and follows redirects, under the address guard."""

    def __init__(self, store_uri: str, *, crawler: Crawler) -> None:
        super().__init__(store_uri, crawler=crawler)
        self.url_field = Config.from_settings(crawler.settings).url_field
        if not crawler.settings.getpriority("MEDIA_ALLOW_REDIRECTS"):
            # Any other status is left to the redirect middleware.
            self.handle_httpstatus_list = [200]  # type: ignore[assignment]

    def open_spider(self) -> None:  # type: ignore[override]
        super().open_spider()
        if self.crawler.get_downloader_middleware(AddressGuard) is None:
            raise SettingsError(
                f"{type(self).__name__} needs the AddressGuard, which the add-on "
                "puts in DOWNLOADER_MIDDLEWARES. Do not disable it."
            )

    def get_media_requests(self, item: Any, info: MediaPipeline.SpiderInfo) -> list[Request]:
        page_url = str(value_of(item, self.url_field) or "")
        requests = []
        for url in filter(None, arg_to_iter(value_of(item, self.images_urls_field))):
            try:
                meta = {"allow_offsite": True}
                requests.append(Request(urljoin(page_url, url), NO_CALLBACK, meta=meta))
            except (TypeError, ValueError) as error:
                self.crawler.stats.inc_value("srv/images/invalid")
                logger.warning("Not downloading the image %s", clean_url(f"{url!r}: {error}"))
        return requests

    def item_completed(
        self, results: list[FileInfoOrError], item: Any, info: MediaPipeline.SpiderInfo
    ) -> Any:
        with suppress(KeyError):
            assign(item, self.images_result_field, [file for ok, file in results if ok])
        return item
