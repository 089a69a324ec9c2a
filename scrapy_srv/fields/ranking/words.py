"""Tokens, stems and shapes: what texts and names from different sites have in common."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache

from price_parser.parser import CURRENCY_CODES, SAFE_CURRENCY_SYMBOLS  # type: ignore[attr-defined]

from scrapy_srv.fields.ranking.linear import BAG
from scrapy_srv.page import Element
from scrapy_srv.values.money import CURRENCY

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff"
# The lookahead and the ASCII range change no match, and save a third of the time.
TOKEN = re.compile(rf"(?=\S)(?:\d+|(?:[a-zA-Z]+|[^\W\d_{_UNSPACED}]+|[{_MARKS}]+)+|.)")
_WORD = re.compile(r"[^\W\d_]+|0+|[^\w ]")
_NAME_STEM = re.compile(
    r"(\n|[a-z]{2,6}|[A-Z](?:[a-z]{2,5}|[A-Z]{1,5}(?![a-z]))|\b(?:h[1-6]|[a-z])\b)(?:(?<!\n)[a-z]+)?"
)
_MONEY = re.compile(CURRENCY)
_CURRENCIES = frozenset(CURRENCY_CODES) | {
    s.rstrip(".") for s in SAFE_CURRENCY_SYMBOLS if len(s) > 1
}
_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_STEPS = (1, 2, 3, 4, 6, 9, 14, 22, 35, 60, 100, 200, 400)
MAX_NAME_LENGTH = 140


def stems(text: str) -> list[str]:
    """The first letters of each word, and each sign, with zeros for digits."""
    plain = _MONEY.sub("¤", text.lower())
    words = _WORD.findall(plain.encode(errors="replace").translate(_ZEROS).decode())
    return [word[:6] for word in words]


def stem_bags(texts: Iterable[str]) -> list[str]:
    """The stems of many one-line texts as a block's names, in one pass."""
    return stems(BAG + BAG.join(texts) + BAG)


def name_bags(names: Iterable[str]) -> list[str]:
    """The stems of many class names as a block's names, in one pass."""
    joined = BAG + BAG.join([name.replace(BAG, " ") for name in names]) + BAG
    return " ".join(_NAME_STEM.findall(joined)).lower().split(" ")


@lru_cache(maxsize=8192)
def name_stems(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(" ".join(_NAME_STEM.findall(name)).lower().split()))


def names_of(element: Element) -> str:
    """What the page's author called an element."""
    get = element.get
    names = f"{get('itemprop', '')} {get('id', '')} {get('class', '')}"
    return f"{element.tag} {names[:MAX_NAME_LENGTH]}"


def kind_of(token: str) -> str:
    """`A` for a word that may be a name, `a` for another, `9` for digits, or else the sign."""
    first = token[0]
    if first.isalpha():
        return "a" if first.islower() else "A"
    return "9" if first.isdigit() else first


@lru_cache(maxsize=16384)
def shape_of(token: str) -> str:
    if token.isdigit():
        return "9" * min(len(token), 7)
    if token in _CURRENCIES or _MONEY.match(token):
        return "¤"
    if not token[0].isalpha():
        return token[0]
    if token.isupper():
        return "A" * min(len(token), 3)
    return "a" if token[0].islower() else "Aa" if token[0].isupper() else "L"


def outline(text: str, tokens: int) -> str:
    """The shape of a text's start, such as `Aa 99 , 9999`."""
    return " ".join(map(shape_of, TOKEN.findall(text, 0, tokens * 7)[:tokens]))


@lru_cache(maxsize=4096)
def rounded(number: int) -> int:
    """A count or a distance, in steps that widen as it grows."""
    step = bisect_right(_STEPS, abs(number))
    return 0 if not step else _STEPS[step - 1] * (1 if number > 0 else -1)


@lru_cache(maxsize=4096)
def at_least(what: str, count: int) -> tuple[str, ...]:
    """A count as the thresholds that it reaches, so that near counts share their weights."""
    return tuple(f"{what} {step}+" for step in (1, 2, 3, 5, 9, 20) if count >= step)
