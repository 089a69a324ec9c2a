"""What is amiss on a site, and what to do about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from scrapy_srv.utils.urls import clean_url

SHOWN_LENGTH = 120

_NOTES = ("cues", "weak", "differs")


@dataclass(frozen=True)
class Change:
    """One page's value as it was expected, and as it is. No value is an empty string."""

    url: str
    before: str
    after: str

    @classmethod
    def of(cls, url: str, before: object, after: object) -> Self:
        return cls(url, _shown(before), _shown(after))


@dataclass(frozen=True)
class Finding:
    site: str
    field: str | None
    """None if whole pages are affected."""
    kind: str
    """`missing`, `wrong`, `unsure`, `blocked`, `gone`, `failed`, `shrunk` or `healed`; or `cues`,
    `weak` or `differs`, which are no alarms."""
    detail: str
    urls: Sequence[str] = ()
    changes: Sequence[Change] = ()
    fix: str = ""
    """A selector that gives the field, for the spider's author."""

    @property
    def alarm(self) -> bool:
        return is_alarm(self.kind)

    def __str__(self) -> str:
        subject = f"{self.site}, field {self.field!r}" if self.field else self.site
        samples = f". See {' '.join(self.urls)}" if self.urls else ""
        return f"{subject}: {self.detail}{samples}"


def is_alarm(kind: str) -> bool:
    return kind not in _NOTES


def _shown(value: object) -> str:
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value[:20]))
    text = " ".join(clean_url("" if value is None else str(value)).split())
    return text if len(text) <= SHOWN_LENGTH else f"{text[: SHOWN_LENGTH - 1]}…"
