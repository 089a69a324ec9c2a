"""Watching one site's pages as they are crawled."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from scrapy_srv.health import memory
from scrapy_srv.health.drift import ENOUGH_PAGES, Finding, Symptom, diagnose
from scrapy_srv.health.presence import Presence
from scrapy_srv.health.standins import StandIns
from scrapy_srv.health.tally import PAGE, PART, Tally, share
from scrapy_srv.health.traits import Traits, training_tally, traits_of
from scrapy_srv.store.sketch import url_shape
from scrapy_srv.utils.urls import clean_url

if TYPE_CHECKING:
    from scrapy_srv.health.reference import Reference, Subject
    from scrapy_srv.model.model import Model
    from scrapy_srv.model.result import Result
    from scrapy_srv.page import Page

SAMPLE_URLS = 3
_FAULTS = frozenset({"lost", "swapped", "displaced", "replaced"})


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
    def __init__(self, subject: Subject, model: Model, version: str, reference: Reference) -> None:
        self.subject = subject
        self.model = model
        self.version = version
        self.tally = Tally()
        self.symptoms: list[Symptom] = []
        self._id = uuid4().hex
        self._trained = training_tally(model)
        self._usual = reference.usual(version, self._trained)
        self._remembered = reference.memory
        self._sample: memory.Memory = {}
        self._sample_cutoff = float("inf")
        self._stand_ins = StandIns()
        self._previous: dict[str, Any] = {}
        self._recent: deque[tuple[str, Traits]] = deque(maxlen=30)
        self._urls: dict[str, list[str]] = {}
        self._next_check = ENOUGH_PAGES

    def observe(self, page: Page, result: Result, *, optional: bool = False) -> Observation:
        """Count a page. `optional` says that the spider did not know it to hold an item."""
        url, path = clean_url(page.url), url_shape(page.url)
        entry = self._remembered.get(url)
        given = sum(value not in (None, []) for value in result.item.values())
        answered = given > 0
        self.tally.count(PAGE, [f"path:{path}"] + [f"answered path:{path}"] * answered)
        if not (answered or entry or self._expects_item(path, optional)):
            self.tally.count(PAGE, ["passed"])
            return Observation("passed")
        fates = memory.compare(entry, result, self.model, Presence(page)) if entry else {}
        kind = self._kind(page, given, fates)
        if kind in ("blocked", "gone"):
            self._count(url, {PAGE: {"seen", kind}})
            return Observation(kind)
        traits = traits_of(result, self.model, page.title, self._previous)
        for column, found in traits.items():
            found.update(fates.get(column, ()))
            if "found" in found:
                confidence = result.confidence[column.partition(PART)[0]]
                self.tally.count(column, {"confidence": confidence})
        self._count(url, traits | {PAGE: {"seen", kind}})
        if answered:
            self._previous = result.item
            self._offer_to_sample(url, result)
        alarms = [symptom for symptom in self.symptoms if symptom.alarm]
        faulty = any(_FAULTS & found for found in fates.values())
        drifted = any(symptom.shows_in(traits) for symptom in alarms)
        return Observation(kind, drifted, witness=bool(entry and (faulty or alarms)))

    def observe_refusal(self, url: str) -> None:
        """Count a response whose status says that the crawler is blocked."""
        self._count(clean_url(url), {PAGE: {"seen", "blocked"}})

    def findings(self) -> list[Finding]:
        return [self._finding(symptom) for symptom in self.symptoms]

    def judge(self, *, whole_run: bool) -> None:
        self.symptoms = diagnose(self.tally, self._usual, whole_run=whole_run)
        for symptom in self.symptoms:
            urls = [url for url, traits in self._recent if symptom.shows_in(traits)]
            if urls:
                self._urls[symptom.column] = urls[:SAMPLE_URLS]

    def report(self) -> dict[str, Any]:
        """All that the history needs, as data that later pages will not change."""
        return {
            "id": self._id,
            "subject": self.subject.key,
            "version": self.version,
            "tally": Tally.sum([self.tally]),
            "trained": self._trained,
            "urls": {column: list(urls) for column, urls in self._urls.items()},
            "sample": dict(self._sample),
        }

    def _kind(self, page: Page, given: int, fates: Traits) -> str:
        """A stand-in's heading can pass for a value, so a page with few values is examined too."""
        still_there = sum("remembered" in fate for fate in fates.values())
        if 2 * max(given, still_there) <= len(self.model.fields) and (
            stand_in := self._stand_ins.kind(page)
        ):
            return stand_in
        return "answered" if given else "empty"

    def _expects_item(self, path: str, optional: bool) -> bool:
        """Whether URLs like this one gave values in healthy runs, or else the spider's view."""
        if self._usual[PAGE][f"path:{path}"]:
            return share(self._usual[PAGE], f"answered path:{path}", f"path:{path}") >= 0.5
        return not optional

    def _count(self, url: str, traits: Traits) -> None:
        for column, found in traits.items():
            self.tally.count(column, found)
            if not found & {"found", "answered"} or found & _FAULTS:
                urls = self._urls.setdefault(column, [])
                urls += [url] * (len(urls) < SAMPLE_URLS)
        self._recent.append((url, traits))
        if self.tally.pages >= self._next_check:
            self._next_check += max(ENOUGH_PAGES, self._next_check // 10)
            self.judge(whole_run=False)

    def _finding(self, symptom: Symptom) -> Finding:
        return symptom.finding(self.subject.site, self._urls.get(symptom.column, ()))

    def _offer_to_sample(self, url: str, result: Result) -> None:
        if memory.rank(url) < self._sample_cutoff:
            self._sample = memory.lowest(self._sample | {url: memory.entry_of(result)})
            if len(self._sample) == memory.SAMPLE:
                self._sample_cutoff = max(map(memory.rank, self._sample))
