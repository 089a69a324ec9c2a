from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapy_srv.healing.queries import queries_for
from scrapy_srv.healing.spelling import Spelling
from scrapy_srv.healing.values import agrees, plain
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import FieldSpec

CENTS = st.lists(st.integers(1, 10**8), min_size=2, max_size=5)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=9) | st.dates(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=6,
)


@pytest.mark.parametrize(
    "write",
    [
        float,
        lambda price: [price],
        lambda price: Decimal(f"{price:.2f}"),
        lambda price: f"{price:,.2f} USD",
        lambda price: f"€ {price:.2f}".replace(".", ","),
    ],
)
@given(CENTS)
def test_a_number_is_spelled_as_the_spider_spelled_it(write, cents):
    pairs = [(it / 100, write(it / 100)) for it in cents]
    spelling = Spelling.of([value for _, value in pairs]).fitted(pairs, "")
    assert [repr(spelling.spell(answer, "")) for answer, _ in pairs] == [
        repr(it) for _, it in pairs
    ]


@given(VALUES)
def test_any_value_has_a_plain_one_that_agrees_with_itself(value):
    assert plain(own := plain(value)) == own
    assert agrees(own, own)


@given(st.text("ab'\"\\()[]: ", min_size=1, max_size=8).filter(str.strip))
def test_any_caption_makes_a_selector_that_runs(caption):
    page = Page.of(f"<p><b>{caption}</b><i>Oak</i></p>")
    found = [
        it.run(page)
        for it in queries_for(page, FieldSpec("x"), "Oak", many=False)
        if it.language == "xpath"
    ]
    assert "Oak" in found or "  " in caption
