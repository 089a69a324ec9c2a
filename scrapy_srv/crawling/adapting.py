"""Adapting a model for any site to each site of a crawl, as its pages come."""

from __future__ import annotations

import asyncio
import logging
import zlib
from collections import OrderedDict, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from msgspec import structs
from scrapy import signals

from scrapy_srv.crawling.items import ITEM_KINDS, holds_item
from scrapy_srv.errors import StoreError
from scrapy_srv.fields.adapted import ADAPTED_NOTE, AdaptedRules
from scrapy_srv.fields.known_names import KnownNames
from scrapy_srv.fields.sites import SiteRules
from scrapy_srv.fields.srv import PlainExtractor
from scrapy_srv.model.adaptation import MAX_PAGES, adapt, is_taught
from scrapy_srv.schema.spec import Example, site_of
from scrapy_srv.store import Store
from scrapy_srv.store.adaptations import Adaptation, Adaptations

if TYPE_CHECKING:
    from collections.abc import Callable

    from scrapy.crawler import Crawler

    from scrapy_srv.crawling.config import Config
    from scrapy_srv.crawling.extraction import Extraction, LoadedModel
    from scrapy_srv.model.model import Model
    from scrapy_srv.model.result import Result
    from scrapy_srv.page import Page

logger = logging.getLogger(__name__)

REMEMBERED_SITES = 1000
SAMPLED_SITES = 16
"""How many sites may have pages in memory at once."""
STALE_AFTER = 1000
"""A site gives up its sample to another after this many pages of other sites."""
FIRST_PAUSE = 100
"""The pages that pass before a site is sampled again. Each further pause is four times as long."""

_NOT_FOR_ANY_SITE = (AdaptedRules, KnownNames, PlainExtractor, SiteRules)

_Sample = list[tuple[Example, bytes]]
"""Each example with its page, compressed."""


@dataclass(eq=False)
class SiteModel:
    """A model as it reads one site."""

    loaded: LoadedModel
    site: str
    adapted: tuple[Model, str | None] | None = None
    """With the site's rules, and the kind of page that those are for."""
    opening: asyncio.Task[None] | None = None
    samples: dict[str | None, _Sample] = field(default_factory=lambda: defaultdict(list))
    pause: int = 0
    attempts: int = 0

    def use(self, adaptation: Adaptation) -> None:
        model = self.loaded.model
        self.adapted = replace(model, stages=(adaptation.rules, *model.stages)), adaptation.kind

    def extract(self, page: Page, *, min_confidence: float) -> Result:
        if self.adapted:
            model, kind = self.adapted
            result = model.extract(page, min_confidence=min_confidence)
            if _kind(result) == kind or not _is_adapted(result):
                return result
        return self.loaded.model.extract(page, min_confidence=min_confidence)


