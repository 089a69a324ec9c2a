"""A person who changes their mind, or who works in two tabs."""

import pytest

import scrapy_srv
from scrapy_srv.store import Origin
from tests.store.helpers import example, label, product

LAMPS = {f"https://shop.example/lamps/{n}": product(n) for n in range(1, 5)}


def labels(store):
    return [example["fields"] for example in store.labels.examples()]


def crawled(person, store, html):
    """What the model gives once the person has put it to use."""
    person.press("m")
    assert "is ready" in person.tab.inner_text("#confirm-title")
    person.use("#confirm-dialog [data-close]")
    return store.versions.load().extract(html, "https://shop.example/lamps/9")


@pytest.fixture
def person(label_pages):
    """With a name and a price picked on the first page, and not yet saved."""
    person = label_pages(LAMPS)
    for name, selector in [("name", "h1"), ("price", ".price")]:
        person.add_field(name)
        person.click(selector)
    return person


def test_two_tabs_lose_nothing_to_a_save_or_an_undo(person, store):
    other = person.in_another_tab()
    other.click(".code")
    other.press("Enter")
    person.confirm()
    assert "LP-0001" in person.tab.inner_text("#conflict")
    assert labels(store) == [{"name": "LP-0001"}]
    person.tab.check("#conflict input >> nth=0")
    person.submit()
    assert labels(store) == [{"name": "LP-0001", "price": "$1.50"}]
    other.press("z")
    assert "saved elsewhere" in other.toast
    assert labels(store) == [{"name": "LP-0001", "price": "$1.50"}]
    person.press("z")
    assert labels(store) == [{"name": "LP-0001"}]


def test_unsaved_work_follows_fields_that_another_tab_changed(person, store):
    other = person.in_another_tab()
    other.change_field(2, name="cost", form="number")
    person.confirm()
    assert labels(store) == [{"name": "Lamp 1", "cost": 1.5}]


def test_undo_goes_back_through_a_delete_a_rename_and_a_save(person, store):
    person.press("Enter")
    person.change_field(1, name="title")
    person.press("2", "d")
    person.submit()
    for expected in [{"title": "Lamp 1"}, {"title": "Lamp 1", "price": "$1.50"}]:
        assert labels(store) == [expected]
        person.press("z")
    assert labels(store) == [{"name": "Lamp 1", "price": "$1.50"}]
    person.press("z")
    assert (labels(store), person.values("price")) == ([], ["$1.50"])


def test_a_double_click_or_a_second_enter_saves_no_unseen_page(label_pages, store):
    store.labels.add_example(example(9), Origin.IMPORT)
    person = label_pages(LAMPS)
    person.wait_until_taught(1)
    person.press("s")
    person.press("x")
    person.tab.dblclick("#save", delay=150)
    person.settle()
    assert len(labels(store)) == 2
    person.press("x")
    for _ in range(2):
        person.tab.keyboard.press("Enter")
    person.settle()
    assert len(labels(store)) == 3


def test_changed_fields_reach_the_crawl(person, store):
    person.press("Enter")
    assert crawled(person, store, product(9)).item == {"name": "Lamp 9", "price": "$9.50"}
    person.change_field(2, name="cost", form="number")
    person.press("1", "d")
    person.submit()
    assert labels(store) == [{"cost": 1.5}]
    assert crawled(person, store, product(9)).item == {"cost": 9.5}


def test_a_base_models_fields_are_changed_like_any(label_pages, store, tmp_path):
    scrapy_srv.train([example(9, code="LP-0009")]).save(tmp_path / "base")
    store.db.set_setting("base", str(tmp_path / "base"))
    person = label_pages(LAMPS)
    person.change_field(1, name="title")
    person.change_field(2, form="text")
    person.press("3", "d")
    person.submit()
    person.confirm()
    assert crawled(person, store, product(8)).item == {"title": "Lamp 8", "price": "$8.50"}


