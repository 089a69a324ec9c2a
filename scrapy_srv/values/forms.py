"""Every form of value, by name."""

from collections.abc import Iterator
from typing import TypeAlias

from scrapy_srv.page import Page
from scrapy_srv.values.base import Excerpt, Notation, Offsets, Scalar, ValueForm
from scrapy_srv.values.choices import Boolean, Choice
from scrapy_srv.values.currencies import Currency
from scrapy_srv.values.dates import Date, Month
from scrapy_srv.values.numbers import Number
from scrapy_srv.values.rendered import Html, Markdown, Pairs, Paragraphs
from scrapy_srv.values.text import Text, Url
from scrapy_srv.values.times import DateTime

__all__ = ["FORMS", "Form", "Scalar", "form_of", "mentions", "read"]

Form: TypeAlias = str
"""A key of `FORMS`."""

_CLASSES = (
    *(Text, Boolean, Choice, Number, Date, Url, Currency, DateTime, Month),
    *(Paragraphs, Markdown, Html, Pairs),
)
FORMS: dict[Form, ValueForm] = {form.name: form() for form in _CLASSES}


def form_of(label: object) -> Form:
    """The form that writes its values as this label is written."""
    return next((name for name, form in FORMS.items() if form.fits(label)), "text")


def mentions(form: Form, text: str, page: Page | None = None) -> Iterator[Offsets]:
    return FORMS[form].spans(text, page)


def read(form: Form, text: str, page: Page, convention: str = "") -> Scalar | None:
    """The value that a text spells, or None."""
    return FORMS[form].read(Excerpt(text, page), Notation(convention))
