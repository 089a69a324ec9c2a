"""The forms `date` and `month`, read with dateparser's knowledge of languages.

dateparser's own parser takes milliseconds, and tries other orders when one fails, which would hide
the order that a site uses. So only its tables are used.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache

from scrapy_srv.page import Page
from scrapy_srv.values import locales
from scrapy_srv.values.base import Excerpt, Offsets, Scalar, ValueForm
from scrapy_srv.values.relative_dates import read_relative, read_timestamp, relative_spans

BUDDHIST_ERA = 543
YEARS = range(1000, 2200)
_BUDDHIST_YEARS = range(2400, 2700)
_HIJRI_YEARS = range(1300, 1500)

_LETTER = r"(?:[^\W\d_]|(?!\d)[\u0300-\u036f\u0591-\u05f4\u0610-\u1fff\u200c\u200d])"
_MONTH = rf"{_LETTER}{{2,20}}+\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|er|\.|º)?"
CLOCK = r"\d\d?:\d\d(?::\d\d)?"
_DATE = re.compile(
    r"(?<!\d)(?:\d{4}[-/.] ?\d{1,2}[-/.] ?\d{1,2}"
    r"|\d{1,2}[-/]\d{1,2}[-/](?:\d{4}|\d\d)|\d{1,2}\. ?\d{1,2}\. ?(?:\d{4}|\d\d)"
    r"|\d{4} ?[年년] ?\d{1,2} ?[月월] ?\d{1,2} ?[日일]"
    rf"|{_DAY}\s?(?:de |of )?{_MONTH},?\s(?:de )?\d{{4}}|\d{{1,2}}-{_MONTH}-(?:\d{{4}}|\d\d)"
    rf"|\d{{4}}\.? {_MONTH} \d{{1,2}}(?![:.]?\d)"
    rf"|\b{_MONTH}\s{_DAY},?\s(?:(?:{CLOCK} (?:[A-Z+-]\S{{2,8}} )?)?\d{{4}}|'\d\d))(?!\d)"
)
_GAP = r"[^\d\n]{1,30}"
_WORDY = [
    re.compile(rf"(?<![\d:.,/])(?=({pattern})(?![:.]?\d))")
    for pattern in (
        rf"\d\d?{_GAP}\d{{4}}",
        rf"\d\d?{_GAP}\d\d?[^\d\n]{{1,8}}\d{{4}}",
        rf"\d{{4}}{_GAP}\d\d?",
        rf"\d{{4}}[^\d\n]{{1,12}}\d\d?\W{{1,2}}{_MONTH}",
        rf"(?<!\S){_MONTH}(?: {_MONTH})? \d\d?[^\d\n]{{1,8}}\d{{4}}",
    )
]
"""Dates of languages that put more words in them. A match counts only if it can be read."""
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_TOKEN = re.compile(rf"\d+|{_LETTER}+")
_TIME_INSIDE = re.compile(rf"{CLOCK} (?:[A-Z+-]\S{{2,8}} )?")
_NUMERIC = re.compile(r"\d\d?\W+\d\d?\W+\d+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ISO_MONTH = re.compile(r"[12]\d{3}-(?:0[1-9]|1[0-2])")
_MONTH_OF_YEAR = re.compile(
    r"(?<![\d/.-])(?:\d{4}[-/.]\d\d?|\d\d?[-/.]\d{4})(?![-/.]?\d)|\d{4} ?[年년] ?\d\d? ?[月월]"
    rf"|(?<!{_LETTER}){_MONTH}(?: \d\d?)?,? (?:de |of |năm )?\d{{4}}(?!\d)|\d{{4}}\.? {_MONTH}"
)


class Date(ValueForm):
    name, noun = "date", "full date"
    typed = True
    conventions = ("DMY", "MDY", "YMD")

    def fits(self, label: object) -> bool:
        return isinstance(label, str) and bool(_ISO_DATE.fullmatch(label) and read_date(label))

    def spans(self, text: str, page: Page | None = None) -> Iterator[Offsets]:
        return iter(sorted([*date_spans(text, page), *relative_spans(text, page)]))

    def read_mention(self, excerpt: Excerpt, span: Offsets, convention: str = "") -> Scalar | None:
        text = excerpt.text[slice(*span)]
        if day := read_date(text, convention, excerpt.page.language):
            return day
        moment = read_timestamp(excerpt, span) or read_relative(text, excerpt.page, "day")
        return moment.date().isoformat() if moment else None

    def doubts(self, excerpt: Excerpt, span: Offsets) -> Sequence[str]:
        return self.conventions if _NUMERIC.fullmatch(excerpt.text, *span) else ()


class Month(Date):
    name, noun = "month", "month and year"

    def fits(self, label: object) -> bool:
        return isinstance(label, str) and bool(_ISO_MONTH.fullmatch(label))

    def spans(self, text: str, page: Page | None = None) -> Iterator[Offsets]:
        dates = [*super().spans(text, page)]
        months = (match.span() for match in _MONTH_OF_YEAR.finditer(text))
        return iter(sorted([*dates, *_apart_from(dates, months)]))

    def read_mention(self, excerpt: Excerpt, span: Offsets, convention: str = "") -> Scalar | None:
        text, page = excerpt.text[slice(*span)], excerpt.page
        if day := super().read_mention(excerpt, span, convention):
            return str(day)[:7]
        if moment := read_relative(text, page, "month"):
            return moment.isoformat()[:7]
        month, numbers, _ = _parts(text, page.language)
        *others, year = sorted(numbers, key=len) or [""]
        if len(year) != 4 or len(others) + bool(month) != 1:
            return None
        first = _iso(
            {"Y": year, "M": str(month or others[0]), "D": "1"}, page.language, bool(month)
        )
        return first and first[:7]


def date_spans(text: str, page: Page | None) -> list[Offsets]:
    """The dates that are written out, in order."""
    spans = [match.span() for match in _DATE.finditer(text)]
    language = page.language if page else ""
    if locales.language_code(language) in ("", "en") and text.isascii():
        return spans
    spans = [span for span in spans if _may_be_date(text[slice(*span)], language)]
    years = _apart_from(spans, (match.span() for match in _YEAR.finditer(text)))
    wordy = (_wordy_date(text, year, language) for year in years)
    return sorted([*spans, *_apart_from(spans, filter(None, wordy))])


def _may_be_date(text: str, language: str) -> bool:
    return not any(map(str.isalpha, text)) or read_date(text, "", language) is not None


def _wordy_date(text: str, year: Offsets, language: str) -> Offsets | None:
    low, high = max(0, year[0] - 45), year[1] + 45
    if locales.language_code(language) in ("", "en") and not _has_other_letters(text[low:high]):
        return None
    for pattern in _WORDY:
        for match in pattern.finditer(text, low, high):
            start, end = match.span(1)
            if start <= year[0] < end and _is_wordy_date(match[1], language):
                return start, end
    return None


def _has_other_letters(text: str) -> bool:
    return any(char.isalpha() and not char.isascii() for char in text)


@lru_cache(maxsize=4096)
def _is_wordy_date(text: str, language: str) -> bool:
    """Beside its month, a date has only particles and the words for a day or a year."""
    month, _, words = _parts(text, language)
    long = {word for word in words if len(word) > (3 if word.isascii() else 4)}
    units = (word for key in ("skip", "day", "year") for word in locales.date_words(language, key))
    return bool(month and long <= set(units) and len(words) < 4 and read_date(text, "", language))


def _apart_from(taken: list[Offsets], spans: Iterator[Offsets]) -> Iterator[Offsets]:
    """The spans, which come in order, that overlap none of those taken."""
    at = 0
    for start, end in spans:
        while at < len(taken) and taken[at][1] <= start:
            at += 1
        if at == len(taken) or end <= taken[at][0]:
            yield start, end


@lru_cache(maxsize=4096)
def read_date(text: str, order: str = "", language: str = "") -> str | None:
    """Read one mention as an ISO date. Without an order, the language's usual one is taken."""
    month, numbers, words = _parts(_TIME_INSIDE.sub("", text), language)
    year_first = text[:4].isdigit()
    if month:
        numbers, orders = [str(month), *numbers], ["MYD" if year_first else "MDY"]
    elif any(len(word) > 1 for word in words):
        return None
    elif year_first or order in Date.conventions:
        orders = ["YMD" if year_first else order]
    else:
        orders = ["DMY" if "." in text else locales.date_order(language), "DMY", "MDY"]
    if len(numbers) != 3:
        return None
    readings = (_iso(dict(zip(own, numbers, strict=True)), language, bool(month)) for own in orders)
    return next(filter(None, readings), None)


