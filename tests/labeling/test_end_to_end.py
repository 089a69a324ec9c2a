import re

from scrapy import Spider

from tests.crawling import crawl
from tests.labeling.driving import Labeller, label_command


def teach_product(person, product):
    """Label a product page of the example site from nothing."""
    for selector, field in [
        ("h1", ["name"]),
        (".summary .price", ["price", "number"]),
        ("tr:nth-child(1) td", ["sku"]),
        ("tr:nth-child(2) td", ["maker"]),
        ("tr:nth-child(3) td", ["added", "date"]),
    ]:
        person.add_field(*field)
        person.click(selector)
    person.add_field("tags", shape="many")
    person.click(".tags li")
    person.press("a")
    person.add_field(
        "reviews", shape="records", parts=[("by", "text"), ("stars", "number"), ("text", "text")]
    )
    for part in (".reviewer", ".stars", ".review-text"):
        person.click(part)
    person.press("a", "p")
    # Start from no picture, whatever the built-in filter suggested.
    while (kept := person.tab.locator(".tile.kept .face")).count():
        kept.first.click()
        person.settle()
    for number in range(person.saved_page.locator(".gallery img").count()):
        person.click(f".gallery img:nth-child({number + 1})")
    person.tab.click(f".tile[title$='{product.photos[0]}'] .star")
    person.settle()


def test_collect_label_retrain_and_crawl(website, tab, tmp_path, srv):
    folder = tmp_path / "srv-store"
    crawl("srv_collect", start_urls=website.url + "/", store=str(folder), per_template=48)
    products = {website.url + product.path: product for product in website.products}
    first = next(product for product in website.products if len(product.reviews) > 1)

    with label_command(tmp_path) as address:
        person = Labeller(tab, address)
        assert person.url in products
        tab.click(f"#queue .page[title$='{first.path}']")
        person.settle()
        teach_product(person, first)
        person.press("Enter")
        for taught in (1, 2, 3):
            person.wait_until_taught(taught)
            if person.url not in products:
                person.use("#queue .template:has-text('/shop/*')")
                person.use("#queue .page.queued >> nth=0")
            assert person.values("name") == [products[person.url].name]
            assert person.values("tags") == products[person.url].fields["tags"]
            assert re.fullmatch(r"\d+%", tab.inner_text("[data-field=price] .badge"))
            person.confirm()
        person.press("m")
        settings = {}
        exec(tab.inner_text("#settings"), settings)

    assert "name 1.00" in srv("models").out

    class Products(Spider):
        name = "products"
        start_urls = tuple(products)

        def parse(self, response):
            yield {"url": response.url}

    items = crawl(Products, {k: v for k, v in settings.items() if k.isupper()}).by_url
    assert items == {
        url: {"url": url, **product.fields, "image_urls": website.example(product)["images"]}
        for url, product in products.items()
    }
