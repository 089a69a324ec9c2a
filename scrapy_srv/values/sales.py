"""The price to pay, where a page shows other amounts next to it."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from scrapy_srv.page.names import element_words
from scrapy_srv.values.base import UNTAUGHT, Excerpt, Notation
from scrapy_srv.values.money import CURRENCY
from scrapy_srv.values.numbers import Amount, amounts_in, sign_of

NEARBY = 60
"""How many characters apart two amounts may be and still be one offer."""

MAX_SALES = 40

_SIGN = re.compile(
    rf"{CURRENCY}|(?<=\d )(?:kr|zł|Kč|Ft|lei|[A-Z]{{3}})\b|\b(?:Rs|[A-Z]{{3}})\.? ?(?=\d)"
)
_EXTRAS = frozenset("delivery deposit save saving savings shipping tax unit vat".split())


def is_superseded(excerpt: Excerpt, offset: int, notation: Notation = UNTAUGHT) -> bool:
    """Whether the amount at an offset of a flow's text is not the price to pay."""
    return _judged(excerpt, offset, notation)[0]


def replacement(excerpt: Excerpt, offset: int, notation: Notation = UNTAUGHT) -> Amount | None:
    """The price to pay in place of a superseded amount, if only one is next to it."""
    rivals = _judged(excerpt, offset, notation)[1]
    return rivals[0] if len({rival.value for rival in rivals}) == 1 else None


def reduced_prices(excerpt: Excerpt) -> Iterator[Amount]:
    """The first amounts of a flow's text that a lower price next to them has replaced."""
    text, reached = excerpt.text, 0
    signs = (match.start() for match in _SIGN.finditer(text))
    close = ((one, other) for one, other in pairwise(signs) if other - one < NEARBY)
    for one, other in islice(close, MAX_SALES):
        if other < reached:
            continue
        low, reached = text.rfind("\n", 0, one) + 1, text.find("\n", other) % (len(text) + 1)
        near = amounts_in(excerpt, UNTAUGHT, max(low, one - NEARBY), min(reached, other + NEARBY))
        for first, second in pairwise(it for it in near if it.unit == "money"):
            new, old = sorted((first, second), key=lambda amount: amount.value)
            is_bare = not old.role and not text[first.end : second.start].strip()
            is_marked = is_bare or old.role in ("former", "regular")
            if is_marked and 0 < new.value < old.value and new.role in ("", "regular"):
                yield old


def _judged(excerpt: Excerpt, offset: int, notation: Notation) -> tuple[bool, list[Amount]]:
    text = excerpt.text
    low = text.rfind(" ", 0, offset - NEARBY) + 1 if offset > NEARBY else 0
    near = amounts_in(excerpt, notation, max(low, offset - 2 * NEARBY), offset + NEARBY)
    own = next((amount for amount in near if amount.start <= offset < amount.end), None)
    if own is None:
        return False, []
    plain = [it for it in near if not it.role and it.unit == "money" and not _is_extra(excerpt, it)]
    if own.role in ("rate", "saving"):
        higher = [it for it in plain if it.value > own.value]
        return own.role == "saving" or bool(higher), higher
    lower = [it for it in plain if 0 < it.value < own.value]
    if not own.role:
        lower = [it for it in lower if _are_a_pair(text, own, it)]
    return own.role == "former" or bool(lower), lower


def _is_extra(excerpt: Excerpt, amount: Amount) -> bool:
    flow = excerpt.flow
    words = element_words(flow.holders[flow.node_at(amount.numeral[0])]) if flow else ()
    return not _EXTRAS.isdisjoint(words)


def _are_a_pair(text: str, one: Amount, other: Amount) -> bool:
    """Whether two prices in one currency stand side by side, as a sale's do."""
    first, second = sorted((one, other), key=lambda amount: amount.start)
    is_bare = text[first.end : second.start] in ("", " ")
    is_last = text[second.end : second.end + 1] in ("", "\n")
    return is_bare and is_last and sign_of(text, one) == sign_of(text, other)
