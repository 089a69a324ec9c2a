"""Each form and source is picked in the page, and pre-fills the next one."""

import json

from scrapy_srv.retraining.promotion import retrain
from tests.crawling import crawl
from tests.servers import Reply
from tests.store.helpers import product

URL = "https://shop.example/lamps/{}"


def lamp(number):
    stock, state = [("Sold out", "Refurbished"), ("In stock", "Brand new")][number % 2]
    return product(
        number,
        f"<p class=stock>{stock}</p><p class=condition>{state}</p>"
        f"<p class=added>Added 0{number} March 2024, 09:30</p>"
        f"<table><tr><th>Colour<td>Tone {number}<tr><th>Size {number}<td>{number}0 cm</table>"
        f"<div class=about><h2>About lamp {number}</h2><p>It is <b>bright</b>.</p></div>",
    )


def state(number):
    offers = [{"seller": f"Shop {number}{n}", "cents": number * 100 + n} for n in (1, 2, 3)]
    details = {"colour": f"Tone {number}", "socket": f"E{number}4"}
    return {"item": {"gtin": f"400{number}77", "offers": offers, "details": details}}


def saved(store, page=1):
    return store.labels.get(page).data["fields"]


def find(person, text):
    person.press("/")
    person.tab.keyboard.type(text)
    person.press("Enter")


def test_times_tables_and_markdown(label_pages, store):
    person = label_pages({URL.format(n): lamp(n) for n in (1, 2)})
    for field, selector in [
        (("added", "datetime"), ".added"),
        (("specs", "pairs"), "td"),
        (("about", "markdown"), ".about h2"),
    ]:
        person.add_field(*field)
        person.click(selector)
    person.press("]", "Enter")
    person.wait_until_taught(1)
    person.confirm()
    assert [saved(store, n) for n in (1, 2)] == [
        {
            "added": f"2024-03-0{n}T09:30:00",
            "specs": {"Colour": f"Tone {n}", f"Size {n}": f"{n}0 cm"},
            "about": f"## About lamp {n}\n\nIt is **bright**.",
        }
        for n in (1, 2)
    ]


def test_yes_or_no_and_choices(label_pages, store):
    person = label_pages({URL.format(n): lamp(n) for n in (1, 2, 3)})
    person.add_field("in_stock", "boolean")
    person.click(".stock")
    assert "Choose Yes or No" in person.toast
    person.press("y")
    person.add_field("condition", "choice")
    person.type("new")
    person.press("Enter")
    person.wait_until_taught(1)
    person.open(2)
    person.press("1")
    person.use(".options button:has-text('No')")
    person.press("2")
    assert person.tab.locator(".options button").all_inner_texts() == ["new"]
    person.type("used")
    person.confirm()
    person.wait_until_taught(2)
    assert saved(store, 2) == {"in_stock": False, "condition": "used"}
    assert (person.values("in_stock"), person.values("condition")) == (["Yes"], ["new"])


def test_script_data_is_searched_and_picked(label_pages, store, monkeypatch):
    monkeypatch.setattr("scrapy_srv.labeling.data_tree.MAX_UNFOLDED", 0)
    script = "<script>window.state = {};</script>"
    person = label_pages({URL.format(n): product(n, script.format(state(n))) for n in (1, 2)})
    person.add_field("gtin")
    person.press("o")
    value = person.saved_page.get_by_text("400177")
    assert not value.is_visible()
    find(person, "gtin")
    assert value.is_visible()
    person.add_field("details", "pairs")
    person.click("summary:text-is('details')")
    person.click("samp:text-is('E14')")
    person.press("Enter")
    person.wait_until_taught(1)
    assert person.values("gtin") == ["400277"]
    assert person.values("details") == ["colour: Tone 2\nsocket: E24"]
    assert person.tab.locator(".mark.suggested").count() == 1


def test_records_are_picked_from_a_json_response(label_pages, store):
    person = label_pages({URL.format(n): json.dumps(state(n)) for n in (1, 2)})
    person.add_field("offers", shape="records", parts=[("by", "text"), ("cents", "number")])
    person.click("samp:text-is('Shop 11')")
    person.click("samp:text-is('101')")
    person.press("a", "Enter")
    person.wait_until_taught(1)
    person.confirm()
    assert [saved(store, page)["offers"] for page in (1, 2)] == [
        [{"by": it["seller"], "cents": it["cents"]} for it in state(page)["item"]["offers"]]
        for page in (1, 2)
    ]


def test_one_click_settles_rival_places(label_pages, store):
    def offer(number, total):
        return product(number, f"<p>Total <span class=total>${total}.50</span></p>")

    example = {"url": URL.format(1), "html": offer(1, 1), "fields": {"cost": 1.5}}
    store.labels.add_example(example, "import")
    person = label_pages({URL.format(n): offer(n, n + 4) for n in (2, 3)})
    person.wait_until_taught(1)
    person.open(2)
    assert sorted(person.tab.locator(".options button").all_inner_texts()) == ["2.5", "6.5"]
    assert person.tab.locator(".mark.rival").count() >= 1
    person.use(".options button:has-text('6.5')")
    person.confirm()
    person.wait_until_taught(2)
    assert (person.values("cost"), person.tab.locator(".options").count()) == (["7.5"], 0)


def test_a_collected_response_keeps_its_time_for_relative_dates(serve, store):
    routes = {f"/{n}": product(n, f"<p class=posted>{n} days ago</p>") for n in (2, 3)}
    site = serve(routes | {"/api": Reply('{"links": ["/2", "/3"]}', "application/json")})
    crawl("srv_collect", start_urls=site.url + "/api", store=str(store.folder))
    pages = {url.removeprefix(site.url): page for page, url in store.pages.urls().items()}
    assert set(pages) == {"/api", "/2", "/3"}
    assert store.pages.parsed(1).time is not None
    store.db.rows("UPDATE pages SET time = '2024-03-10T12:00:00+00:00'")
    store.labels.save(pages["/2"], {"fields": {"posted": "2024-03-08"}}, "person")
    result = retrain(store).model.extract(store.pages.parsed(pages["/3"]))
    assert result.item == {"posted": "2024-03-07"}
