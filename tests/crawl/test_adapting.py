import asyncio

import pytest
from scrapy import Request

from scrapy_srv.crawling import adapting
from scrapy_srv.crawling.extractor import Extractor
from scrapy_srv.store import Store
from tests.crawling import PageSpider, crawl, product_urls


@pytest.fixture
def nightly(website, tmp_path):
    def run(**settings):
        usual = {
            "SRV_MODEL": "builtin:product",
            "SRV_STORE": str(tmp_path),
            "SRV_META_FIELD": "srv",
        }
        return crawl(PageSpider, usual | settings, start_urls=product_urls(website))

    return run


def prices(done):
    return {(item["name"], item["price"]) for item in done.items}


def test_the_next_run_starts_with_the_rules_and_adapts_again_after_a_redesign(website, nightly):
    right = {(it.name, it.price) for it in website.products}
    first, second = nightly(), nightly()
    assert first.stats["srv/adapt/sites"] == 1
    assert second.stats_under("srv/adapt/") == {"pages": 48}
    assert prices(first) == prices(second) == right
    assert second.stats["srv/drift/alarms"] == 0
    surest = [max(it["srv"]["confidence"]["price"] for it in run.items) for run in (first, second)]
    assert surest[1] <= surest[0]
    assert len({it["srv"]["model"] for it in first.items + second.items}) == 1
    website.redesigned = True
    assert nightly().stats["srv/adapt/sites"] == 1
    assert prices(nightly()) == right


def test_a_crawl_uses_the_rules_as_soon_as_it_has_them(website):
    class Patient(PageSpider):
        async def parse(self, response):
            urls = product_urls(website)
            yield {"url": response.url}
            if response.url == urls[0]:
                for url in urls[1:20]:
                    yield Request(url)
                yield Request(urls[30], self.later)

        async def later(self, response):
            while not self.crawler.stats.get_value("srv/adapt/sites"):
                await asyncio.sleep(0.02)
            yield {"url": response.url}

    done = crawl(Patient, {"SRV_MODEL": "builtin:product"}, start_urls=product_urls(website, 1))
    assert done.stats_under("srv/adapt/") == {"sites": 1, "pages": 1}
    assert done.items[-1]["price"] == website.products[30].price


def test_it_can_be_turned_off_and_leaves_a_sites_own_model_alone(nightly, shop_model):
    assert nightly(SRV_ADAPT=False).stats_under("srv/adapt/") == {}
    assert nightly(SRV_MODEL=shop_model).stats_under("srv/adapt/") == {}


def test_damaged_rules_are_learned_again(nightly, tmp_path):
    nightly()
    with Store(tmp_path) as store:
        store.db.rows("UPDATE adaptations SET adaptation = '{}'")
    assert nightly().stats["srv/adapt/sites"] == 1


def test_memory_is_bounded_over_many_sites(website, monkeypatch):
    monkeypatch.setattr(adapting, "REMEMBERED_SITES", 9)
    monkeypatch.setattr(adapting, "SAMPLED_SITES", 3)
    html, adapters = website.html(website.products[0].path), []

    class Broad(PageSpider):
        def make(self, response):
            adapters.append(Extractor.of(self.crawler)._adapter)
            return [{"url": f"http://{n}.example/", "html": html} for n in range(30)]

    settings = {"SRV_MODEL": "builtin:product", "SRV_HTML_FIELD": "html", "CONCURRENT_ITEMS": 1}
    assert len(crawl(Broad, settings, start_urls=[website.url]).items) == 30
    sites = adapters[0]._sites.values()
    assert (len(sites), sum(bool(it.samples) for it in sites)) == (9, 3)
