"""The form `datetime`: a date, the time next to it, and the offset that the page gives."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone
from functools import cache, lru_cache

from scrapy_srv.page import Page
from scrapy_srv.values import locales
from scrapy_srv.values.base import Excerpt, Offsets, Scalar, ValueForm
from scrapy_srv.values.dates import Date, date_spans, read_date
from scrapy_srv.values.relative_dates import read_relative, read_timestamp, relative_spans

_ISO = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?")
_TIME = re.compile(
    r"(?<![\d:])(?P<hour>[012]?\d)"
    r"(?:(?:[:h時时]|시 ?|\.(?=\d\d ?(?:Uhr|[ap]\.?m)))(?P<minute>[0-5]\d)[分분]?"
    r"(?::(?P<second>[0-5]\d)(?:[.,]\d{1,9})?)?(?!\d)|(?= ?(?:[ap]\.?m\b|Uhr)))"
    r"(?: ?(?P<half>(?i:[ap]\.? ?m\b\.?)))?(?: Uhr)?"
    r"(?: ?\(?(?P<zone>Z\b|(?:UTC|GMT)(?:[+−-]\d\d?(?::?\d\d)?)?"
    r"|[+−-]\d\d:?\d\d(?!\d)|[A-Z]{2,5}\b))?"
)
_OFFSET = re.compile(r"([+−-])(\d\d?):?(\d\d)?\Z")
_GAP = 14
"""How many characters, such as `, at ` or a day of the week, may part a date from its time."""


class DateTime(ValueForm):
    name, noun = "datetime", "date and time"
    typed = True
    conventions = Date.conventions

    def fits(self, label: object) -> bool:
        return isinstance(label, str) and bool(_ISO.fullmatch(label) and read_date(label[:10]))

    def spans(self, text: str, page: Page | None = None) -> Iterator[Offsets]:
        relative = [*relative_spans(text, page)]
        for day in sorted([*date_spans(text, page), *relative]):
            if time := _time_near(text, day):
                yield min(day[0], time.start()), max(day[1], time.end())
            elif day in relative:
                yield day

    def read_mention(self, excerpt: Excerpt, span: Offsets, convention: str = "") -> Scalar | None:
        text, page = excerpt.text[slice(*span)], excerpt.page
        days = Date().spans(text, page)
        day = next((own for own in days if _time_near(text, own)), None)
        if day is None:
            moment = read_timestamp(excerpt, span) or read_relative(text, page, "hour")
            return moment.isoformat(timespec="seconds") if moment else None
        date, time = (
            Date().read_mention(Excerpt(text, page), day, convention),
            _time_near(text, day),
        )
        assert time
        try:
            hour = _hour(time, text, page.language)
            moment = datetime.fromisoformat(str(date)).replace(
                hour=hour,
                minute=int(time["minute"] or 0),
                second=int(time["second"] or 0),
                tzinfo=_zone(time["zone"] or ""),
            )
        except ValueError:
            return None
        return moment.isoformat()

    def doubts(self, excerpt: Excerpt, span: Offsets) -> Sequence[str]:
        return self.conventions


def _time_near(text: str, day: Offsets) -> re.Match[str] | None:
    """The time after a date, inside it as ctime has it, or else before it."""
    start, end = day
    after = _TIME.search(text, end, end + _GAP + 40)
    if (
        after
        and after.start() - end <= _GAP
        and not any(map(str.isdigit, text[end : after.start()]))
    ):
        return after
    if inside := next((t for t in _TIME.finditer(text, start, end) if t["minute"]), None):
        return inside
    *_, before = None, *_TIME.finditer(text, max(0, start - _GAP - 30), start)
    is_near = before and start - before.end() <= _GAP and "\n" not in text[before.end() : start]
    return before if is_near else None


def _hour(time: re.Match[str], text: str, language: str) -> int:
    hour, half = int(time["hour"]), (time["half"] or "")[:1].lower()
    if not half and not text.isascii():
        lead = text[: time.start()].rstrip()
        tags = (language, "zh", "ja", "ko")
        halves = (own for own in "ap" for tag in tags if lead.endswith(_half_words(tag, own)))
        half = next(halves, "")
    return hour % 12 + 12 * (half == "p") if half and hour <= 12 else hour


@lru_cache(maxsize=256)
def _half_words(tag: str, half: str) -> tuple[str, ...]:
    return tuple(word for word in locales.date_words(tag, f"{half}m") if not word.isascii())


def _zone(name: str) -> timezone | None:
    if offset := _OFFSET.search(name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(size if offset[1] == "+" else -size)
    seconds = 0 if name == "Z" else _abbreviations().get(name) if name else None
    return None if seconds is None else timezone(timedelta(seconds=seconds))


@cache
def _abbreviations() -> dict[str, int]:
    """The offset of each zone's name, but for those that mean several far apart."""
    from dateparser.timezones import timezone_info_list

    zones = {name: offset for own in timezone_info_list for name, offset in own["timezones"]}
    return {name: offset for name, offset in zones.items() if name not in ("AST", "CST", "IST")}
