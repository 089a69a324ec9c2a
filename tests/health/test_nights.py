"""A small shop that changes from night to night, under the documented cron line."""

import asyncio
import json
import sqlite3

import pytest
from scrapy import signals
from scrapy.exceptions import CloseSpider

from scrapy_srv.errors import SettingsError
from scrapy_srv.health import recorder
from scrapy_srv.schema.files import write_examples
from scrapy_srv.signals import drift_detected
from tests.crawling import PageSpider, crawl
from tests.servers import Reply, free_port
from tests.shop import MENU, page, product

PAGES = 30


def labels(number, factor=1):
    it = product(number)
    return {"name": it["name"], "maker": it["maker"], "price": round(it["price"] * factor, 2)}


def swapped(number):
    return page(number, name=product(number)["maker"], maker=product(number)["name"])


def priced(markup):
    def render(number):
        price = product(number)["price"]
        return page(number).replace(f"${price:,.2f}", markup(price))

    return render


def redesigned(number, factor=1, more=""):
    it = labels(number, factor)
    return (
        f"<html><title>{it['name']} | Shop</title><nav>{MENU}</nav><section><dl><dt>By</dt>"
        f"<dd>{it['maker']}</dd></dl><h2>{it['name']}</h2><aside><b>${it['price']:.2f}</b></aside>"
        f"<p>Delivered in two to three working days, or collected from any of our shops.</p>{more}"
    )


@pytest.fixture
def shop(serve, srv):
    class Shop:
        server = serve({})

        def teach(self, render=page, fields=labels):
            rows = [
                {"url": f"{self.server.url}/{n}", "html": render(n), "fields": fields(n)}
                for n in range(3)
            ]
            write_examples(rows, "labels.jsonl")
            srv("store", "import", "labels.jsonl")
            srv("retrain")

        def crawl(self, render=page, count=PAGES, settings=None, spider=PageSpider, **options):
            self.server.routes.update({f"/{number}": render(number) for number in range(count)})
            urls = [f"{self.server.url}/{number}" for number in range(count)]
            settings = {"SRV_MODEL": "store:srv-store"} | (settings or {})
            done = crawl(spider, settings, start_urls=urls, **options)
            return {int(item.pop("url").rpartition("/")[2]): item for item in done.items}

    return Shop()


@pytest.fixture
def healthy(shop, srv):
    """The shop after one healthy night."""
    shop.teach()
    shop.crawl()
    srv("check")
    return shop


def test_a_persons_correction_is_no_drift(shop, srv):
    shop.teach(
        fields=lambda n: labels(n) | {"name": labels(n)["maker"], "maker": labels(n)["name"]}
    )
    shop.crawl()
    shop.teach()
    assert shop.crawl()[9] == labels(9)
    srv("check")


def test_a_rollback_stands_until_the_repair_is_asked_for_again(healthy, srv):
    healthy.crawl(swapped)
    assert "promoted version 2" in srv("repair").out
    assert "Version 2 is now current, so crawl again" in srv("check", status=1).out
    srv("models", "--rollback")
    healthy.crawl(swapped)
    assert "was rolled back" in srv("repair", status=1).out
    assert "promoted version 3" in srv("repair", "--redo").out


def test_an_old_price_that_is_still_there_is_not_learned(healthy, srv):
    def render(number):
        old = product(number)["price"]
        return redesigned(number, 1 + number % 4 / 10, f"<p>Some weeks ago: <i>${old:.2f}</i></p>")

    before = healthy.crawl(render)
    assert "left to `scrapy srv label`: price" in srv("repair", status=1).out
    after = healthy.crawl(render)
    assert [it["price"] for it in map(after.get, before)] == [it["price"] for it in before.values()]
    srv("check", status=1)


def test_an_old_price_in_the_metadata_loses_to_the_one_that_is_shown(healthy, srv):
    def render(number):
        old = f"<meta itemprop=highPrice content={product(number)['price']:.2f}>"
        return redesigned(number, 1 + number % 4 / 10, old)

    healthy.crawl(render)
    srv("repair")
    for url, item in healthy.crawl(render).items():
        number = int(str(url).rpartition("/")[2])
        assert item["price"] == labels(number, 1 + number % 4 / 10)["price"]