class Adapter:
    """Learns in a thread, so the crawl goes on with the plain model meanwhile."""

    def __init__(self, crawler: Crawler, config: Config) -> None:
        self._stats = crawler.stats
        self._is_on = config.adapt
        self._folder = None if config.redis_url else config.store
        self._sites: OrderedDict[tuple[str, str], SiteModel] = OrderedDict()
        self._sampled: OrderedDict[SiteModel, int] = OrderedDict()
        self._pages = 0
        self._learner = ThreadPoolExecutor(1, "srv-adapt")
        self._learning: dict[SiteModel, asyncio.Task[None]] = {}
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    async def site_model(self, loaded: LoadedModel, url: str) -> SiteModel | None:
        """None if the model is not to be adapted there."""
        if not self._is_on or all(isinstance(it, _NOT_FOR_ANY_SITE) for it in loaded.model.stages):
            return None
        key = loaded.source, site_of(url)
        if (own := self._sites.get(key)) is None:
            if not key[1] or is_taught(loaded.model, key[1]):
                return None
            own = self._sites[key] = SiteModel(loaded, key[1])
            own.opening = asyncio.create_task(self._open(own)) if self._folder else None
            if len(self._sites) > REMEMBERED_SITES:
                self._sampled.pop(self._sites.popitem(last=False)[1], None)
        self._sites.move_to_end(key)
        if own.opening:
            await own.opening
        return own

    def observe(self, own: SiteModel, extraction: Extraction) -> None:
        """Sample the pages that the site's rules do not read, as after a redesign."""
        self._pages += 1
        page, result = extraction.page, extraction.result
        if _is_adapted(result):
            self._stats.inc_value("srv/adapt/pages")
        elif own.pause:
            own.pause -= 1
        elif holds_item(result, own.loaded.model) and self._may_sample(own):
            example = Example(page.url, "", own.site, {}, time=page.time)
            sample = own.samples[kind := _kind(result)]
            sample.append((example, zlib.compress(extraction.html.encode(errors="replace"), 1)))
            if len(sample) == MAX_PAGES:
                own.samples.clear()
                own.pause, own.attempts = FIRST_PAUSE * 4**own.attempts, own.attempts + 1
                del self._sampled[own]
                self._learning[own] = asyncio.create_task(self._learn(own, sample, kind))

    async def spider_closed(self) -> None:
        """Without a store, what has not begun to be learned is of no more use."""
        self._is_on = False
        await asyncio.gather(*self._learning.values())
        self._learner.shutdown()

    def _may_sample(self, own: SiteModel) -> bool:
        if own in self._learning or not self._is_on:
            return False
        if own not in self._sampled and len(self._sampled) + len(self._learning) >= SAMPLED_SITES:
            oldest = next(iter(self._sampled), None)
            if oldest is None or self._pages - self._sampled[oldest] < STALE_AFTER:
                return False
            oldest.samples.clear()
            del self._sampled[oldest]
        self._sampled[own] = self._pages
        self._sampled.move_to_end(own)
        return True

    async def _open(self, own: SiteModel) -> None:
        if saved := await self._in_store(lambda it: it.get(own.loaded.version, own.site)):
            own.use(saved)

    async def _learn(self, own: SiteModel, sample: _Sample, kind: str | None) -> None:
        try:
            learning = self._learner.submit(self._adapt, own.loaded.model, sample)
            if rules := await asyncio.wrap_future(learning):
                own.use(adaptation := Adaptation(rules, kind))
                self._stats.inc_value("srv/adapt/sites")
                logger.info("Adapted %s to %s", own.loaded.source, own.site)
                await self._in_store(lambda it: it.put(own.loaded.version, adaptation))
        except Exception:
            logger.exception("Adapting %s to %s failed", own.loaded.source, own.site)
        finally:
            del self._learning[own]

    def _adapt(self, model: Model, sample: _Sample) -> AdaptedRules | None:
        if not (self._is_on or self._folder):
            return None
        examples = [replace(it, html=zlib.decompress(html).decode()) for it, html in sample]
        rules = adapt(model, examples)
        # A field that the first pages lack, such as a price before a sale, may come later.
        return rules and structs.replace(rules, absent=())

    async def _in_store(self, act: Callable[[Adaptations], Adaptation | None]) -> Adaptation | None:
        def opened(folder: str) -> Adaptation | None:
            with Store(folder, create=True) as store:
                return act(Adaptations(store.db))

        try:
            return await asyncio.to_thread(opened, self._folder) if self._folder else None
        except StoreError as error:
            self._folder = None
            self._stats.inc_value("srv/store/errors")
            logger.warning("Adapted rules are not kept: %s", error)
            return None


def _kind(result: Result) -> str | None:
    kind = result.item.get("kind")
    return kind if isinstance(kind, str) and kind in ITEM_KINDS else None


def _is_adapted(result: Result) -> bool:
    return any(ADAPTED_NOTE in evidence.notes for evidence in result.evidence.values())
