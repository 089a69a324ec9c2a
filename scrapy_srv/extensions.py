"""The extension that watches a crawl for drift, and saves the pages that a person should see."""

from __future__ import annotations

import asyncio
import logging
from collections import Counter, OrderedDict
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar, cast

from scrapy import signals
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.utils.asyncio import create_looping_call

from scrapy_srv.collecting.doubt import doubt_of, expected_by
from scrapy_srv.collecting.secrets import secrets_of
from scrapy_srv.crawling.closing import close_as_failed
from scrapy_srv.crawling.config import Config
from scrapy_srv.crawling.downloads import Downloads
from scrapy_srv.crawling.extraction import Extraction, LoadedModel
from scrapy_srv.crawling.extractor import Extractor
from scrapy_srv.health.attempts import Attempts
from scrapy_srv.health.history import History
from scrapy_srv.health.messages import QueuedPage, Witness
from scrapy_srv.health.recorder import Recorder
from scrapy_srv.health.reference import Reference, Subject
from scrapy_srv.health.relay import Relay
from scrapy_srv.health.runs import CLOSED_ON_DRIFT, HEARTBEAT_SECONDS
from scrapy_srv.health.traits import WORTH_MENTIONING
from scrapy_srv.health.watch import ModelWatch, Observation, Watch
from scrapy_srv.schema.spec import site_of
from scrapy_srv.signals import drift_detected, page_extracted
from scrapy_srv.store import Store

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable

    from scrapy import Request
    from scrapy.crawler import Crawler

    from scrapy_srv.health import Finding
    from scrapy_srv.health.repair import RepairResult
    from scrapy_srv.health.runs import Run

logger = logging.getLogger(__name__)

WATCHED_SITES = 200
"""The most sites held in memory. The one least recently seen moves to the store."""
REPORTED_FINDINGS = 1000
DRIFTED_PAGES_A_SITE = 10

W = TypeVar("W", bound=Watch)


class Watcher(Protocol):
    """Another component whose sites the monitor judges."""

    def on_download(self, request: Request, observe: Callable[[Watch], None]) -> None:
        """Pass on to `HealthMonitor.update` a request that concerns one of its watches."""

    async def on_close(self) -> None:
        """The crawl is about to be judged."""

    async def on_verdict(self, history: History, run: Run) -> None:
        """The run has been judged."""


