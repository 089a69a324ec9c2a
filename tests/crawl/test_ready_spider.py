import pytest

from scrapy_srv.errors import SrvError
from scrapy_srv.spiders.ready import SrvSpider
from tests.crawling import crawl, product_urls
from tests.servers import redirect


def test_start_urls_and_a_model_give_the_products_and_nothing_else(website, shop_model, caplog):
    done = crawl(SrvSpider, {"ADDONS": {}}, start_urls=website.url + "/", model=shop_model)
    wanted = [{"url": website.url + it.path, **it.fields} for it in website.products]
    assert done.by_url == {item["url"]: item for item in wanted}
    assert done.stats["srv/pages/skipped"] == done.stats["response_received_count"] - 48
    assert done.stats["srv/drift/alarms"] == 0
    assert "No page gave a value" not in caplog.text


def test_allow_deny_and_follow(website, shop_model):
    def urls(**arguments):
        return set(crawl(SrvSpider, {"SRV_MODEL": shop_model}, **arguments).by_url)

    oak = {url for url in product_urls(website) if "oak" in url and "tray" not in url}
    assert urls(start_urls=website.url, allow="oak", deny="tray") == oak
    two = product_urls(website, 2)
    assert urls(start_urls=",".join(two), follow="0") == set(two)


def test_it_stays_on_its_site(serve, shop_model, caplog):
    other = serve({})
    site = serve({"/": f'<a href="{other.url}/a">a</a> <a href="http://[">b</a> <a href=/c>c</a>'})
    crawl(SrvSpider, start_urls=site.url + "/", model=shop_model)
    assert (site.requests, other.requests) == (["/", "/c"], [])
    assert "No page gave a value" in caplog.text


def test_it_follows_a_start_url_to_where_it_has_moved(serve, website, shop_model):
    old = serve({"/": redirect(website.url + "/shop/")})
    assert len(crawl(SrvSpider, start_urls=old.url + "/", model=shop_model).items) == 48


def test_it_needs_a_model_and_start_urls(shop_model):
    with pytest.raises(SrvError, match="SRV_MODEL"):
        crawl(SrvSpider, start_urls="http://127.0.0.1/")
    with pytest.raises(SrvError, match="start_urls"):
        crawl(SrvSpider, model=shop_model)
