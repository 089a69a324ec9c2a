import json
import subprocess
import sys

import pytest

import scrapy_srv
from scrapy_srv.builtin.recipes.generated.shops import example

DESKS = ["Harbour Desk", "Estuary Bureau", "Marsh Newsroom"]


@pytest.mark.parametrize(
    "old", ["<del>{}</del>", "<s><b>{}</b></s>", '<i style="text-decoration: line-through">{}</i>']
)
def test_the_built_in_product_model_passes_over_a_struck_price(old):
    html = f"<h1>Desk lamp</h1><p class='price'>{old.format('$29.00')} <ins>$19.50</ins></p>"
    assert scrapy_srv.load("builtin:product").extract(html).item["price"] == 19.5


@pytest.mark.parametrize("shown", ["$1,219<sup>50</sup>", "1.219<small>50</small> €"])
def test_markup_may_stand_for_the_decimal_mark(shown):
    html = f"<div class='product'><h1>Desk lamp</h1><p class='price'>{shown}</p></div>"
    assert scrapy_srv.load("builtin:product").extract(html).item["price"] == 1219.5


def test_the_built_in_product_model_reads_plain_shops_that_it_was_not_taught():
    model, seeds = scrapy_srv.load("builtin:product"), range(1000, 1040)
    pages = [
        (model.extract(it["html"], it["url"]).item, it["fields"]) for it in map(example, seeds)
    ]
    for name in "name", "price", "sku", "brand":
        assert sum(item[name] == labels[name] for item, labels in pages) >= 34, name


def test_the_built_in_article_model_reads_a_new_page():
    html = f"""<html><head><title>Tides reach the old mill | Estuary News</title></head><body>
        <nav><a href="/">Home</a></nav><article><h1>Tides reach the old mill</h1>
        <p class="byline">By <a rel="author" href="/author/desk">Harbour Desk</a></p>
        <time class="published" datetime="2024-03-01T09:00">1 March 2024</time>
        <p>{"The water rose again overnight. " * 9}</p></article></body></html>"""
    item = scrapy_srv.load("builtin:article").extract(html, "http://news.example/tides").item
    title = "Tides reach the old mill"
    assert item.items() >= {"title": title, "date": "2024-03-01"}.items()
    assert item["authors"] == ["Harbour Desk"]


def test_the_built_in_product_model_reads_a_new_page_without_scikit_learn():
    offer = {"@type": "Offer", "price": "19.50"}
    data = {"@type": "Product", "name": "Desk lamp", "sku": "4471902", "offers": offer}
    html = f"""<html><head><title>Desk lamp | Shop</title><script type="application/ld+json">
        {json.dumps(data | {"brand": {"@type": "Brand", "name": "Lumo"}})}</script></head><body>
        <div class="product"><h1>Desk lamp</h1><p class="brand">Lumo</p>
        <p class="price">€19.50</p><p>SKU: 4471902</p></div></body></html>"""
    code = (
        "import json, sys, scrapy_srv;"
        "result = scrapy_srv.load('builtin:product').extract(sys.argv[1], 'http://shop.example/');"
        "print(json.dumps([result.item, 'sklearn' in sys.modules]))"
    )
    output = subprocess.run([sys.executable, "-c", code, html], capture_output=True, check=True)
    item = {
        "name": "Desk lamp",
        "price": 19.5,
        "currency": "EUR",
        "sku": "4471902",
        "brand": "Lumo",
    }
    found, has_sklearn = json.loads(output.stdout)
    assert ({name: found[name] for name in item}, has_sklearn) == (item, False)


@pytest.mark.parametrize(
    ("head", "byline"),
    [
        ("", "By {}, {} and {}"),
        (
            "",
            "By <a rel=author href=/a>{}</a>, <a rel=author href=/b>{}</a> & <a rel=author>{}</a>",
        ),
        ('<meta name="author" content="{}, {} and {}">', "{}, {} and {}"),
        ("".join(f'<meta name="author" content="{desk}">' for desk in DESKS), "By {}, {} and {}"),
    ],
)
def test_the_built_in_article_model_gives_each_of_several_authors(head, byline):
    data = json.dumps({"@type": "NewsArticle", "headline": "Tides reach the old mill"})
    html = f"""<title>Tides reach the old mill | Estuary News</title>{head.format(*DESKS)}
        <script type="application/ld+json">{data}</script><article>
        <h1>Tides reach the old mill</h1><p class="byline author">{byline.format(*DESKS)}</p>
        <p>{"The water rose again overnight. " * 9}</p></article>"""
    item = scrapy_srv.load("builtin:article").extract(html, "http://news.example/tides").item
    assert item["authors"] == DESKS


def test_co_authors_whose_names_are_given_in_parts_come_whole():
    people = [dict(zip(["givenName", "familyName"], desk.split(), strict=True)) for desk in DESKS]
    data = json.dumps({"@type": "NewsArticle", "author": [{"@type": "Person"} | p for p in people]})
    html = f'<script type="application/ld+json">{data}</script><h1>Tides reach the old mill</h1>'
    assert scrapy_srv.load("builtin:article").extract(html).item["authors"] == DESKS


STORY = (
    f"<article><h1>Tides reach the old mill</h1>{{}}<p>{'The water rose again. ' * 9}</p></article>"
)


def test_repeated_author_tags_are_enough():
    tags = "".join(f'<meta name="author" content="{desk}">' for desk in DESKS)
    html = f"<head>{tags}</head>{STORY.format('')}"
    assert scrapy_srv.load("builtin:article").extract(html).item["authors"] == DESKS


def test_an_author_given_by_reference_is_told_from_other_people():
    people = [{"@type": "Person", "@id": f"#{n}", "name": desk} for n, desk in enumerate(DESKS)]
    data = json.dumps({"@graph": [*people, {"@type": "BlogPosting", "author": {"@id": "#1"}}]})
    html = f'<script type="application/ld+json">{data}</script>{STORY.format("")}'
    assert scrapy_srv.load("builtin:article").extract(html).item["authors"] == [DESKS[1]]
