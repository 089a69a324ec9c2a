"""The signs and codes that make a number an amount of money."""

import re
from weakref import WeakKeyDictionary

from price_parser.parser import (
    OTHER_CURRENCY_SYMBOLS,
    SAFE_CURRENCY_SYMBOLS,
)

from scrapy_srv.page import Page
from scrapy_srv.page.declared import declarations
from scrapy_srv.values.base import Offsets

CURRENCY = "[$¢-¥֏؋৳฿៛₠-⃀﷼＄￠￡￥￦]"

_NAMES = frozenset(
    name.strip(" .\u200f") for name in (*SAFE_CURRENCY_SYMBOLS, *OTHER_CURRENCY_SYMBOLS, "元")
)
_NAME = rf"[A-Z]{{0,3}}{CURRENCY}[A-Z]{{0,3}}(?![a-z])|[円元원]|[^\W\d]{{1,8}}(?:[./][^\W\d]\b)?"
_BEFORE = re.compile(rf"(?<![^\W\d])({_NAME})[.\u200f]{{0,2}} ?[-−]?\Z|({CURRENCY}) ?\Z")
_AFTER = re.compile(rf"(?:[.,:][-–]{{1,2}})? ?\u200f?({_NAME}|{CURRENCY})")
_SIGN = re.compile(CURRENCY)
_DECLARED = WeakKeyDictionary[Page, set[str]]()
_CODE = re.compile("[A-Z]{3}")


def currency_beside(text: str, start: int, end: int) -> Offsets | None:
    """Where the currency of the number at these offsets is, if it has one."""
    before, after = (
        _found(_BEFORE.search(text, max(0, start - 12), start)),
        _found(_AFTER.match(text, end)),
    )
    # In `60 € 48 €` each sign belongs to the number before it, and in `$60 $48` to the next.
    if before and after and text[max(0, before[0] - 2) : before[0]].rstrip()[-1:].isdecimal():
        return before if before[1] == start and after[0] > end else after
    return before or after


def _found(match: re.Match[str] | None) -> Offsets | None:
    group = match and match.lastindex
    return match.span(group) if match and group and is_currency(match[group]) else None


def is_currency(word: str) -> bool:
    return word in _NAMES or bool(_SIGN.search(word))


def declared_currencies(page: Page) -> set[str]:
    """The codes in a page's metadata."""
    if page not in _DECLARED:
        texts = (text.upper() for key, text in declarations(page) if key.endswith("currency"))
        _DECLARED[page] = set(filter(_CODE.fullmatch, texts))
    return _DECLARED[page]
