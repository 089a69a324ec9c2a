"""Putting what a model read into the spider's items. The spider's own values win."""

from __future__ import annotations

import logging
from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scrapy.pipelines.images import ImagesPipeline

from scrapy_srv.crawling.config import Config
from scrapy_srv.crawling.items import assign, describe, is_empty, is_set, value_of
from scrapy_srv.utils.urls import clean_url

if TYPE_CHECKING:
    from collections.abc import Mapping

    from scrapy.crawler import Crawler

    from scrapy_srv.crawling.extraction import Extraction

logger = logging.getLogger(__name__)


class Filler:
    def __init__(self, crawler: Crawler) -> None:
        self.config = Config.from_settings(crawler.settings)
        self.stats = crawler.stats
        self.crawler = crawler
        self._warned: set[tuple[type, str]] = set()

    @cached_property
    def images_field(self) -> str:
        """The field that the crawl's images pipeline reads, which a subclass may have renamed."""
        if pipeline := self.crawler.get_item_pipeline(ImagesPipeline):
            return pipeline.images_urls_field
        return str(self.crawler.settings.get("IMAGES_URLS_FIELD", "image_urls"))

    def fill(self, item: Any, extraction: Extraction, *, split: bool = False) -> list[Any]:
        """The item, filled in place, or with `split` one copy of it for each of its records."""
        try:
            values = dict(extraction.result.item)
            spec = extraction.model.fields.get(self.config.split_records or "") if split else None
            records = values.pop(spec.name, None) if spec else None
            if extraction.model.image_filter:
                self._fill_images(item, extraction)
            if self.config.meta_field:
                values[self.config.meta_field] = describe(
                    extraction.result, extraction.loaded.version
                )
            if spec is None:
                return [self._fill_empty(item, values)]
            # A page without records keeps its item, with every key, so that feeds keep columns.
            return [
                self._fill_empty(deepcopy(item), deepcopy(values) | record)
                for record in records or [dict.fromkeys(spec.parts.keys() - values.keys())]
            ]
        except Exception:
            self.stats.inc_value("srv/pages/errors")
            logger.exception("Filling the item from %s failed", clean_url(extraction.page.url))
            return [item]

    def _fill_empty(self, item: Any, values: Mapping[str, Any]) -> Any:
        for name, value in values.items():
            if not is_set(item, name) or (not is_empty(value) and is_empty(value_of(item, name))):
                self._assign(item, name, value)
        return item

    def _fill_images(self, item: Any, extraction: Extraction) -> None:
        result, given = extraction.result, value_of(item, self.images_field)
        if is_empty(given):
            if self._assign(item, self.images_field, list(result.images)):
                self._count_saved(len(result.pictures) - len(result.images))
        elif self.config.prune_images and isinstance(given, list):
            unwanted = {url for it in result.pictures if not it.kept for url in it.variants}
            unwanted -= {url for it in result.pictures if it.kept for url in it.variants}
            kept = [url for url in given if extraction.page.resolve(str(url)) not in unwanted]
            self._assign(item, self.images_field, kept)
            self._count_saved(len(given) - len(kept))
        if self.config.lead_image_field:
            self._fill_empty(item, {self.config.lead_image_field: result.lead_image})

    def _count_saved(self, downloads: int) -> None:
        self.stats.inc_value("srv/images/downloads_saved", downloads)

    def _assign(self, item: Any, name: str, value: object) -> bool:
        try:
            assign(item, name, value)
        except (KeyError, TypeError, ValueError) as error:
            self.stats.inc_value(f"srv/fields/{name}/rejected")
            self._warn_once(type(item), name, error)
            return False
        return True

    def _warn_once(self, cls: type, name: str, error: Exception) -> None:
        if (cls, name) in self._warned:
            return
        self._warned.add((cls, name))
        if isinstance(error, KeyError):
            message = "%s has no field %r, so its values are left out. Add the field to the class."
            logger.warning(message, cls.__qualname__, name)
        else:
            logger.warning(
                "%s refused a value for %r: %s", cls.__qualname__, name, clean_url(str(error))
            )
