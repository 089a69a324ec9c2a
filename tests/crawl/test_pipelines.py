import asyncio

import pytest
from scrapy import Request, Spider
from scrapy.pipelines.images import ImagesPipeline

from example_project.website.server import draw
from scrapy_srv.utils import addresses
from scrapy_srv.utils.addresses import is_private
from tests.crawling import PageSpider, crawl, product_urls
from tests.servers import Reply, redirect

PHOTO = Reply(draw("/photo-80x60.jpg"), "image/jpeg")


class FeedSpider(Spider):
    name = "feed"

    async def start(self):
        for item in self.feed:
            yield item
        stats = self.crawler.stats.get_value
        # An older Scrapy closes the spider without waiting for the items that `start` gave.
        while stats("item_scraped_count", 0) + stats("item_dropped_count", 0) < len(self.feed):
            await asyncio.sleep(0.01)


@pytest.fixture
def store(tmp_path):
    return {"IMAGES_STORE": str(tmp_path)}


@pytest.fixture
def second_host(serve):
    try:
        return serve({"/photo.jpg": PHOTO, "/moved.jpg": redirect("/photo.jpg")}, "127.0.0.2")
    except OSError:
        pytest.skip("this system has only one loopback address")


def test_items_that_carry_html_are_filled(website, shop_model):
    examples = [website.example(product) for product in website.products[3:5]]
    feed = [{"link": it["url"], "body": it["html"]} for it in examples] + [{"link": "none"}]
    feed[1]["body"] = feed[1]["body"].encode()
    settings = {"SRV_MODEL": shop_model, "SRV_HTML_FIELD": "body", "SRV_URL_FIELD": "link"}
    done = crawl(FeedSpider, settings | {"SRV_IMAGES": True}, feed=feed)
    items = {item["link"]: item for item in done.items}
    assert items.pop("none") == {"link": "none"}
    for example in examples:
        assert example["fields"].items() <= items[example["url"]].items()
        assert items[example["url"]]["image_urls"] == example["images"]


def test_a_carried_page_wins_over_the_response(website, shop_model):
    other = website.products[7]
    done = crawl(
        PageSpider,
        {"SRV_MODEL": shop_model, "SRV_HTML_FIELD": "html"},
        start_urls=product_urls(website, 1),
        make=lambda _: [{"html": website.html(other.path)}],
    )
    assert (done.items[0]["name"], done.stats["srv/pages/extracted"]) == (other.name, 1)


def test_items_without_required_fields_are_dropped():
    kept = [{"name": "a", "price": 0}, {"title": "b", "price": 1}]
    feed = [*kept, {"name": "", "price": 1}, {"name": "c"}]
    done = crawl(FeedSpider, {"SRV_REQUIRED_FIELDS": ["name|title", "price"]}, feed=feed)
    assert done.items == kept
    assert done.stats_under("srv/items/") == {
        "dropped": 2,
        "dropped/name|title": 1,
        "dropped/price": 1,
    }


def test_only_the_relevant_images_are_downloaded(website, store, tmp_path):
    article = website.articles[1]
    settings = store | {"SRV_IMAGES": True, "SRV_LEAD_IMAGE_FIELD": "lead"}
    done = crawl(PageSpider, settings, start_urls=[website.url + article.path])
    [item], photos = done.items, [website.url + path for path in article.photos]
    assert item["image_urls"] == [image["url"] for image in item["images"]] == photos
    assert item["lead"] == photos[0]
    assert len(list(tmp_path.rglob("*.jpg"))) == 2
    assert done.stats_under("srv/images/") == {"seen": 8, "kept": 2, "downloads_saved": 6}


def test_the_image_threshold_and_recurrence(website):
    def kept(settings):
        settings |= {"SRV_IMAGES": True, "SRV_IMAGE_THRESHOLD": 0}
        return crawl(PageSpider, settings, start_urls=product_urls(website, 12)).stats_under("srv/")

    everything = kept({})
    assert everything["images/kept"] > sum(len(it.photos) for it in website.products[:12])
    assert kept({"SRV_IMAGE_RECURRENCE": True})["images/kept"] < everything["images/kept"]


@pytest.mark.parametrize("prune", [False, True])
def test_the_spiders_images_are_pruned_only_on_request(website, prune):
    article = website.articles[0]
    photo, elsewhere = website.url + article.photos[0], website.url + "/not-on-the-page.jpg"
    given = ["/static/logo-40x40.jpg", elsewhere, photo]
    done = crawl(
        PageSpider,
        {"SRV_IMAGES": True, "SRV_PRUNE_IMAGES": prune},
        start_urls=[website.url + article.path],
        make=lambda _: [{"image_urls": list(given)}],
    )
    assert done.items == [{"image_urls": given[prune:]}]


def download(server, store, urls, page_url=None):
    return crawl(
        PageSpider,
        store | {"ROBOTSTXT_OBEY": True},
        start_urls=[server.url + "/"],
        allowed_domains=["127.0.0.1"],
        make=lambda response: [{"url": page_url or response.url, "image_urls": urls}],
    )


def test_images_come_from_a_cdn_through_a_redirect(serve, second_host, store):
    done = download(serve({"/": "<p>"}), store, [second_host.url + "/moved.jpg"])
    assert [image["status"] for image in done.items[0]["images"]] == ["downloaded"]
    assert second_host.requests[-2:] == ["/moved.jpg", "/photo.jpg"]


