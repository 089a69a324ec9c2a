import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapy_srv.errors import PageError
from scrapy_srv.page import Page
from scrapy_srv.store import Origin, Outcome
from scrapy_srv.store.credentials import clean_html
from scrapy_srv.store.sketch import url_shape
from scrapy_srv.utils.urls import clean_url
from tests.store.helpers import example, product


def queue(store, path, html, **options):
    return store.pages.queue(f"https://shop.example{path}", html, reason="test", **options)


def test_pages_come_back_as_they_were_and_are_compressed(store):
    html = product(1, "<p>Größe 日本語</p>" * 2000)
    queue(store, "/1", html)
    assert store.pages.html(1) == html
    assert store.db.value("SELECT length(html) FROM contents") < len(html) / 20


def test_the_example_site_falls_into_its_templates(store, website):
    kinds = {
        "product": [product.path for product in website.products],
        "article": [article.path for article in website.articles],
        "listing": ["/shop/?page=2", "/shop/?page=3"],
        "login": ["/login"],
    }
    for path in (path for paths in kinds.values() for path in paths):
        queue(store, path, website.html(path))
    assert [t.queued for t in store.pages.templates()] == [len(paths) for paths in kinds.values()]


def test_a_url_is_queued_again_only_after_a_redesign(store, website):
    path = website.products[0].path
    assert queue(store, path, website.html(path)) == Outcome.QUEUED
    assert queue(store, path, website.html(website.products[1].path)) == Outcome.DUPLICATE
    website.redesigned = True
    assert queue(store, path, website.html(path)) == Outcome.QUEUED
    assert len(store.pages.templates()) == 2


def test_near_duplicates_are_skipped_but_pages_that_share_boilerplate_are_not(store):
    terms = "<p>" + " ".join(f"term{n}" for n in range(500)) + "</p>"
    assert queue(store, "/a", product(1, terms + "<p>12:00</p>")) == Outcome.QUEUED
    assert queue(store, "/b", product(1, terms + "<p>12:01</p>")) == Outcome.DUPLICATE
    assert queue(store, "/c", product(2, terms + "<p>12:01</p>")) == Outcome.QUEUED


def test_the_cap_counts_pages_that_still_wait_for_the_same_reason(store):
    outcomes = [queue(store, f"/{n}", product(n), cap=2) for n in range(3)]
    assert outcomes == [Outcome.QUEUED, Outcome.QUEUED, Outcome.FULL]
    assert store.pages.queue("https://shop.example/7", product(7), reason="x", cap=2) == "queued"
    store.pages.set_skipped(1, True)
    assert queue(store, "/8", product(8), cap=2) == Outcome.QUEUED


def test_a_page_past_the_limits_is_refused(store):
    with pytest.raises(PageError):
        queue(store, "/crowded", "<html>" + "<br>" * 200_001)
    assert store.pages.templates() == []


@pytest.mark.parametrize(
    ("url", "shape"),
    [
        ("https://a.example", "/"),
        ("https://a.example/shop/lamp-2?ref=x&a=1", "/shop/*?a&ref"),
        ("https://a.example/2024/03/post/", "/*/*/*"),
    ],
)
def test_url_shape(url, shape):
    assert url_shape(url) == shape


def test_labels_keep_their_origin_and_their_history(store):
    store.labels.add_example(example(1, name="From a feed"), Origin.IMPORT)
    assert store.labels.save(1, {"fields": {"name": "Corrected"}}, Origin.PERSON)
    assert not store.labels.save(1, {"fields": {"name": "Guessed"}}, Origin.MODEL)
    assert [(e["origin"], e["fields"]) for e in store.labels.examples()] == [
        ("person", {"name": "Corrected"})
    ]
    store.labels.take_back(1, store.labels.head(1))
    assert store.labels.get(1).data["fields"]["name"] == "From a feed"
    store.labels.take_back(1, store.labels.head(1))
    assert store.pages.get(1).state == "queued"


def test_no_credential_reaches_the_disk(store):
    extra = (
        '<meta name="csrf-token" content="SECRET1"><input value=SECRET2 type=password>'
        "<input type='hidden' name='authenticity_token' value='SECRET3'>"
        '<a href="/basket;jsessionid=SECRET4?x=1&amp;api_key=SECRET5">Basket</a>'
        '<script>var config = {"accessToken": "SECRET6SECRET6SECRET6"}</script>'
        '<img src="https://me:SECRET7@cdn.example/a.jpg"><p>Signed in as SECRET8</p>'
        '<input name="quantity" value="3">'
    )
    url = "https://me:SECRET9@shop.example/1?id=7&token=SECRET0"
    store.pages.queue(url, product(1, extra), reason="test", secrets=["SECRET8"])
    store.labels.save(1, {"images": ["https://me:SECRET7@cdn.example/a.jpg"]}, Origin.PERSON)
    saved = next(store.labels.examples())
    assert "SECRET" not in repr(saved)
    assert saved["url"] == "https://shop.example/1?id=7&token="
    assert saved["images"] == ["https://cdn.example/a.jpg"]
    assert '<input name="quantity" value="3">' in saved["html"]


PIECES = [
    *("<p>", "</p>", "<input type=password ", "value=", '"', "'", ">", "<", " ", "x", "@", "://"),
    *("?api_key=", "&", "token='", "a" * 20, "<a href="),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_cleaning_twice_changes_nothing_more(text):
    assert clean_html(clean_html(text)) == clean_html(text)
    assert clean_url(clean_url(text)) == clean_url(text)


def test_cleaning_leaves_an_ordinary_page_as_it_is(website):
    html = website.html(website.products[0].path)
    assert Page.of(clean_html(html)).flow.text == Page.of(html).flow.text


def test_json_responses_are_told_apart_by_their_keys_and_values(store):
    bodies = [{"name": "Lamp", "price": 1}, {"name": "Desk", "price": 2}, {"next": "/2"}]
    outcomes = [queue(store, f"/api/{n}", json.dumps(it)) for n, it in enumerate(bodies * 2)]
    assert outcomes == [Outcome.QUEUED] * 3 + [Outcome.DUPLICATE] * 3
    assert [template.queued for template in store.pages.templates()] == [2, 1]
