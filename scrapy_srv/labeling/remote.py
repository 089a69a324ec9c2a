"""What a saved page may load from the network, which is nothing until a person allows its site."""

import re
from urllib.parse import urlsplit

from scrapy_srv.page import Page
from scrapy_srv.page.pictures import find_pictures
from scrapy_srv.utils.addresses import is_private

MAX_ORIGINS = 100

_ORIGIN = re.compile(r"https?://[a-z0-9.-]+(?::\d+)?(?=[/?#]|$)", re.IGNORECASE)
# A browser reads a name that ends in a number, such as 0x7f.1, as an address.
_PUBLIC_NAME = re.compile(r".+\.(?!(?:localhost|local|internal|lan|arpa)$)[a-z][a-z0-9-]+")


class Remote:
    def __init__(self, page: Page, *, on: bool) -> None:
        self._page = page
        self._on = on
        self._is_private = bool(_ORIGIN.match(page.url)) and not _is_public(page.url)

    def allows(self, url: str) -> bool:
        """A page from the web may not make the browser call this machine or its network."""
        return self._on and bool(_ORIGIN.match(url)) and (self._is_private or _is_public(url))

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


def _is_public(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        return not is_private(host)
    except ValueError:
        return bool(_PUBLIC_NAME.fullmatch(host))
