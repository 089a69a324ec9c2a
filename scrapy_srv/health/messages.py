"""What a crawl tells the history. Receiving a message twice does no harm."""

import json
from datetime import datetime
from typing import Any, TypeVar

from msgspec import Struct, convert, to_builtins

from scrapy_srv.health.findings import Change
from scrapy_srv.health.memory import Memory
from scrapy_srv.health.reference import Subject
from scrapy_srv.health.runs import Worker

FORMAT = 2

T = TypeVar("T")
Figures = dict[str, dict[str, float]]


class SiteReport(Struct):
    """All that one process has seen of a site so far. It replaces the earlier one of that `id`."""

    id: str
    subject: str
    version: str
    tally: Figures
    trained: Figures
    urls: dict[str, list[str]]
    sample: Memory
    least_size: float = 0.5
    changes: dict[str, list[Change]] = {}

    def __post_init__(self) -> None:
        Subject.from_key(self.subject)  # A damaged message must not reach the store.


class Witness(Struct):
    """A page that is kept because something was amiss."""

    subject: str
    url: str
    html: str


class QueuedPage(Struct):
    url: str
    html: str
    reason: str
    doubt: float | None = None
    cap: int | None = None
    time: datetime | None = None


class Message(Struct, omit_defaults=True):
    """Has one of these."""

    worker: Worker | None = None
    report: SiteReport | None = None
    witness: Witness | None = None
    page: QueuedPage | None = None


class Batch(Struct):
    run: str
    spider: str
    messages: list[Message]
    format: int = FORMAT


def dumps(data: Any) -> str:
    """msgspec's own encoder refuses the lone surrogates that crawled text may have."""
    return json.dumps(to_builtins(data))


def loads(text: str | bytes, cls: type[T]) -> T:
    return convert(json.loads(text), cls)
