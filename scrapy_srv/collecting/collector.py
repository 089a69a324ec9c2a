"""What a collecting crawl does with each response."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from scrapy.http import HtmlResponse, JsonResponse, Response
from scrapy.linkextractors import LinkExtractor

from scrapy_srv.collecting.doubt import doubt_of, expected_by
from scrapy_srv.collecting.frontier import Frontier
from scrapy_srv.collecting.sample import offer
from scrapy_srv.collecting.scope import Scope
from scrapy_srv.collecting.secrets import secrets_of
from scrapy_srv.errors import PageError
from scrapy_srv.loading import load
from scrapy_srv.page import Page
from scrapy_srv.store import Store
from scrapy_srv.store.pages import Snapshot

_JSON_LINK = re.compile(r"(?:https?:/)?/\S+")


@dataclass(frozen=True)
class Visit:
    outcome: str
    links: Sequence[str] = ()
    doubt: float | None = None


class Collector:
    def __init__(self, folder: str, scope: Scope, *, per_template: int, model: str | None) -> None:
        self._model = load(model) if model else None
        self.store = Store(folder, create=True)
        if not model and self.store.versions.current():
            self._model = self.store.versions.load()
        self.scope = scope
        self.frontier = Frontier(self.store.db, scope)
        self._per_template = per_template
        self._link_extractor = LinkExtractor()

    def visit(self, response: Response) -> Visit:
        """Offer the page to its template's sample, and find its links. Runs in a worker thread."""
        is_readable = isinstance(response, HtmlResponse | JsonResponse)
        if not is_readable or not self.scope.may_fetch(response.url):
            return Visit("ignored")
        model = self._model
        try:
            page = Page.of(response)
            links = self._links(response, page)
            if not self.scope.may_keep(response.url):
                return Visit("ignored", links)
            doubt = doubt_of(model.extract(page), expected_by(model)) if model else None
            snapshot = Snapshot.of(response.url, response.text, secrets_of(response), page.time)
        except PageError:
            return Visit("refused")
        outcome = offer(self.store, snapshot, size=self._per_template, doubt=doubt)
        return Visit(outcome, links, doubt)

    def _links(self, response: Response, page: Page) -> list[str]:
        """A crawl from sitemaps alone keeps to what they list."""
        if not self.scope.start_urls:
            return []
        if not isinstance(response, HtmlResponse):
            texts = (value.raw for value in page.data.values())
            urls = (page.resolve(text) for text in texts if _JSON_LINK.fullmatch(text))
            return [url.partition("#")[0] for url in urls if url]
        links = self._link_extractor.extract_links(response)
        return [link.url.partition("#")[0] for link in links if not link.nofollow]
