import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapy_srv.page import Page
from scrapy_srv.page.tokens import Tokens, fragment_text, hidden_sequences, token_spans
from tests.page.markup import markup


def words(text):
    return [text[start:end] for start, end in token_spans(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CS213: C++ (3:30pm)", "CS213 : C + + ( 3 : 30pm )"),
        ("snake_case 19,50€", "snake _ case 19 , 50 €"),
        ("価格は1,200円のコーヒー", "価 格 は 1 , 200 円 の コ ー ヒ ー"),
        ("a\x1cb\xa0c", "a b c"),
        ("ราคา99", "ร า ค า 99"),
        ("가격 19000원", "가격 19000 원"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("cafe\u0301s Donau\xaddampfer", "cafe\u0301s Donau\xaddampfer"),
    ],
)
def test_cutting(text, expected):
    assert words(text) == expected.split()


def test_no_token_crosses_a_tag():
    tokens = list(Tokens(Page.of("<p><b>19</b>EUR<script>hidden</script></p>")))
    assert [(token.text, token.element.tag) for token in tokens] == [("19", "b"), ("EUR", "p")]


def test_meta_and_json_ld_values_are_sequences_of_their_own():
    page = Page.of(
        '<meta property="og:title" content="Desk lamp"><script type="application/ld+json">'
        '{"@type": "Product", "offers": {"@type": "Offer", "price": 19.5}, "sku": " "}</script>'
    )
    assert {it.source: [token.text for token in it] for it in hidden_sequences(page)} == {
        "meta og:title": ["Desk", "lamp"],
        "json-ld Product.offers/Offer.price": ["19", ".", "5"],
        "json-ld Product.sku": [],
    }


@given(markup)
def test_tokens_hold_all_the_text_once_and_in_order(source):
    page = Page.of(source)
    tokens = list(Tokens(page))
    assert "".join(token.text for token in tokens) == "".join(page.flow.text.split())
    assert [token.next for token in tokens] == [*tokens, None][1:]
    assert [token.previous for token in tokens] == [None, *tokens][:-1]
    if tokens:
        assert fragment_text(tokens) == page.flow.text


@given(markup, st.integers(0, 40), st.integers(1, 20))
def test_between_gives_the_tokens_that_overlap(source, start, length):
    sequence = Tokens(Page.of(source))
    found = sequence.between(start, start + length)
    assert found == [it for it in sequence if it.end > start and it.start < start + length]
