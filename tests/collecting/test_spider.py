import pytest

from scrapy_srv.collecting.scope import Scope
from scrapy_srv.errors import SrvError, StoreError
from scrapy_srv.spiders.collect import CollectSpider
from scrapy_srv.store import Store
from tests.crawling import crawl
from tests.servers import REFUSED, Reply, redirect
from tests.store.helpers import product


@pytest.fixture
def collect(tmp_path):
    def run(spider=CollectSpider, settings=None, **arguments):
        done = crawl(spider, settings, store=str(tmp_path), **arguments)
        assert not [name for name in done.stats if name.startswith("spider_exceptions")]
        return done.stats_under("srv/collect/")

    return run


def saved_paths(folder):
    with Store(folder) as store:
        urls = [row[0] for row in store.db.rows("SELECT url FROM pages")]
    return sorted("/" + url.split("/", 3)[3] for url in urls)


def links(*urls):
    return "<html><body>" + "".join(f'<a href="{url}">{url}</a>' for url in urls)


def shop(count, **more):
    pages = {f"/lamps/{n}": product(n) for n in range(count)} | more
    return {"/": links(*pages), **pages}


def test_the_example_site_gives_a_sample_of_each_template(collect, website, tmp_path):
    stats = collect("srv_collect", start_urls=website.url + "/", per_template="5")
    with Store(tmp_path) as store:
        templates = [(t.url_shape, t.seen, t.queued) for t in store.pages.templates()]
    assert templates[:2] == [("/shop/*", 48, 5), ("/journal/*", 6, 5)]
    assert stats["urls_left"] == 0


def test_robots_txt_is_obeyed_whatever_the_project_says(collect, serve):
    site = serve(
        shop(2) | {"/robots.txt": Reply("User-agent: *\nDisallow: /lamps/1", "text/plain")}
    )
    collect(start_urls=site.url + "/", settings={"ROBOTSTXT_OBEY": False})
    assert sorted(site.requests) == ["/", "/lamps/0", "/robots.txt"]


def test_links_redirects_and_sitemaps_do_not_lead_off_the_site(collect, serve, tmp_path):
    other, neighbour = serve(shop(1), host="127.0.0.2"), serve(shop(1))
    sitemap = f"<urlset><url><loc>{other.url}/</loc></url></urlset>"
    index = f"<sitemapindex><sitemap><loc>{other.url}/s.xml</loc></sitemap></sitemapindex>"
    site = serve(
        {
            "/": links(other.url, neighbour.url, "/out", "/moved", "mailto:a@b.example"),
            "/out": redirect(other.url + "/"),
            "/moved": redirect("/lamps/1"),
            "/lamps/1": product(1),
            "/s.xml": Reply(sitemap, "text/xml"),
            "/index.xml": Reply(index, "text/xml"),
        }
    )
    stats = collect(
        start_urls=site.url + "/", sitemap_urls=f"{site.url}/s.xml,{site.url}/index.xml"
    )
    assert other.requests == neighbour.requests == []
    assert saved_paths(tmp_path) == ["/", "/lamps/1"]
    assert stats["urls_left"] == 0


def test_allow_chooses_what_is_kept_and_deny_what_is_never_requested(collect, serve, tmp_path):
    site = serve(shop(3))
    collect(start_urls=site.url + "/", allow="/lamps/", deny="/2$")
    assert saved_paths(tmp_path) == ["/lamps/0", "/lamps/1"]
    assert "/lamps/2" not in site.requests


def test_a_sitemap_alone_is_enough(collect, website, tmp_path):
    collect(sitemap_urls=website.url + "/sitemap.xml", allow="/journal/.")
    assert saved_paths(tmp_path) == sorted(article.path for article in website.articles)


def test_a_second_run_carries_on_where_the_budget_stopped_the_first(collect, serve, tmp_path):
    site = serve(shop(15))
    assert collect(start_urls=site.url + "/", max_pages="6")["urls_left"] == 10
    assert len(saved_paths(tmp_path)) == 6
    assert collect(start_urls=site.url + "/")["urls_left"] == 0
    fetched = [path for path in site.requests if path != "/robots.txt"]
    assert sorted(fetched) == saved_paths(tmp_path) == sorted(site.routes)
    assert collect(start_urls=site.url + "/")["duplicate"] == 16


def test_a_small_budget_still_reaches_a_rare_kind_of_page(collect, serve, tmp_path):
    site = serve(shop(300, **{"/guides/wiring": "<html><article><h2>Wiring</h2></article>"}))
    collect(start_urls=site.url + "/", max_pages=12)
    assert "/guides/wiring" in saved_paths(tmp_path)


