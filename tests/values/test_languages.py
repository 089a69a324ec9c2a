"""Numbers, dates and times as the world writes them."""

from datetime import UTC, date, datetime

import pytest
from babel.dates import format_date
from babel.numbers import format_compact_decimal, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapy_srv.page import Page, collapse
from scrapy_srv.values.forms import read

LANGUAGES = (
    "ar bg cs da de el es et fi fr he hi hr hu id it ja ko lt nb nl pl pt ro ru sk sv tr uk vi zh"
).split()


def page(language, url="", time=None):
    return Page.of(f"<html lang={language}></html>", url, time)


@pytest.mark.parametrize("language", LANGUAGES)
@settings(max_examples=8)
@given(st.dates(date(1990, 1, 1), date(2030, 1, 1)))
def test_a_date_is_read_in_its_language(language, day):
    assert read("date", format_date(day, "long", language), page(language)) == day.isoformat()


@pytest.mark.parametrize("language", ["ar", "de", "fa", "fr", "hi", "ru"])
@settings(max_examples=15)
@given(st.integers(1, 10**9).filter(lambda cents: cents % 10))
def test_a_number_is_read_in_its_language(language, cents):
    text = format_decimal(cents / 100, locale=language, numbering_system="default")
    assert read("number", collapse(text), page(language)) == cents / 100


@pytest.mark.parametrize("language", ["de", "en", "ja", "ko", "ru", "zh"])
@pytest.mark.parametrize("length", ["short", "long"])
def test_a_word_of_magnitude_is_read(language, length):
    text = format_compact_decimal(2_500_000, format_type=length, locale=language, fraction_digits=1)
    assert read("number", collapse(text), page(language)) == 2_500_000


@pytest.mark.parametrize(
    ("language", "text", "value"),
    [
        ("en", "Tue Nov 8 07:15:00 2022", "2022-11-08"),
        ("th", "8 พฤศจิกายน 2565", "2022-11-08"),
        ("en", "3 days ago", "2024-02-27"),
        ("de", "vor 2 Wochen", "2024-02-16"),
        ("fr", "hier", "2024-02-29"),
    ],
)
def test_other_ways_to_give_a_day(language, text, value):
    assert read("date", text, page(language, time=datetime(2024, 3, 1, 12, tzinfo=UTC))) == value


def test_a_relative_date_needs_the_time_of_its_page():
    assert read("date", "3 days ago", page("en")) is None


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Nov 8, 2022 at 7:15 PM EST", "2022-11-08T19:15:00-05:00"),
        ("2022-11-08T07:15:09Z", "2022-11-08T07:15:09+00:00"),
        ("07:15, 8 November 2022", "2022-11-08T07:15:00"),
        ("8 November 2022", None),
    ],
)
def test_a_time_has_the_offset_that_the_page_gives(text, value):
    assert read("datetime", text, page("en")) == value


@pytest.mark.parametrize(
    ("text", "url", "code"),
    [
        ("12 zł", "", "PLN"),
        ("€12", "", "EUR"),
        ("$12 CAD", "", "CAD"),
        ("$12", "https://seeds.example/", None),
        ("$12", "https://seeds.example.au/", "AUD"),
    ],
)
def test_a_shared_sign_needs_evidence(text, url, code):
    assert read("currency", text, page("en", url)) == code
