import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapy_srv.page.srcset import parse_srcset

SPACE = st.text(" \t\n\r\f", min_size=1, max_size=2)
URLS = st.text("ab/.,?=&:é\u00a0", min_size=1, max_size=12).filter(lambda u: u == u.strip(","))
CANDIDATES = st.tuples(URLS, st.integers(1, 9999), st.sampled_from("wx"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.jpg 480w,b.jpg 960w", [("a.jpg", 480, "w"), ("b.jpg", 960, "w")]),
        ("a.jpg, b.jpg 1.5x", [("a.jpg", 1, "x"), ("b.jpg", 1.5, "x")]),
        ("/w_300,c_fill/a.jpg 300w", [("/w_300,c_fill/a.jpg", 300, "w")]),
        ("a.jpg 800w 600h, b.jpg large", [("a.jpg", 800, "w"), ("b.jpg", 1, "x")]),
        (" ,, ", []),
    ],
)
def test_examples(text, expected):
    assert parse_srcset(text) == expected


@given(st.lists(CANDIDATES), SPACE, st.just("") | SPACE)
def test_written_candidates_are_read_back(candidates, space, padding):
    written = [f"{url}{space}{number}{unit}" for url, number, unit in candidates]
    assert parse_srcset(padding + f"{padding},{padding}".join(written)) == candidates


@given(st.text() | st.text("a1.,wx( \n"))
def test_any_text_gives_urls_that_are_in_it(text):
    for url, number, unit in parse_srcset(text):
        assert url in text
        assert url.strip(", ") == url != ""
        assert 0 <= number < 1e6
        assert unit in ("w", "x")