def test_a_full_sample_makes_room_for_an_unusual_page(collect, serve, tmp_path):
    site = serve(shop(8, **{"/lamps/sale": product(99, "<del class='was'>$120</del>")}))
    collect(start_urls=site.url + "/", deny="sale", allow="/lamps/", per_template=3)
    collect(start_urls=site.url + "/", allow="/lamps/", per_template=3)
    assert len(saved_paths(tmp_path)) == 3
    assert "/lamps/sale" in saved_paths(tmp_path)


def test_a_page_that_someone_has_opened_is_never_replaced(collect, serve, tmp_path):
    site = serve(shop(1, **{"/lamps/sale": product(99, "<del class='was'>$120</del>")}))
    collect(start_urls=site.url + "/lamps/0", per_template=1)
    with Store(tmp_path) as store:
        store.pages.pin(1)
    assert collect(start_urls=site.url + "/lamps/sale", per_template=1)["full"] == 1
    assert saved_paths(tmp_path) == ["/lamps/0"]


def test_given_a_model_the_sample_keeps_the_page_it_doubts(
    collect, serve, website, shop_model, tmp_path
):
    pages = {p.path: website.html(p.path) for p in website.products[:12]}
    odd = website.products[7].path
    # The same elements and captions, so that only the model can tell this page from the others.
    pages[odd] = pages[odd].replace(website.products[7].fields["sku"], "")
    site = serve(pages)
    collect(start_urls=[site.url + path for path in pages], per_template=3, model=shop_model)
    with Store(tmp_path) as store:
        first = store.pages.of_template(store.pages.templates()[0].id, "queued")[0]
    assert first.url == site.url + odd


def test_session_cookies_that_a_page_echoes_are_not_saved(collect, serve, tmp_path):
    cookie = {"Set-Cookie": "sessionid=0f8e7d6c5b4a39281706; Path=/"}
    echo = "<p data-user='0f8e7d6c5b4a39281706'>Hello</p><a href='/2'>Next</a>"
    first = Reply(product(1, echo), headers=cookie)
    site = serve({"/1?password=hunter2": first, "/2": product(2, echo)})
    collect(start_urls=site.url + "/1?password=hunter2")
    with Store(tmp_path) as store:
        saved = store.pages.html(1) + store.pages.html(2)
        dump = repr(
            [
                tuple(row)
                for t in ("pages", "frontier")
                for row in store.db.rows(f"SELECT * FROM {t}")
            ]
        )
    assert "Hello" in saved and "0f8e7d6c5b4a39281706" not in saved
    assert "/2" in dump and "hunter2" not in dump


def test_a_store_that_fails_ends_the_crawl(serve, tmp_path, monkeypatch):
    def fail(*args):
        raise StoreError("The disk is full.")

    monkeypatch.setattr("scrapy_srv.collecting.collector.Collector.visit", fail)
    done = crawl(CollectSpider, start_urls=serve(shop(3)).url + "/", store=str(tmp_path))
    assert done.stats["finish_reason"] == "srv_store_failed"


def test_bad_pages_cost_only_themselves(collect, serve, tmp_path):
    bad = {
        "/crowded": REFUSED,
        "/data": Reply("{}", "application/json"),
        "/gone": Reply(status=500),
    }
    stats = collect(start_urls=serve(shop(1, **bad, **{"/empty": ""})).url + "/")
    assert (stats["refused"], stats["failed"]) == (1, 1)
    assert {"/", "/lamps/0"} <= set(saved_paths(tmp_path))


def test_a_subclass_sets_the_arguments_as_attributes(collect, serve, tmp_path):
    site = serve(shop(2))

    class Lamps(CollectSpider):
        name = "lamps"
        start_urls = (site.url + "/",)
        allow = ("/0$", "/1$")

    collect(Lamps)
    assert saved_paths(tmp_path) == ["/lamps/0", "/lamps/1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "-a start_urls=URL"),
        ({"start_urls": "shop.example"}, "starts with http"),
        ({"start_urls": "http://127.0.0.1/", "allow": "("}, "allow: .* not a regular expression"),
        ({"start_urls": "http://127.0.0.1/", "max_pages": "lots"}, "max_pages must be"),
        ({"start_urls": "http://127.0.0.1/", "model": "nowhere"}, "nowhere"),
    ],
)
def test_bad_arguments_stop_the_crawl_before_it_starts(collect, arguments, message, tmp_path):
    with pytest.raises(SrvError, match=message):
        collect(**arguments)
    assert list(tmp_path.iterdir()) == []


def test_urls_are_separated_by_commas_or_spaces_but_may_hold_commas():
    scope = Scope.of("http://a.example/x,y,http://b.example/, https://www.c.example", (), (), ())
    assert scope.start_urls == (
        "http://a.example/x,y",
        "http://b.example/",
        "https://www.c.example",
    )
    assert scope.may_fetch("http://c.example/1") and not scope.may_fetch("http://blog.c.example/")
