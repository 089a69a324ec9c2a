import json
import logging
import re
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from uuid import uuid4

import pytest
from itemloaders.processors import Join, MapCompose, TakeFirst
from scrapy import Field, Item, Spider
from scrapy.loader import ItemLoader

from scrapy_srv.errors import SettingsError
from tests.crawling import PageSpider, crawl
from tests.servers import Reply
from tests.shop import listing, page, parse, product, renamed, without_meta


def learning(caplog):
    return [it.getMessage() for it in caplog.records if it.getMessage().startswith("From ")]


def test_a_broken_selector_is_healed_and_everything_says_so(shop, srv, caplog, tmp_path):
    caplog.set_level(logging.INFO, "scrapy_srv")
    healthy = shop.crawl(page, parse)
    assert "learned name" in learning(caplog)[0]
    assert shop.crawl(page, parse).stats_under("srv/items/") == {}
    srv("check")

    for _ in range(2):  # The second night is no better, since nothing is learned from the first.
        broken = shop.crawl(renamed, parse)
        assert without_meta(broken) == without_meta(healthy)
        assert broken.stats["srv/fields/code/healed"] == 12
        output = srv("check", "--report", "health.html", status=1).out
    assert len(learning(caplog)) == 1
    assert {*broken.by_url[f"{shop.server.url}/4"]["srv_meta"]["healed"]} == {"name", "maker"}
    assert "Healed: the spider gave no 'maker'" in caplog.text
    assert "for its author to mend" in srv("repair", status=1).out

    fixes = dict(re.findall(r"field '(\w+)'.*\n +fix: (.*)  # right on .*100%", output))
    assert fixes.keys() == {"name", "maker", "code"}
    assert "Selectors broke" in (report := (tmp_path / "health.html").read_text())
    assert report.count("<pre>response.") == 3

    def mended(response):
        return [
            {"url": response.url} | {n: eval(it, {"response": response}) for n, it in fixes.items()}
        ]

    assert shop.crawl(renamed, mended).by_url == healthy.by_url
    srv("check")


def test_pages_never_seen_are_healed_and_rightly_empty_fields_stay_empty(shop):
    shop.crawl(page, parse)
    assert shop.crawl(page, parse, numbers=range(20, 36)).stats["srv/drift/alarms"] == 0
    done = shop.crawl(renamed, parse, numbers=range(40, 56))
    for number in range(40, 56):
        item = done.by_url[f"{shop.server.url}/{number}"]
        assert all(item[name] == product(number)[name] for name in ("name", "maker", "code"))


class Product(Item):
    url, name, price, text, tags, added, day, manual, maker, code, seen, id = (
        Field() for _ in range(12)
    )
    srv_meta = Field()


class Loader(ItemLoader):
    default_output_processor = TakeFirst()
    name_out = list
    price_in = MapCompose(lambda text: Decimal(re.sub(r"[^\d.]", "", text)))
    tags_out = Join(" | ")
    added_in = MapCompose(lambda text: datetime.strptime(text, "%d %B %Y").date())
    day_in = MapCompose(lambda text: datetime.strptime(text, "%d %B %Y").strftime("%m/%d/%Y"))
    maker_in = MapCompose(str.upper)


def load(response):
    loader = Loader(
        Product(url=response.url, seen=datetime.now(), id=uuid4().hex), response=response
    )
    for name in "name", "price", "added", "maker":
        loader.add_css(name, f".{name}::text")
    loader.add_css("text", ".price::text")
    loader.add_css("day", ".added::text")
    loader.add_css("tags", ".tags li::text")
    loader.add_css("manual", ".manual::attr(href)")
    loader.add_value("code", response.css(".code::text").get("n/a"))
    return [loader.load_item()]


def test_values_come_in_the_spiders_own_type_and_spelling(shop, caplog):
    def spelled(done):
        return [
            {n: repr(it[n]) for n in it if n not in ("seen", "id")} for it in without_meta(done)
        ]

    caplog.set_level(logging.INFO, "scrapy_srv")
    healthy = shop.crawl(page, load)
    unlearned = learning(caplog)[0].partition("Not learned: ")[2]
    assert set(re.findall(r"(\w+) \(", unlearned)) == {"url", "seen", "id"}
    assert spelled(shop.crawl(renamed, load)) == spelled(healthy)


def test_a_wrong_value_raises_an_alarm_and_stays(shop, srv):
    def swapped(number):
        return page(number).replace("class=maker", "class=x").replace("class=added", "class=maker")

    shop.crawl(page, parse)
    for numbers in range(16), range(20, 36):
        done = shop.crawl(swapped, parse, numbers=numbers)
        assert all(item["maker"].endswith(("2024", "2025")) for item in done.items)
        assert done.stats_under("srv/drift/") == {"alarms": 1, "wrong": 1}
        assert "td.x::text" in srv("check", status=1).out
    srv("check", "--accept")
    assert shop.crawl(swapped, parse).stats["srv/drift/alarms"] == 0


def test_values_that_really_change_are_no_alarm(shop):
    shop.crawl(page, parse)
    done = shop.crawl(lambda number: page(number, maker="New Owner", code=None), parse)
    assert "srv/items/healed" not in done.stats
    assert "srv/fields/maker/drifted" not in done.stats


@dataclass(frozen=True)
class Offer:
    url: str
    aisle: str
    name: str
    price: float
    currency: str = "USD"