def test_using_the_model_saves_edits_first_and_names_weak_fields(person, store):
    person.add_field("colour")
    person.press("m")
    assert "Save your edits" in person.tab.inner_text("#confirm-title")
    person.submit()
    person.tab.wait_for_selector("#weak:has-text('Weak: colour.')")
    assert set(store.versions.load().fields) == {"name", "price"}


def test_a_page_is_unlabelled_and_that_is_undone(label_pages, store):
    label(store, 1)
    person = label_pages(LAMPS)
    person.use("#unlabel")
    assert (labels(store), store.pages.get(1).state) == ([], "queued")
    person.press("z")
    assert labels(store) == [example(1)["fields"]]


def test_the_items_own_url_is_no_name_for_a_field(label_pages, store):
    person = label_pages(LAMPS)
    person.add_field("url", "url")
    assert "page's address" in person.tab.inner_text("#field-note")
    person.name_field("link", "url")
    assert list(store.fields.all()) == ["link"]


def reviewed(number):
    rows = (
        f"<div class=review><b>user{number}{n}</b> <i>{n} stars</i> <p>Text {number}{n}</p></div>"
        for n in (1, 2, 3)
    )
    return product(number, "".join(rows))


def test_a_records_parts_are_renamed_removed_and_added(label_pages, store):
    person = label_pages({f"https://shop.example/lamps/{n}": reviewed(n) for n in (1, 2)})
    person.add_field("reviews", shape="records", parts=[("by", "text"), ("text", "text")])
    person.click(".review b")
    person.click(".review p")
    person.press("a", "Enter")
    person.wait_until_taught(1)
    person.press("1", "r")
    person.tab.fill("[name=partName] >> nth=0", "author")
    person.tab.click("[aria-label='Remove the part'] >> nth=1")
    person.tab.click("#add-part")
    person.tab.keyboard.type("stars")
    person.tab.select_option("[name=partForm] >> nth=1", "number")
    person.submit()
    person.use(".cell:has-text('stars') >> nth=0")
    person.click(".review i")
    person.press("a")
    person.confirm()
    expected = [{"author": f"user9{n}", "stars": n} for n in (1, 2, 3)]
    assert crawled(person, store, reviewed(9)).item == {"reviews": expected}


def test_a_retrain_leaves_the_selected_entry_selected(label_pages, store):
    def teach(number):
        fields = {"authors": [f"user{number}{n}" for n in (1, 2, 3)]}
        page = {"url": f"https://shop.example/{number}", "html": reviewed(number)}
        store.labels.add_example(page | {"fields": fields}, Origin.IMPORT)

    person = label_pages({"https://shop.example/1": reviewed(1)})
    teach(8)
    person.wait_until_taught(1)
    person.use(".cell >> nth=1")
    teach(9)
    person.wait_until_taught(2)
    assert person.tab.inner_text(".cell.current") == "user12"


def test_widening_touches_no_other_record(label_pages):
    person = label_pages({"https://shop.example/1": reviewed(1)})
    person.add_field("authors", shape="many")
    person.click(".review:last-child b")
    person.press("a", "]")
    assert person.values("authors") == ["user11", "user12", "user13"]
    person.use(".cell >> nth=1")
    person.click(".review:nth-of-type(2) b")
    person.press("]", "]")
    assert person.values("authors") == ["user11", "user12 2 stars Text 12", "user13"]
    assert "another entry" in person.toast


def test_a_dropped_picture_and_a_new_lead_carry_on(label_pages, store, website):
    first, *others = [product for product in website.products if len(product.photos) == 3][:3]
    person = label_pages(
        {website.url + it.path: website.html(it.path) for it in (first, others[0])}
    )
    person.press("p")
    person.use(f".tile[title$='{first.photos[2]}'] .face")
    person.use(f".tile[title$='{first.photos[1]}'] .star")
    person.confirm()
    person.wait_until_taught(1)
    kept = person.tab.locator(".tile.kept").evaluate_all("all => all.map(tile => tile.title)")
    assert kept == [website.url + others[0].photos[n] for n in (1, 0)]
    crawled(person, store, "")
    page = website.example(others[1])
    assert store.versions.load().extract(page["html"], page["url"]).images == page["images"][1::-1]
