"""Telling how each of a spider's requests ended, once its retries are over."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakSet

from scrapy import signals
from scrapy.http.request import NO_CALLBACK

if TYPE_CHECKING:
    from collections.abc import Callable

    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

_TROUBLES = {401: "refused", 403: "refused", 429: "refused", 404: "not found", 410: "not found"}


class Downloads:
    """Calls `on_end` with a request, its trouble or None, and the words for what happened."""

    def __init__(
        self, crawler: Crawler, on_end: Callable[[Request, str | None, str], None]
    ) -> None:
        settings = crawler.settings
        self.count = 0
        self._on_end = on_end
        self._may_retry = settings.getbool("RETRY_ENABLED")
        self._retries = settings.getint("RETRY_TIMES")
        self._answered: WeakSet[Request] = WeakSet()
        crawler.signals.connect(self.response_downloaded, signals.response_downloaded)
        crawler.signals.connect(self.request_left_downloader, signals.request_left_downloader)
        crawler.signals.connect(self.response_received, signals.response_received)

    def response_downloaded(self, request: Request) -> None:
        self._answered.add(request)

    def request_left_downloader(self, request: Request) -> None:
        """No signal tells of a download that got no response."""
        if request not in self._answered and not self._will_retry(request):
            self._end(request, "failed", "no response")

    def response_received(self, response: Response, request: Request) -> None:
        trouble = _TROUBLES.get(response.status, "failed") if response.status >= 400 else None
        self._end(request, trouble, f"HTTP {response.status}")

    def _will_retry(self, request: Request) -> bool:
        meta = request.meta
        if not self._may_retry or meta.get("dont_retry"):
            return False
        return bool(meta.get("retry_times", 0) < (meta.get("max_retry_times") or self._retries))

    def _end(self, request: Request, trouble: str | None, cause: str) -> None:
        if request.callback is not NO_CALLBACK:  # Such as robots.txt and images.
            self.count += 1
            self._on_end(request, trouble, cause)
