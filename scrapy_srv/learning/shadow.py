"""The middleware that runs a model beside the spider, and changes nothing."""

from __future__ import annotations

import logging
from functools import partial
from typing import TYPE_CHECKING, Any

from scrapy import signals

from scrapy_srv.errors import SettingsError, SrvError
from scrapy_srv.healing.shadow import SHADOW, ShadowWatch
from scrapy_srv.health.findings import Change
from scrapy_srv.health.reference import Subject
from scrapy_srv.learning.base import MOST_ITEMS, BesideSpider, is_an_item, values_of
from scrapy_srv.loading import load
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import site_of
from scrapy_srv.utils.urls import clean_url

if TYPE_CHECKING:
    from collections.abc import AsyncIterator

    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from scrapy_srv.healing.values import Values

logger = logging.getLogger(__name__)


class ShadowMiddleware(BesideSpider):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        try:
            self.model = load(self.config.shadow or "").with_images(None)
        except SrvError as error:
            raise SettingsError(f"SRV_SHADOW: {error}") from None
        self._compared: dict[str, list[int]] = {}
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    async def process_spider_output(
        self, response: Response | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        is_watched = response and self.is_page(response) and self.callback_name(response.request)
        items: list[Values] = []
        async for output in result:
            if is_watched and len(items) <= MOST_ITEMS and is_an_item(output):
                items.append(values_of(output))
            yield output
        if response and 0 < len(items) <= MOST_ITEMS:
            with self.harmless(response):
                await self._compare(response, items)

    def spider_closed(self) -> None:
        shares = (f"{name} {same} of {count}" for name, (same, count) in self._compared.items())
        if self._compared:
            logger.info("%s agrees with the spider on: %s", self.config.shadow, ", ".join(shares))
        else:
            fields = ", ".join(self.model.fields)
            logger.warning("SRV_SHADOW compared nothing: no item has any of the fields %s", fields)

    async def _compare(self, response: Response, items: list[Values]) -> None:
        url, page = clean_url(response.url), Page.of(response)
        subject = Subject(self.monitor.spider, site_of(url), f"{SHADOW}{self.config.shadow}")
        make = partial(ShadowWatch, subject, self.model, self.config.min_confidence)
        result = await self.read(self.model, page, response)
        watch = await self.monitor.watch(subject, self.model.version, make)
        for name, outcome, value, answer in watch.observe(url, page, items, result):
            self.stats.inc_value(f"srv/shadow/{name}/{outcome}")
            counts = self._compared.setdefault(name, [0, 0])
            counts[0] += outcome == "same"
            counts[1] += 1
            if outcome != "same":
                shown = Change.of(url, value, answer)
                message = "%s, field %r: the spider gives %r, and the model %r"
                logger.info(message, url, name, shown.before, shown.after)
        self.monitor.review(watch)
