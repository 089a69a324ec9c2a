"""What the ready spider makes of one response: an item, and links to choose from."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from scrapy.exceptions import NotConfigured

from scrapy_srv.crawling.extraction import Extraction
from scrapy_srv.crawling.extractor import Extractor
from scrapy_srv.crawling.filling import Filler
from scrapy_srv.crawling.items import holds_item, is_empty
from scrapy_srv.errors import PageError, SettingsError, SrvError
from scrapy_srv.loading import load
from scrapy_srv.navigation.frontier import Outcome
from scrapy_srv.navigation.roles import Role
from scrapy_srv.page import Page

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from scrapy_srv.navigation.frontier import Target
    from scrapy_srv.navigation.navigator import Navigator, Records


class Listing:
    """A model whose records each link to an item's own page."""

    def __init__(self, source: str) -> None:
        self.source = source
        try:
            specs = load(source).fields.values()
        except SrvError as error:
            raise SettingsError(f"listing: {error}") from None
        links = [(spec, n) for spec in specs for n, it in spec.parts.items() if it.form == "url"]
        if not links:
            raise SettingsError(f"listing: {source} has no field of records with a link in them.")
        spec, self._link = next((it for it in links if it[1] in ("link", "url")), links[0])
        self._field = spec.name
        self.blank: dict[str, Any] = dict.fromkeys(it for it in spec.parts if it != self._link)

    def records(self, item: dict[str, Any]) -> Records:
        return {
            record[self._link]: {name: record[name] for name in self.blank}
            for record in reversed(item.get(self._field) or ())
            if record[self._link]
        }


class Visitor:
    def __init__(self, crawler: Crawler, kinds: Collection[str], listing: Listing | None) -> None:
        try:
            self._extractor = Extractor.of(crawler)
        except NotConfigured:
            raise SettingsError("The ready spider cannot run with the add-on disabled.") from None
        self._config = self._extractor.config
        self._filler = Filler(crawler)
        self._stats = crawler.stats
        self._kinds, self._listing = kinds, listing

    async def items_of(self, response: Response) -> list[Any]:
        """Of a page whose links are not followed."""
        extraction = await self._extract(response, is_allowed=True)
        return self._items(extraction) if extraction and self._holds_item(extraction) else []

    async def visit(self, response: Response, target: Target, navigator: Navigator) -> list[Any]:
        is_allowed = navigator.scope.allows(response.url)
        may_guide = target.role in (Role.START, Role.PLAIN)
        extraction = await self._extract(response, is_allowed) if is_allowed or may_guide else None
        try:
            page = extraction.page if extraction else Page.of(response)
        except PageError:
            navigator.finish(target, Outcome.NOTHING)
            return []
        found = extraction if extraction and self._holds_item(extraction, is_allowed) else None
        values = extraction.result.item if extraction else {}
        records: Records = {}
        if self._listing and not found:
            listed = await self._extractor.read(response, response.url, self._listing.source)
            if listed:
                values, records = listed.result.item, self._listing.records(listed.result.item)
        is_new = navigator.visit(target, page, found.result if found else None)
        navigator.follow(target, page, values.get("next_page"), records)
        if found and is_allowed and not is_new:
            self._stats.inc_value("srv/spider/duplicates")
        return self._items(found, target.record) if found and is_allowed and is_new else []

    async def _extract(self, response: Response, is_allowed: bool) -> Extraction | None:
        if (source := self._config.source_for(response.url)) is None:
            return None
        read = self._extractor.extract if is_allowed else self._extractor.read
        return await read(response, response.url, source, optional=True)

    def _holds_item(self, extraction: Extraction, is_counted: bool = True) -> bool:
        holds = holds_item(extraction.result, extraction.model, self._kinds)
        if is_counted and not holds:
            self._stats.inc_value("srv/pages/skipped")
        return holds

    def _items(self, extraction: Extraction, record: dict[str, Any] | None = None) -> list[Any]:
        """The page's own values win over those that its list shows."""
        item = {self._config.url_field: extraction.page.url}
        items = self._filler.fill(item, extraction, split=True)
        if self._listing:
            self._stats.inc_value("srv/spider/merged" if record else "srv/spider/unlisted")
            listed = (record or self._listing.blank).items()
            for item in items:
                item |= {name: value for name, value in listed if is_empty(item.get(name))}
        return items
