"""The crawl's models, shared by the spider middleware and the extraction pipeline."""

from __future__ import annotations

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from scrapy_srv.crawling.adapting import Adapter
from scrapy_srv.crawling.config import Config
from scrapy_srv.crawling.extraction import Extraction, LoadedModel
from scrapy_srv.crawling.items import is_empty, tells_kinds
from scrapy_srv.errors import PageError, SettingsError, SrvError
from scrapy_srv.images.recurrence import Recurrence
from scrapy_srv.loading import load
from scrapy_srv.page import Page
from scrapy_srv.signals import page_extracted
from scrapy_srv.utils.urls import clean_url

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from scrapy_srv.model.result import Result

logger = logging.getLogger(__name__)

LARGE_PAGE = 500_000
"""From this size a page is read in a thread. A smaller one is done sooner than handed over."""


class Extractor:
    """An extension that loads each model once, so that a promotion never disturbs a crawl."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.config = config = Config.from_settings(crawler.settings)
        self.stats = crawler.stats
        self._models: dict[str, LoadedModel | None] = {}
        self._recurrence = Recurrence() if config.image_recurrence else None
        self._adapter = Adapter(crawler, config)
        self._worker = ThreadPoolExecutor(1, "srv-extract")
        crawler.signals.connect(self.engine_stopped, signals.engine_stopped)
        if crawler.spider:  # `scrapy shell` has none, and is of use before there is a model.
            self._load_configured()
            self._check_split_records()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        """The crawler's instance, for another component."""
        if (extractor := crawler.get_extension(cls)) is None:
            raise NotConfigured('add "scrapy_srv.Addon" to ADDONS')
        return extractor

    def engine_stopped(self) -> None:
        self._worker.shutdown()

    async def extract(
        self, document: Response | str, url: str, source: str, *, optional: bool = False
    ) -> Extraction | None:
        """Read a page, and count and announce what was found."""
        if extraction := await self.read(document, url, source, optional=optional):
            self._count(extraction.result)
            await self.crawler.signals.send_catch_log_async(page_extracted, extraction=extraction)
        return extraction

    async def read(
        self, document: Response | str, url: str, source: str, *, optional: bool = False
    ) -> Extraction | None:
        """Any failure is logged and counted, and gives None."""
        try:
            if (loaded := self.model(source)) is None:
                self.stats.inc_value("srv/pages/errors")
                return None

            on_site = await self._adapter.site_model(loaded, url)
            model = on_site or loaded.model

            def read() -> Extraction:
                page = Page.of(document, url, json=loaded.model.reads_json)
                result = model.extract(page, min_confidence=self.config.min_confidence)
                if self._recurrence is not None:
                    result = replace(result, pictures=self._recurrence.sift(page, result.pictures))
                return Extraction(document, page, loaded, result, optional)

            if len(document if isinstance(document, str) else document.body) < LARGE_PAGE:
                extraction = read()
            else:
                extraction = await asyncio.wrap_future(self._worker.submit(read))
            if on_site:
                self._adapter.observe(on_site, extraction)
            return extraction
        except PageError as error:
            self.stats.inc_value("srv/pages/refused")
            logger.warning("Nothing is extracted from %s: %s", clean_url(url), error)
        except Exception:
            self.stats.inc_value("srv/pages/errors")
            logger.exception("Extraction from %s failed", clean_url(url))
        return None

    def model(self, source: str) -> LoadedModel | None:
        """The model that a source names, or None, with one log line, if it cannot be loaded."""
        source = str(source)
        if source not in self._models:
            try:
                self._models[source] = self._load(source)
            except SrvError as error:
                self._models[source] = None
                logger.error(
                    "Requests with meta['srv_model'] = %r get no fields: %s", source, error
                )
        return self._models[source]

    def varying_fields(self) -> list[str]:
        """The fields that an item has or lacks by its page's kind."""
        models = [it.model for it in self._models.values() if it and tells_kinds(it.model)]
        return [name for model in models for name in model.fields]

    def _load_configured(self) -> None:
        config = self.config
        chosen = [("SRV_MODELS", source) for _, source in config.models]
        for setting, source in [*chosen, ("SRV_MODEL", config.model or config.source_for(""))]:
            try:
                if source and source not in self._models:
                    self._models[source] = self._load(source)
            except SrvError as error:
                raise SettingsError(f"{setting}: {error}") from None

    def _load(self, source: str) -> LoadedModel:
        model = saved = load(source)
        logger.info("Loaded %s, version %s", source, saved.version)
        if self.config.images and not saved.image_filter:
            model = saved.with_images("builtin")
        elif not self.config.images and saved.image_filter and saved.fields:
            model = saved.with_images(None)
        if model.image_filter and self.config.image_threshold is not None:
            model = model.with_images(
                model.image_filter.with_threshold(self.config.image_threshold)
            )
        return LoadedModel(source, saved.version, model)

    def _check_split_records(self) -> None:
        name = self.config.split_records
        specs = [spec for it in self._models.values() if it for spec in it.model.fields.values()]
        choices = sorted({spec.name for spec in specs if spec.shape == "records"})
        if name and specs and name not in choices:
            raise SettingsError(
                f"SRV_SPLIT_RECORDS is {name!r}, but it must name a field of records. "
                f"The models have: {', '.join(choices) or 'none'}."
            )

    def _count(self, result: Result) -> None:
        self.stats.inc_value("srv/pages/extracted")
        for name, evidence in result.evidence.items():
            if is_empty(evidence.value):
                outcome = "missing"
            else:
                outcome = "unsure" if is_empty(result.item[name]) else "found"
            self.stats.inc_value(f"srv/fields/{name}/{outcome}")
        if result.pictures:
            self.stats.inc_value("srv/images/seen", len(result.pictures))
            self.stats.inc_value("srv/images/kept", len(result.images))