def offers(response):
    for card in response.css(".card"):
        price = card.css(".price::text").re_first(r"[\d.]+")
        names = response.css(".aisle::text").get(), card.css(".name::text").get()
        yield Offer(response.url, *names, price and float(price))


@pytest.mark.parametrize("broken", ["class=price", "class=aisle", "class=card"])
def test_several_items_a_page(shop, srv, broken):
    healthy = shop.crawl(listing, offers, numbers=range(6))
    done = shop.crawl(lambda it: listing(it).replace(broken, "class=x"), offers, numbers=range(6))
    assert set(done.items) == set(healthy.items)
    assert "100%" in srv("check", status=1).out


def fragile(response):
    return [{"url": response.url, "name": response.css(".name::text").get().strip()}]


def test_a_callback_that_raises_has_its_item_rebuilt(shop, srv):
    healthy = shop.crawl(page, fragile)
    done = shop.crawl(renamed, fragile)
    assert without_meta(done) == without_meta(healthy)
    assert done.stats["spider_exceptions/AttributeError"] == done.stats["srv/items/rebuilt"] == 16
    srv("check", status=1)


def test_a_callback_that_raises_and_is_no_generator_gets_its_fix(shop, srv):
    class Returning(PageSpider):
        def parse(self, response):
            return self.make(response)

    shop.crawl(page, fragile, spider=Returning)
    assert shop.crawl(renamed, fragile, spider=Returning).items == []
    assert "fix: response.css('h1.new-name::text').get()" in srv("check", status=1).out


def test_items_that_the_spider_leaves_out_are_not_made(shop):
    def choosy(response):
        return [item for item in parse(response) if item["code"]]

    shop.crawl(page, choosy)
    done = shop.crawl(page, choosy, numbers=range(20, 36))
    assert (len(done.items), done.stats["srv/drift/alarms"]) == (12, 0)


def test_healing_can_be_off(shop, srv):
    shop.crawl(page, parse)
    assert not any(it["name"] for it in shop.crawl(renamed, parse, {"SRV_HEAL": False}).items)
    assert "fix: " in srv("check", status=1).out


def test_block_pages_are_not_healed(shop, srv):
    shop.crawl(page, parse)
    done = shop.crawl(lambda _: "<title>Just a moment</title><h1>Access denied</h1>", parse)
    assert not any(item["name"] for item in done.items)
    assert "next: Blocked" in srv("check", status=1).out


def test_a_callback_that_is_no_longer_reached_fails_the_check(shop, srv):
    class Following(Spider):
        name = "following"

        def parse(self, response):
            yield from response.follow_all(css="a.more", callback=self.parse_product)

        def parse_product(self, response):
            return parse(response)

    links = "".join(f"<a class=more href=/{number}>More</a>" for number in range(16))
    shop.server.routes.update({f"/{number}": page(number) for number in range(16)})
    for index, status in (links, 0), (links.replace("more", "other"), 1):
        shop.server.routes["/"] = index
        crawl(
            Following, {"SRV_LEARN": True, "SRV_STORE": "srv-store"}, start_urls=[shop.server.url]
        )
        output = srv("check", status=status).out
    assert "only 0 pages gave values, against 16 before" in output


def test_learning_needs_a_store():
    with pytest.raises(SettingsError, match="SRV_STORE"):
        crawl(PageSpider, {"SRV_LEARN": True})


def test_json_with_a_yes_or_no_and_a_table(shop, srv):
    def body(number, root="product"):
        it = product(number)
        specs = {"Maker": it["maker"], "Weight": f"{number + 2} kg"}
        own = {"name": it["name"], "sold": number % 3 == 0, "specs": specs, "tags": it["tags"]}
        return Reply(json.dumps({root: own}), "application/json")

    def parse_json(response):
        own = response.json().get("product", {})
        return [
            {"url": response.url} | {it: own.get(it) for it in ("name", "sold", "specs", "tags")}
        ]

    healthy = shop.crawl(body, parse_json).by_url
    done = shop.crawl(lambda number: body(number, "item"), parse_json)
    for url, item in done.by_url.items():
        assert (item["name"], item["tags"]) == (healthy[url]["name"], healthy[url]["tags"])
        assert all(item[name] in (None, healthy[url][name]) for name in ("sold", "specs"))
    assert "fix: response.jmespath('item.name').get()" in srv("check", status=1).out


def test_an_old_price_that_is_still_shown_is_not_healed_with(shop):
    def risen(number):
        old = product(number)["price"]
        history = f"<p>{'Free returns. ' * 9}Some weeks ago: <i>${old:,.2f}</i></p></main>"
        return (
            page(number)
            .replace(f"class=price>\n  ${old:,.2f}", f"><u>${old + 5:,.2f}</u>")
            .replace("</main>", history)
        )

    def parse_price(response):
        return [parse(response)[0] | {"price": response.css(".price::text").re_first(r"\S+")}]

    healthy = shop.crawl(page, parse_price).by_url
    done = shop.crawl(risen, parse_price)
    assert all(item["price"] != healthy[url]["price"] for url, item in done.by_url.items())
    assert done.stats["srv/fields/price/drifted"] == 1


def test_a_long_crawl_is_counted_whole_and_a_late_break_is_healed(shop, srv):
    shop.crawl(page, parse, numbers=range(260))
    assert "260 pages" in srv("check").out
    done = shop.crawl(lambda it: renamed(it) if it == 130 else page(it), parse, numbers=range(260))
    assert done.by_url[f"{shop.server.url}/130"]["name"] == product(130)["name"]
    srv("check", status=1)
