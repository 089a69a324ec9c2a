from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapy_srv.page import Page
from scrapy_srv.values.forms import form_of, read
from scrapy_srv.values.matching import Haystack, fold, same_value

PAGE = Page.of("<html></html>", "https://seeds.example/a/b")


@pytest.mark.parametrize(
    ("label", "form"),
    [
        (3, "number"),
        ("3", "text"),
        ("2024-02-29", "date"),
        ("2023-02-29", "text"),
        ("https://seeds.example/a", "url"),
        ("see https://seeds.example/a", "text"),
    ],
)
def test_a_label_gives_its_form(label, form):
    assert form_of(label) == form


@given(st.integers(-(10**11), 10**11), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_is_read_in_its_convention(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert read("number", f"Total: {text} €", PAGE, marks[1]) == cents / 100


@given(
    st.dates(date(1970, 1, 1), date(2068, 1, 1)),
    st.sampled_from(
        [
            ("%d/%m/%Y", "DMY"),
            ("%m/%d/%y", "MDY"),
            ("%d.%m.%Y", ""),
            ("%Y-%m-%dT10:00", "DMY"),
            ("%Y年%m月%d日", ""),
            ("%B %d, %Y", "DMY"),
            ("%d %b %Y", "MDY"),
        ]
    ),
)
def test_any_date_is_read_in_its_convention(day, spelling):
    pattern, order = spelling
    assert read("date", f"Sown {day.strftime(pattern)}", PAGE, order) == day.isoformat()


@pytest.mark.parametrize(("lang", "value"), [("en-US", "2024-03-04"), ("en-GB", "2024-04-03")])
def test_without_a_convention_the_language_orders_a_date(lang, value):
    assert read("date", "03/04/2024", Page.of(f"<html lang={lang}></html>")) == value


@given(st.text(max_size=60), st.sampled_from(["text", "number", "date", "url"]))
def test_any_text_can_be_read_in_any_form(text, form):
    assert isinstance(read(form, text, PAGE), str | float | None)


@given(st.text(max_size=20), st.text(min_size=1, max_size=10).filter(fold), st.text(max_size=20))
def test_a_label_is_found_with_offsets_into_the_original_text(before, label, after):
    text = before + label + after
    spans = list(Haystack(text).find(label))
    assert spans
    assert all(fold(label) in fold(text[start:end]) for start, end in spans)


def test_only_a_long_text_may_differ_a_little():
    words = [f"word{n}" for n in range(30)]
    assert same_value(" ".join(words[1:]), " ".join(words))
    assert not same_value(" ".join(words[1:9]), " ".join(words[:9]))
