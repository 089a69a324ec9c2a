"""How remembered values have fared. They are evidence, and the page as it now is decides."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from scrapy_srv.health.amounts import Amounts, is_amount
from scrapy_srv.health.drift import ENOUGH_PAGES
from scrapy_srv.health.memory import SURE, Entry, Memory, Reading, keys_of
from scrapy_srv.health.traits import Traits, columns, has_value, is_guessed
from scrapy_srv.values import forms
from scrapy_srv.values.choices import Choice
from scrapy_srv.values.matching import same_value

if TYPE_CHECKING:
    from scrapy_srv.schema.spec import FieldSpec
    from scrapy_srv.values.forms import Form, Scalar
    from scrapy_srv.values.numbers import Amount

FAULTS = frozenset(
    {"lost", "swapped", "displaced", "supplanted", "replaced", "rivalled", "duplicated", "rescaled"}
)
"""The fates that put a page's new value in doubt."""
RESCALED = 4
"""Prices that all change by this factor are more likely cents or instalments."""


class NewAmounts:
    """The sums of money that a site's pages have gained, any of which may be a new price."""

    def __init__(self) -> None:
        self._pages = 0
        self._seen: Counter[float] = Counter()

    def note(self, amounts: Amounts) -> None:
        self._pages += 1
        self._seen.update({amount.value for amount in amounts.all})

    def rivals(self, amounts: Amounts, places: list[Amount], entry: Entry) -> list[Amount]:
        """One that most pages share, such as a charge for delivery, is no rival."""
        if amounts.is_declared(places):
            return []
        known = entry.get("amounts")
        new = amounts.near(places) if known is None else amounts.besides(set(known))
        return [it for it in new if self._seen[it.value] <= max(self._pages / 2, 1)]


class _Column(NamedTuple):
    """One column of a remembered page, then and now."""

    name: str
    form: Form
    old: list[Scalar]
    new: list[Scalar]
    is_less_sure: bool
    is_guessed: bool


