import csv

import pytest

import scrapy_srv
from scrapy_srv.errors import SrvError
from scrapy_srv.page import Page
from scrapy_srv.spiders.ready import SrvSpider
from tests.crawling import crawl, product_urls
from tests.navigation.shops import TRAPS, Shop
from tests.servers import Reply, redirect


def test_start_urls_and_a_model_give_the_products_and_nothing_else(website, shop_model, caplog):
    done = crawl(SrvSpider, {"ADDONS": {}}, start_urls=website.url + "/", model=shop_model)
    wanted = [{"url": website.url + it.path, **it.fields} for it in website.products]
    assert done.by_url == {item["url"]: item for item in wanted}
    assert done.stats["srv/pages/skipped"] == done.stats["srv/pages/extracted"] - 48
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
    assert (site.requests, other.requests) == (["/", "/robots.txt", "/sitemap.xml", "/c"], [])
    assert "No page gave a value" in caplog.text


def test_it_follows_a_start_url_to_where_it_has_moved(serve, website, shop_model):
    old = serve({"/": redirect(website.url + "/shop/")})
    assert len(crawl(SrvSpider, start_urls=old.url + "/", model=shop_model).items) == 48


def test_it_needs_a_model_and_start_urls(shop_model):
    with pytest.raises(SrvError, match="SRV_MODEL"):
        crawl(SrvSpider, start_urls="http://127.0.0.1/")
    with pytest.raises(SrvError, match="start_urls"):
        crawl(SrvSpider, model=shop_model)


@pytest.fixture
def trapped(serve, tmp_path):
    """A shop with every trap, its server, and the arguments that crawl it."""
    shop = Shop(
        3, size=200, per_page=12, traps=set(TRAPS), sitemap=0.7, classes=True, urls="folders"
    )
    site = serve(shop)
    examples = [
        {"url": site.url + (path := shop.path_of(it)), "html": shop.get(path, None)}
        | {"fields": {"name": it.name, "code": f"K{it.id}Z"}}
        for it in shop.products[:3]
    ]
    scrapy_srv.train(examples).save(tmp_path / "model")
    return shop, site, {"start_urls": site.url + "/", "model": str(tmp_path / "model")}


def test_it_finds_its_way_among_traps(trapped, caplog):
    shop, site, arguments = trapped
    done = crawl(SrvSpider, **arguments)
    assert sorted(it["name"] for it in done.items) == sorted(it.name for it in shop.products)
    assert len(site.requests) <= 1.5 * shop.size
    assert done.stats["srv/spider/duplicates"] and done.stats["srv/spider/links_left"]
    assert "ERROR" not in caplog.text


def test_a_jobdir_resumes_it(trapped, tmp_path):
    shop, _, arguments = trapped
    job = {"JOBDIR": str(tmp_path / "job")}
    first = crawl(SrvSpider, job | {"CLOSESPIDER_ITEMCOUNT": 30}, **arguments).items
    second = crawl(SrvSpider, job, **arguments).items
    assert first and second
    assert sorted(it["name"] for it in first + second) == sorted(it.name for it in shop.products)


def test_a_lists_record_is_merged_with_its_page(trapped, tmp_path):
    shop, site, arguments = trapped
    page = Page.of(html := shop.get("/c/garden", None), url := site.url + "/c/garden")
    cards = [it for it in page.iter("li") if it.get("class") == "card"]
    records = [
        {"link": page.resolve(it[0].get("href")), "name": it[1].text, "left": it[2].text}
        for it in cards
    ]
    scrapy_srv.train([{"url": url, "html": html, "fields": {"cards": records}}]).save(
        tmp_path / "l"
    )
    done = crawl(SrvSpider, listing=str(tmp_path / "l"), **arguments)
    assert {(it["name"], it["left"]) for it in done.items} == {
        (it.name, it.id % 7) for it in shop.products
    }
    assert done.items[0].keys() == {"url", "name", "code", "left"}
    with pytest.raises(SrvError, match="no field of records with a link"):
        crawl(SrvSpider, listing=arguments["model"], **arguments)


def test_sitemaps_depth_and_lost_redirects(serve, website, shop_model):
    page = website.html(website.products[0].path)
    routes = {"/": "<a href=/out>a</a> <a href=/b>b</a>", "/b": "<a href=/c>c</a>", "/c": page}
    routes |= {
        "/out": redirect(serve({}).url.replace("127.0.0.1", "localhost")),
        "/map": Reply("", "text/plain"),
    }
    site = serve(routes)
    routes["/map"].body = f"{site.url}/c"
    start = {"start_urls": site.url + "/", "model": shop_model}
    assert len(crawl(SrvSpider, **start).items) == 1
    assert crawl(SrvSpider, {"DEPTH_LIMIT": 1}, **start).items == []
    assert len(crawl(SrvSpider, sitemap_urls=site.url + "/map", model=shop_model).items) == 1


def test_with_no_labels_it_gives_each_product_and_article_once_and_nothing_else(website, tmp_path):
    feeds = {"FEEDS": {str(tmp_path / "items.csv"): {"format": "csv"}}}
    done = crawl(SrvSpider, feeds, start_urls=website.url + "/", model="builtin:auto")
    wanted = [(it.path, "product", it.name) for it in website.products]
    wanted += [(it.path, "article", it.title) for it in website.articles]
    with (tmp_path / "items.csv").open(newline="", encoding="utf-8") as file:
        rows = [(it["url"], it["kind"], it["name"] or it["title"]) for it in csv.DictReader(file)]
    assert sorted(rows) == sorted((website.url + path, *rest) for path, *rest in wanted)
    assert done.stats["response_received_count"] <= 1.5 * len(wanted)


def test_kinds_and_the_built_in_listing(website):
    arguments = {"model": "builtin:auto", "kinds": "product", "listing": "builtin:listing"}
    done = crawl(SrvSpider, {"SRV_ADAPT": False}, start_urls=website.url + "/", **arguments)
    assert sorted(it["url"] for it in done.items) == sorted(product_urls(website))
    assert done.stats["srv/spider/merged"] == 48
