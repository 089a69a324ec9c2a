"""The form `currency`: an ISO 4217 code, from a code, or from a sign and the evidence for it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from urllib.parse import urlsplit

from scrapy_srv.page import Page
from scrapy_srv.values import locales
from scrapy_srv.values.base import UNTAUGHT, Excerpt, Notation, Offsets, Scalar, ValueForm
from scrapy_srv.values.money import CURRENCY, currency_beside, declared_currencies, is_currency
from scrapy_srv.values.numerals import numerals

_ALONE = re.compile(rf"(?<![^\0\n])[^\d\s\0]{{1,5}}(?![^\0\n])|{CURRENCY}")
_CODE_AFTER = re.compile(r" ?\(?([A-Z]{3})\b")
_REGIONS = (
    "US GB DE CA AU NZ MX AR CL CO SG HK TW JP CN KR IN PK LK NP SE NO DK IS PL CZ HU RO BG RU UA "
    "TR BR ZA ID MY TH VN PH IL SA AE CH NG KZ".split()
)
"""Whose own signs are known on any page. A page's own region's are known too."""


class Currency(ValueForm):
    name = noun = "currency"
    typed = True

    def fits(self, label: object) -> bool:
        return isinstance(label, str) and len(label) == 3 and label.isupper() and _is_code(label)

    def spans(self, text: str, page: Page | None = None) -> Iterator[Offsets]:
        spans = set()
        for start, end in numerals(text):
            code = _CODE_AFTER.match(text, end)
            is_coded = code and _is_code(code[1])
            spans.add(code.span(1) if code and is_coded else currency_beside(text, start, end))
        found = sorted(filter(None, spans))
        taken = {at for start, end in found for at in range(start, end)}
        for match in _ALONE.finditer(text):
            is_sign = is_currency(match[0].rstrip(".")) and match.start() not in taken
            if is_sign and not re.match(r" ?[\d.,]+ ?\(?[A-Z]{3}\b", text[match.end() :][:20]):
                found.append(match.span())
        return iter(sorted(found))

    def read_mention(self, excerpt: Excerpt, span: Offsets, convention: str = "") -> Scalar | None:
        sign, page = excerpt.text[slice(*span)].rstrip("."), excerpt.page
        if _is_code(sign.upper()):
            return sign.upper()
        if len(codes := _codes_of(sign)) == 1:
            return codes[0]
        # What the page says comes before what other pages' labels said.
        for evidence in declared_currencies(page), {convention}, _local_currencies(page):
            if len(fitting := [code for code in evidence if _has_sign(code, sign)]) == 1:
                return fitting[0]
        return None

    def doubts(self, excerpt: Excerpt, span: Offsets) -> Sequence[str]:
        codes = _codes_of(excerpt.text[slice(*span)].rstrip("."))
        return codes if len(codes) > 1 else ()

    def notations(self, excerpts: Sequence[Excerpt], labels: Sequence[Scalar]) -> list[Notation]:
        return [UNTAUGHT, *(Notation(str(label)) for label in dict.fromkeys(labels))]


@lru_cache(maxsize=1024)
def _is_code(text: str) -> bool:
    from babel.core import get_global

    return len(text) == 3 and text in get_global("all_currencies")


def _codes_of(sign: str) -> list[str]:
    return _signs().get(sign.replace("￥", "¥"), [])


def _has_sign(code: str, sign: str) -> bool:
    return code in _codes_of(sign) or (_is_code(code) and sign in _signs_in(code[:2], code))


@cache
def _signs() -> dict[str, list[str]]:
    codes: dict[str, list[str]] = {}
    for region in _REGIONS:
        for code in _currencies_in(region):
            for sign in _signs_in(region, code):
                if code not in codes.setdefault(sign, []):
                    codes[sign].append(code)
    return codes


@lru_cache(maxsize=512)
def _currencies_in(region: str) -> list[str]:
    from babel.numbers import get_territory_currencies

    return list(get_territory_currencies(region))


@lru_cache(maxsize=256)
def _signs_in(region: str, code: str) -> frozenset[str]:
    """How a currency is written at home, in English and abroad."""
    from babel.core import get_global

    home = get_global("likely_subtags").get(f"und_{region}", f"en_{region}")
    own = [locale for tag in (home, "en", "root") if (locale := locales.locale_of(tag))]
    signs = {locale.currency_symbols.get(code, code) for locale in own}
    signs |= {name for locale in own[:1] if len(name := locale.currencies.get(code, "")) == 1}
    return frozenset(sign.replace("￥", "¥").strip(".\u200f") for sign in signs)


def _local_currencies(page: Page) -> set[str]:
    """Those of the country in the page's domain, or else in its language tag."""
    try:
        domain = (urlsplit(page.url).hostname or "").rpartition(".")[2].upper()
    except ValueError:
        domain = ""
    region = page.language.replace("_", "-").partition("-")[2].upper()
    # Themes everywhere declare American English.
    regions = (domain, region) if region != "US" else (domain,)
    return set(next(filter(None, map(_currencies_in, regions)), ()))
