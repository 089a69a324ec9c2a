import re

import pytest

from scrapy_srv import extensions
from scrapy_srv.health.drift import diagnose
from scrapy_srv.health.history import History
from scrapy_srv.health.tally import MOST_TRAITS, SHAPE, Tally
from scrapy_srv.signals import drift_detected
from scrapy_srv.spiders.ready import SrvSpider
from tests.crawling import PageSpider, crawl, product_urls
from tests.servers import Reply


def drifted(done):
    return {name.split("/")[0] for name in done.stats_under("srv/fields/") if "drifted" in name}


def swap_sku_and_maker(html, product):
    sku, maker = re.findall(r"<td>.*?</td>", html)[:2]
    return html.replace(sku, "\0").replace(maker, sku).replace("\0", maker)


def test_a_redesign_is_reported_once_by_stat_signal_and_log(website, nightly, store, caplog):
    assert nightly().stats_under("srv/drift/") == {"alarms": 0}
    website.redesigned, findings = True, []
    done = nightly(listeners={drift_detected: lambda finding: findings.append(finding)})
    [finding] = [it for it in findings if it.field == "reviews"]
    assert done.stats["srv/drift/alarms"] == len(findings)
    assert done.stats["srv/fields/reviews/drifted"] == 1
    assert finding.urls
    assert set(finding.urls) <= set(product_urls(website))
    assert caplog.text.count(f"Drift: {finding}") == 1
    assert 0 < store.pages.waiting("drift") <= extensions.DRIFTED_PAGES_A_SITE


def test_without_a_store_training_is_the_reference(website, shop_model):
    website.redesigned = True
    settings = {"SRV_MODEL": shop_model, "SRV_CLOSE_ON_DRIFT": True, "CONCURRENT_REQUESTS": 1}
    done = crawl(PageSpider, settings, start_urls=product_urls(website))
    assert "reviews" in drifted(done)
    assert done.stats["finish_reason"] == "srv_drift"
    assert len(done.items) < 40


@pytest.mark.parametrize("same_pages", [True, False])
def test_swapped_values_are_caught(website, nightly, edit, same_pages):
    urls = product_urls(website)
    nightly(start_urls=urls[:24])
    edit(swap_sku_and_maker)
    assert drifted(nightly(start_urls=urls[:24] if same_pages else urls[24:])) == {"sku", "maker"}


@pytest.mark.parametrize(
    ("name", "price", "alarms"),
    [
        ("'$9'", "'mixed text'", {"name", "price"}),
        ("'$9'", "'$9'", set()),
        ("'a-a'", "'$9-$9'", set()),
    ],
)
def test_training_alone_shows_exchanged_fields_but_not_unusual_ones(name, price, alarms):
    usual, now = Tally(), Tally()
    for field, taught, shown in [("name", "'mixed text'", name), ("price", "'$9'", price)]:
        usual.count(field, {"trained": 1, "seen": 3, "found": 3, f"taught {SHAPE}{taught}": 3})
        now.count(field, {"seen": 20, "found": 20, SHAPE + shown: 20})
    assert {it.field for it in diagnose(now, usual, whole_run=True)} == alarms


def test_training_alone_shows_swapped_values(website, shop_model, edit):
    edit(swap_sku_and_maker)
    done = crawl(PageSpider, {"SRV_MODEL": shop_model}, start_urls=product_urls(website))
    assert drifted(done) == {"sku", "maker"}


def test_a_sale_new_reviews_and_an_optional_field_are_not_drift(website, nightly):
    nightly()
    for product in website.products:
        product.old_price, product.price = product.price, product.price - 2
    for product in website.products[::5]:
        product.reviews.append({"by": "late_riser", "stars": 4, "text": "Does the job."})
    assert nightly().stats["srv/drift/alarms"] == 0
    unreviewed = [website.url + it.path for it in website.products if not it.reviews]
    assert nightly({"SRV_MIN_CRAWL_SIZE": 0}, start_urls=unreviewed).stats["srv/drift/alarms"] == 0


def test_block_pages_are_no_redesign(website, nightly, store):
    nightly()
    website.blocked = True
    done = nightly()
    assert done.stats_under("srv/drift/") == {"alarms": 1, "blocked": 1}
    assert store.pages.waiting("drift") == store.pages.waiting("doubtful") == 0


def test_a_blocking_status_is_noticed(serve, nightly):
    server = serve({f"/{n}": Reply(status=403) for n in range(12)})
    done = nightly(start_urls=[server.url + path for path in server.routes])
    assert done.stats_under("srv/drift/") == {"alarms": 1, "blocked": 1}


def test_a_few_soft_404s_are_ordinary_and_many_are_no_redesign(website, nightly):
    urls = product_urls(website)
    nightly()
    del website.products[40:]
    done = nightly(start_urls=urls)
    assert (done.stats["srv/pages/gone"], done.stats["srv/drift/alarms"]) == (8, 0)
    del website.products[10:]
    assert nightly(start_urls=urls).stats_under("srv/drift/") == {"alarms": 1, "gone": 1}


def test_the_ready_spider_notices_although_it_yields_nothing(website, nightly):
    assert nightly(spider=SrvSpider, start_urls=website.url).stats["srv/drift/alarms"] == 0
    website.redesigned = True
    assert "reviews" in drifted(nightly(spider=SrvSpider, start_urls=website.url))


def test_doubtful_pages_are_queued_up_to_the_limit(website, nightly, store):
    assert "srv/queue/doubtful" not in nightly().stats
    for urls in product_urls(website)[10:20], product_urls(website)[20:30]:
        nightly({"SRV_QUEUE_BELOW": 1, "SRV_QUEUE_LIMIT": 5}, start_urls=urls)
    assert store.pages.waiting("doubtful") == 5


def test_a_queued_page_is_saved_without_the_requests_secrets(website, nightly, store, edit):
    secret = "0123456789abcdef"
    edit(lambda html, product: f"{html}<!-- {secret} -->")
    settings = {"SRV_QUEUE_BELOW": 1, "DEFAULT_REQUEST_HEADERS": {"Authorization": secret}}
    nightly(settings, start_urls=product_urls(website)[5:6])
    assert store.pages.html(4).endswith("<!--  -->")


def test_a_broad_crawl_moves_sites_to_the_store(website, nightly, store, monkeypatch):
    monkeypatch.setattr(extensions, "WATCHED_SITES", 1)
    hosts = ("127.0.0.1", "localhost")
    nightly(start_urls=[url.replace(hosts[0], it) for url in product_urls(website) for it in hosts])
    [run] = History(store).runs("pages")
    assert [verdict.tally.pages for verdict in run.verdicts] == [48, 48]


def test_a_tally_stays_small():
    tally = Tally()
    for number in range(10 * MOST_TRAITS):
        tally.count("name", ["seen", "value:common", f"value:{number}"])
    assert len(tally["name"]) <= 2 * MOST_TRAITS
    assert tally["name"]["value:common"] == 10 * MOST_TRAITS


def test_values_that_no_taught_rule_gives_are_flagged_however_usual_they_look():
    usual, now = Tally(), Tally()
    usual.count("price", {"seen": 50, "found": 50, "confidence": 49})
    now.count("price", {"seen": 30, "found": 30, "confidence": 28})
    assert diagnose(now, usual, whole_run=True) == []
    now.count("price", {"guessed": 28})
    assert [it.kind for it in diagnose(now, usual, whole_run=True)] == ["unsure"]