def test_a_repair_keeps_the_layout_that_most_pages_still_have(healthy):
    def render(number):
        return page(number) if number < 18 else swapped(number)

    healthy.crawl(render, settings={"SRV_REPAIR": True, "CONCURRENT_REQUESTS": 1})
    assert healthy.crawl(render)[7] == labels(7)


def test_a_faulty_first_run_is_not_remembered(shop, srv):
    shop.teach()
    shop.crawl(swapped)
    srv("check", status=1)
    assert "no healthy run" in srv("repair", status=1).out
    shop.crawl()
    srv("check")


@pytest.mark.parametrize(
    "markup",
    [
        lambda price: f"${price * 1.3:.2f}</p><p>Yours for ${price:.2f}",
        lambda price: f"${price * 1.3:.2f}</p><p>{'Free returns. ' * 9}Our price: ${price:.2f}",
        lambda price: f"${price / 12:.2f}/month",
        lambda price: f"${price * 100:.2f}",
    ],
)
def test_another_amount_in_the_prices_place_is_drift(healthy, srv, markup):
    assert healthy.crawl(priced(markup))[9]["price"] != labels(9)["price"]
    assert "field 'price'" in srv("check", status=1).out


def test_the_report_shows_values_before_and_after(healthy, srv, tmp_path):
    healthy.crawl(swapped)
    srv("check", "--report", "health.html", status=1)
    report = (tmp_path / "health.html").read_text()
    assert any(f"<td>{it['name']}<td>{it['maker']}" in report for it in map(labels, range(PAGES)))
    assert "<code>scrapy srv repair</code>" in report


@pytest.mark.parametrize(
    ("status", "cause"), [(503, "Requests fail"), (404, "Pages are gone"), (429, "Blocked")]
)
def test_failing_pages_fail_the_check(healthy, srv, status, cause):
    healthy.crawl(lambda number: page(number) if number < 16 else Reply(status=status))
    assert f"next: {cause}" in srv("check", status=1).out


def test_a_request_with_no_response_counts_once(shop, srv):
    shop.teach()
    urls = [f"http://127.0.0.1:{free_port()}/{number}" for number in range(12)]
    crawl(PageSpider, {"SRV_MODEL": "store:srv-store", "RETRY_ENABLED": True}, start_urls=urls)
    assert "12 of 12 requests failed" in srv("check", status=1).out


def test_a_planned_end_is_no_failure_unless_the_crawl_shrank(healthy, srv):
    for limit, status in (25, 0), (3, 1):
        healthy.crawl(settings={"CLOSESPIDER_ITEMCOUNT": limit, "CONCURRENT_REQUESTS": 1})
        output = srv("check", status=status).out
    assert "next: The crawl shrank" in output


@pytest.mark.parametrize(
    ("render", "field"),
    [
        (lambda number: page(number).replace("class=maker>", "hidden>"), "maker"),
        (lambda number: page(number, name="Loading"), "name"),
        (priced(lambda price: f"${price / 12:.2f}"), "price"),
    ],
)
def test_a_fault_that_spreads_slowly_never_becomes_the_norm(healthy, srv, render, field):
    for last in range(3, 15, 3):
        healthy.crawl(lambda number, last=last: render(number) if number < last else page(number))
    assert f"field {field!r}" in srv("check", status=1).out


def test_a_failed_crawl_with_a_job_folder_is_not_paused(healthy, srv, tmp_path):
    class Banned(PageSpider):
        def make(self, response):
            raise CloseSpider("banned")

    healthy.crawl(spider=Banned, settings={"JOBDIR": str(tmp_path / "job")})
    assert "cut short (banned)" in srv("check", status=1).out


def test_a_crawl_that_left_no_record_fails_the_check(healthy, srv, monkeypatch):
    with pytest.raises(SettingsError):
        healthy.crawl(settings={"SRV_MODEL": "missing", "SRV_STORE": "srv-store"})
    with monkeypatch.context() as later:
        later.setattr("scrapy_srv.health.runs.Worker._is_alive", lambda self: False)
        assert "left no record" in srv("check", status=1).out
    healthy.crawl()
    srv("check")


