"""Amounts that stand by a price and are not the price: a former one, a saving, an instalment."""

import re
from functools import lru_cache
from itertools import chain, islice
from typing import Literal, TypeAlias

from scrapy_srv.page import Element, Flow
from scrapy_srv.page.names import MAX_NAME_LENGTH, name_words
from scrapy_srv.values.numerals import numerals

Role: TypeAlias = Literal["", "former", "regular", "saving", "rate"]
"""A `regular` price is a former one only beside another. So is a `rate`, such as `$9/month`."""

LEVELS = 4
"""How many elements around a figure may mark it."""
CONTEXT = 40

_STRUCK_TAGS = frozenset({"del", "s", "strike"})
_FORMER_NAMES = frozenset(
    "compare compareat crossed former msrp old oldprice previous rrp slashed strike striked "
    "strikeout strikethrough struck through uvp was wasprice".split()
)
_REGULAR_NAMES = frozenset({"before", "list", "listprice", "original", "regular", "retail"})
_PRICE_NAMES = frozenset({"amount", "cost", "money", "preis", "price", "prix"})
_PRICE = r"(?: (?:price|at|preis|prix|precio|prezzo))?"
_BEFORE: dict[Role, str] = {
    "former": r"was|previous(?:ly)?|former(?:ly)?|original(?:ly)?|old|rrp|msrp|srp|compare"
    r"|instead of|statt|vorher|bisher|uvp|avant|au lieu de|ancien|antes|pvp|anziché"
    r"|prima|adviesprijs|før|före|tidigare|było|было|старая цена|原价|原價|定価|通常価格|정가",
    "regular": r"reg(?:ular(?:ly)?)?|list|retail|before|normal|mrp|m\.r\.p|van|de|habituel",
    "saving": r"save|savings?|discount|sparen?|ersparnis|économisez|ahorr[ao]s?|risparmi[ao]?",
    "rate": r"(?:payments?|instal?lments?) of|\d+ ?[x×](?: de)?",
}
_WORDS_BEFORE = re.compile(
    "(?:{}){}\\W{{0,4}}\\Z".format(
        "|".join(rf"(?P<{role}>(?<![a-z])(?:{words}))" for role, words in _BEFORE.items()), _PRICE
    ),
    re.IGNORECASE,
)
_ANY_WORD = re.compile(rf"(?<![a-z])(?:{_BEFORE['former']}|{_BEFORE['saving']}|off)(?![a-z])")
_WORDS_AFTER = re.compile(
    r" ?(?:(?P<saving>(?:off|discount|savings?|rabatt)\b)"
    r"|(?P<rate>/ ?(?:\d+ ?)?[^\W\d]|(?:per|pro|par|a) (?:\d+ ?)?(?:mo|week|kg|g\b|l\b|ml|oz|lb)))",
    re.IGNORECASE,
)


def may_have_role(text: str) -> bool:
    """False if no word of a text could give an amount a role, which is quick to ask."""
    return bool(_ANY_WORD.search(text.lower()))


def role_in_text(text: str, start: int, end: int) -> Role:
    """What the words next to an amount, and to its currency, say that it is."""
    match = _WORDS_BEFORE.search(text, max(0, start - CONTEXT), start) or _WORDS_AFTER.match(
        text, end
    )
    return match.lastgroup if match else ""  # type: ignore[return-value]


def role_of_element(element: Element) -> Role:
    """What an element's own tag, style and classes say of the one amount in it."""
    if element.tag in _STRUCK_TAGS or "line-through" in element.get("style", ""):
        return "former"
    classes = element.get("class")
    role = _role_of_classes(classes[:MAX_NAME_LENGTH]) if classes else ""
    # A box such as `has-old-price` holds both prices.
    return role if role and (not len(element) or _has_one_number(element)) else ""


def role_in_markup(element: Element) -> Role:
    around = islice(chain([element], element.iterancestors()), LEVELS)
    return next(filter(None, map(role_of_element, around)), "")


def is_former(flow: Flow, start: int, end: int) -> bool:
    """Whether the figure at these offsets is shown as the price from before a sale."""
    return "former" in (
        role_in_markup(flow.holders[flow.node_at(start)]),
        role_in_text(flow.text, start, end),
    )


@lru_cache(maxsize=16384)
def _role_of_classes(classes: str) -> Role:
    # Such a class says what happens on hovering, or what an element has, not what it is.
    names = (
        n for n in classes.split() if ":" not in n and not n.startswith(("has", "no-", "with"))
    )
    roles: list[Role] = []
    for words in map(name_words, names):
        is_price = len(words) == 1 or not _PRICE_NAMES.isdisjoint(words) or "through" in words
        if not _FORMER_NAMES.isdisjoint(words) and (is_price or words[-1] in _FORMER_NAMES):
            roles.append("former")
        elif not _REGULAR_NAMES.isdisjoint(words) and is_price:
            roles.append("regular")
    return min(roles, default="")


def _has_one_number(element: Element) -> bool:
    text = "".join(map(str, islice(element.itertext(), 40)))[:200]
    return len({text[start:end] for start, end in numerals(text)}) == 1
