"""What a site's healthy runs have taught us to expect."""

import json
from collections.abc import Container
from dataclasses import dataclass, field, replace
from statistics import median_low
from typing import NamedTuple, Self

from scrapy_srv.health.drift import ENOUGH_PAGES, Symptom, diagnose
from scrapy_srv.health.memory import SAMPLE, Memory, lowest
from scrapy_srv.health.tally import PAGE, PART, Tally

WEIGHT = 300
"""The most pages that the past, and the newest run, each count for. So old runs fade."""
FIRST_PAGES = 30
RECENT_RUNS = 5
CALLBACK = "callback:"
"""Starts the source of a subject that has no model but the spider's own selectors."""


class Subject(NamedTuple):
    """Health is judged apart for each spider, site and model. `source` names the model."""

    spider: str
    site: str
    source: str

    @property
    def callback(self) -> str | None:
        """The name of the callback, if its own values are what is judged."""
        return self.source.removeprefix(CALLBACK) if self.source.startswith(CALLBACK) else None

    @property
    def key(self) -> str:
        return json.dumps(self)

    @classmethod
    def from_key(cls, key: str) -> Self:
        return cls(*json.loads(key))


@dataclass(frozen=True)
class Reference:
    version: str = ""
    tally: Tally = field(default_factory=Tally)
    memory: Memory = field(default_factory=dict)
    first: Tally = field(default_factory=Tally)
    """The earliest runs, which never fade, so that a slow change adds up."""
    sizes: list[float] = field(default_factory=list)
    size: float = 0
    """The pages that give values in a whole run: the highest median that `sizes` has had."""
    taught: Memory = field(default_factory=dict)
    """Pages that a person labelled."""

    def dumps(self) -> str:
        return json.dumps([*vars(self).values()])

    @classmethod
    def loads(cls, text: str | bytes | None) -> Self:
        own = cls(*json.loads(text or "[]"))
        return replace(own, tally=Tally.sum([own.tally]), first=Tally.sum([own.first]))

    @classmethod
    def accepting(cls, version: str, tally: Tally) -> Self:
        """The reference that takes one run, however small, as normal."""
        enough = Tally.sum([tally] * (1 + int(ENOUGH_PAGES // (tally.read or ENOUGH_PAGES + 1))))
        size = tally[PAGE]["answered"]
        return cls(version, enough, {}, enough, [size], size)

    @property
    def remembered(self) -> Memory:
        """The labels stand in for the healthy runs that a field has not yet had."""
        known = {
            it.partition(PART)[0] for it in self.tally if self.tally[it]["seen"] >= ENOUGH_PAGES
        }
        memory = dict(self.memory)
        for url, label in self.taught.items():
            if item := {name: it for name, it in label["item"].items() if name not in known}:
                own = memory.get(url, label)
                confidence = own["confidence"] | label["confidence"]
                memory[url] = {**own, "item": own["item"] | item, "confidence": confidence}
        return memory

    def usual(self, version: str, trained: Tally) -> Tally:
        """What to compare a run with: earlier runs, or training where those are too few."""
        known = self._as_of(version, self.tally)
        enough = {name: it for name, it in known.items() if it["seen"] >= ENOUGH_PAGES}
        if enough.keys() - {PAGE}:
            return Tally.sum([{**trained, **enough}])
        return Tally.sum([trained, {PAGE: known[PAGE]}])

    def symptoms(self, now: Tally, version: str, trained: Tally, *, whole: bool) -> list[Symptom]:
        """How a run, or the part of it so far, differs from recent runs or from the first ones."""
        found = diagnose(now, self.usual(version, trained), whole_run=whole)
        if self.first.read >= ENOUGH_PAGES:
            alarmed = {it.field for it in found if it.alarm}
            slow = diagnose(now, self._as_of(version, self.first), whole_run=whole)
            found += [it for it in slow if it.alarm and it.field not in alarmed]
        return list({it.field: it for it in found}.values())

    def after(self, version: str, tally: Tally, sample: Memory, *, whole: bool) -> "Reference":
        """This reference with a healthy run added."""
        recent, first = self._as_of(version, self.tally), self._as_of(version, self.first)
        young = {name for name in tally if first[name]["seen"] < FIRST_PAGES}
        unvisited = {url: entry for url, entry in self.memory.items() if url not in sample}
        sizes = [*self.sizes, *[tally[PAGE]["answered"]] * whole][-RECENT_RUNS:]
        return Reference(
            version,
            Tally.sum([recent.at_most(WEIGHT), tally.at_most(WEIGHT)]),
            sample | lowest(unvisited, SAMPLE - len(sample)),
            Tally.sum([first, {name: tally[name] for name in young}]),
            sizes,
            max(self.size, median_low(sizes or [0])),
        )

    def only(self, fields: Container[str]) -> "Reference":
        """What is known of these fields, and of the pages as a whole."""

        def part(tally: Tally) -> Tally:
            kept = (it for it in tally if it == PAGE or it.partition(PART)[0] in fields)
            return Tally.sum([{column: tally[column] for column in kept}])

        memory: Memory = {
            url: {**entry, "item": item}
            for url, entry in self.memory.items()
            if (item := {name: it for name, it in entry["item"].items() if name in fields})
        }
        return replace(self, tally=part(self.tally), memory=memory, first=part(self.first))

    def _as_of(self, version: str, tally: Tally) -> Tally:
        """Another model has other cues and confidences, but should give the same values."""
        own = () if version == self.version else ("cue:", "confidence")
        return Tally.sum(
            {column: {it: n for it, n in counts.items() if not it.startswith(own)}}
            for column, counts in tally.items()
        )