def _parts(text: str, language: str) -> tuple[int, list[str], list[str]]:
    """The month that a text names, or 0, and its other numbers and words."""
    tokens = _TOKEN.findall(text)
    month = 0
    starts = [at for at, token in enumerate(tokens) if not token.isdecimal()]
    runs = [(at, size) for size in (3, 2, 1) for at in starts if at + size <= len(tokens)]
    keys = [locales.word_key("".join(tokens[at : at + size])) for at, size in runs]
    is_named = any(len(tokens[at]) > 1 for at in starts)
    if is_named and (found := next(_months_among(keys, language), None)):
        (at, size), month = runs[found[0]], found[1]
        del tokens[at : at + size]
    numbers = [token for token in tokens if token.isdecimal()]
    return month, numbers, [token.casefold() for token in tokens if not token.isdecimal()]


def _months_among(keys: list[str], language: str) -> Iterator[tuple[int, int]]:
    """The index and month of each key that is a month's name, the likeliest first."""
    for tag in (language, *locales.COMMON_LANGUAGES) if keys else ():
        names = locales.month_names(tag)
        yield from (
            (at, names[key]) for at, key in enumerate(keys) if key in names and len(key) > 1
        )
    if language and locales.language_code(language) != "en":
        # A name may be inflected, or have a preposition joined to it.
        names = locales.month_names(language)
        for at, key in reversed([*enumerate(keys)]):
            stems = (
                key[1:],
                *(key[:size] for size in range(len(key) - 1, max(len(key) - 5, 3), -1)),
            )
            yield from ((at, names[stem]) for stem in stems if stem in names and len(stem) > 2)
    for at, key in enumerate(keys):
        if not key.isascii() and len(key) > 2 and key in locales.all_month_names():
            yield at, locales.all_month_names()[key]


def _iso(parts: dict[str, str], language: str, is_named: bool) -> str | None:
    """A date in our calendar. One in another is converted or left out."""
    year, is_thai = int(parts["Y"]), locales.language_code(language) == "th"
    if len(parts["Y"]) == 2 and not is_thai:
        year += 2000 if year < 69 else 1900
    elif year in _BUDDHIST_YEARS and (is_thai or is_named):
        year -= BUDDHIST_ERA
    elif year in _HIJRI_YEARS and (not is_named or locales.language_code(language) in ("ar", "fa")):
        return None
    try:
        return date(year, int(parts["M"]), int(parts["D"])).isoformat() if year in YEARS else None
    except (ValueError, OverflowError):
        return None
