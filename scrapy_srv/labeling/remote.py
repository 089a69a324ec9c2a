"""What a saved page may load from the network, which is nothing until a person allows its site."""

import re

from scrapy_srv.page import Page
from scrapy_srv.page.pictures import find_pictures
from scrapy_srv.utils.addresses import Host, objection, resolve

MAX_ORIGINS = 100

_ORIGIN = re.compile(r"https?://([a-z0-9.-]+)(?::\d+)?(?=[/?#]|$)", re.IGNORECASE)


class Remote:
    def __init__(self, page: Page, *, on: bool) -> None:
        self._page = page
        self._on = on
        self._hosts: dict[str, Host] = {}

    def allows(self, url: str) -> bool:
        """A page from the web may not make the browser call this machine or its network."""
        if not (self._on and (origin := _ORIGIN.match(url))):
            return False
        own = _ORIGIN.match(self._page.url)
        pages = [self._host(own[1])] if own else []
        known = origin[1].lower() in self._hosts or len(self._hosts) < MAX_ORIGINS
        return known and not objection(self._host(origin[1]), pages)

    def _host(self, name: str) -> Host:
        if (name := name.lower()) not in self._hosts:
            self._hosts[name] = resolve(name)
        return self._hosts[name]

    def policy(self) -> str:
        """The content security policy to serve the page with."""
        origins = " ".join(self._origins())
        return (
            "sandbox allow-same-origin; default-src 'none'; form-action 'none'; "
            f"frame-ancestors 'self'; style-src 'unsafe-inline' {origins}; "
            f"img-src data: {origins}; font-src data: {origins}"
        )

    def _origins(self) -> list[str]:
        if not self._on:
            return []
        page = self._page
        references = (e.get("href") or e.get("src") or "" for e in page.iter("link", "img"))
        urls = [page.url, *map(page.resolve, references), *(p.url for p in find_pictures(page))]
        found = (_ORIGIN.match(url) for url in urls if url and self.allows(url))
        return list(dict.fromkeys(match[0] for match in found if match))[:MAX_ORIGINS]
