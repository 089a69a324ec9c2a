"""The spider middleware, which does all that needs the response."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from itemadapter import is_item
from scrapy import Request
from scrapy.exceptions import CloseSpider

from scrapy_srv.crawling.callbacks import callback_of
from scrapy_srv.crawling.extractor import Extractor
from scrapy_srv.crawling.filling import Filler
from scrapy_srv.crawling.guard import AddressGuard
from scrapy_srv.crawling.items import holds_item, is_empty, shallow_copy, value_of

if TYPE_CHECKING:
    from collections.abc import AsyncIterator

    from scrapy.crawler import Crawler
    from scrapy.http import Response


class ExtractionMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.extractor = Extractor.of(crawler)
        self.config = self.extractor.config
        self.filler = Filler(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @cached_property
    def guard(self) -> AddressGuard | None:
        return self.crawler.get_downloader_middleware(AddressGuard)

    async def process_spider_output(
        self, response: Response | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        if response is not None and (source := self._source(response)):
            fill = self._fill_every if response.meta.get("srv_every_item") else self._fill_single
            result = fill(response, result, source)
        async for output in result:
            if self.guard and response is not None and _is_item(output):
                self.guard.note_origin(output, response)
            yield output

    def _source(self, response: Response) -> str | None:
        callback = callback_of(self.crawler.spider, response.request)
        if not 200 <= response.status < 300 or getattr(callback, "srv_skip", False):
            return None
        source: str | None = response.meta.get("srv_model", self.config.source_for(response.url))
        return source

    async def _fill_single(
        self, response: Response, result: AsyncIterator[Any], source: str
    ) -> AsyncIterator[Any]:
        """Hold the first item until it proves to be the only one. All else passes at once."""
        held, items, closing = None, 0, None
        try:
            async for output in result:
                items += (is_an_item := _is_item(output))
                if is_an_item and items == 1:
                    held = shallow_copy(output)  # The callback may go on to reuse the object.
                    continue
                if is_an_item and items == 2:
                    self.crawler.stats.inc_value("srv/pages/listings")
                    yield held
                yield output
        except CloseSpider as error:
            closing = error
        except Exception:
            if items == 1:  # It may have been the first of a listing, so it stays as it is.
                yield held
            raise
        if items == 1:
            for item in await self._filled(held, response, source):
                yield item
        if closing:
            raise closing

    async def _filled(self, item: Any, response: Response, source: str) -> list[Any]:
        if not is_empty(value_of(item, self.config.html_field)):
            return [item]  # It is about the page that it carries, which the pipeline reads.
        optional = bool(response.meta.get("srv_skip_empty"))
        extraction = await self.extractor.extract(response, response.url, source, optional=optional)
        if extraction is None:
            return [item]
        if optional and not holds_item(extraction.result, extraction.model):
            self.crawler.stats.inc_value("srv/pages/skipped")
            return []
        return self.filler.fill(item, extraction, split=True)

    async def _fill_every(
        self, response: Response, result: AsyncIterator[Any], source: str
    ) -> AsyncIterator[Any]:
        extraction = await self.extractor.extract(response, response.url, source)
        async for output in result:
            if extraction and _is_item(output):
                yield self.filler.fill(shallow_copy(output), extraction)[0]
            else:
                yield output


def _is_item(output: object) -> bool:
    return type(output) is dict or (not isinstance(output, Request) and is_item(output))
