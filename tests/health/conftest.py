import pytest

import scrapy_srv
from scrapy_srv.store import Origin, Store
from tests.crawling import PageSpider, crawl, product_urls


@pytest.fixture
def store(website, shop_model, tmp_path):
    """A store with three labelled products, and the model that they teach."""
    with Store(tmp_path / "srv-store", create=True) as store:
        for example in map(website.example, website.products[:3]):
            del example["images"], example["lead_image"]
            store.labels.add_example(example, Origin.IMPORT)
        number = store.versions.add(
            scrapy_srv.load(shop_model), reason="first", trained_on=product_urls(website, 3)
        )
        store.versions.promote(number, reason="first")
        yield store


@pytest.fixture
def nightly(website, store):
    """Crawls every product with the store's current model."""

    def run(settings=None, spider=PageSpider, **arguments):
        arguments.setdefault("start_urls", product_urls(website))
        return crawl(spider, {"SRV_MODEL": f"store:{store.folder}"} | (settings or {}), **arguments)

    return run


@pytest.fixture
def edit(website, monkeypatch):
    """Changes the site: `edit(lambda html, product: ...)` rewrites each product's page."""

    def edit(change):
        render, products = website.html, {it.path: it for it in website.products}

        def html(path):
            return change(render(path), products[path]) if path in products else render(path)

        monkeypatch.setattr(website, "html", html)

    return edit
