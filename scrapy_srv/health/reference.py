"""What a site's healthy runs have taught us to expect."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from scrapy_srv.health.drift import ENOUGH_PAGES
from scrapy_srv.health.memory import SAMPLE, Memory, lowest
from scrapy_srv.health.tally import PAGE, Tally

WEIGHT = 300
"""The most pages that the past, and the newest run, each count for. So old runs fade."""


class Subject(NamedTuple):
    """Health is judged apart for each spider, site and model. `source` names the model."""

    spider: str
    site: str
    source: str

    @property
    def key(self) -> str:
        return json.dumps(self)

    @classmethod
    def from_key(cls, key: str) -> Self:
        return cls(*json.loads(key))


@dataclass
class Reference:
    version: str = ""
    tally: Tally = field(default_factory=Tally)
    memory: Memory = field(default_factory=dict)

    def dumps(self) -> str:
        return json.dumps([self.version, self.tally, self.memory])

    @classmethod
    def loads(cls, text: str | bytes | None) -> Self:
        if not text:
            return cls()
        version, tally, memory = json.loads(text)
        return cls(version, Tally.sum([tally]), memory)

    def usual(self, version: str, trained: Tally) -> Tally:
        """What to compare a run with: earlier runs, or training until there are enough of them."""
        if self.tally.pages >= ENOUGH_PAGES:
            return self._as_of(version)
        return Tally.sum([trained, {PAGE: self.tally[PAGE]}])

    def after(self, version: str, tally: Tally, sample: Memory) -> "Reference":
        """This reference with a healthy run added."""
        merged = Tally.sum([self._as_of(version).at_most(WEIGHT), tally.at_most(WEIGHT)])
        unvisited = {url: entry for url, entry in self.memory.items() if url not in sample}
        return Reference(version, merged, sample | lowest(unvisited, SAMPLE - len(sample)))

    def _as_of(self, version: str) -> Tally:
        """Another model has other cues and confidences, but should give the same values."""
        if version == self.version:
            return Tally.sum([self.tally])
        return Tally.sum(
            {column: {it: n for it, n in counts.items() if not it.startswith(("cue:", "confid"))}}
            for column, counts in self.tally.items()
        )
