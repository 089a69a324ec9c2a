"""The forms that a value takes (text, number, date, URL), and how each is found and read."""

import re
from collections.abc import Iterator
from typing import Literal, TypeAlias, get_args

from price_parser.parser import parse_number

from scrapy_srv.page import Page
from scrapy_srv.values.dates import read_date

Form: TypeAlias = Literal["text", "number", "date", "url"]
Scalar: TypeAlias = str | int | float
FORMS: tuple[Form, ...] = get_args(Form)

CONVENTIONS: dict[Form, tuple[str, ...]] = {"number": (".", ","), "date": ("DMY", "MDY", "YMD")}
"""The ways in which a site may write a form: its decimal mark, or the order of a date's parts."""

CURRENCY = "[$¢-¥฿₠-⃀]"

_MONTH = r"[^\W\d_]{3,12}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|er|\.|º)?"
_MENTIONS: dict[Form, re.Pattern[str]] = {
    "number": re.compile(
        r"(?:(?<![\w)%])[-−])?"
        r"(?:\d{1,3}(?:[ '’]\d{3}){1,5}(?!\d)(?:[.,]\d{1,12})?"
        r"|\d{1,24}(?:[.,]\d{1,12}){0,6}"
        r"|(?<![\w.])\.\d{1,12})"
    ),
    "date": re.compile(
        r"(?<!\d)(?:\d{4}[-/.] ?\d{1,2}[-/.] ?\d{1,2}"
        r"|\d{1,2}[-/]\d{1,2}[-/](?:\d{4}|\d\d)|\d{1,2}\. ?\d{1,2}\. ?(?:\d{4}|\d\d)"
        r"|\d{4} ?[年년] ?\d{1,2} ?[月월] ?\d{1,2} ?[日일]"
        rf"|{_DAY}\s?(?:de |of )?{_MONTH},?\s(?:de )?\d{{4}}|\d{{1,2}}-{_MONTH}-(?:\d{{4}}|\d\d)"
        rf"|\d{{4}}\.? {_MONTH} \d{{1,2}}(?![:.]?\d)"
        rf"|\b{_MONTH}\s{_DAY},?\s(?:\d{{4}}|'\d\d))(?!\d)"
    ),
}
_OPEN_TO_CONVENTION = re.compile(r"[-−]?[\d '’]*[-/.,][-\d/., ]*")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_URL = re.compile(r"https?://\S+", re.IGNORECASE)


def form_of(label: Scalar) -> Form:
    if not isinstance(label, str):
        return "number"
    if _ISO_DATE.fullmatch(label) and read_date(label):
        return "date"
    return "url" if _URL.fullmatch(label) else "text"


def mentions(form: Form, text: str) -> Iterator[tuple[int, int]]:
    """The offsets of whatever looks like a number, or like a date, in a text."""
    return (match.span() for match in _MENTIONS[form].finditer(text))


def read(form: Form, text: str, page: Page, convention: str = "") -> Scalar | None:
    """The value that a text spells, or None. A number or date is read from its first mention."""
    if form == "text":
        return text.replace("\n", " ") or None
    if form == "url":
        url = page.resolve(text) if text else None
        return url if url and not url.lower().startswith(("javascript:", "data:")) else None
    match = _MENTIONS[form].search(text)
    if match is None:
        return None
    if form == "number":
        return read_number(match[0], convention)
    return read_date(match[0], convention, page.language)


def readings(form: Form, text: str, page: Page) -> set[Scalar]:
    """Every number, or every date, that a text's first mention spells under some convention."""
    conventions = CONVENTIONS[form] if _OPEN_TO_CONVENTION.fullmatch(text) else ("",)
    values = (read(form, text, page, convention) for convention in conventions)
    return {value for value in values if value is not None}


def read_number(text: str, decimal_mark: str = "") -> float | None:
    """Read one mention. Without a decimal mark, `1.299` and `1,299` are both whole numbers."""
    if text.isdecimal():
        return float(text)
    digits = re.sub(r"[-−'’ ]", "", text)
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
