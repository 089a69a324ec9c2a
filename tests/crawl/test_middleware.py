import dataclasses
import gc
import threading
import weakref

import attrs
import pydantic
import pytest
import scrapy
from itemadapter import ItemAdapter
from lxml import etree
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

import scrapy_srv
from scrapy_srv.errors import SettingsError
from scrapy_srv.model.model import Model
from tests.crawling import PageSpider, crawl, product_urls
from tests.servers import REFUSED, Reply


@pytest.fixture
def product(website):
    return website.products[4]


@pytest.fixture
def run(website, product, shop_model):
    """Crawls one product's page, unless told otherwise."""

    def run(spider=PageSpider, settings=None, **arguments):
        arguments.setdefault("start_urls", [website.url + product.path])
        return crawl(spider, {"SRV_MODEL": shop_model} | (settings or {}), **arguments)

    return run


def test_every_product_gets_its_fields_and_stats(run, website):
    done = run(start_urls=product_urls(website))
    wanted = [{"url": website.url + it.path, **it.fields} for it in website.products]
    assert done.by_url == {item["url"]: item for item in wanted}
    assert done.stats_under("srv/") == {
        "pages/extracted": 48,
        **{f"fields/{name}/found": 48 for name in website.products[0].fields},
        "fields/reviews/found": 39,
        "fields/reviews/missing": 9,
        "drift/alarms": 0,
    }


def test_the_spiders_own_values_win_even_zero_and_false(run, product):
    own = {"name": "Mine", "price": 0, "sku": False}
    [item] = run(make=lambda _: [own | {"maker": "", "tags": [], "added": None}]).items
    assert item == product.fields | own


class Declared(scrapy.Item):
    name = scrapy.Field()
    price = scrapy.Field()


@dataclasses.dataclass(frozen=True, slots=True)
class Frozen:
    name: str | None = None
    price: float | None = None


@attrs.frozen
class FrozenAttrs:
    name: str = ""
    price: float | None = None


class Pydantic(pydantic.BaseModel):
    name: str | None = None
    price: float | None = None


class FrozenPydantic(Pydantic):
    model_config = pydantic.ConfigDict(frozen=True)


class FrozenField(Pydantic):
    price: float | None = pydantic.Field(None, frozen=True)


@dataclasses.dataclass
class Unset:
    name: str = dataclasses.field(init=False)
    price: float = dataclasses.field(init=False)


@attrs.frozen
class UnsetSlots:
    name: str = attrs.field(init=False)
    price: float = attrs.field(init=False)


@pytest.mark.parametrize(
    "cls", [Declared, Frozen, FrozenAttrs, Pydantic, FrozenPydantic, FrozenField, Unset, UnsetSlots]
)
def test_every_item_type_is_filled_and_told_what_it_lacks(run, website, caplog, cls):
    done = run(make=lambda _: [cls()], start_urls=product_urls(website, 2))
    assert {type(item) for item in done.items} == {cls}
    found = {(item["name"], item["price"]) for item in map(ItemAdapter, done.items)}
    assert found == {(it.name, it.price) for it in website.products[:2]}
    assert caplog.text.count(f"{cls.__name__} has no field 'sku'") == 1
    assert done.stats["srv/fields/sku/rejected"] == 2


@pytest.mark.parametrize("cls", [FrozenPydantic, FrozenField])
def test_pydantic_knows_that_a_frozen_field_was_set(run, product, cls):
    [item] = run(make=lambda _: [cls()]).items
    assert item.model_dump(exclude_unset=True) == {"name": product.name, "price": product.price}


def test_the_item_before_close_spider_is_filled(run, product):
    def make(response):
        yield {}
        raise scrapy.exceptions.CloseSpider("enough")

    done = run(make=make)
    assert (done.items, done.stats["finish_reason"]) == ([product.fields], "enough")


def test_a_value_that_fails_validation_costs_only_itself(run, product):
    class Strict(pydantic.BaseModel, validate_assignment=True):
        name: int | None = None
        price: float | None = None

    assert run(make=lambda _: [Strict()]).items == [Strict(price=product.price)]


def test_a_listings_items_are_left_alone(run):
    done = run(make=lambda _: [{"n": 1}, {"n": 2}, {"n": 3}])
    assert sorted(done.items, key=str) == [{"n": 1}, {"n": 2}, {"n": 3}]
    assert done.stats["srv/pages/listings"] == 1


def test_holding_the_first_item_is_safe_when_the_callback_reuses_it(run):
    def make(response):
        item = {}
        for item["n"] in (1, 2):
            yield item

    assert sorted(item["n"] for item in run(make=make).items) == [1, 2]


def test_an_item_survives_its_callbacks_error(run):
    def make(response):
        yield {"n": 1}
        raise ValueError

    done = run(make=make)
    assert (done.items, done.stats["spider_exceptions/ValueError"]) == ([{"n": 1}], 1)


def test_requests_are_not_held_back(run):
    events = []

    class Next:
        async def process_spider_output(self, response, result):
            async for output in result:
                events.append(type(output).__name__)
                yield output

    def make(response):
        if "login" not in response.url:
            yield from [{}, response.follow("/login")]
            events.append("callback ended")

    run(settings={"SPIDER_MIDDLEWARES": {Next: 543}}, make=make)
    assert events == ["Request", "callback ended", "dict"]


