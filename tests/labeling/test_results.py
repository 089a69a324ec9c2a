import csv
import json

import pytest

from scrapy_srv.labeling.prefill import choose_builtin
from tests.labeling.driving import Labeller, label_command
from tests.store.helpers import label, product


def download(person, kind):
    with person.tab.expect_download() as started:
        person.tab.click(f"[data-download={kind}]")
    with started.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file) if kind == "csv" else map(json.loads, file))


def test_from_a_url_to_a_right_csv(website, tab, tmp_path):
    products = {website.url + product.path: product for product in website.products}
    with label_command(tmp_path, first := next(iter(products))) as address:
        person = Labeller(tab, address)
        tab.wait_for_selector("[data-field=price] .value", timeout=90_000)
        assert (person.url, person.values("name")) == (first, [products[first].name])
        tab.wait_for_selector("#collect-more:enabled", timeout=90_000)
        person.press("t")
        person.use(f"tr:has([title='{first}']) [data-column=price] button")
        assert tab.get_attribute(".field.active", "data-field") == "price"
        person.add_field("maker")
        person.click("tr:nth-child(2) td")
        person.confirm()
        rows = download(person, "csv")
    assert {row["url"]: (row["name"], float(row["price"]), row["maker"]) for row in rows} == {
        url: (it.name, it.price, it.maker) for url, it in products.items()
    }


def test_the_table_puts_doubts_first_and_labels_before_the_model(label_pages, store):
    label(store, 1, 2)
    pages = {f"https://shop.example/lamps/{n}": product(n) for n in (3, 4, 5)}
    pages["https://shop.example/lamps/4"] = product(4).replace("$4.50", "")
    pages["https://shop.example/lamps/5"] = product(5).replace("Lamp 5", "=Lämp 5")
    person = label_pages(pages | {"https://shop.example/about": "<p>About us"})
    person.press("t")
    person.tab.wait_for_selector("#results-count:text-is('5 pages')")
    names = person.tab.locator("[data-column=name] span")
    person.use("th:has-text('price')")
    assert names.all_inner_texts()[0] == "Lamp 4"
    person.use("th:has-text('price')")
    assert names.all_inner_texts()[::4] == ["Lamp 1", "Lamp 4"]

    person.use("tr:has-text('Lamp 4') [data-column=price] button")
    person.type("4.25")
    person.confirm()
    assert [(it["name"], it["price"]) for it in download(person, "jsonl")][2:] == [
        ("Lamp 3", 3.5),
        ("Lamp 4", 4.25),
        ("=Lämp 5", 5.5),
    ]
    assert download(person, "csv")[-1]["name"] == "'=Lämp 5"


def test_the_first_few_of_a_list_stand_for_all_in_the_download(label_pages):
    tags = ["brass", "steel", "oak", "linen", "glass", "cork", "wool"]
    entries = "".join(f"<li>{tag}" for tag in tags)
    person = label_pages({"https://shop.example/1": product(1, f"<ul>{entries}</ul>")})
    person.add_field("tags", shape="many")
    for number in (1, 2):
        person.click(f"li:nth-child({number})")
    person.press("Enter", "t")
    assert [item["tags"] for item in download(person, "jsonl")] == [tags]


@pytest.mark.parametrize("given", ["/", "/login"])
@pytest.mark.parametrize(("entries", "field"), [("products", "price"), ("articles", "title")])
def test_the_built_in_model_is_chosen_by_its_answers(store, website, given, entries, field):
    for path in [given, *(entry.path for entry in getattr(website, entries)[:3])]:
        store.pages.queue(website.url + path, website.html(path), reason="collected")
    assert choose_builtin(store, 1) != 1
    assert field in store.fields.all()
    assert not {"kind", "products"} & store.fields.all().keys()


def test_options_for_collecting_need_a_good_url(srv, tmp_path):
    assert "not a URL" in srv("label", "shop.example", status=1).err
    assert "need a URL" in srv("label", "--allow", "x", status=2).err
    assert not (tmp_path / "srv-store").exists()