def test_a_locked_store_holds_up_no_download(healthy, srv, monkeypatch):
    monkeypatch.setattr(recorder, "START_SECONDS", 0)
    other = sqlite3.connect("srv-store/store.sqlite", check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    with monkeypatch.context() as patch:
        patch.setattr("scrapy_srv.store.database.BUSY_SECONDS", 30)

        def unlock():
            other.rollback()

        assert len(healthy.crawl(listeners={signals.response_received: unlock})) == PAGES
    assert "run 2, 30 pages" in srv("check").out


def test_an_async_handler_of_drift_is_awaited(healthy):
    fields = set()

    async def handler(finding):
        await asyncio.sleep(0.05)
        fields.add(finding.field)

    healthy.crawl(swapped, listeners={drift_detected: handler})
    assert fields == {"name", "maker"}


def test_a_field_that_was_never_learned_is_no_alarm(shop, srv):
    shop.teach(fields=lambda number: labels(number) | {"colour": f"Not on page {number}"})
    shop.crawl()
    srv("check")


def test_an_empty_field_past_a_cut_is_no_evidence(healthy, srv):
    def cut(number):
        return page(number).replace("<table>", "<b>" * 2100 + "<table>")

    healthy.crawl(lambda number: cut(number) if number % 6 == 5 else page(number))
    srv("check")
    healthy.crawl(cut)
    assert "30 of 30 pages lack values, and nest too deeply" in (out := srv("check", status=1).out)
    assert "field 'maker'" not in out


def detailed(number):
    return {
        "name": product(number)["name"],
        "in_stock": number % 3 > 0,
        "specs": {"Weight": f"{number + 2} kg", "Height": f"{number * 3 + 40} cm"},
        "story": f"Piece {number} is made by hand in our workshop.\n\nIt takes {number + 5} days.",
    }


def as_html(number, story="story", stock="stock", specs="specs"):
    it = detailed(number)
    rows = "".join(f"<tr><th>{name}</th><td>{text}</td></tr>" for name, text in it["specs"].items())
    paragraphs = "".join(f"<p>{text}</p>" for text in it["story"].split("\n\n"))
    parts = [
        f"<b class={stock}>{'In stock' if it['in_stock'] else 'Sold out'}</b>",
        f"<div class={story}>{paragraphs}</div>",
        f"<table class={specs}>{rows}</table>",
    ]
    body = "".join(parts) if story == "story" else f"<main>{'<hr>'.join(parts[::-1])}</main>"
    return f"<html><title>{it['name']}</title><nav>{MENU}</nav><h1>{it['name']}</h1>{body}</html>"


def as_json(number, keys=("name", "in_stock", "specs", "story")):
    body = dict(zip(keys, detailed(number).values(), strict=True))
    return json.dumps({"product": body} if "name" in keys else {"data": {"item": body}})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (as_html, lambda number: as_html(number, "a1", "b2", "c3")),
        (as_json, lambda number: as_json(number, ("title", "available", "facts", "text"))),
    ],
)
def test_every_form_is_watched_and_repaired(shop, srv, old, new):
    def served(render):
        headers = {"Content-Type": "application/json" if old is as_json else "text/html"}
        return lambda number: Reply(render(number), headers=headers)

    truth = {number: detailed(number) for number in range(PAGES)}
    shop.teach(old, detailed)
    for _ in range(2):
        assert shop.crawl(served(old)) == truth
        srv("check")
    assert shop.crawl(served(new)) != truth
    assert "next: The pages changed" in srv("check", status=1).out
    srv("repair")
    assert shop.crawl(served(new)) == truth
    srv("check")


def test_a_yes_or_no_that_gets_stuck_is_drift(shop, srv):
    shop.teach(as_html, detailed)
    shop.crawl(as_html)
    shop.crawl(lambda number: as_html(number).replace("Sold out", "In stock", number != 3))
    assert "field 'in_stock'" in srv("check", status=1).out
