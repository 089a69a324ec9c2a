"""Ending a crawl as a failure."""

from __future__ import annotations

from inspect import signature
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrapy.crawler import Crawler


async def close_as_failed(crawler: Crawler, reason: str) -> None:
    """Close the spider. From Scrapy 2.20, `scrapy crawl` then exits with status 1."""
    close = crawler.engine.close_spider_async
    if "error" in signature(close).parameters:
        await close(reason=reason, error=True)
    else:
        await close(reason=reason)
