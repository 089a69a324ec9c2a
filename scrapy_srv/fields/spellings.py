"""The ways to read a column of labels, which people type and spreadsheets rewrite."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

from scrapy_srv.fields.layouts.locating import Finder
from scrapy_srv.fields.layouts.places import View
from scrapy_srv.page import Page, collapse
from scrapy_srv.values import forms
from scrapy_srv.values.choices import Choice, truth
from scrapy_srv.values.forms import FORMS, Form, Scalar
from scrapy_srv.values.money import CURRENCY
from scrapy_srv.values.rendered import RenderedForm

SERIAL = "serial"
"""The convention of a date that a spreadsheet has saved as a count of days."""

UNPADDED = "unpadded"
"""The convention of a code, such as a ZIP code, whose leading zeros a spreadsheet has dropped."""

MAX_CHOICES = 20

_OFTEN_TEXT = ("currency", "month")
"""`PHP` and `2011-12` are more often a word and a season."""
_EPOCH = date(1899, 12, 30)
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # From full-width forms.
_DAYS = re.compile(r"([1-9]\d{4})(?:[.,]\d+)?")
_EXPONENT = re.compile(r"-?\d(?:[.,]\d{1,20})?[eE][-+]?\d{1,2}")
_FAILED_FORMULA = re.compile(r"#[A-Z/0]+[!?]|Err:\d+")
_CODE = re.compile(r"0\d+")
_UNIT_BEFORE = re.compile(rf"(?:[A-Z]{{0,2}}{CURRENCY} ?|[A-Z]{{3}} )?")
_UNIT_AFTER = re.compile(rf"(?: ?(?:{CURRENCY}|%)| [^\W\d]{{1,4}}\.?)?")


class Spelling(NamedTuple):
    """One way to read a column's labels. A `loose` one must find far more of them to win."""

    form: Form
    convention: str = ""
    loose: bool = False

    def read(self, label: Scalar, page: Page) -> Scalar | None:
        form = FORMS[self.form]
        if self.form == "boolean":
            return truth(str(label))
        if not isinstance(label, str) or self.form == "choice":
            return label if self.form in ("number", "choice") else str(label)
        if isinstance(form, RenderedForm):
            return form.shown(label, page)
        label = collapse(label)
        if self.convention == UNPADDED:
            return _padded(label, page)
        if not FORMS[self.form].conventions:
            return forms.read(self.form, label, page)
        text = label.translate(_NARROW)
        if self.convention == SERIAL:
            days = _DAYS.fullmatch(text)
            return (_EPOCH + timedelta(int(days[1]))).isoformat() if days else None
        if self.form == "number" and _EXPONENT.fullmatch(text):
            return float(text.replace(",", "."))
        if _FAILED_FORMULA.fullmatch(text):
            return None
        return forms.read(self.form, text, page, self.convention)


def spellings_of(labels: list[Scalar], chosen: str | None) -> list[Spelling]:
    """The readings to try. Text comes first, so that it stays text unless another finds more."""
    form = chosen or Counter(map(forms.form_of, labels)).most_common(1)[0][0]
    if form == "text" and any(map(FORMS["paragraphs"].fits, labels)):
        form = "paragraphs"
    if isinstance(FORMS[form], Choice | RenderedForm):
        return [Spelling(form)]
    if not chosen and all(str(label).lower() in ("true", "false") for label in labels):
        return [Spelling("text"), Spelling("boolean")]
    return _typed_spellings(labels, form, chosen)


def _typed_spellings(labels: list[Scalar], form: Form, chosen: str | None) -> list[Spelling]:
    texts = [label.translate(_NARROW) for label in labels if isinstance(label, str)]
    serial = [Spelling("date", SERIAL)] if _mostly(map(_DAYS.fullmatch, texts)) else []
    if not chosen and form in _OFTEN_TEXT:
        return [Spelling("text"), Spelling(form)]
    if not chosen and form == "datetime":
        return [Spelling(form), Spelling("text")]
    if FORMS[form].conventions and any(forms.form_of(text) != form for text in texts):
        return _conventions(form) + (serial if form == "date" else [])
    options = [Spelling(form)]
    # A leading zero makes a column codes.
    if form != "text" or any(map(_CODE.fullmatch, texts)):
        return options
    if _mostly(map(str.isdecimal, texts)):
        options.append(Spelling(form, UNPADDED))
    if chosen:
        return options
    if _mostly(_is_number(text) for text in texts):
        options += _conventions("number")
    elif _mostly(_is_number(text) or _is_amount(text) for text in texts):
        options += _conventions("number", loose=True)
    if _mostly(_first_mention("date", text) == (0, len(text)) for text in texts):
        options += _conventions("date")
    return options + serial + [Spelling("choice", loose=True)] * are_few(labels)


def are_few(labels: list[Scalar]) -> bool:
    """Whether a column is a few values, each of which comes again and again."""
    return 1 < len(set(labels)) <= min(MAX_CHOICES, len(labels) / 2)


def _padded(label: str, page: Page) -> str:
    """The label with the zeros that the page puts before it, if the page never has it bare."""
    text = page.flow.text
    if not label.isdecimal() or f"0{label}" not in text:
        return label
    # With fewer than four digits it is more likely a day or an hour.
    code = re.search(rf"(?<!\d)(?<!\d[.,])(?=\d{{4}})0{{1,20}}{label}(?![.,]?\d)", text)
    return code[0] if code and not Finder(View(page)).has(label, "text") else label


def _conventions(form: Form, *, loose: bool = False) -> list[Spelling]:
    return [Spelling(form, convention, loose) for convention in FORMS[form].conventions]


def _mostly(tests: Iterable[object]) -> bool:
    """Whether a column is of one kind, but for the odd `n/a`."""
    counts = Counter(map(bool, tests))
    return counts[True] > counts[False]


def _first_mention(form: Form, text: str) -> tuple[int, int] | None:
    return next(forms.mentions(form, text), None)


def _is_number(text: str) -> bool:
    return _first_mention("number", text) == (0, len(text)) or bool(_EXPONENT.fullmatch(text))


def _is_amount(text: str) -> bool:
    span = _first_mention("number", text)
    return bool(
        span and _UNIT_BEFORE.fullmatch(text[: span[0]]) and _UNIT_AFTER.fullmatch(text[span[1] :])
    )
