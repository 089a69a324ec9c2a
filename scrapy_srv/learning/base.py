"""What the two middlewares share: a callback's items, and a model's reading of its page."""

from __future__ import annotations

import asyncio
import logging
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

from itemadapter import ItemAdapter, is_item
from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import TextResponse, XmlResponse

from scrapy_srv.crawling.callbacks import callback_of
from scrapy_srv.crawling.extractor import LARGE_PAGE
from scrapy_srv.crawling.items import value_of
from scrapy_srv.errors import PageError
from scrapy_srv.extensions import HealthMonitor
from scrapy_srv.utils.urls import clean_url

if TYPE_CHECKING:
    from collections.abc import Iterator

    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from scrapy_srv.healing.values import Values
    from scrapy_srv.model.model import Model
    from scrapy_srv.model.result import Result
    from scrapy_srv.page import Page

logger = logging.getLogger(__name__)

MOST_ITEMS = 1000
"""A page that gives more is left alone."""


class BesideSpider:
    def __init__(self, crawler: Crawler) -> None:
        if (monitor := crawler.get_extension(HealthMonitor)) is None:
            raise NotConfigured
        self.crawler = crawler
        self.stats = crawler.stats
        self.monitor = monitor
        self.config = monitor.config

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def callback_name(self, request: Request | None) -> str | None:
        """None for one that is to be left alone."""
        callback = callback_of(self.crawler.spider, request)
        if callback is None or getattr(callback, "srv_skip", False):
            return None
        return str(getattr(getattr(callback, "func", callback), "__name__", "callback"))

    def is_page(self, response: Response | None) -> bool:
        is_text = isinstance(response, TextResponse) and not isinstance(response, XmlResponse)
        return bool(response and is_text and 200 <= response.status < 300)

    async def read(self, model: Model, page: Page, response: Response) -> Result:
        if len(response.body) < LARGE_PAGE:
            return model.extract(page)
        return await asyncio.to_thread(model.extract, page)

    @contextmanager
    def harmless(self, response: Response) -> Iterator[None]:
        """No failure here may cost the spider an item."""
        try:
            yield
        except PageError:
            self.stats.inc_value("srv/pages/refused")
        except Exception:
            self.stats.inc_value("srv/pages/errors")
            logger.exception("Comparing the items of %s failed", clean_url(response.url))


def is_an_item(output: object) -> bool:
    return type(output) is dict or (not isinstance(output, Request) and is_item(output))


def values_of(item: Any) -> Values:
    """Its fields as they are now, since a pipeline may change them."""
    if type(item) is dict:
        pairs = list(item.items())
    else:
        pairs = [(name, value_of(item, name)) for name in ItemAdapter(item).field_names()]
    return {name: _copy(value) for name, value in pairs if isinstance(name, str)}


def _copy(value: Any, depth: int = 2) -> Any:
    """Lists of records are copied, and nothing else, since a value may be any object."""
    if depth and type(value) is dict:
        return {name: _copy(own, depth - 1) for name, own in value.items()}
    return [_copy(it, depth - 1) for it in value] if depth and type(value) is list else value
