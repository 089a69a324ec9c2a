import asyncio
import runpy

import pytest
from scrapy import Spider
from tldextract import TLDExtract

from scrapy_srv.model.result import Result
from tests.crawling import crawl
from tests.docs.pages import blocks
from tests.servers import REFUSED

pytest.importorskip("scrapy_poet")

from web_poet import HttpResponse, default_registry
from zyte_common_items import AdditionalProperty, Article, Author, Brand

from scrapy_srv.poet import ArticlePage, ProductPage

POET = {"ADDONS": {"scrapy_poet.Addon": 300}}


@pytest.fixture(scope="module", autouse=True)
def manual(tmp_path_factory):
    """The names that the manual defines, with its page object in use on every site."""
    source = "\n".join(blocks("web-poet", "python")).replace("shop.example", "")
    (path := tmp_path_factory.mktemp("poet") / "manual.py").write_text(source)
    with pytest.MonkeyPatch.context() as patch:  # web-poet would download the list of suffixes.
        patch.setattr("tldextract.tldextract.TLD_EXTRACTOR", TLDExtract(suffix_list_urls=()))
        yield runpy.run_path(str(path))


def item_of(cls, html="<p>Nothing</p>", **attributes):
    page = cls(HttpResponse("https://shop.example/a", html.encode(), encoding="utf-8"))
    vars(page).update(attributes)
    return asyncio.run(page.to_item())


def test_scrapy_poet_gives_products(manual, website, shop_model):
    manual["ShopProductPage"].model = shop_model
    settings = POET | {"SCRAPY_POET_RULES": default_registry.get_rules()}
    done = crawl(manual["ShopSpider"], settings, start_urls=[website.url])
    assert {(it.name, it.price, it.sku, it.mainImage.url) for it in done.items} == {
        (it.name, f"{it.price:.2f}", it.sku, website.url + it.photos[0])
        for it in website.products[:12]
    }


def test_scrapy_poet_gives_an_article_with_no_labels(website):
    class Journal(Spider):
        name = "journal"

        async def parse(self, response, page: ArticlePage):
            yield await page.to_item()

    article = website.articles[1]
    [item] = crawl(Journal, POET, start_urls=[website.url + article.path]).items
    assert (type(item), item.headline) == (Article, article.title)
    assert [image.url for image in item.images] == [website.url + it for it in article.photos]


def test_any_other_item(manual, website, shop_model):
    product = website.products[4]
    item = item_of(manual["ReviewsPage"], website.html(product.path), model=shop_model)
    assert item == {"title": product.name, "review_count": len(product.reviews)}


def test_each_field_of_a_product():
    found = {"price": 9.125, "regular_price": "1.299,50 €", "currency": "EUR", "sku": 7}
    found |= {"brand": "Acme", "in_stock": False, "description": "Oak.", "specs": {"Legs": 3}}
    item = item_of(ProductPage, result=Result(found))
    assert (item.price, item.regularPrice, item.currency) == ("9.125", "1299.50", "EUR")
    assert (item.sku, item.brand, item.availability) == ("7", Brand(name="Acme"), "OutOfStock")
    assert item.additionalProperties == [AdditionalProperty(name="Legs", value="3")]
    assert (item.description, item.name, item.images) == ("Oak.", None, None)
    item = item_of(ProductPage, result=Result({"currency": "$"}))
    assert (item.currency, item.currencyRaw) == (None, "$")


@pytest.mark.parametrize(
    ("published", "given"), [(None, "2024-03-01T00:00:00"), ("2024-03-01T09:30:00+01:00",) * 2]
)
def test_each_field_of_an_article(published, given):
    found = {"authors": ["A", "B"], "body": "Text.", "date": "2024-03-01", "published": published}
    item = item_of(ArticlePage, result=Result(found))
    assert (item.datePublished, item.articleBody) == (given, "Text.")
    assert item.authors == [Author(name="A"), Author(name="B")]


def test_a_refused_page_still_gives_its_item(caplog):
    assert item_of(ProductPage, REFUSED).url == "https://shop.example/a"
    assert "attributes" in caplog.text
