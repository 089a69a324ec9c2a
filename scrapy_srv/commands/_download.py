"""Downloading the pages that a command was given as URLs, with the project's own settings."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, field
from datetime import datetime

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response, TextResponse
from scrapy.settings import SETTINGS_PRIORITIES, Settings
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from scrapy_srv.commands._console import progress_bar
from scrapy_srv.page.document import time_of
from scrapy_srv.schema.report import Progress

# A project's feeds, pipelines and queues belong to its crawls, which a command must not disturb.
_DOWNLOAD_ONLY: dict[str, object] = {
    "FEEDS": {},
    "ITEM_PIPELINES": {},
    "JOBDIR": None,
    "SCHEDULER": "scrapy.core.scheduler.Scheduler",
    "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "SRV_ENABLED": False,
}


@dataclass
class Downloads:
    """By the URL asked for: each page's final URL, text and time, or why there is none."""

    pages: dict[str, tuple[str, str]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    times: dict[str, datetime | None] = field(default_factory=dict)


class _DownloadSpider(Spider):
    name = "srv_download"
    downloads: Downloads
    progress: Progress

    async def start(self) -> AsyncIterator[Request]:
        for url in self.start_urls:
            try:
                yield Request(url, self.keep, errback=self.fail, cb_kwargs={"url": url})
            except ValueError as error:
                self.downloads.failures[url] = str(error)

    def keep(self, response: Response, url: str) -> None:
        if isinstance(response, TextResponse):
            self.downloads.pages[url] = response.url, response.text
            self.downloads.times[url] = time_of(response)
            del self.downloads.failures[url]
        else:
            self.downloads.failures[url] = "the response is not text"
        self.progress("Downloading", len(self.downloads.pages), len(self.start_urls))

    def fail(self, failure: Failure) -> None:
        error = failure.value
        reason = f"HTTP {error.response.status}" if isinstance(error, HttpError) else str(error)
        self.downloads.failures[failure.request.cb_kwargs["url"]] = reason  # type: ignore[attr-defined]


def download(urls: Collection[str], settings: Settings) -> Downloads:
    """Call this once in a process, since Twisted's reactor cannot restart."""
    downloads = Downloads(failures=dict.fromkeys(urls, "the download did not finish"))
    if not urls:
        return downloads
    settings = settings.copy()
    if (settings.getpriority("LOG_LEVEL") or 0) < SETTINGS_PRIORITIES["cmdline"]:
        settings.set("LOG_LEVEL", "CRITICAL", "cmdline")
    for name, value in _DOWNLOAD_ONLY.items():
        settings.pop(name, None)
        settings.set(name, value, "cmdline")
    process = AsyncCrawlerProcess(settings)
    with progress_bar() as progress:
        process.crawl(
            _DownloadSpider,
            start_urls=[*downloads.failures],
            downloads=downloads,
            progress=progress,
        )
        process.start()
    return downloads
