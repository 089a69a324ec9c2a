"""The extension that watches a crawl for drift, and saves the pages that a person should see."""

from __future__ import annotations

import asyncio
import logging
from collections import Counter, OrderedDict
from typing import TYPE_CHECKING, Any, Self

from scrapy import signals
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.asyncio import create_looping_call

from scrapy_srv.collecting.doubt import doubt_of, expected_by
from scrapy_srv.collecting.secrets import secrets_of
from scrapy_srv.crawling.closing import close_as_failed
from scrapy_srv.crawling.config import Config
from scrapy_srv.crawling.extractor import Extraction, Extractor, LoadedModel
from scrapy_srv.health.history import History
from scrapy_srv.health.recorder import Recorder
from scrapy_srv.health.reference import Reference, Subject
from scrapy_srv.health.relay import Relay
from scrapy_srv.health.runs import CLOSED_ON_DRIFT, HEARTBEAT_SECONDS
from scrapy_srv.health.traits import WORTH_MENTIONING
from scrapy_srv.health.watch import Observation, Watch
from scrapy_srv.schema.spec import site_of
from scrapy_srv.signals import drift_detected, page_extracted
from scrapy_srv.store import Store

if TYPE_CHECKING:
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
_BLOCKING_STATUSES = (403, 429)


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
        self.recorder = self._make_recorder()
        self._watches: OrderedDict[Subject, Watch] = OrderedDict()
        self._unsent: set[Subject] = set()
        self._reported: set[tuple[str, str | None, bool]] = set()
        self._queued: Counter[str | Subject] = Counter()
        self._heartbeat = create_looping_call(self._send)
        self._counting: set[asyncio.Task[None]] = set()
        self._closing: asyncio.Future[None] | None = None
        crawler.signals.connect(self.spider_opened, signals.spider_opened)
        crawler.signals.connect(self.response_received, signals.response_received)
        crawler.signals.connect(self.page_extracted, page_extracted)
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def spider_opened(self) -> None:
        self.stats.set_value("srv/drift/alarms", 0)
        self._heartbeat.start(HEARTBEAT_SECONDS, now=False)

    def response_received(self, response: Response, request: Request) -> None:
        """Count a refusal against the site's models, since it never reaches a callback."""
        if response.status not in _BLOCKING_STATUSES or request.callback is NO_CALLBACK:
            return
        source = request.meta.get("srv_model", self.config.source_for(response.url))
        if source and (loaded := Extractor.of(self.crawler).model(source)) and loaded.model.fields:
            self.stats.inc_value("srv/pages/blocked")
            task = asyncio.create_task(self._count_refusal(response.url, loaded))
            self._counting.add(task)
            task.add_done_callback(self._counting.discard)

    async def page_extracted(self, extraction: Extraction) -> None:
        if not extraction.model.fields:
            return
        watch = await self._watch(extraction.page.url, extraction.loaded)
        observation = watch.observe(
            extraction.page, extraction.result, optional=extraction.optional
        )
        if observation.kind in ("blocked", "gone"):
            self.stats.inc_value(f"srv/pages/{observation.kind}")
        elif observation.kind != "passed":
            self._save(extraction, watch.subject, observation)
        self._review(watch)

    async def spider_closed(self, reason: str) -> None:
        if self._heartbeat.running:
            self._heartbeat.stop()
        await asyncio.gather(*self._counting)
        self._send(reason)
        if self.recorder and isinstance(history := self.recorder.destination, History):
            await self._conclude(self.recorder, history)
        else:
            for watch in self._watches.values():
                watch.judge(whole_run=reason == "finished")
                self._report(watch.findings())
        if self.recorder:
            await self.recorder.close(reason)
            if self.recorder.failures:
                self.stats.set_value("srv/store/errors", self.recorder.failures)

    def _make_recorder(self) -> Recorder | None:
        settings = self.crawler.settings
        destination: History | Relay
        if self.config.redis_url:
            destination = Relay(self.config.redis_url, settings["BOT_NAME"])
        elif self.config.store:
            destination = History(Store(self.config.store, create=True))
        else:
            return None
        return Recorder(destination, self.spider, settings.get("JOBDIR"))

    async def _count_refusal(self, url: str, loaded: LoadedModel) -> None:
        watch = await self._watch(url, loaded)
        watch.observe_refusal(url)
        self._review(watch)

    async def _watch(self, url: str, loaded: LoadedModel) -> Watch:
        subject = Subject(self.spider, site_of(url), loaded.source)
        if subject not in self._watches:
            reference = await self.recorder.reference(subject) if self.recorder else Reference()
            if subject not in self._watches:  # Another page may have come first meanwhile.
                self._watches[subject] = Watch(subject, loaded.model, loaded.version, reference)
        self._watches.move_to_end(subject)
        if len(self._watches) > WATCHED_SITES:
            if (oldest := next(iter(self._watches))) in self._unsent:
                self._send()
            del self._watches[oldest], self._queued[oldest]
        return self._watches[subject]

    def _send(self, reason: str | None = None) -> None:
        if self.recorder:
            self.recorder.send([self._watches[it].report() for it in self._unsent], reason)
        self._unsent.clear()

    def _review(self, watch: Watch) -> None:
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
            self.crawler.signals.send_catch_log(drift_detected, finding=finding)

    async def _conclude(self, recorder: Recorder, history: History) -> None:
        """Report the verdict on the whole run, which may have begun in another process."""
        await recorder.call(history.settle)
        run = await recorder.call(lambda: history.run(recorder.run, all_sites=False))
        if not (run and run.has_ended):
            return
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

    def _save(self, extraction: Extraction, subject: Subject, observation: Observation) -> None:
        if observation.witness:
            self._send_page("witness", extraction, subject=subject.key)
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
            self._send_page("page", extraction, reason=reason, doubt=doubt, cap=cap)

    def _send_page(self, kind: str, extraction: Extraction, **more: Any) -> None:
        if self.recorder:
            document = extraction.document
            secrets = secrets_of(document) if isinstance(document, Response) else []
            self.recorder.send_page(kind, extraction.page.url, extraction.html, secrets, **more)

    def _repair(self, history: History, run: Run) -> list[RepairResult]:
        from scrapy_srv.health.repair import Repair

        least = self.config.min_confidence
        return [
            Repair(history, verdict, history.witnesses(run, verdict.subject), least).run()
            for verdict in run.verdicts
            if verdict.alarms
        ]
