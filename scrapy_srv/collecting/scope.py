"""Which URLs one of our spiders may fetch, and which pages it may keep."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from typing import Self
from urllib.parse import urlsplit

from w3lib.url import safe_url_string

from scrapy_srv.errors import SettingsError
from scrapy_srv.schema.spec import site_of

Several = str | Iterable[str]

# A URL may itself hold a comma, so only one that another URL follows separates two.
_BETWEEN_URLS = re.compile(r",?\s+|,(?=https?://)", re.IGNORECASE)


@dataclass(frozen=True)
class Scope:
    start_urls: tuple[str, ...]
    sitemap_urls: tuple[str, ...]
    allow: tuple[re.Pattern[str], ...]
    deny: tuple[re.Pattern[str], ...]
    sites: frozenset[tuple[str, int | None]]

    @classmethod
    def of(cls, start_urls: Several, sitemap_urls: Several, allow: Several, deny: Several) -> Self:
        """Read a spider's arguments, each a string from the command line or a list."""
        starts, sitemaps = _urls("start_urls", start_urls), _urls("sitemap_urls", sitemap_urls)
        if not starts and not sitemaps:
            raise SettingsError("Say where to start, with -a start_urls=URL.")
        sites = frozenset(map(_host_and_port, starts + sitemaps))
        return cls(starts, sitemaps, _patterns("allow", allow), _patterns("deny", deny), sites)

    @property
    def key(self) -> str:
        """Equal for two runs of the same crawl, so that the second resumes the first."""
        patterns = [[pattern.pattern for pattern in group] for group in (self.allow, self.deny)]
        arguments = sorted(self.start_urls), sorted(self.sitemap_urls), patterns
        return sha256(repr(arguments).encode()).hexdigest()[:16]

    @property
    def domains(self) -> list[str]:
        return sorted(host for host, _ in self.sites)

    def may_fetch(self, url: str) -> bool:
        return (
            _is_web_url(url)
            and _host_and_port(url) in self.sites
            and not any(pattern.search(url) for pattern in self.deny)
        )

    def may_keep(self, url: str) -> bool:
        """Pages outside `allow` are still fetched, since they link to those inside it."""
        return self.allows(url) and self.may_fetch(url)

    def allows(self, url: str) -> bool:
        return not self.allow or any(pattern.search(url) for pattern in self.allow)


@lru_cache(maxsize=4096)
def _is_web_url(url: str) -> bool:
    try:
        return urlsplit(url).scheme in ("http", "https") and bool(_host_and_port(url)[0])
    except ValueError:
        return False


@lru_cache(maxsize=4096)
def _host_and_port(url: str) -> tuple[str, int | None]:
    """The host is spelled as in a request's URL, in which `bücher` is `xn--bcher-kva`."""
    parts = urlsplit(url if url.isascii() else safe_url_string(url))
    is_default = (parts.scheme, parts.port) in (("http", 80), ("https", 443))
    return site_of(parts.geturl()), None if is_default else parts.port


def _urls(argument: str, given: Several) -> tuple[str, ...]:
    urls = _BETWEEN_URLS.split(given.strip(", ")) if isinstance(given, str) else given
    kept = tuple(url for url in urls if url)
    for url in kept:
        if not _is_web_url(url):
            raise SettingsError(
                f"{argument}: {url!r} is not a URL that starts with http:// or https://."
            )
    return kept


def _patterns(argument: str, given: Several) -> tuple[re.Pattern[str], ...]:
    try:
        return tuple(map(re.compile, filter(None, [given] if isinstance(given, str) else given)))
    except re.error as error:
        message = f"{argument}: {error.pattern!r} is not a regular expression: {error}."
        raise SettingsError(message) from None
