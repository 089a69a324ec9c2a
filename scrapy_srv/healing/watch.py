"""Watching one callback's items on one site, with the learned model's help where it is needed."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from scrapy_srv.healing.healer import Healer, Ruling
from scrapy_srv.healing.learned import Learned
from scrapy_srv.healing.rows import Row
from scrapy_srv.healing.sample import RARE_PAGES
from scrapy_srv.healing.values import Values, is_blank, plain
from scrapy_srv.health.amounts import Amounts, is_amount
from scrapy_srv.health.memory import LARGEST_VALUE, Entry
from scrapy_srv.health.messages import SiteReport
from scrapy_srv.health.presence import Presence
from scrapy_srv.health.reference import Reference, Subject
from scrapy_srv.health.tally import PAGE
from scrapy_srv.health.traits import Traits
from scrapy_srv.health.watch import Watch
from scrapy_srv.model.result import Result
from scrapy_srv.page import Page
from scrapy_srv.store.credentials import clean_label
from scrapy_srv.store.sketch import url_shape

VERSION = "spider"
FIRST_AUDITS, AUDIT_EVERY = 12, 100
"""The model reads the first pages, and then one in so many, unless something is amiss."""
PATIENCE = 20
"""After so many pages on which a field was rightly empty, only one in so many is looked at."""
EARLY_PAGES, EARLY_AMOUNTS = 100, 24
"""The first pages are remembered, and the very first with all their sums of money."""
UNLIKELY = 0.02
MOST_FIELDS = 200

_TRAITS = {
    "agreed": {"compared"},
    "disputed": {"compared", "disputed"},
    "lost": {"remembered", "lost"},
    "healed": {"healed"},
    "stale": {"stale"},
    "empty": set(),
}


@dataclass
class Visit:
    """One page, and what its callback gave. The page is parsed only if it is asked for."""

    url: str
    items: list[Values]
    parse: Callable[[], Page]
    raised: bool = False
    may_heal: bool = True
    is_due: bool = False
    """Whether pages like it have always given an item."""

    @cached_property
    def key(self) -> str:
        """What it is remembered by. A site's pages stay the same under another scheme or port."""
        return f"///{self.url.split('/', 3)[-1]}"

    @cached_property
    def page(self) -> Page:
        return self.parse()

    @cached_property
    def filled(self) -> frozenset[str]:
        pairs = (pair for item in self.items for pair in item.items())
        return frozenset(name for name, value in pairs if not is_blank(value))

    def label(self, name: str) -> Any:
        return clean_label(plain(self.items[0].get(name)))


@dataclass
class Outcome:
    healed: list[Row] = field(default_factory=list)
    """For each item, or for each that the callback failed to give, the values to put in it."""
    expected: dict[str, Any] = field(default_factory=dict)
    faulty: dict[str, str] = field(default_factory=dict)
    """`healed`, `lost` or `disputed`, by field."""


