"""The form `number`: which of a text's amounts is its value, and whether it has one at all."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

from msgspec.structs import replace

from scrapy_srv.page import Page
from scrapy_srv.values.base import (
    UNTAUGHT,
    Excerpt,
    Notation,
    Offsets,
    Readings,
    Scalar,
    ValueForm,
)
from scrapy_srv.values.money import currency_beside, declared_currencies, is_currency
from scrapy_srv.values.numerals import numerals, read_amount, read_number
from scrapy_srv.values.prices import Role, role_in_markup, role_in_text
from scrapy_srv.values.split_numbers import parted

LITERAL = "literal"
MAX_AMOUNTS = 8
MAX_STRANGE_WORDS = 2
"""With more words than this, none of them taught, a text is a sentence about something else."""
MAX_TAUGHT_WORDS = 12

_PLAIN_PRICE = re.compile(r"[$£€] ?((?:[0-9]{1,3},)?[0-9]{1,3}\.[0-9][0-9]|[0-9]{1,6})")
_DOUBTFUL = re.compile(r"\D?[1-9]\d{0,2}[.,]\d{3}")
_WORD = re.compile(r"[^\W\d_\u3040-\u9fff]{2,}|[\u3040-\u9fff]{2}")
_PHONE = re.compile(r"(?<![\d.,])\+?\(?\d{1,4}\)?(?:[ .-]\(?\d{2,4}\)?){1,5}(?![.,]?\d)")
_GROUPED = re.compile(r"\d{1,3}(?:([ .])\d{3})(?:\1\d{3})*(?:\.\d\d)?|\d+[.-]\d+")
_PERCENT = re.compile(r" ?[%٪％]")
_BRACKETED = re.compile(r"\([^()\d]{0,4}[\d.,'’ ]+[^()\d]{0,4}\)")


Unit: TypeAlias = Literal["none", "money", "percent"]


class Amount(NamedTuple):
    """A number in a text. Its offsets take in its currency."""

    value: float
    start: int
    end: int
    unit: Unit
    role: Role
    numeral: Offsets


class Number(ValueForm):
    name = noun = "number"
    typed = True
    conventions = (".", ",")

    def fits(self, label: object) -> bool:
        return type(label) in (int, float)

    def spans(self, text: str, page: Page | None = None) -> Iterator[Offsets]:
        return numerals(text)

    def read(self, excerpt: Excerpt, notation: Notation = UNTAUGHT) -> Scalar | None:
        if excerpt.text.isdecimal() and len(excerpt.text) < 16:
            return float(excerpt.text) / (100 if notation.cents else 1)
        if notation.cents:
            return None
        if notation.unit != "percent" and (plain := _PLAIN_PRICE.fullmatch(excerpt.text)):
            return read_number(plain[1], notation.convention)
        amount = choose(excerpt, notation)
        return None if amount is None else amount.value

    def read_mention(self, excerpt: Excerpt, span: Offsets, convention: str = "") -> Scalar | None:
        return _amount(excerpt, span, convention)[0]

    def doubts(self, excerpt: Excerpt, span: Offsets) -> Sequence[str]:
        return self.conventions if _DOUBTFUL.fullmatch(excerpt.text, *span) else ()

    def readings(self, excerpt: Excerpt, span: Offsets) -> Readings:
        found = super().readings(excerpt, span)
        text, (start, end) = excerpt.text, span
        if excerpt.flow and parted(excerpt.flow, *span) and currency_beside(text, *span):
            return found
        if (digits := read_number(text[start:end])) is not None:
            found.setdefault(digits, [LITERAL])
            if _is_bracketed(text, start):
                found.setdefault(-digits, ["in brackets"])
        return found

    def extent(self, excerpt: Excerpt, span: Offsets) -> Offsets:
        number = excerpt.flow and parted(excerpt.flow, *span)
        return (span[0], number.end) if number else span

    def notations(self, excerpts: Sequence[Excerpt], labels: Sequence[Scalar]) -> list[Notation]:
        # If the 4 of `4/4` was taught, `3/4` is no fraction.
        is_share = any(
            f"{label:g}/" in excerpt.text
            for excerpt, label in zip(excerpts, labels, strict=True)
            if not isinstance(label, str)
        )
        return [
            observed(Notation(convention, literal), excerpts, labels)
            for literal in (is_share, not is_share)
            for convention in ("", *self.conventions)
        ] + [Notation(cents=True)] * all(excerpt.declared for excerpt in excerpts)

    def write(self, value: Scalar, *, whole: bool = False) -> Scalar:
        return int(value) if whole and isinstance(value, float) and value.is_integer() else value


def amounts_in(
    excerpt: Excerpt, notation: Notation = UNTAUGHT, low: int = 0, high: int | None = None
) -> list[Amount]:
    """The first amounts of a text, or of the part between two offsets."""
    text, flow, found = excerpt.text, excerpt.flow, list[Amount]()
    reached = 0
    for left, right in islice(numerals(text[low:high]), 4 * MAX_AMOUNTS):
        span = start, end = low + left, low + right
        if start < reached or len(found) == MAX_AMOUNTS:
            continue
        if notation.literal:
            value, reached = read_number(text[start:end], notation.convention), end
        else:
            value, reached = _amount(excerpt, span, notation.convention)
        if value is None:
            continue
        unit: Unit = "percent" if _PERCENT.match(text, reached) else "none"
        end = reached
        if unit == "none" and (sign := currency_beside(text, start, end)):
            unit, start, end = "money", min(start, sign[0]), max(end, sign[1])
        role = role_in_markup(flow.holders[flow.node_at(span[0])]) if flow else ""
        role = role or role_in_text(text, start, end)
        is_heeded = unit == "money" or (unit == "none" and role == "former")
        found.append(Amount(value, start, end, unit, role if is_heeded else "", span))
    return found


def choose(excerpt: Excerpt, notation: Notation) -> Amount | None:
    """The amount that is a text's value, or None if the text is about something else."""
    text, amounts = excerpt.text, amounts_in(excerpt, notation)
    options = _by_unit(_by_role(amounts, notation), notation)
    if not options:
        return None
    chosen = options[0]
    if len(options) > 1 and not (notation.several or notation.former):
        # Two bare prices side by side are a sale.
        rival = options[1]
        if rival.unit == chosen.unit == "money" and not text[chosen.end : rival.start].strip():
            is_alike = sign_of(text, rival) == sign_of(text, chosen)
            chosen = rival if is_alike and 0 < rival.value < chosen.value else chosen
    if notation.words is not None and not _is_plausible(text, chosen, amounts, notation):
        return None
    is_negative = not notation.literal and _BRACKETED.fullmatch(text)
    if is_negative and (chosen.unit == "money" or notation.words is not None):
        return chosen._replace(value=-chosen.value)
    return chosen


