"""Which of a spider's callbacks a request is for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scrapy import Request


def callback_of(spider: Any, request: Request | None) -> Any:
    if request is None or request.callback is None:
        return getattr(spider, "parse_start_url", spider.parse)
    if request.callback == getattr(spider, "_callback", None):  # It stands for a rule's.
        return spider._rules[request.meta["rule"]].callback
    return request.callback