class SpiderWatch(Watch):
    def __init__(self, subject: Subject, reference: Reference) -> None:
        super().__init__(subject, VERSION, reference)
        self.learned: Learned | None = None
        self._healers: dict[str, Healer] = {}
        self._fields = {it for it, counts in reference.tally.items() if counts["found"] >= 0.5}
        self._gaps: Counter[str] = Counter()
        self._rightly_empty: Counter[str] = Counter()
        self._audits_due = FIRST_AUDITS
        self._observed: Counter[frozenset[str]] = Counter()
        self._skimmed: Counter[tuple[frozenset[str], str]] = Counter()
        self._unaudited = 0

    def teach(self, learned: Learned | None) -> None:
        if learned and learned.fields and not self.learned:
            self.learned, specs = learned, learned.table.specs
            self._healers = {
                name: Healer(name, it, specs[name]) for name, it in learned.fields.items()
            }
            self._fields.update(learned.fields)

    def lacks(self, item: Values) -> list[str]:
        fields = self.learned.fields if self.learned else {}
        return [name for name, it in fields.items() if it.spelling.is_missing(item.get(name))]

    def skims(self, visit: Visit) -> bool:
        """Count a page cheaply, if it is as most are: complete, not remembered and not sampled."""
        is_settled = len(self.early) >= EARLY_PAGES and not (self.learned and self._audits_due > 0)
        if not is_settled or (visit.key in self.reference.memory or self.samples(visit.key)):
            return False
        if self._unaudited >= AUDIT_EVERY or self._observed[visit.filled] < RARE_PAGES:
            return False
        self._skimmed[visit.filled, url_shape(visit.url)] += 1
        self._unaudited += 1
        self._gaps.clear()
        return True

    def judge(self, *, whole_run: bool) -> None:
        self._count_skimmed()
        super().judge(whole_run=whole_run)

    def report(self, least_size: float) -> SiteReport:
        self._count_skimmed()
        return super().report(least_size)

    def _count_skimmed(self) -> None:
        for (filled, path), pages in self._skimmed.items():
            traits = ("seen", "answered", f"path:{path}", f"answered path:{path}")
            self.tally.count(PAGE, dict.fromkeys(traits, pages))
            for name in self._fields:
                self.tally.count(name, {"seen": pages, "found": pages * (name in filled)})
        self._skimmed.clear()

    def admits(self, visit: Visit) -> bool:
        """Whether the page is one that should give items. Any other is counted here."""
        self._count_skimmed()
        answered = bool(visit.items)
        # A callback that chooses among its pages may have any reason to give no item.
        visit.is_due = self.expects_item(visit.url, answered=answered, optional=True, least=0.98)
        if not (answered or visit.is_due or visit.key in self.reference.memory):
            self.tally[PAGE]["passed"] += 1
            return False
        for name in visit.filled - self._fields - {PAGE} if len(self._fields) < MOST_FIELDS else ():
            self._fields.add(name)
            self.tally[name]["seen"] += self.tally[PAGE]["answered"]
        names = self._healers.keys() or self._fields
        has_few = 2 * len(visit.filled & names) <= len(names)
        if has_few and not self._is_as_remembered(visit) and self.observe_stand_in(visit.page):
            return False
        lacking = self.lacks(visit.items[0]) if len(visit.items) == 1 else ()
        for name in [*self._fields, PAGE]:
            is_given = name in visit.filled and name not in lacking if name else answered
            self._gaps[name] = 0 if is_given else self._gaps[name] + 1
        return True

    def needs_model(self, visit: Visit) -> bool:
        if not (self.learned and visit.items):
            return self.learned is not None
        before, seen = self._remembered(visit), self.tally.pages
        lacking = {name for item in visit.items for name in self.lacks(item)}
        return (
            self._audits_due > 0
            or self._unaudited >= AUDIT_EVERY
            or any(self._is_broken(name) for name in lacking)
            or any(self._rightly_empty[it] < PATIENCE or seen % PATIENCE == 0 for it in lacking)
            or any(visit.label(name) != before[name] for name in before.keys() & self._healers)
        )

    def observe(self, visit: Visit, result: Result | None) -> Outcome:
        """Count a page that was admitted, with the model's result if that was needed."""
        before, outcome = self._remembered(visit), Outcome()
        traits: Traits = {
            name: {"seen", "found"} if name in visit.filled else {"seen"}
            for name in (self._fields if visit.items else ())
        }
        for name in before.keys() & traits.keys():
            if before[name] is None:
                traits[name].update(["never had it"] * (name not in visit.filled))
            elif visit.label(name) == before[name]:
                traits[name].update(["remembered", "same", "compared"])
        if len(self._observed) < MOST_FIELDS:
            self._observed[visit.filled] += 1
        self._unaudited = 0 if result or not self.learned else self._unaudited + 1
        if self.learned and result:
            self._audits_due -= 1
            outcome = self._audit(self.learned, visit, result, traits)
        traits[PAGE] = {"seen", "answered" if visit.items else "empty"}
        if not visit.items and (visit.is_due or visit.raised):
            traits[PAGE].add("itemless")
        self.count(visit.url, traits)
        if visit.items:
            self._remember(visit, {name: before[name] for name in outcome.faulty.keys() & before})
        return outcome

    def _audit(self, learned: Learned, visit: Visit, result: Result, traits: Traits) -> Outcome:
        table, page = learned.table, visit.page
        amounts = Amounts(Presence(page, scripted=any(it.scripted for it in table.specs.values())))
        rows = table.aligned(visit.items, result, page) if visit.items else table.rows(result)
        items = visit.items or [{} for _ in rows]
        outcome, entry = Outcome([{} for _ in items]), self.reference.memory.get(visit.key)
        for name, healer in self._healers.items():
            is_broken = self._is_broken(name if visit.items else PAGE)
            if name in table.parts:
                pairs = zip(items, rows, strict=True)
                rulings = [
                    healer.rule(it.get(name), row.get(name), None, amounts, is_broken)
                    for it, row in pairs
                ]
            else:
                ruling = healer.rule(
                    items[0].get(name), rows[0].get(name), entry, amounts, is_broken
                )
                rulings = [ruling] * len(items)
            if not self._may_heal(visit, learned):
                rulings = [Ruling("lost", it.expected) if it.guess else it for it in rulings]
            for ruling, item, healed in zip(rulings, items, outcome.healed, strict=True):
                if ruling.guess and name in self.lacks(item):
                    healed[name] = ruling.guess
            if visit.items or visit.raised or self._is_broken(PAGE):
                found = traits.setdefault(name, {"seen"})
                found |= self._tell(visit.url, name, [*zip(rulings, items, strict=True)], outcome)
        return outcome

    def _tell(
        self, url: str, name: str, rulings: list[tuple[Ruling, Values]], outcome: Outcome
    ) -> set[str]:
        """Add the rulings on a page's values of one field to its outcome, and give their traits."""
        values = [
            plain(item.get(name)) if it.expected is None else it.expected for it, item in rulings
        ]
        if any(value is not None for value in values):
            is_part = self.learned and name in self.learned.table.parts
            outcome.expected[name] = values if is_part else values[0]
        by_kind = {ruling.kind: (ruling, item) for ruling, item in rulings}
        self._rightly_empty[name] += "empty" in by_kind
        for kind in by_kind.keys() & {"healed", "lost", "disputed"}:
            ruling, item = by_kind[kind]
            outcome.faulty[name] = kind
            self._rightly_empty[name] = 0
            self.note_change(name, url, ruling.expected, plain(item.get(name)))
        if "disputed" in by_kind:
            self._audits_due = FIRST_AUDITS
        return {"audited"}.union(*(_TRAITS[kind] for kind in by_kind))

    def _remember(self, visit: Visit, kept: dict[str, Any]) -> None:
        """`kept` has the old values of the fields that are in doubt."""
        is_early = len(self.early) < EARLY_PAGES
        if not (is_early or self.samples(visit.key)):
            return
        labels = {name: visit.label(name) for name in self._fields} | kept
        item = {name: it for name, it in labels.items() if len(str(it)) <= LARGEST_VALUE}
        entry: Entry = {"item": item, "confidence": {}}
        if len(self.early) < EARLY_AMOUNTS and any(is_amount("text", it) for it in item.values()):
            entry["amounts"] = Amounts(Presence(visit.page)).values
        if is_early:
            self.early[visit.key] = entry
        self.add_to_sample(visit.key, entry)

    def _may_heal(self, visit: Visit, learned: Learned) -> bool:
        """A whole item is made only if the callback cannot have meant to give none."""
        if visit.items:
            return visit.may_heal
        is_failure = self._is_broken(PAGE) or (visit.raised and visit.key in self.reference.memory)
        return visit.may_heal and is_failure and learned.template is not None

    def _is_broken(self, name: str) -> bool:
        """Whether the spider has lacked a field, or any item, for longer than chance explains."""
        usual, trait = self.reference.tally[name], "found" if name else "answered"
        pages = usual["seen"] + usual["passed"]
        rate, gap = (pages - usual[trait] + 0.1) / (pages + 0.2), self._gaps[name]
        return rate**gap < UNLIKELY and (gap >= 3 or gap > self.tally.pages)

    def _is_as_remembered(self, visit: Visit) -> bool:
        """Whether the page still shows most of its texts, and so stands in for nothing."""
        values = (it for name, it in self._remembered(visit).items() if name in self._healers)
        texts, presence = [it for it in values if isinstance(it, str)], Presence(visit.page)
        return 2 * sum(presence.shows("text", text) for text in texts) > max(len(texts), 2)

    def _remembered(self, visit: Visit) -> dict[str, Any]:
        """Of a page with several items, only the fields that all of them share."""
        entry = self.reference.memory.get(visit.key)
        parts = self.learned.table.parts if self.learned else {}
        return {n: it for n, it in entry["item"].items() if n not in parts} if entry else {}