class MetaSpider(PageSpider):
    async def start(self):
        yield scrapy.Request(self.start_urls[0], meta=self.meta)


def test_meta_picks_a_model_or_opts_out(run, product, shop_model, caplog):
    def items(meta, settings=None):
        return run(MetaSpider, settings, meta=meta, make=lambda _: [{}]).items

    assert items({"srv_model": shop_model}, {"SRV_MODEL": None}) == [product.fields]
    assert items({"srv_model": None}) == [{}]
    assert items({"srv_model": "no/such/model"}) == [{}]
    assert "no/such/model" in caplog.text


def test_meta_can_ask_for_every_item_to_be_filled(run, product):
    done = run(MetaSpider, meta={"srv_every_item": True}, make=lambda _: [{"n": 1}, {"n": 2}])
    assert sorted(done.items, key=str) == [{"n": n} | product.fields for n in (1, 2)]


def test_a_marked_callback_opts_out_in_a_crawl_spider_too(run, website):
    class Rules(CrawlSpider):
        name = "rules"
        rules = (
            Rule(LinkExtractor(allow=website.products[0].path), "marked"),
            Rule(LinkExtractor(allow=website.products[1].path), "unmarked"),
        )

        @scrapy_srv.skip
        def marked(self, response):
            yield {}

        def unmarked(self, response):
            yield {}

    assert sorted(run(Rules, start_urls=[website.url]).items, key=len) == [
        {},
        website.products[1].fields,
    ]


def test_records_can_be_one_item_each(run, website):
    four, none = website.products[4], website.products[3]
    urls = [website.url + four.path, website.url + none.path]
    done = run(settings={"SRV_SPLIT_RECORDS": "reviews"}, make=lambda _: [{}], start_urls=urls)
    blank = {"by": None, "stars": None, "text": None}
    wanted = [it.fields | review for it in (four, none) for review in it.reviews or [blank]]
    for item in wanted:
        del item["reviews"]
    assert sorted(done.items, key=str) == sorted(wanted, key=str)
    with pytest.raises(SettingsError, match="The models have: reviews"):
        run(settings={"SRV_SPLIT_RECORDS": "tags"})


def test_the_meta_field_and_the_least_confidence(run, product, shop_model):
    [item] = run(settings={"SRV_META_FIELD": "srv"}).items
    assert item["srv"]["model"] == scrapy_srv.load(shop_model).version
    assert item["srv"]["confidence"].keys() == product.fields.keys()
    done = run(settings={"SRV_MIN_CONFIDENCE": 1})
    assert (done.items[0]["name"], done.stats["srv/fields/name/unsure"]) == (None, 1)


def test_odd_responses_keep_their_items(run, serve, caplog):
    refused = {
        "/binary": Reply(bytes(range(256)), "image/png"),
        "/json": Reply('{"name": "Lamp"}', "application/json"),
        "/xml": Reply("<?xml version='1.0'?><name>Lamp</name>", "application/xml"),
        "/crowded": REFUSED,
        "/wide": "<br>" * 250_000,
    }
    read = {
        "/empty": "",
        "/text": Reply("Lamp", "text/plain"),
        "/misdeclared": Reply(bytes(range(256)) * 4, "text/html; charset=utf-16"),
    }
    server = serve(refused | read)
    done = run(start_urls=[server.url + path for path in refused | read])
    assert len(done.items) == 8
    assert not any(item.get("name") for item in done.items)
    assert (done.stats["srv/pages/refused"], done.stats["srv/pages/extracted"]) == (5, 3)
    assert f"Nothing is extracted from {server.url}/crowded: a tag of" in caplog.text
    assert "srv/pages/errors" not in done.stats


def test_a_bug_in_extraction_costs_only_the_fields(run, monkeypatch):
    monkeypatch.setattr(Model, "extract", lambda *args, **kwargs: 1 / 0)
    done = run(make=lambda _: [{"n": 1}])
    assert (done.items, done.stats["srv/pages/errors"]) == ([{"n": 1}], 1)


def test_downloads_go_on_while_a_large_page_is_read(run, serve, monkeypatch):
    server = serve({"/large": "<p>" + "word " * 200_000, "/small": "<p>word"})
    small_done, waited, extract = threading.Event(), [], Model.extract

    def slow_extract(model, page, **options):
        if page.url.endswith("large"):
            waited.append(small_done.wait(10))
        small_done.set()
        return extract(model, page, **options)

    def make(response):
        return [{}, response.follow("/small")] if "large" in response.url else [{}]

    monkeypatch.setattr(Model, "extract", slow_extract)
    run(make=make, start_urls=[server.url + "/large"])
    assert waited == [True]


def test_the_response_is_neither_changed_nor_kept(run, website, tmp_path):
    responses, trees, alive = weakref.WeakSet(), [], []

    def make(response):
        responses.add(response)
        trees.append((root := response.selector.root, etree.tostring(root)))
        return [{}]

    def count():
        gc.collect()
        alive.append(len(responses))

    settings = {"SRV_IMAGES": True, "SRV_STORE": str(tmp_path)}
    listeners = {scrapy.signals.spider_idle: count}
    run(settings=settings, make=make, start_urls=product_urls(website, 12), listeners=listeners)
    assert alive[0] <= 1  # Scrapy's own last one.
    assert [etree.tostring(root) for root, _ in trees] == [before for _, before in trees]