def observed(notation: Notation, excerpts: Sequence[Excerpt], labels: Sequence[Scalar]) -> Notation:
    """A notation with what the taught texts show of the amounts that are their labels."""
    taught: list[Amount] = []
    words: set[str] = set()
    several = has_phone = False
    for excerpt, label in zip(excerpts, labels, strict=True):
        amounts = amounts_in(excerpt, notation)
        matches = [a for a in amounts if not isinstance(label, str) and abs(a.value) == abs(label)]
        if matches:
            taught.append(own := matches[0])
            words.update(_words(excerpt.text))
            several |= any(a.unit == own.unit and a.start > own.start for a in amounts)
            has_phone |= _is_phone(excerpt.text, own)
    if not taught:
        return notation
    units = {amount.unit for amount in taught}
    return replace(
        notation,
        unit=units.pop() if len(units) == 1 else "",
        former=any(amount.role in ("former", "saving") for amount in taught),
        words=None if has_phone or len(words) > MAX_TAUGHT_WORDS else tuple(sorted(words)),
        several=several,
    )


def _amount(excerpt: Excerpt, span: Offsets, convention: str) -> tuple[float | None, int]:
    text, page = excerpt.text, excerpt.page
    if excerpt.flow and (number := parted(excerpt.flow, *span, excerpt.limit)):
        return read_number(number.spelling, convention), number.end
    if not convention and _DOUBTFUL.fullmatch(text, *span) and text[span[1] - 4] == ".":
        is_machine = excerpt.declared and _is_alone(text, span)
        convention = "." if is_machine or _has_three_decimals(excerpt, span) else ""
    return read_amount(text, span, convention, page.language)


