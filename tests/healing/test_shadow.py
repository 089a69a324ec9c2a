import logging

import pytest

from scrapy_srv import train
from scrapy_srv.errors import SettingsError
from tests.crawling import PageSpider, crawl
from tests.shop import listing, page, product


def shadow(path, render, labels):
    train({"html": render(number), "fields": labels(number)} for number in range(3)).save(path)
    return {"SRV_LEARN": False, "SRV_SHADOW": path}


def test_differences_are_reported_and_no_item_is_touched(shop, srv, tmp_path, caplog):
    def parse(response):
        price, code = (response.css(f".{name}::text").get() for name in ("price", "code"))
        is_odd = response.url.endswith("/5")
        return [
            {
                "url": response.url,
                "price": "$1" if is_odd else price,
                "code": None if is_odd else code,
            }
        ]

    def labels(number):
        return {name: product(number)[name] for name in ("price", "code", "maker")}

    caplog.set_level(logging.INFO, "scrapy_srv")
    done = shop.crawl(page, parse, shadow(tmp_path / "model", page, labels))
    odd = f"{shop.server.url}/5"
    assert done.by_url[odd] == {"url": odd, "price": "$1", "code": None}
    counts = {"price/same": 15, "price/different": 1, "code/same": 15, "code/model_only": 1}
    assert done.stats_under("srv/shadow/") == counts
    assert f"{odd}, field 'price': the spider gives '$1'" in caplog.text
    assert f"differ on 1 of 16 pages. See {odd}" in srv("check", "--report", "health.html").out
    assert f"<td>$1<td>{product(5)['price']}" in (tmp_path / "health.html").read_text()


def test_records_are_compared_with_separate_items(shop, tmp_path):
    def parse(response):
        return [{"name": name} for name in response.css(".name::text").getall()[1:]]

    def labels(number):
        own = map(product, range(5 * number, 5 * number + 5))
        return {"offers": [{"name": it["name"], "price": it["price"]} for it in own]}

    done = shop.crawl(listing, parse, shadow(tmp_path / "model", listing, labels), range(6))
    assert done.stats_under("srv/shadow/") == {"name/same": 24}


def test_a_missing_model_stops_the_crawl():
    with pytest.raises(SettingsError, match="SRV_SHADOW"):
        crawl(PageSpider, {"SRV_SHADOW": "no-such-model"})
