"""Times that are not written out: `3 days ago`, `yesterday`, and seconds since 1970."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from scrapy_srv.page import Page
from scrapy_srv.values import locales
from scrapy_srv.values.base import Excerpt, Offsets

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_PRECISION = {"second": 0, "minute": 0, "hour": 0, "day": 1, "week": 1, "month": 2}
"""`3 days ago` gives a day, but no time, and `2 months ago` not even a day."""
_MEANING = re.compile(rf"(in )?(\\1|\d+) ({'|'.join(_PRECISION)})(?: ago)?")
_TIMESTAMP = re.compile(r"(?<![^\0])[12]\d{9}(?:\d{3})?(?![^\0])")
_ARTICLE = re.compile(r"\Aan? ", re.IGNORECASE)


def relative_spans(text: str, page: Page | None) -> Iterator[Offsets]:
    yield from (match.span() for match in _TIMESTAMP.finditer(text))
    if page and page.time:
        yield from (match.span() for match in _phrases(page.language or "en")[0].finditer(text))


def read_timestamp(excerpt: Excerpt, span: Offsets) -> datetime | None:
    digits = excerpt.text[slice(*span)]
    if not excerpt.declared or not _TIMESTAMP.fullmatch(digits):
        return None
    return datetime.fromtimestamp(int(digits[:10]), UTC)


def read_relative(text: str, page: Page, wanted: str) -> datetime | None:
    """The time that a phrase means, if the page's own is known and the phrase is precise enough."""
    if page.time is None:
        return None
    text = _ARTICLE.sub("1 ", text)
    for pattern, meaning in _phrases(page.language or "en")[1]:
        if (match := pattern.fullmatch(text)) and _PRECISION[meaning[3]] <= _PRECISION[wanted]:
            count = int(match[1] if meaning[2] == r"\1" else meaning[2]) * (1 if meaning[1] else -1)
            if meaning[3] != "month":
                return page.time + timedelta(seconds=count * _SECONDS[meaning[3]])
            year, month = divmod(12 * page.time.year + page.time.month - 1 + count, 12)
            return page.time.replace(year, month + 1, 1)
    return None


@lru_cache(maxsize=64)
def _phrases(tag: str) -> tuple[re.Pattern[str], list[tuple[re.Pattern[str], re.Match[str]]]]:
    """One pattern for all of a language's phrases, and each of them with its meaning."""
    phrases = []
    for tables in map(locales.date_tables, dict.fromkeys((tag, "en"))):
        for key, quote in ("relative-type-regex", _with_plain_count), ("relative-type", re.escape):
            for name, own in tables.get(key, {}).items():
                meaning = _MEANING.fullmatch(name)
                # Of "now", "this week" and the like, only "today" is a date.
                if meaning and (meaning[2] != "0" or meaning[3] == "day"):
                    phrases += [(quote(phrase), meaning) for phrase in own]
    sources = sorted((source for source, _ in phrases), key=len, reverse=True)
    sources.append(r"an? (?:minute|hour|day|week|month) ago")
    every = re.compile(rf"(?<![0-9a-z])(?:{'|'.join(sources)})(?![a-z])", re.IGNORECASE)
    return every, [(re.compile(source, re.IGNORECASE), meaning) for source, meaning in phrases]


def _with_plain_count(pattern: str) -> str:
    return re.sub(r"\(\\d[^)]*\)", lambda _: r"(\d{1,3})", pattern)