def _is_alone(text: str, span: Offsets) -> bool:
    """Several declared values may be searched as one text, with NUL between them."""
    return text[span[0] - 1 : span[0]] in "\0" and text[span[1] : span[1] + 1] in "\0"


def _has_three_decimals(excerpt: Excerpt, span: Offsets) -> bool:
    """Whether an amount is in a currency of a thousand parts, such as the Kuwaiti dinar."""
    from babel.numbers import get_currency_precision

    if (sign := currency_beside(excerpt.text, *span)) is None:
        return False
    written = excerpt.text[slice(*sign)]
    codes = {written} if len(written) == 3 else declared_currencies(excerpt.page)
    return {*map(get_currency_precision, codes)} == {3}


def _by_role(amounts: list[Amount], notation: Notation) -> list[Amount]:
    if notation.former:
        return [amount for amount in amounts if amount.role in ("former", "saving")] or amounts
    current = [amount for amount in amounts if amount.role not in ("former", "saving")]
    if any(amount.unit == "money" and not amount.role for amount in current):
        return [amount for amount in current if not amount.role]
    return current


def _by_unit(amounts: list[Amount], notation: Notation) -> list[Amount]:
    money = [amount for amount in amounts if amount.unit == "money"]
    if notation.unit in ("money", "percent"):
        taught = [amount for amount in amounts if amount.unit == notation.unit]
        # A price may lack its sign, but then it stands alone.
        return taught or [a for a in amounts if a.unit == "none" and len(amounts) == 1]
    if money and (notation.words == () or amounts[0].unit == "percent"):
        return money
    return [amount for amount in amounts if amount.unit != "percent" or not notation.unit]


def _is_plausible(text: str, chosen: Amount, amounts: list[Amount], notation: Notation) -> bool:
    if _is_phone(text, chosen):
        return False
    taught = set(notation.words or ())
    if chosen.unit == "money":
        # What follows a price, such as a note on tax, does not make it another.
        earlier = [amount.end for amount in amounts if amount.role and amount.end <= chosen.start]
        words, limit = _words(text[max(earlier, default=0) : chosen.start]), MAX_STRANGE_WORDS
    else:
        words, limit = _words(text), 0 if notation.unit == "money" else MAX_STRANGE_WORDS
    is_familiar = not taught.isdisjoint(words) and chosen.unit == (notation.unit or chosen.unit)
    return is_familiar or len(words - taught) <= limit


def is_no_price(text: str, span: Offsets) -> bool:
    """Whether a number has no currency or cents, and is in a sentence or a phone number."""
    start, end = span
    if currency_beside(text, start, end) or not text[start:end].replace(" ", "").isdecimal():
        return False
    is_in_sentence = len(_words(text)) > 1 and not text[:start].rstrip().endswith((":", "："))
    return is_in_sentence or _is_phone(text, Amount(0, start, end, "none", "", span))


def _words(text: str) -> set[str]:
    return {word.casefold() for word in _WORD.findall(text[:400]) if not is_currency(word)}


def _is_phone(text: str, amount: Amount) -> bool:
    if amount.unit != "none":
        return False
    for match in _PHONE.finditer(text, max(0, amount.start - 24), amount.end + 24):
        if match.start() <= amount.start + 1 < match.end() + 1:
            is_range = _GROUPED.fullmatch(match[0]) and not re.fullmatch(r"\d{3}-\d{4}", match[0])
            return sum(map(str.isdecimal, match[0])) >= 7 and not is_range
    return False


def sign_of(text: str, amount: Amount) -> str:
    return (text[amount.start : amount.numeral[0]] + text[amount.numeral[1] : amount.end]).strip()


def _is_bracketed(text: str, start: int) -> bool:
    bracket = text.rfind("(", max(0, start - 5), start)
    return bracket >= 0 and bool(_BRACKETED.match(text, bracket))