def test_a_public_page_cannot_reach_a_private_address(serve, second_host, store, monkeypatch):
    monkeypatch.setattr(addresses, "is_private", lambda address: address != "127.0.0.1")
    secret = second_host.url + "/photo.jpg"
    site = serve({"/": "<p>", "/own.jpg": PHOTO, "/trap.jpg": redirect(secret)})
    urls = [secret, site.url + "/trap.jpg", site.url + "/own.jpg"]
    done = download(site, store, urls, page_url=second_host.url + "/claimed-by-the-page")
    assert [image["url"] for image in done.items[0]["images"]] == urls[2:]
    assert (second_host.requests, done.stats["srv/images/refused"]) == ([], 2)


class CoverPipeline(ImagesPipeline):
    IMAGES_URLS_FIELD = "covers"


class OwnRequestsPipeline(ImagesPipeline):
    def get_media_requests(self, item, info):
        yield from map(Request, item["covers"])


@pytest.mark.parametrize("pipeline", [ImagesPipeline, CoverPipeline, OwnRequestsPipeline])
@pytest.mark.parametrize("is_public", [True, False])
def test_a_projects_own_pipeline_is_guarded(
    serve, second_host, store, monkeypatch, pipeline, is_public
):
    if is_public:
        monkeypatch.setattr(addresses, "is_private", lambda address: address != "127.0.0.1")
    site = serve({"/": "<p>", "/own.jpg": PHOTO})
    urls = [second_host.url + "/photo.jpg", site.url + "/own.jpg"]
    done = crawl(
        PageSpider,
        store | {"ITEM_PIPELINES": {pipeline: 1}},
        start_urls=[site.url + "/"],
        make=lambda _: [{"image_urls" if pipeline is ImagesPipeline else "covers": urls}],
    )
    assert [image["url"] for image in done.items[0]["images"]] == urls[is_public:]
    assert len(second_host.requests) == (not is_public)


def test_the_field_that_a_pipeline_subclass_reads_is_filled(website, store):
    settings = store | {"SRV_IMAGES": True, "ITEM_PIPELINES": {CoverPipeline: 1}}
    [item] = crawl(PageSpider, settings, start_urls=[website.url + website.articles[1].path]).items
    assert len(item["covers"]) == len(item["images"]) == 2


def test_behind_a_proxy_a_host_must_be_known_to_be_public(serve, store, dns, caplog):
    dns |= {"cdn.example": "2606:2800::1", "inside.example": "::1"}
    allowed = [f"http://{host}.example/a.jpg" for host in ("shop", "cdn", "img.trusted")]
    refused = [f"http://{host}.example/a.jpg?sig=hidden" for host in ("inside", "unknown")]
    proxy = serve({"http://shop.example/": "<p>"} | dict.fromkeys(allowed + refused, PHOTO))

    class ThroughProxy:
        def process_request(self, request):
            request.meta["proxy"] = proxy.url

    settings = {
        "DOWNLOADER_MIDDLEWARES": {ThroughProxy: 100},
        "SRV_TRUSTED_IMAGE_HOSTS": ["trusted.example"],
    }
    make = lambda _: [{"image_urls": allowed + refused}]  # noqa: E731
    crawl(PageSpider, store | settings, start_urls=["http://shop.example/"], make=make)
    assert set(proxy.requests[1:]) == set(allowed)
    ours = [it.getMessage() for it in caplog.records if it.name.endswith("guard")]
    assert len(ours) == 2
    assert "hidden" not in str(ours)


def test_a_host_name_is_judged_by_its_address(serve, store):
    server = serve({"/a.jpg": PHOTO, "/b.jpg": PHOTO})
    named = server.url.replace("127.0.0.1", "localhost")
    of_unknown_origin = {"image_urls": [named + "/a.jpg"]}
    from_loopback = {"url": server.url, "image_urls": [named + "/b.jpg"]}
    crawl(FeedSpider, store, feed=[of_unknown_origin, from_loopback])
    assert server.requests == ["/b.jpg"]


def test_bad_image_urls_cost_only_themselves(serve, store, tmp_path):
    (tmp_path / "local.jpg").write_bytes(PHOTO.body)
    server = serve({"/": "<p>", "/photo.jpg": PHOTO})
    urls = [None, "http://[", 7, (tmp_path / "local.jpg").as_uri(), "/gone.jpg", "/photo.jpg"]
    [item] = download(server, store, urls).items
    assert [image["url"] for image in item["images"]] == [server.url + "/photo.jpg"]
    assert download(server, store, None).items[0]["images"] == []


def test_a_projects_own_images_pipeline_is_not_doubled(serve, store):
    server = serve({"/": "<p>", "/moved.jpg": redirect("/photo.jpg"), "/photo.jpg": PHOTO})
    own = {"ITEM_PIPELINES": {"scrapy.pipelines.images.ImagesPipeline": 1}}
    download(server, store | own, [server.url + "/moved.jpg"])
    assert server.requests == ["/robots.txt", "/", "/moved.jpg"]


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: "
    "fe80::1 fd00::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::7f00:1 2002:c0a8:101:: ::10.0.0.1".split(),
)
def test_private_addresses(address):
    assert is_private(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "::ffff:93.184.216.34"])
def test_public_addresses(address):
    assert not is_private(address)
