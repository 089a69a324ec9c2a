"""Numbers that are more than their digits: `1.2k`, `1½` and `-£5`."""

import re
import unicodedata

from scrapy_srv.fields.forms import CURRENCY, mentions, read_number

_FRACTION = re.compile(r"(?:(\d{1,6}) ?)??(?:([¼-¾⅐-⅞])|(?<![\d/])([1-7])[/⁄]([2348])(?![\d/]))")
_SCALE = re.compile(r"[kKM]\b")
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
    if scale := _SCALE.match(text, end):
        number = round(number * (1e6 if scale[0] == "M" else 1e3), 6)
    return -number if _MINUS.search(text, max(0, start - 2), start) else number


def amount_at(text: str, start: int, end: int) -> float | None:
    """The amount that a mention of a number starts, if it is not just that number."""
    is_more = _FRACTION.match(text, start) or _SCALE.match(text, end)
    if _MINUS.search(text, max(0, start - 2), start):
        return read_amount(text[start - 2 : end + 2])
    return read_amount(text[start : end + 6]) if is_more else None
