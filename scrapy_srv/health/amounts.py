"""The sums of money on a page, and how a value stands among them."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterable
from functools import cached_property
from itertools import islice
from typing import Literal

from scrapy_srv.health.presence import Presence
from scrapy_srv.page.teasers import in_teaser
from scrapy_srv.values.base import MAX_MENTIONS, Excerpt
from scrapy_srv.values.forms import Form, Scalar
from scrapy_srv.values.money import currency_beside
from scrapy_srv.values.numbers import Amount, amounts_in
from scrapy_srv.values.numerals import numerals
from scrapy_srv.values.sales import NEARBY

MOST_AMOUNTS = 200

Standing = Literal["alone", "paired", "marked"]
"""`marked` is shown as a former price, a saving or a rate. `paired` has another price beside it."""

_SHORT_NUMBER = re.compile(r"\D{0,6}\d{1,6}(?:[.,' ]\d{1,3}){0,3}\D{0,6}")
_OFFER = re.compile(
    r"\b(?:(?:our|your|sale|special|final|current|today's) price|now|now only|you pay|yours for"
    r"|jetzt|nur|unser preis|notre prix|ahora)\W{0,4}\Z",
    re.IGNORECASE,
)
_CENTS = re.compile(r"[.,]\d\d")


def is_amount(form: Form, value: object) -> bool:
    """Whether a value is a number, or text that is little more than a short one."""
    return form == "number" or (form == "text" and bool(_SHORT_NUMBER.fullmatch(str(value))))


class Amounts:
    def __init__(self, presence: Presence) -> None:
        self.presence = presence
        self._flow = presence.page.flow

    @cached_property
    def all(self) -> list[Amount]:
        """The numbers that have a currency or cents, in the page's order."""
        excerpt, text, found = Excerpt.visible(self.presence.page), self._flow.text, list[Amount]()
        for start, end in islice(numerals(text), MAX_MENTIONS):
            is_new = not found or start >= found[-1].end
            if is_new and (_CENTS.match(text, end - 3) or currency_beside(text, start, end)):
                found += amounts_in(excerpt, low=start, high=end)[:1]
            if len(found) == MOST_AMOUNTS:
                break
        return found

    @cached_property
    def values(self) -> list[float]:
        """What to remember of them. Where values come from data, any number may be one."""
        in_data = self.presence.data_numbers[:MOST_AMOUNTS] if self.presence.shows_data else []
        return sorted({*(amount.value for amount in self.all), *in_data})

    def showing(self, form: Form, value: Scalar) -> list[Amount]:
        """The places of a value, if it is a sum of money."""
        found = []
        for start, end in self.presence.places(form, value) if is_amount(form, value) else ():
            at = bisect_right(self.all, start, key=lambda amount: amount.end)
            found += [amount for amount in self.all[at : at + 1] if amount.start < end]
        return found

    def still_holds(self, form: Form, value: Scalar) -> bool:
        """Whether the page has the value, and if that is a sum of money, as a price to pay."""
        places = self.showing(form, value)
        return bool(self.unmarked(places)) if places else self.presence.holds(form, value)

    def standing(self, places: list[Amount]) -> Standing:
        if not (plain := self.unmarked(places)):
            return "marked"
        return "paired" if self.near(plain) and not self.is_declared(plain) else "alone"

    def unmarked(self, amounts: Iterable[Amount]) -> list[Amount]:
        """Those that may be the price to pay."""
        is_superseded = self.presence.is_superseded
        return [it for it in amounts if it.role != "rate" and not is_superseded(it.numeral)]

    def near(self, places: list[Amount]) -> list[Amount]:
        """The other prices that stand near any of these places."""
        return self.unmarked(
            other
            for other in self.all
            if any(it.value != other.value and _distance(it, other) <= NEARBY for it in places[:9])
        )

    def besides(self, known: Container[float]) -> list[Amount]:
        """The other amounts that may be this page's own price."""
        others = self.unmarked(amount for amount in self.all if amount.value not in known)
        return [amount for amount in others if not in_teaser(self._flow, amount.start)]

    def is_offered(self, places: list[Amount]) -> bool:
        """Whether the words before that amount, or the page's data, call it the price to pay."""
        text = self._flow.text
        is_worded = any(_OFFER.search(text, max(it.start - NEARBY, 0), it.start) for it in places)
        return is_worded or self.is_declared(places)

    def is_declared(self, places: list[Amount]) -> bool:
        """Whether the page's own data gives that amount as a price."""
        return any(amount.value in self.presence.declared_prices for amount in places)


def _distance(one: Amount, other: Amount) -> int:
    return max(one.start - other.end, other.start - one.end)