class Recall:
    """Compares a site's pages with what is remembered of it."""

    def __init__(self, memory: Memory, specs: Mapping[str, FieldSpec]) -> None:
        self.memory = memory
        self._specs = specs
        self._new_amounts = NewAmounts()
        self._changed_to: Counter[tuple[str, ...]] = Counter()
        self._known: dict[str, Counter[str]] = defaultdict(Counter)
        for entry in memory.values():
            for column, keys in keys_of(entry["item"], specs).items():
                self._known[column].update(keys)
        words = {
            column: {key for key in keys if any(map(str.isalpha, key))}
            for column, keys in self._known.items()
        }
        # Fields that share some values, as two teams do, may well share more.
        self._foreign = {
            column: set().union(*(other for other in words.values() if other.isdisjoint(own)))
            for column, own in self._known.items()
            if own
        }

    def kinship(self, reading: Reading) -> Traits:
        """Whether each value is one that its own field has had, or one of another field's."""
        return {
            column: {"familiar"} if keys <= self._known[column].keys() else {"crossed"}
            for column, keys in reading.keys.items()
            if keys
            and column in self._foreign
            and (keys <= self._known[column].keys() or keys <= self._foreign[column])
        }

    def fates(self, entry: Entry, reading: Reading) -> Traits:
        if entry.get("standings"):
            self._new_amounts.note(reading.amounts)
        before, result, traits = keys_of(entry["item"], self._specs), reading.result, Traits()
        for name in entry["item"].keys() & reading.item.keys():
            is_less_sure = result.confidence[name] <= entry["confidence"][name] - 0.1
            doubts = is_less_sure, is_guessed(result.evidence.get(name))
            old = columns(self._specs[name], entry["item"][name])
            new = columns(self._specs[name], reading.item[name])
            for (title, spec, values), (*_, given) in zip(old, new, strict=True):
                if not values:
                    traits[title] = set() if given else {"never had it"}
                    continue
                column = _Column(title, spec.form, values, given, *doubts)
                fate = self._fate(column, entry, reading, before)
                if entry["confidence"][name] < SURE:
                    traits[title] = {"wavered"} if fate in FAULTS else set()
                    continue
                traits[title] = {"recalled", "remembered", fate} if fate else {"recalled"}
                if fate == "same" and before[title] < reading.keys[title]:
                    traits[title].add("grown")
                if given and title in entry.get("standings", ()):
                    traits[title] |= _scale(values[0], given[0], reading)
        return traits

    def renewed(self, url: str, reading: Reading, fates: Traits) -> Entry:
        """What to remember now. A value in doubt never replaces one, so that faults add up."""
        entry, old = reading.entry(), self.memory.get(url)
        for name in self._specs:
            value, before = reading.item.get(name), old["item"].get(name) if old else None
            own = [column for column, *_ in columns(self._specs[name], None)]
            if old and any(self._is_kept(it, fates.get(it, set()), old) for it in own):
                entry["item"][name], entry["confidence"][name] = before, old["confidence"][name]
                if standings := {it: s for it, s in old.get("standings", {}).items() if it in own}:
                    entry["standings"] = entry.get("standings", {}) | standings
                    entry["amounts"] = old["amounts"]
            elif not has_value(value):
                if old and (name not in old["item"] or has_value(before)):
                    entry["item"].pop(name, None)
            elif is_guessed(reading.result.evidence.get(name)) and value != before:
                entry["item"].pop(name, None)
        return entry

    def _fate(
        self, column: _Column, entry: Entry, reading: Reading, before: Mapping[str, set[str]]
    ) -> str | None:
        """None for a value that has left the page, and so has really changed."""
        now = reading.keys[column.name]
        if before[column.name] <= now:
            return "rivalled" if self._is_rivalled(column, entry, reading) else "same"
        if isinstance(forms.FORMS[column.form], Choice):
            return "flipped" if now else None
        if len(column.old) == len(column.new) == 1 and same_value(column.new[0], column.old[0]):
            return "same"  # A long text with a few words changed.
        if self._is_duplicate(column.name, now):
            return "duplicated"
        if not all(_still_shows(column, value, entry, reading) for value in column.old):
            return None
        if not now:
            return "lost"
        if now in before.values():
            return "swapped"
        if column.is_less_sure:
            return "displaced"
        if is_amount(column.form, column.old[0]):
            return "supplanted" if _is_supplanted(column, reading.amounts) else "repriced"
        return "changed" if now <= self._known[column.name].keys() else "replaced"

    def _is_duplicate(self, column: str, keys: set[str]) -> bool:
        """Whether several pages have changed to one value, where each used to have its own."""
        known = self._known[column]
        if len(keys) != 1 or len(known) < max(0.9 * known.total(), ENOUGH_PAGES):
            return False
        self._changed_to[key := (column, *keys)] += 1
        return self._changed_to[key] > 2

    def _is_rivalled(self, column: _Column, entry: Entry, reading: Reading) -> bool:
        """Whether the amount that is still given may no longer be the price."""
        before = entry.get("standings", {}).get(column.name)
        if before in (None, "marked") or not (now := reading.standings.get(column.name)):
            return False
        if now == "marked":
            return True
        amounts, is_doubtful = reading.amounts, column.is_less_sure or column.is_guessed
        if not (is_doubtful or (before, now) == ("alone", "paired")):
            return False
        places = amounts.showing(column.form, column.old[0])
        rivals = self._new_amounts.rivals(amounts, places, entry)
        return bool(rivals) and (is_doubtful or not set(rivals).isdisjoint(amounts.near(places)))

    def _is_kept(self, column: str, fate: set[str], old: Entry) -> bool:
        if "lost" in fate:  # A value that many pages had, such as "Sale", may be in their menus.
            keys = keys_of(old["item"], self._specs)[column]
            return any(self._known[column][key] == 1 for key in keys)
        return bool(fate & FAULTS)


def _still_shows(column: _Column, value: Scalar, entry: Entry, reading: Reading) -> bool:
    was_marked = entry.get("standings", {}).get(column.name) == "marked"
    is_shown = reading.presence.shows(column.form, value)
    return is_shown and (was_marked or reading.amounts.still_holds(column.form, value))


def _is_supplanted(column: _Column, amounts: Amounts) -> bool:
    """Whether the old amount still looks like the price. Far off, it may be a price's history."""
    before = amounts.unmarked(amounts.showing(column.form, column.old[0]))
    now = amounts.showing(column.form, column.new[0])
    if not (before and now) or amounts.is_declared(now):
        return False
    return (
        amounts.is_offered(before)
        or not amounts.unmarked(now)
        or not set(before).isdisjoint(amounts.near(now))
    )


def _scale(old: Scalar, new: Scalar, reading: Reading) -> set[str]:
    numbers = (forms.read("number", str(value), reading.page) for value in (old, new))
    low, high = sorted(abs(float(number or 0)) for number in numbers)
    return {"scaled", "rescaled"} if high > RESCALED * low else {"scaled"}
