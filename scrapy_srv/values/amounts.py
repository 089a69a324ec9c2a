"""Numbers that are more than their digits: `1.2k`, `1½`, `19€50` and `-£5`."""

import re
import unicodedata
from math import copysign

from scrapy_srv.values.forms import CURRENCY, mentions, read_number

_FRACTION = re.compile(r"(?:(\d{1,6}) ?)??(?:([¼-¾⅐-⅞])|(?<![\d/])([1-7])[/⁄]([2348])(?![\d/]))")
_SCALE = re.compile(r"[kKM]\b")
_EURO_CENTS = re.compile(r"€(\d\d)(?![.,]?\d| ?€)")
_MINUS = re.compile(rf"(?<![\w)%])[-−]{CURRENCY}$")


def read_amount(text: str, decimal_mark: str = "") -> float | None:
    """The first amount in a text, or None."""
    if text.isdecimal() and len(text) < 16:
        return float(text)
    start, end = next(mentions("number", text), (len(text), 0))
    fraction = _FRACTION.search(text, 0, start + 16)
    if fraction and fraction.start() <= start:
        whole, sign, above, below = fraction.groups()
        part = unicodedata.numeric(sign) if sign else int(above) / int(below)
        if part < 1:
            return round(int(whole or 0) + part, 6)
    number = read_number(text[start:end], decimal_mark) if end else None
    if number is None:
        return None
    if (cents := euro_cents(text, start, end)) and number.is_integer():
        number = round(number + copysign(int(cents) / 100, number), 2)
    elif scale := _SCALE.match(text, end):
        number = round(number * (1e6 if scale[0] == "M" else 1e3), 6)
    return -number if _MINUS.search(text, max(0, start - 2), start) else number


def euro_cents(text: str, start: int, end: int) -> str:
    """The `50` of `19€50`. Neither `€19€50` nor `19€50€` has any: they are two prices."""
    match = _EURO_CENTS.match(text, end)
    return match[1] if match and "€" not in text[max(0, start - 2) : start] else ""


def amount_at(text: str, start: int, end: int) -> float | None:
    """The amount that a mention of a number starts, if it is not just that number."""
    has_suffix = _SCALE.match(text, end) or euro_cents(text, start, end)
    is_more = has_suffix or _FRACTION.match(text, start)
    if _MINUS.search(text, max(0, start - 2), start):
        return read_amount(text[start - 2 : end + 2])
    return read_amount(text[start : end + 6]) if is_more else None
