"""Reading a written date, with dateparser's knowledge of languages."""

import re
from datetime import date
from functools import lru_cache
from importlib import import_module
from typing import Any

_MONTHS = (
    "january february march april may june july august september october november december".split()
)
_COMMON_LANGUAGES = ("en", "de", "es", "fr", "it", "pt", "nl", "ru", "pl", "tr", "sv", "id")
_NUMBER = re.compile(r"\d+")
_WORD = re.compile(r"[^\W\d_]{3,}")


@lru_cache(maxsize=4096)
def read_date(text: str, order: str = "", language: str = "") -> str | None:
    """Read one mention as an ISO date. Without an order, the language's usual one is taken.

    dateparser's own parser takes milliseconds, and tries other orders when one fails, which
    would hide the order that a site uses. So only its tables are used.
    """
    numbers = _NUMBER.findall(text)
    year_first = text[:4].isdigit()
    if word := _WORD.search(text):
        numbers = [str(_month(word[0].casefold(), language)), *numbers]
        orders = ["MYD" if year_first else "MDY"]
    elif year_first or order:
        orders = ["YMD" if year_first else order]
    else:
        orders = ["DMY" if "." in text else _usual_order(language), "DMY", "MDY"]
    readings = (_iso(dict(zip(own, numbers, strict=False))) for own in orders)
    return next(filter(None, readings), None)


def _iso(parts: dict[str, str]) -> str | None:
    if len(parts) < 3 or len(parts["Y"]) not in (2, 4):
        return None
    year = int(parts["Y"])
    if len(parts["Y"]) == 2:
        year += 2000 if year < 69 else 1900
    try:
        return date(year, int(parts["M"]), int(parts["D"])).isoformat()
    except (ValueError, OverflowError):
        return None


def _month(word: str, language: str) -> int:
    """A month's number, or 0. Pages often declare no language, or the wrong one."""
    codes = (_code(language), *_COMMON_LANGUAGES)
    return next((names[word] for code in codes if word in (names := _month_names(code))), 0)


def _code(language: str) -> str:
    return re.split("[-_]", language.lower())[0][:3]


@lru_cache(maxsize=256)
def _tables(code: str) -> dict[str, Any]:
    from dateparser.data.languages_info import language_order

    if code not in language_order:
        return {}
    tables: dict[str, Any] = import_module(f"dateparser.data.date_translation_data.{code}").info
    return tables


@lru_cache(maxsize=256)
def _month_names(code: str) -> dict[str, int]:
    tables = _tables(code)
    return {
        name.casefold().rstrip("."): number
        for own in (tables, *tables.get("locale_specific", {}).values())
        for number, month in enumerate(_MONTHS, 1)
        for name in own.get(month, ())
    }


def _usual_order(language: str) -> str:
    code = _code(language) or "en"
    tables = _tables(code)
    regional = tables.get("locale_specific", {}).get(f"{code}-{language[-2:].upper()}", {})
    return str(regional.get("date_order") or tables.get("date_order") or "MDY")
