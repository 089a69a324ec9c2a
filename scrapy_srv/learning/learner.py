"""A crawl's samples, and what becomes of them at its end: a model, or advice on selectors."""

from __future__ import annotations

import asyncio
import logging
from collections import Counter, defaultdict
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from scrapy_srv.collecting.secrets import secrets_of
from scrapy_srv.extensions import WATCHED_SITES
from scrapy_srv.healing.learned import TOO_RARE, Learned, LearnedModels
from scrapy_srv.healing.sample import Sample, SampledPage
from scrapy_srv.healing.values import plain
from scrapy_srv.health.memory import rank
from scrapy_srv.health.trial import LEAST_PAGES
from scrapy_srv.page.document import time_of

if TYPE_CHECKING:
    from collections.abc import Callable

    from scrapy.http import Response, TextResponse

    from scrapy_srv.extensions import HealthMonitor
    from scrapy_srv.healing.watch import Outcome, SpiderWatch, Visit
    from scrapy_srv.health.history import History
    from scrapy_srv.health.reference import Subject
    from scrapy_srv.health.runs import Run, Verdict
    from scrapy_srv.health.tally import Tally

logger = logging.getLogger(__name__)

SAMPLED_BYTES = 200 * 2**20
MOST_SAMPLES = 100
"""Callbacks and sites that one run may learn. Those that have a model come last."""
STALE_SHARE = 0.1


class Learner:
    def __init__(self, monitor: HealthMonitor) -> None:
        self._monitor = monitor
        self._stats = monitor.stats
        self._samples: dict[Subject, Sample] = defaultdict(Sample)
        self._tallies: dict[Subject, Tally] = {}
        self._size = 0
        self._sites: set[str] = set()
        self.learned = lru_cache(WATCHED_SITES)(self._load)

    def sample(
        self,
        watch: SpiderWatch,
        response: Response,
        visit: Visit,
        item_class: str,
        outcome: Outcome,
    ) -> None:
        subject = watch.subject
        room = MOST_SAMPLES // 2 if watch.learned and not outcome.faulty else MOST_SAMPLES
        is_full = len(self._samples) >= room or self._size > SAMPLED_BYTES * room / MOST_SAMPLES
        if (is_full and subject not in self._samples) or not (visit.items or outcome.faulty):
            return
        sample, group = self._samples[subject], (visit.filled, *sorted(outcome.faulty))
        if self._size > 2 * SAMPLED_BYTES or not sample.wants(own := rank(visit.key), group):
            return
        page = SampledPage(
            *(visit.url, own, response.body, cast("TextResponse", response).encoding),
            *(secrets_of(response), visit.items, item_class, time_of(response)),
        )
        page.expected, page.faulty = outcome.expected, frozenset(outcome.faulty)
        self._size -= sample.size
        sample.add(page, group)
        self._size += sample.size
        self._tallies[subject] = watch.tally

    async def unvisited(self) -> list[Subject]:
        """What has been learned on the sites that this run has been to."""
        spider = self._monitor.spider
        known = await self._in_store(lambda models: models.subjects(spider))
        return [subject for subject in known or () if subject.site in self._sites]

    async def conclude(self, history: History, run: Run) -> None:
        assert self._monitor.recorder
        drifted = {verdict.subject.site for verdict in run.verdicts if verdict.alarms}
        for verdict in run.verdicts:
            if verdict.subject in self._samples:
                await self._monitor.recorder.call(self._advise, history, run, verdict)
        for subject in list(self._samples):
            if subject.site not in drifted and run.state != "stopped":
                await self._monitor.recorder.call(self._learn, history, subject)
            del self._samples[subject]

    def _load(self, subject: Subject) -> asyncio.Future[Learned | None]:
        def load(models: LearnedModels) -> Learned | None:
            learned = models.get(subject)
            return learned if learned and learned.table else None  # The model is read here.

        self._sites.add(subject.site)
        return asyncio.ensure_future(self._in_store(load))

    async def _in_store(self, function: Callable[[LearnedModels], Any]) -> Any:
        recorder = self._monitor.recorder
        assert recorder
        return await recorder.call(
            lambda: function(LearnedModels(cast("History", recorder.destination).store))
        )

    def _learn(self, history: History, subject: Subject) -> None:
        from scrapy_srv.healing.training import learn

        models, pages = LearnedModels(history.store), self._samples[subject].pages()
        old = models.get(subject)
        sound = self._sound_fields(old, self._tallies[subject]) if old else set()
        if old and sound == old.fields.keys() and not _has_news(old, pages):
            return
        if (new := learn(pages)) is None or not sound <= new.fields.keys():
            return
        models.put(subject, new)
        self._stats.inc_value("srv/learn/fields", len(new.fields))
        self._stats.inc_value("srv/learn/unlearned", len(new.unlearned))
        logger.info("From %s on %s, %s.", subject.callback, subject.site, new)

    def _sound_fields(self, learned: Learned, tally: Tally) -> set[str]:
        """Those in which the model has kept up with the spider."""
        return {
            it for it in learned.fields if tally[it]["stale"] <= STALE_SHARE * tally[it]["audited"]
        }

    def _advise(self, history: History, run: Run, verdict: Verdict) -> None:
        from scrapy_srv.healing.selectors import suggest

        if (learned := LearnedModels(history.store).get(verdict.subject)) is None:
            return
        pages, findings = self._samples[verdict.subject].pages(), []
        for finding in verdict.findings:
            name, fix = finding.field, ""
            if name is not None and name in learned.fields:
                spelling = learned.fields[name].spelling
                fix = suggest(name, learned.table.specs[name], spelling, pages)
            if fix:
                logger.warning("Fix for %r in %s: %s", name, verdict.subject.callback, fix)
            findings.append(replace(finding, fix=fix))
        history.set_findings(run, verdict.subject, findings)


def _has_news(learned: Learned, pages: list[SampledPage]) -> bool:
    """Whether the sample has other fields than the one that was learned from, or far more pages."""
    names = {name for page in pages for item in page.items for name in item}
    rare = {name for name, reason in learned.unlearned.items() if reason == TOO_RARE}
    counts = Counter(n for page in pages for it in page.items for n in rare if plain(it.get(n)))
    is_new = not names <= learned.fields.keys() | learned.unlearned.keys()
    return (
        is_new or max(counts.values(), default=0) > LEAST_PAGES or len(pages) > 1.5 * learned.pages
    )