class HealthMonitor:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.stats = crawler.stats
        self.config = Config.from_settings(crawler.settings)
        if not (self.config.health and crawler.spider):  # `scrapy shell` has no spider yet.
            raise NotConfigured
        if crawler.spider.start.__module__.startswith("scrapy.commands."):
            raise NotConfigured  # `fetch`, `parse` and `check` borrow a spider, but make no run.
        self.spider = crawler.spider.name
        self.recorder: Recorder | None = None
        self.watchers: list[Watcher] = []
        self._attempts = Attempts(self.config.store) if self.config.store else None
        if self._attempts:
            self._attempts.add(self.spider)
        self._downloads = Downloads(crawler, self._download_ended)
        self._watches: OrderedDict[Subject, Any] = OrderedDict()
        self._unsent: set[Subject] = set()
        self._reported: set[tuple[str, str | None, bool]] = set()
        self._queued: Counter[str | Subject] = Counter()
        self._heartbeat = create_looping_call(self._send)
        self._tasks: set[asyncio.Future[Any]] = set()
        self._closing: asyncio.Future[None] | None = None
        crawler.signals.connect(self.spider_opened, signals.spider_opened)
        crawler.signals.connect(self.page_extracted, page_extracted)
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def spider_opened(self) -> None:
        self.stats.set_value("srv/drift/alarms", 0)
        if self.config.redis_url or self.config.store:
            job_folder = self.crawler.settings.get("JOBDIR")
            self.recorder = Recorder(self._connect, self.spider, job_folder, self._recording_began)
            await self.recorder.start()
        self._heartbeat.start(HEARTBEAT_SECONDS, now=False)

    async def page_extracted(self, extraction: Extraction) -> None:
        if not extraction.model.fields:
            return
        watch = await self.watch(*self._of_model(extraction.page.url, extraction.loaded))
        observation = watch.observe(
            extraction.page, extraction.result, optional=extraction.optional
        )
        if observation.kind in ("blocked", "gone"):
            self.stats.inc_value(f"srv/pages/{observation.kind}")
        elif observation.kind != "passed":
            self._save(extraction, watch.subject, observation)
        self.review(watch)

    async def spider_closed(self, reason: str) -> None:
        if self._heartbeat.running:
            self._heartbeat.stop()
        await asyncio.gather(*self._tasks)
        for watcher in self.watchers:
            await watcher.on_close()
        self._send()
        recorder = self.recorder
        if recorder:
            is_idle = bool(self.config.redis_url) and not self._downloads.count
            await recorder.finish(reason, idle=is_idle)
        if not (recorder and await self._conclude(recorder)):
            for watch in self._watches.values():
                watch.judge(whole_run=reason == "finished")
                self._report(watch.findings())
        await asyncio.gather(*self._tasks)
        if recorder:
            await recorder.close()
            if recorder.failures:
                self.stats.set_value("srv/store/errors", recorder.failures)

    async def watch(self, subject: Subject, version: str, make: Callable[[Reference], W]) -> W:
        """The subject's watch, which `make` makes of its reference if there is none yet."""
        if subject not in self._watches:
            recorder = self.recorder
            reference = await recorder.reference(subject, version) if recorder else Reference()
            if subject not in self._watches:  # Another page may have come first meanwhile.
                self._watches[subject] = make(reference)
        self._watches.move_to_end(subject)
        if len(self._watches) > WATCHED_SITES:
            if (oldest := next(iter(self._watches))) in self._unsent:
                self._send()
            del self._watches[oldest], self._queued[oldest]
        return cast("W", self._watches[subject])

    def update(
        self,
        subject: Subject,
        version: str,
        make: Callable[[Reference], Watch],
        observe: Callable[[Watch], None],
    ) -> None:
        """Show a watch something, for a caller that cannot wait for its reference."""

        def apply(watch: Watch) -> None:
            observe(watch)
            self.review(watch)

        async def fetch_and_apply() -> None:
            apply(await self.watch(subject, version, make))

        if subject in self._watches:
            apply(self._watches[subject])
        else:
            self.start(fetch_and_apply())

    def _connect(self) -> History | Relay:
        if self.config.redis_url:
            return Relay(self.config.redis_url, self.crawler.settings["BOT_NAME"])
        return History(Store(self.config.store or "", create=True))

    def _recording_began(self) -> None:
        if self._attempts:
            self._attempts.remove(self.spider)

    def _download_ended(self, request: Request, trouble: str | None, cause: str) -> None:
        """Count it against the site's models, since a failure never reaches a callback."""

        def observe(watch: Watch) -> None:
            watch.observe_request(request.url, trouble, cause)

        if trouble == "refused":
            self.stats.inc_value("srv/pages/blocked")
        source = request.meta.get("srv_model", self.config.source_for(request.url))
        if source and (loaded := Extractor.of(self.crawler).model(source)) and loaded.model.fields:
            self.update(*self._of_model(request.url, loaded), observe)
        for watcher in self.watchers:
            watcher.on_download(request, observe)

    def _of_model(
        self, url: str, loaded: LoadedModel
    ) -> tuple[Subject, str, Callable[[Reference], ModelWatch]]:
        subject = Subject(self.spider, site_of(url), loaded.source)
        return subject, loaded.version, partial(ModelWatch, subject, loaded.version, loaded.model)

    def start(self, work: Awaitable[Any]) -> None:
        """The spider's closing waits for it."""
        self._tasks.add(task := asyncio.ensure_future(work))
        task.add_done_callback(self._tasks.discard)

    def _send(self) -> None:
        if self.recorder:
            least = self.config.min_crawl_size
            self.recorder.send([self._watches[it].report(least) for it in self._unsent])
        self._unsent.clear()

    def review(self, watch: Watch) -> None:
        self._unsent.add(watch.subject)
        if not watch.symptoms:
            return
        self._report(findings := watch.findings())
        if self.config.close_on_drift and not self._closing and any(it.alarm for it in findings):
            closed = close_as_failed(self.crawler, CLOSED_ON_DRIFT)
            self._closing = asyncio.ensure_future(closed)

    def _report(self, findings: list[Finding]) -> None:
        for finding in findings:
            key = finding.site, finding.field, finding.alarm
            if key in self._reported or len(self._reported) >= REPORTED_FINDINGS:
                continue
            self._reported.add(key)
            if not finding.alarm:
                self.stats.inc_value("srv/drift/warnings")
                logger.warning("Changed, with no sign of harm yet: %s", finding)
                continue
            self.stats.inc_value("srv/drift/alarms")
            self.stats.inc_value(f"srv/drift/{finding.kind}")
            if finding.field:
                self.stats.inc_value(f"srv/fields/{finding.field}/drifted")
            logger.error("Drift: %s", finding)
            self.start(self.crawler.signals.send_catch_log_async(drift_detected, finding=finding))

    async def _conclude(self, recorder: Recorder) -> bool:
        """Report the verdict on the whole run, which may have begun in another process."""
        if (settled := await recorder.call(recorder.settle)) is None:
            return False
        history, run = settled
        if not (run.has_ended or run.reached_a_limit):
            return True
        self._report([finding for verdict in run.verdicts for finding in verdict.findings])
        if not any(verdict.alarms for verdict in run.verdicts):
            if self.stats.get_value("srv/drift/alarms"):
                logger.info("The run as a whole does not bear out its early alarms.")
        elif self.config.repair:
            for outcome in await recorder.call(self._repair, history, run) or ():
                logger.log(
                    logging.INFO if outcome.complete else logging.ERROR, "Repair: %s", outcome
                )
                self.stats.inc_value("srv/repair/promoted", int(bool(outcome.promoted)))
                self.stats.inc_value("srv/repair/unresolved", len(outcome.unresolved))
        for watcher in self.watchers:
            await watcher.on_verdict(history, run)
        return True

    def _save(self, extraction: Extraction, subject: Subject, observation: Observation) -> None:
        if observation.witness:
            self._send_page(Witness(subject.key, extraction.page.url, extraction.html), extraction)
        if observation.drifted and self._queued[subject] < DRIFTED_PAGES_A_SITE:
            self._queued[subject] += 1
            self._queue(extraction, "drift")
        elif not observation.drifted and self._is_doubtful(extraction, observation):
            self._queue(extraction, "doubtful")

    def _is_doubtful(self, extraction: Extraction, observation: Observation) -> bool:
        return observation.kind == "empty" or any(
            WORTH_MENTIONING <= confidence < self.config.queue_below
            for confidence in extraction.result.confidence.values()
        )

    def _queue(self, extraction: Extraction, reason: str) -> None:
        if self.recorder and self._queued[reason] < (cap := self.config.queue_limit):
            self._queued[reason] += 1
            self.stats.inc_value(f"srv/queue/{reason}")
            doubt = doubt_of(extraction.result, expected_by(extraction.model))
            page = QueuedPage(
                extraction.page.url, extraction.html, reason, doubt, cap, extraction.page.time
            )
            self._send_page(page, extraction)

    def _send_page(self, page: Witness | QueuedPage, extraction: Extraction) -> None:
        if self.recorder:
            document = extraction.document
            secrets = secrets_of(document) if isinstance(document, Response) else []
            self.recorder.send_page(page, secrets)

    def _repair(self, history: History, run: Run) -> list[RepairResult]:
        from scrapy_srv.health.repair import Repair

        least = self.config.min_confidence
        return [
            Repair(history, verdict, history.witnesses(run, verdict.subject), least).run()
            for verdict in run.verdicts
            if verdict.alarms and not verdict.subject.callback
        ]
