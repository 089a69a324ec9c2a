"""Numbers as they are written: `1.299,00`, `1½`, `19€50`, `-£5`, `1,35 Mio.` and `3.5万`."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from math import copysign

from price_parser.parser import parse_number

from scrapy_srv.values import locales
from scrapy_srv.values.base import Offsets
from scrapy_srv.values.money import CURRENCY, currency_beside

_NUMERAL = re.compile(
    r"(?:(?<![\w)%])[-−])?"
    r"(?:\d{1,3}(?:[ '’]\d{3}){1,5}(?!\d)(?:[.,]\d{1,12})?"
    r"|\d{1,24}(?:[.,]\d{1,12}){0,6}"
    r"|(?<![\w.])\.\d{1,12})"
    r"|[¼-¾⅐-⅞]"
)
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_FRACTION = re.compile(r"(?:(\d{1,6}) ?)??(?:([¼-¾⅐-⅞])|(?<![\d/])([1-7])[/⁄]([2348])(?![\d/]))")
_EURO_CENTS = re.compile(r"€(\d\d)(?![.,]?\d| ?€)")
_MINUS = re.compile(rf"(?<![\w)%])[-−]{CURRENCY}$")
_LETTER = r"(?:[^\W\d_]|[\u0900-\u0965\u0e31-\u0e4e])"
_WORDS_AFTER = re.compile(rf"( ?)({_LETTER}{{1,14}})\.?(?: ({_LETTER}{{1,14}}))?")
_SHORT_FOR = {"m": "M", "mn": "M", "b": "B", "bn": "B"}
"""How English prose shortens millions and billions of money."""


_WITH_CENTS = re.compile(r"[0-9]+\.[0-9][0-9]")


def numerals(text: str) -> Iterator[Offsets]:
    return (match.span() for match in _NUMERAL.finditer(_with_ascii_marks(text)))


def _with_ascii_marks(text: str) -> str:
    if text.isascii() or not (_OTHER_DIGIT.search(text) or "٫" in text or "٬" in text):
        return text
    return text.translate(locales.ascii_separators())


def read_number(text: str, decimal_mark: str = "") -> float | None:
    """Read one numeral. Without a decimal mark, `1.299` and `1,299` are both whole numbers."""
    if text.isdecimal() or _WITH_CENTS.fullmatch(text):
        return float(text)
    digits = re.sub(r"[-−'’ ]", "", text)
    if (plain := _with_ascii_marks(digits)) != digits:
        digits, decimal_mark = plain, "."
    if decimal_mark:
        # A group separator has three digits after it, whatever the site's usual convention.
        other = "," if decimal_mark == "." else "."
        if 0 <= digits.find(decimal_mark) < digits.rfind(other):
            return None
        if decimal_mark not in digits and other in digits and digits[-4:-3] != other:
            decimal_mark = other
    elif digits.startswith(("0.", "0,")):
        decimal_mark = digits[1]
    number = parse_number(digits, decimal_mark or None)
    if number is None:
        return None
    return -float(number) if text[0] in "-−" else float(number)


def read_amount(
    text: str, span: Offsets, decimal_mark: str = "", language: str = ""
) -> tuple[float | None, int]:
    """The amount that a numeral starts, with its fraction, cents or magnitude, and its end."""
    start, end = span
    if fraction := _FRACTION.match(text, start):
        whole, sign, above, below = fraction.groups()
        part = unicodedata.numeric(sign) if sign else int(above) / int(below)
        if part < 1:
            return round(int(whole or 0) + part, 6), fraction.end()
    number = read_number(text[start:end], decimal_mark)
    if number is None:
        return None, end
    if (cents := euro_cents(text, start, end)) and number.is_integer():
        number, end = round(number + copysign(int(cents) / 100, number), 2), end + 3
    elif scale := _magnitude(text, span, language):
        number, end = _scaled(text, number, *scale, language)
    return -number if _MINUS.search(text, max(0, start - 2), start) else number, end


def euro_cents(text: str, start: int, end: int) -> str:
    """The `50` of `19€50`. Neither `€19€50` nor `19€50€` has any: they are two prices."""
    match = _EURO_CENTS.match(text, end)
    return match[1] if match and "€" not in text[max(0, start - 2) : start] else ""


def _scaled(text: str, number: float, scale: int, end: int, language: str) -> tuple[float, int]:
    """Smaller parts may follow a sign of magnitude at once, as in `1億2,000万`."""
    total = number * scale
    while scale > 1 and text[end : end + 1].isdecimal() and not text[end - 1].isascii():
        part = _NUMERAL.match(text, end)
        assert part
        smaller, after = _magnitude(text, part.span(), language) or (1, part.end())
        if smaller >= scale:
            break
        total, scale, end = total + (read_number(part[0]) or 0) * smaller, smaller, after
    return round(total, 6), end


def _magnitude(text: str, span: Offsets, language: str) -> tuple[int, int] | None:
    """The factor that the words after a numeral stand for, and where they end."""
    after = _WORDS_AFTER.match(text, span[1])
    if after is None:
        return None
    gap, word, second = after.groups()
    if second and (scale := _scale_of(f"{word} {second}".casefold(), language)):
        return scale, after.end()
    if word.isascii() and len(word) < 3:
        # A letter is more often a unit, as in `5 m` and `2 TB`.
        is_money = currency_beside(text, span[0], after.end(2)) is not None
        letter = _SHORT_FOR.get(word, word) if is_money else word
        if letter in ("k", "K", "M", "B" * is_money) and (is_money or not gap):
            return locales.magnitudes("en")[letter.lower()], after.end(2)
        scale = locales.magnitudes(language).get(word.lower(), 0) * is_money * (len(word) > 1)
        return (scale, after.end(2)) if scale else None
    # In a script without spaces, the unit follows at once.
    for size in (len(word), *((2, 1) if ord(word[0]) > 0x2E80 else ())):
        if scale := _scale_of(word[:size].casefold(), language):
            end = after.start(2) + min(size, len(word))
            return scale, end + text.startswith(".", end)
    return None


@lru_cache(maxsize=4096)
def _scale_of(word: str, language: str) -> int:
    """A short word, such as `mil`, counts only in the language that the page declares."""
    if len(word) == 1 and ord(word) < 0x2E80:
        return 0
    others = (
        ("en-IN", *locales.COMMON_LANGUAGES)
        if word.isascii()
        else ("es", "ru", *locales.OTHER_SCRIPTS)
    )
    is_doubtful = word.isascii() and len(word) < 4 and bool(language)
    tags = (language,) if is_doubtful else (language, "en", *others)
    return next((scale for tag in tags if (scale := locales.magnitudes(tag).get(word))), 0)
