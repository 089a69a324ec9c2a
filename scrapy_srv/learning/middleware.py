"""The middleware that samples the spider's items, and fills the fields of broken selectors."""

from __future__ import annotations

import logging
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from scrapy.exceptions import CloseSpider

from scrapy_srv.crawling.items import assign, value_of
from scrapy_srv.extensions import WATCHED_SITES
from scrapy_srv.healing.watch import VERSION, SpiderWatch, Visit
from scrapy_srv.health.reference import CALLBACK, Subject
from scrapy_srv.learning.base import BesideSpider, is_an_item
from scrapy_srv.learning.learner import Learner
from scrapy_srv.learning.output import Output, new_item
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import site_of
from scrapy_srv.utils.urls import clean_url

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable

    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from scrapy_srv.healing.learned import Learned
    from scrapy_srv.healing.rows import Row
    from scrapy_srv.health.history import History
    from scrapy_srv.health.reference import Reference
    from scrapy_srv.health.runs import Run
    from scrapy_srv.health.watch import Watch

logger = logging.getLogger(__name__)

META_FIELD = "srv_meta"

_REJECTED = "%s took no value for %r. If the class lacks that field, add it."


class LearningMiddleware(BesideSpider):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.learner = Learner(self.monitor)
        self._meta_field = self.config.meta_field or META_FIELD
        self._logged: set[str] = set()
        self._begun: WeakSet[Response] = WeakSet()
        self.monitor.watchers.append(self)

    async def process_spider_output(
        self, response: Response | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        subject = self._subject(response.request) if response and self.is_page(response) else None
        if response is None or subject is None:
            async for output in result:
                yield output
            return
        self._begun.add(response)
        items, error = Output(await self._watch(subject), self._meta_field), None
        try:
            async for output in result:
                for passed in items.add(output) if is_an_item(output) else [output]:
                    yield passed
        except Exception as raised:
            error = raised
        if not (items.is_too_long or isinstance(error, CloseSpider)):
            await self._observe(response, items, raised=error is not None)
        for item in items.release():
            yield item
        try:
            if error:
                raise error
        finally:
            del error  # Its traceback has this frame, which would keep the response alive.

    def process_spider_exception(self, response: Response, exception: Exception) -> None:
        """A callback that is no generator fails before it has any output to add an item to."""

        async def observe(subject: Subject) -> None:
            items = Output(await self._watch(subject), self._meta_field, is_open=False)
            await self._observe(response, items, raised=True)

        is_new = self.is_page(response) and response not in self._begun
        subject = self._subject(response.request) if is_new else None
        if subject and not isinstance(exception, CloseSpider):
            self.monitor.start(observe(subject))

    def on_download(self, request: Request, observe: Callable[[Watch], None]) -> None:
        if subject := self._subject(request):
            self.monitor.update(subject, VERSION, self._maker(subject), observe)

    async def on_close(self) -> None:
        """A callback that was never called has shrunk, as when a link's selector breaks."""
        for subject in await self.learner.unvisited():
            self.monitor.review(await self._watch(subject))

    async def on_verdict(self, history: History, run: Run) -> None:
        await self.learner.conclude(history, run)

    def _subject(self, request: Request | None) -> Subject | None:
        if request is None or (name := self.callback_name(request)) is None:
            return None
        return _subject(self.monitor.spider, "/".join(request.url.split("/", 3)[:3]), name)

    def _maker(self, subject: Subject) -> Callable[[Reference], SpiderWatch]:
        return partial(SpiderWatch, subject)

    async def _watch(self, subject: Subject) -> SpiderWatch:
        learned = await self.learner.learned(subject)
        watch = await self.monitor.watch(subject, VERSION, self._maker(subject))
        watch.teach(learned)
        return watch

    async def _observe(self, response: Response, items: Output, *, raised: bool) -> None:
        watch, parse = items.watch, partial(Page.of, response)
        may_heal = self.config.heal and bool(items.values or items.is_open)
        visit = Visit(clean_url(response.url), items.values, parse, raised, may_heal)
        if items.values and not (items.held or raised) and watch.skims(visit):
            self.monitor.review(watch)
            return
        with self.harmless(response):
            if watch.admits(visit):
                learned, result = watch.learned, None
                if learned and watch.needs_model(visit):
                    result = await self.read(learned.model, visit.page, response)
                outcome = watch.observe(visit, result)
                self.learner.sample(watch, response, visit, items.item_class, outcome)
                for name in (it for it, kind in outcome.faulty.items() if kind == "disputed"):
                    self.stats.inc_value(f"srv/fields/{name}/disputed")
                if learned:
                    self._heal(learned, response, items, outcome.healed)
            self.monitor.review(watch)

    def _heal(self, learned: Learned, response: Response, items: Output, rows: list[Row]) -> None:
        for at, row in enumerate(rows):
            spelled = {
                name: learned.fields[name].spelling.spell(guess.value, response.url)
                for name, guess in row.items()
            }
            if not items.values and 2 * len(row) > len(learned.fields):
                values = dict.fromkeys(learned.fields) | spelled
                if (item := new_item(learned, values, response.url)) is not None:
                    items.held[at] = item
                    self.stats.inc_value("srv/items/rebuilt")
            if at not in items.held:
                continue
            item = items.held[at]
            if healed := [name for name, it in spelled.items() if self._assign(item, name, it)]:
                self._announce(item, {name: row[name] for name in healed}, learned, response)

    def _announce(self, item: Any, healed: Row, learned: Learned, response: Response) -> None:
        self.stats.inc_value("srv/items/healed")
        for name in healed:
            self.stats.inc_value(f"srv/fields/{name}/healed")
            level = logging.DEBUG if self._is_repeat(f"healed {name}") else logging.WARNING
            message = "Healed: the spider gave no %r on %s, so the learned model filled it"
            logger.log(level, message, name, clean_url(response.url))
        if not value_of(item, self._meta_field):
            confidence = {name: round(guess.confidence, 3) for name, guess in healed.items()}
            meta = {"model": learned.model.version, "healed": [*healed], "confidence": confidence}
            self._assign(item, self._meta_field, meta)

    def _assign(self, item: Any, name: str, value: object) -> bool:
        try:
            assign(item, name, value)
        except (KeyError, TypeError, ValueError):
            self.stats.inc_value(f"srv/fields/{name}/rejected")
            if not self._is_repeat(f"rejected {name}"):
                logger.warning(_REJECTED, type(item).__qualname__, name)
            return False
        return True

    def _is_repeat(self, message: str) -> bool:
        is_repeat = message in self._logged
        self._logged.add(message)
        return is_repeat


@lru_cache(WATCHED_SITES)
def _subject(spider: str, origin: str, callback: str) -> Subject:
    return Subject(spider, site_of(origin), f"{CALLBACK}{callback}")
