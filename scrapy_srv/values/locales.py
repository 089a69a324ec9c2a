"""Facts of languages, from Babel's CLDR data and dateparser's tables. Each loads on first use."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from babel import Locale

COMMON_LANGUAGES = ("en", "de", "es", "fr", "it", "pt", "nl", "ru", "pl", "tr", "sv", "id")
"""Tried after a page's own, since pages often declare no language, or the wrong one."""
OTHER_SCRIPTS = ("ja", "zh", "zh-Hant", "ko", "ar", "hi", "th", "vi")

_MONTHS = (
    "january february march april may june july august september october november december".split()
)
_COMPACT = re.compile(r"(0+) ?(\D+)")
_OTHER_CODES = {"no": "nb", "iw": "he", "in": "id"}


def language_code(tag: str) -> str:
    code = re.split("[-_]", tag.lower())[0][:3]
    return _OTHER_CODES.get(code, code)


@lru_cache(maxsize=256)
def locale_of(tag: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    for name in (tag.replace("-", "_"), language_code(tag)):
        try:
            return Locale.parse(name)
        except (TypeError, ValueError, UnknownLocaleError):
            continue
    return None


@cache
def ascii_separators() -> dict[int, str]:
    """The decimal and group marks of other scripts' digits, as `.` and `,`."""
    arabic = locale_of("ar")
    assert arabic
    symbols = arabic.number_symbols["arab"]
    return str.maketrans({symbols["decimal"]: ".", symbols["group"]: ",", "．": ".", "，": ","})


@lru_cache(maxsize=256)
def magnitudes(tag: str) -> dict[str, int]:
    """What each word or sign after a number multiplies it by, such as `mio` or `万`."""
    found: dict[str, int] = {}
    locale = locale_of(tag)
    formats: Any = locale.compact_decimal_formats if locale else {}
    for width in ("short", "long"):
        for patterns in formats.get(width, {}).values():
            for size, pattern in patterns.items():
                if match := _COMPACT.fullmatch(" ".join(pattern.pattern.replace("'", "").split())):
                    word = match[2].casefold().rstrip(".")
                    found.setdefault(word, int(size) // 10 ** (len(match[1]) - 1))
    return found


@lru_cache(maxsize=256)
def conjunctions(tag: str) -> tuple[str, ...]:
    """What stands before a list's last entry, with its spaces, such as ` and `."""
    locale = locale_of(tag)
    patterns = locale.list_patterns.get("standard", {}) if locale else {}
    joints = (patterns.get(part, "")[3:-3] for part in ("end", "2"))
    return tuple(dict.fromkeys(joint for joint in joints if any(map(str.isalpha, joint))))


@lru_cache(maxsize=256)
def date_tables(tag: str) -> dict[str, Any]:
    from dateparser.data.languages_info import language_order

    code = tag if tag in language_order else language_code(tag)
    if code not in language_order:
        return {}
    tables: dict[str, Any] = import_module(f"dateparser.data.date_translation_data.{code}").info
    return tables


def date_words(tag: str, key: str) -> Iterator[str]:
    """A language's words for a month, a unit or the like, in all its regions and scripts."""
    from dateparser.data.languages_info import language_order

    code = language_code(tag)
    for tables in (date_tables(own) for own in language_order if own.partition("-")[0] == code):
        for own in (tables, *tables.get("locale_specific", {}).values()):
            yield from own.get(key, ())


def word_key(word: str) -> str:
    return re.sub(r"[\s.'’\u200c-\u200f-]", "", word.casefold())


@lru_cache(maxsize=256)
def month_names(tag: str) -> dict[str, int]:
    months = enumerate(_MONTHS, 1)
    return {word_key(name): number for number, month in months for name in date_words(tag, month)}


@cache
def all_month_names() -> dict[str, int]:
    """The names that mean one month in every language that has them."""
    from dateparser.data.languages_info import language_order

    meanings: dict[str, set[int]] = {}
    for code in dict.fromkeys(map(language_code, language_order)):
        for name, number in month_names(code).items():
            meanings.setdefault(name, set()).add(number)
    return {name: min(numbers) for name, numbers in meanings.items() if len(numbers) == 1}


def date_order(tag: str) -> str:
    code = language_code(tag) or "en"
    tables = date_tables(code)
    regional = tables.get("locale_specific", {}).get(f"{code}-{tag[-2:].upper()}", {})
    return str(regional.get("date_order") or tables.get("date_order") or "MDY")
