import pytest

from scrapy_srv.collecting.choice import CANDIDATES, next_page, rescore
from scrapy_srv.collecting.doubt import doubt_of
from scrapy_srv.model.result import Result
from scrapy_srv.retraining.training import train_on
from scrapy_srv.store import Origin, Store
from tests.store.helpers import example, product


@pytest.fixture
def store(tmp_path):
    """Lamps, then a few guides."""
    with Store(tmp_path, create=True) as store:
        for number in range(CANDIDATES + 10):
            store.pages.queue(example(number)["url"], product(number), reason="test")
        for number in range(3):
            html = f"<title>Guide {number}</title><article><h2>Guide {number}</h2></article>"
            store.pages.queue(f"https://shop.example/guides/{number}", html, reason="test")
        yield store


def label_next(store):
    page = next_page(store)
    kind, number = store.pages.get(page).url.split("/")[-2:]
    if kind == "lamps":
        store.labels.save(page, example(int(number)), Origin.PERSON)
    else:
        store.pages.set_skipped(page, True)
    list(rescore(store, train_on(store, store.labels.examples())))
    return kind


def test_the_commonest_template_comes_first_and_a_skipped_one_last(store):
    assert [label_next(store) for _ in range(5)] == ["lamps", "lamps", "guides", "lamps", "lamps"]


def test_the_page_that_the_model_fails_on_comes_next_from_anywhere_in_the_queue(store):
    url = example(99)["url"]
    store.pages.queue(url, product(99).replace("$99.50", "Ask us"), reason="test")
    label_next(store)
    assert store.pages.get(next_page(store)).url == url


def test_an_empty_queue_has_no_next_page(tmp_path):
    with Store(tmp_path, create=True) as store:
        assert next_page(store) is None


def test_a_missing_field_is_doubtful_only_where_it_is_expected():
    result = Result({"name": "Lamp", "isbn": None}, {"name": 0.99, "isbn": 0.0})
    assert doubt_of(result, {"isbn": 0.1}) < 0.05 < 0.5 < doubt_of(result, {"isbn": 1})
