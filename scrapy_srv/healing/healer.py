"""Deciding, for one field, whether the spider or what was learned is to be believed."""

from collections import Counter
from typing import Any, Literal, NamedTuple

from scrapy_srv.healing.fallback import Fallback
from scrapy_srv.healing.learned import LearnedField
from scrapy_srv.healing.looks import looks_usual
from scrapy_srv.healing.rows import Guess
from scrapy_srv.healing.values import agrees, in_form, leaves, plain
from scrapy_srv.health.amounts import Amounts, is_amount
from scrapy_srv.health.memory import Entry
from scrapy_srv.health.recall import NewAmounts
from scrapy_srv.health.traits import WORTH_MENTIONING
from scrapy_srv.model.model import MIN_CONFIDENCE
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.store.credentials import clean_label

SURE, LIKELY = 0.9, 0.7
ENOUGH_CONFIRMED = 3
CONFIRMED_FOR_ONE_ERROR = 20


class Ruling(NamedTuple):
    kind: Literal["agreed", "stale", "disputed", "healed", "lost", "empty"]
    """`stale` says that the spider is right, as far as can be told, and the model is not."""
    expected: Any = None
    """The right value, as a plain one, if the spider did not give it."""
    guess: Guess | None = None
    """What to heal with."""


class _Past(NamedTuple):
    """What a page gave in the last healthy run, as a plain value."""

    value: Any
    was_empty: bool
    stands: bool
    """Whether the page still has it as its own."""


class Healer:
    """Over one run, it keeps score of the model on the pages whose values are remembered."""

    def __init__(self, name: str, field: LearnedField, spec: FieldSpec) -> None:
        self._name = name
        self._field = field
        self._spelling = field.spelling
        self._spec = spec
        self._fallback = Fallback(spec, field.spelling)
        self._new_amounts = NewAmounts()
        self._has_amounts = False
        self._score: Counter[str] = Counter()

    def rule(
        self,
        value: Any,
        guess: Guess | None,
        entry: Entry | None,
        amounts: Amounts,
        is_broken: bool,
    ) -> Ruling:
        """`is_broken` says that the spider has stopped giving the field, by more than chance."""
        page = amounts.presence.page
        given = None if self._spelling.is_missing(value) else clean_label(plain(value))
        answer = self._plain(guess, page)
        is_agreed = self._same(given, answer, page)
        if guess and guess.confidence >= MIN_CONFIDENCE and is_agreed:
            return Ruling("agreed" if guess.by_rule and given == answer else "stale")
        past = self._past(entry, amounts)
        if guess and past.stands and guess.confidence >= MIN_CONFIDENCE:
            self._score["confirmed" if answer == past.value else "refuted"] += 1
        if given is None:
            return self._on_empty(guess, past, page, is_broken)
        if is_agreed or self._same(given, past.value, page):
            return Ruling("stale")
        if past.stands or (self._spec.is_choice and past.value is not None):
            return Ruling("disputed", past.value)
        is_disputed = guess and self._is_credible(guess)
        return Ruling("disputed", answer) if is_disputed else Ruling("stale")

    def _on_empty(self, guess: Guess | None, past: _Past, page: Page, is_broken: bool) -> Ruling:
        if self._field.invents and (past.was_empty or not is_broken):
            return Ruling("lost", past.value) if past.stands else Ruling("empty")
        if past.stands or (past.was_empty and is_broken):
            self._fallback.test(page, past.value)
        if is_broken or not past.was_empty:
            fallback = self._fallback.guess(page, is_checked=past.stands)
            for own in filter(None, [fallback, guess]):
                answer = self._plain(own, page)
                if answer is not None and self._may_fill(
                    own, past, page, is_broken, own is fallback
                ):
                    return Ruling("healed", answer, own)
        return Ruling("lost", past.value) if past.stands else Ruling("empty")

    def _may_fill(
        self, guess: Guess, past: _Past, page: Page, is_broken: bool, is_tested: bool
    ) -> bool:
        answer = self._plain(guess, page)
        if past.stands:
            is_number = is_amount(self._spec.form, guess.value)
            least = MIN_CONFIDENCE if is_number else WORTH_MENTIONING
            return answer == past.value and guess.confidence >= least
        is_usual = looks_usual(answer, self._field.looks)
        if is_tested:
            is_proven = guess.confidence >= SURE and not self._has_amounts
            return not past.was_empty and (is_usual or is_proven)
        is_credible = is_usual and self._is_credible(guess)
        if past.was_empty or not is_broken:
            return is_credible and guess.by_rule and guess.confidence >= SURE
        return is_credible

    def _is_credible(self, guess: Guess) -> bool:
        confirmed, refuted = self._score["confirmed"], self._score["refuted"]
        if refuted * CONFIRMED_FOR_ONE_ERROR > confirmed:
            return False
        if confirmed >= ENOUGH_CONFIRMED:
            return guess.confidence >= MIN_CONFIDENCE
        if guess.by_rule:
            return guess.confidence >= LIKELY
        # One of a page's amounts looks much like another.
        return guess.confidence >= SURE and not is_amount(self._spec.form, guess.value)

    def _past(self, entry: Entry | None, amounts: Amounts) -> _Past:
        if entry is None or self._name not in entry["item"]:
            return _Past(None, False, False)
        if self._spelling.is_missing(value := entry["item"][self._name]):
            return _Past(None, True, False)
        page, form = amounts.presence.page, self._spec.as_found.form
        scalars = leaves(in_form(self._spelling.label(value, page), self._spec, page))
        stands = all(amounts.still_holds(form, scalar) for scalar in scalars)
        if stands and (places := amounts.showing(form, scalars[0])):
            # A page may show its old price beside a new one. Only some pages' amounts are known.
            self._has_amounts = True
            self._new_amounts.note(amounts)
            if "amounts" in entry:
                is_rivalled = bool(self._new_amounts.rivals(amounts, places, entry))
                self._score["rivalled" if is_rivalled else "unrivalled"] += 1
                return _Past(value, False, not is_rivalled)
            stands = (
                amounts.is_declared(places)
                or self._score["rivalled"] < self._score["unrivalled"] / 4
            )
        return _Past(value, False, stands)

    def _plain(self, guess: Guess | None, page: Page) -> Any:
        return clean_label(plain(self._spelling.spell(guess.value, page.url))) if guess else None

    def _same(self, one: Any, other: Any, page: Page) -> bool:
        if one is None or other is None:
            return False
        return agrees(in_form(one, self._spec, page), in_form(other, self._spec, page))
