"""Which of a spider's callbacks a request is for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from collections.abc import Callable

    from scrapy import Request

Callback = TypeVar("Callback", bound="Callable[..., Any]")


def skip(callback: Callback) -> Callback:
    """Mark a spider's callback so that its items are left as they are."""
    callback.srv_skip = True  # type: ignore[attr-defined]
    return callback


def callback_of(spider: Any, request: Request | None) -> Any:
    if request is None or request.callback is None:
        return getattr(spider, "parse_start_url", spider.parse)
    if request.callback == getattr(spider, "_callback", None):  # It stands for a rule's.
        return spider._rules[request.meta["rule"]].callback
    return request.callback
