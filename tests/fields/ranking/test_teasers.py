from dataclasses import replace

import pytest

import scrapy_srv
from scrapy_srv.fields.ranking import Ranker
from scrapy_srv.page import Page
from scrapy_srv.page.teasers import in_teaser
from scrapy_srv.schema.spec import FieldSpec
from tests.fields.ranking.test_ranker import shop_page, sure

CARDS = [
    "<a href=/stool>Oak Stool <div class=price>$45.00</div></a>",
    "<li><a href=/stool>Oak Stool</a> <span class=price>$45.00</span></li>",
    "<div><h3><a href=/stool>Oak Stool</a></h3><div class=price>$45.00</div></div>",
]


@pytest.mark.parametrize("card", CARDS)
def test_a_sold_out_product_does_not_take_a_related_price(card):
    html = f"<div class=product><h1>Desk lamp</h1><p>Sold out</p></div><h2>See also</h2>{card}"
    assert scrapy_srv.load("builtin:product").extract(html).item["price"] is None


@pytest.mark.parametrize(
    "html",
    [
        "<article><a href=/brands/lumo>Lumo</a><h1>Desk lamp</h1><p>$45.00</p></article>",
        "<div><a href=/brands/lumo>Lumo</a><p>$45.00</p></div>",
        "<li><a href=?size=2>Large</a> <b>$45.00</b></li>",
        "<li><a href=/terms>Price:</a> <b>$45.00</b></li>",
        "<a href=/cart>$45.00</a>",
    ],
)
def test_a_link_near_the_pages_own_price_makes_no_teaser(html):
    flow = Page.of(html).flow
    assert not in_teaser(flow, flow.text.index("45"))


def test_a_cards_figure_is_found_where_the_labels_are_in_cards():
    def example(site):
        one, fee = shop_page(site), 300.25 + site
        card = f"<li><a href=/fitting>Fitting service</a> <b class=fee>${fee}</b></li>"
        return replace(one, html=one.html.replace("<h2>", f"{card}<h2>"), labels={"fee": fee})

    ranker = Ranker.train({"fee": FieldSpec("fee", form="number")}, [*map(example, range(10))])
    assert sure(ranker, example(100)) == example(100).labels


@pytest.mark.parametrize(
    ("heading", "wanted"),
    [("Customers also bought", True), ("Ähnliche Produkte", True), ("Buying options", False)],
)
def test_a_heading_makes_unlinked_cards_suggestions(heading, wanted):
    html = f"<h1>Desk lamp</h1><div><h2>{heading}</h2><p>Linen shade <b>$45.00</b></p></div>"
    flow = Page.of(html).flow
    assert in_teaser(flow, flow.text.index("45")) is wanted
