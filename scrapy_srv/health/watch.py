"""Watching one site's pages as they are crawled."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from scrapy_srv.health import memory
from scrapy_srv.health.drift import ENOUGH_PAGES, Symptom
from scrapy_srv.health.findings import Change, Finding
from scrapy_srv.health.memory import Reading
from scrapy_srv.health.messages import SiteReport
from scrapy_srv.health.recall import FAULTS, Recall
from scrapy_srv.health.standins import StandIns
from scrapy_srv.health.tally import PAGE, PART, Tally, share
from scrapy_srv.health.traits import Traits, columns, has_value, training_tally, traits_of
from scrapy_srv.store.sketch import url_shape
from scrapy_srv.utils.urls import clean_url

if TYPE_CHECKING:
    from scrapy_srv.health.reference import Reference, Subject
    from scrapy_srv.model.model import Model
    from scrapy_srv.model.result import Result
    from scrapy_srv.page import Page

SAMPLE_URLS = 3
_TROUBLE = FAULTS | {"refused", "failed", "not found", "blocked", "gone", "empty", "truncated"}
_TROUBLE |= {"healed", "disputed", "differs"}


@dataclass(frozen=True)
class Observation:
    """What one page turned out to be."""

    kind: str
    """`answered`, `empty`, `blocked`, `gone`, or `passed` if no item was to be expected."""
    drifted: bool = False
    """Whether it shows a symptom that has raised an alarm."""
    witness: bool = False
    """Whether it is a remembered page that a repair could learn from."""


class Watch:
    """Counts the traits of a site's pages, and judges them from time to time."""

    def __init__(self, subject: Subject, version: str, reference: Reference) -> None:
        self.subject = subject
        self.version = version
        self.reference = reference
        self.tally = Tally()
        self.trained = Tally()
        self.sample: memory.Memory = {}
        self.early: memory.Memory = {}
        """Pages that are remembered besides, since the next run is likely to begin with them."""
        self.symptoms: list[Symptom] = []
        self._id = uuid4().hex
        self._recent: deque[tuple[str, Traits]] = deque(maxlen=30)
        self._urls: dict[str, list[str]] = {}
        self._changes: dict[str, list[Change]] = {}
        self._stand_ins = StandIns()
        self._sample_cutoff = float("inf")
        self._next_check = float(ENOUGH_PAGES)

    def observe_request(self, url: str, trouble: str | None, cause: str = "") -> None:
        """Count a download. `trouble` is `refused`, `not found` or `failed`."""
        if trouble:
            self.note_change(PAGE, url := clean_url(url), None, cause)
            self.count(url, {PAGE: {"requested", trouble, "unread"}})
        else:
            self.tally[PAGE]["requested"] += 1

    def observe_stand_in(self, page: Page) -> str | None:
        """Count a page that gave few values or none, if it is `blocked` or `gone`."""
        if kind := self._stand_ins.kind(page):
            self.note_change(
                PAGE, url := clean_url(page.url), None, f"a page titled {page.title!r}"
            )
            self.count(url, {PAGE: {"seen", kind}})
        return kind

    def expects_item(self, url: str, *, answered: bool, optional: bool, least: float = 0.5) -> bool:
        """Whether URLs like this one gave values in healthy runs, or else the spider's view."""
        path, usual = url_shape(url), self.reference.tally[PAGE]
        self.tally.count(PAGE, [f"path:{path}"] + [f"answered path:{path}"] * answered)
        if usual[f"path:{path}"]:
            return share(usual, f"answered path:{path}", f"path:{path}") >= least
        return not optional

    def samples(self, url: str) -> bool:
        """Whether the page is among those to remember, of the ones seen so far."""
        return memory.rank(url) < self._sample_cutoff

    def add_to_sample(self, url: str, entry: memory.Entry) -> None:
        self.sample[url] = entry
        if len(self.sample) > memory.SAMPLE:
            del self.sample[max(self.sample, key=memory.rank)]
            self._sample_cutoff = max(map(memory.rank, self.sample))

    def note_change(
        self, column: str, url: str, before: object, after: object, *, most: int = SAMPLE_URLS
    ) -> None:
        """Keep an example for the report."""
        if len(changes := self._changes.setdefault(column, [])) < most:
            changes.append(Change.of(url, before, after))

    def count(self, url: str, traits: Traits) -> None:
        for column, found in traits.items():
            self.tally.count(column, found)
            if found & _TROUBLE or (column != PAGE and "seen" in found and "found" not in found):
                urls = self._urls.setdefault(column, [])
                urls += [url] * (len(urls) < SAMPLE_URLS)
        self._recent.append((url, traits))
        if self.tally.pages + self.tally[PAGE]["unread"] >= self._next_check:
            self._next_check += max(ENOUGH_PAGES, self._next_check // 10)
            self.judge(whole_run=False)

    def findings(self) -> list[Finding]:
        site, urls, changes = self.subject.site, self._urls, self._changes
        return [
            it.finding(site, urls.get(it.column, ()), changes.get(it.column, ()))
            for it in self.symptoms
        ]

    def judge(self, *, whole_run: bool) -> None:
        self.symptoms = self.reference.symptoms(
            self.tally, self.version, self.trained, whole=whole_run
        )
        for symptom in self.symptoms:
            urls = [url for url, traits in self._recent if symptom.shows_in(traits)]
            if urls:
                self._urls[symptom.column] = urls[:SAMPLE_URLS]

    def report(self, least_size: float) -> SiteReport:
        """All that the history needs, as data that later pages will not change."""
        return SiteReport(
            self._id,
            self.subject.key,
            self.version,
            self.tally.figures(),
            self.trained.figures(),
            {column: list(urls) for column, urls in self._urls.items()},
            self.sample | self.early,
            least_size,
            {column: list(changes) for column, changes in self._changes.items()},
        )


class ModelWatch(Watch):
    """Watches what a model reads."""

    def __init__(self, subject: Subject, version: str, model: Model, reference: Reference) -> None:
        super().__init__(subject, version, reference)
        self.model = model
        self.trained = training_tally(model)
        self._recall = Recall(reference.remembered, model.fields)
        self._previous: dict[str, Any] = {}
        self._has_fault = False

    def observe(self, page: Page, result: Result, *, optional: bool = False) -> Observation:
        """Count a page. `optional` says that the spider did not know it to hold an item."""
        url = clean_url(page.url)
        entry = self._recall.memory.get(url)
        given = sum(map(has_value, result.item.values()))
        if not (self.expects_item(url, answered=given > 0, optional=optional) or given or entry):
            self.tally.count(PAGE, ["passed"])
            return Observation("passed")
        reading = Reading(page, result, self.model.fields)
        fates = self._recall.fates(entry, reading) if entry else {}
        # A stand-in's heading can pass for a value, so a page with few values is examined too.
        has_few = 2 * max(given, sum("remembered" in it for it in fates.values())) <= len(
            result.item
        )
        if has_few and not result.truncated and (stand_in := self.observe_stand_in(page)):
            return Observation(stand_in)
        is_sampled = given > 0 and self.samples(url)
        traits = self._traits(reading, fates, in_full=bool(entry or is_sampled))
        if entry:
            self._note_changes(url, entry, reading, fates)
        self.count(url, traits)
        if given:
            self._previous = result.item
        if is_sampled:
            self.add_to_sample(url, self._recall.renewed(url, reading, fates))
        alarms = [symptom for symptom in self.symptoms if symptom.alarm]
        # Sound pages are witnesses too, or a repair would not see what it must keep working.
        self._has_fault |= any(FAULTS & found for found in fates.values())
        return Observation(
            "answered" if given else "empty",
            drifted=any(symptom.shows_in(traits) for symptom in alarms),
            witness=url in self.reference.taught or bool(entry and (self._has_fault or alarms)),
        )

    def _traits(self, reading: Reading, fates: Traits, *, in_full: bool) -> Traits:
        result, kinship = reading.result, self._recall.kinship(reading)
        traits = traits_of(result, self.model, reading.page.title, self._previous)
        traits = {column: found for column, found in traits.items() if column in reading.keys}
        for column, found in traits.items():
            found.update(fates.get(column, ()), kinship.get(column, ()))
            if in_full and column in reading.standings:
                found.update(["priced", reading.standings[column]])
            if "found" in found:
                confidence = result.confidence[column.partition(PART)[0]]
                self.tally.count(column, {"confidence": confidence})
        is_answered = any("found" in found for found in traits.values())
        traits[PAGE] = {"seen", "answered" if is_answered else "empty"}
        if len(reading.item) < len(result.item):
            traits[PAGE].add("truncated")
        return traits

    def _note_changes(self, url: str, entry: memory.Entry, reading: Reading, fates: Traits) -> None:
        for name in entry["item"].keys() & reading.item.keys():
            spec = self.model.fields[name]
            old, new = columns(spec, entry["item"][name]), columns(spec, reading.item[name])
            for (column, _, before), (*_, after) in zip(old, new, strict=True):
                if before and before != after and not fates[column] & {"same", "repriced"}:
                    self.note_change(column, url, before, after)
