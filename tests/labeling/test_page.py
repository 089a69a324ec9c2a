import scrapy_srv
from example_project.website.server import draw
from scrapy_srv.model.model import Model
from scrapy_srv.page import Page
from scrapy_srv.store import Origin
from tests.servers import Reply, redirect, wait_until
from tests.store.helpers import example, product

LAMPS = {f"https://shop.example/lamps/{n}": product(n) for n in range(1, 7)}


def saved(store, page=1):
    return store.labels.get(page).data


def test_a_first_click_asks_for_the_field_and_sets_it(label_pages, store):
    person = label_pages(LAMPS)
    person.click(".price")
    person.name_field("price", "number")
    assert person.values("price") == ["1.5"]
    person.press("Enter")
    assert saved(store) == {
        "fields": {"price": 1.5},
        "positions": {"price": "/html/body/div/dl/dd[1]"},
    }
    assert store.labels.get(1).origin == Origin.PERSON


def test_positions_are_right_where_a_browser_repairs_markup_otherwise(label_pages, store):
    html = (
        "<html><body><table><b>stray</b><form><tr><td>same</td><td class=it>same</td></tr></form>"
        "</table><picture><source srcset=a.jpg><p><fb:like><i class=odd>odd</i></fb:like></picture>"
        "</body></html><p class=late>late</p>"
    )
    person = label_pages({"https://shop.example/1": html})
    for name in ("it", "odd", "late"):
        person.add_field(name)
        person.click(f".{name}")
    person.press("Enter")
    page, positions = Page.of(html), saved(store)["positions"]
    assert saved(store)["fields"] == {"it": "same", "odd": "odd", "late": "late"}
    assert [page.element_at(positions[name]).get("class") for name in positions] == list(positions)


def test_selected_text_and_single_lines_come_as_the_page_spells_them(label_pages, store):
    html = (
        "<html><body><p class=by style='text-transform: uppercase'>Made by Lumen Works in 2020</p>"
        "<p class=lines><b>ISBN:</b> 0-19-852663-6<br><b>Pages:</b> 200</p>"
        "<a href='../maker'>More</a>"
    )
    person = label_pages({"https://shop.example/lamps/1": html})
    person.add_field("maker")
    person.select(".by", "Lumen Works")
    person.add_field("isbn")
    person.click(".lines")
    person.press("]")
    assert person.values("isbn") == ["ISBN: 0-19-852663-6 Pages: 200"]
    person.press("[")
    person.add_field("link", "url")
    person.click("a")
    person.press("Enter")
    assert saved(store)["fields"] == {
        "maker": "Lumen Works",
        "isbn": "0-19-852663-6",
        "link": "https://shop.example/maker",
    }


def test_the_keyboard_alone_is_enough(label_pages, store):
    pictures = "<img src='/a.jpg' width=600 height=400><img src='/b.jpg' width=600 height=400>"
    person = label_pages({"https://shop.example/1": product(1, pictures)})
    keyboard = person.tab.keyboard
    for name in ("code", "series", "isbn", "note"):
        person.press("n")
        keyboard.type(name)
        person.press("Enter")
    for number, text, key in [("1", "lp-", "Enter"), ("2", "lp", "Shift+Enter")]:
        person.press(number, "/")
        keyboard.type(text)
        person.press(key)
    person.press("x", "e")
    keyboard.type("Typed")
    person.press("Enter", "p", "ArrowRight", "l")
    lead = person.tab.get_attribute(".tile.current", "title")
    person.press("ArrowLeft")
    if person.tab.locator(".tile.current.kept").count():
        person.press(" ")
    person.confirm()
    assert saved(store)["fields"] == {
        "code": "LP-0001",
        "series": "LP",
        "isbn": None,
        "note": "Typed",
    }
    assert (saved(store)["images"], saved(store)["lead_image"]) == ([lead], lead)


def test_undo_takes_back_edits_then_saves_and_skips(label_pages, store):
    person = label_pages(LAMPS)
    person.add_field("name")
    person.click("h1")
    person.press("1")
    person.click(".code")
    person.press("z")
    assert person.values("name") == ["Lamp 1"]
    person.press("Enter", "s")
    assert [(t.labelled, t.skipped) for t in store.pages.templates()] == [(1, 1)]
    person.press("Control+z", "z")
    assert [(t.labelled, t.skipped) for t in store.pages.templates()] == [(0, 0)]
    assert (person.url, person.values("name")) == ("https://shop.example/lamps/1", ["Lamp 1"])


def test_unsaved_work_survives_a_look_at_another_page_and_a_failed_save(label_pages, store):
    person = label_pages(LAMPS)
    person.add_field("name")
    person.click("h1")
    for number in (2, 1):
        person.open(number)
    store.db.rows("PRAGMA query_only = ON")
    person.press("Enter")
    assert "Cannot use the store" in person.tab.inner_text("#toast")
    store.db.rows("PRAGMA query_only = OFF")
    person.press("Enter")
    assert saved(store)["fields"] == {"name": "Lamp 1"}


def test_a_click_that_holds_no_number_says_so(label_pages):
    person = label_pages(LAMPS)
    person.add_field("price", "number")
    person.click("dt")
    assert person.tab.inner_text("#toast") == "There is no number in 'Price'."
    person.confirm()
    assert "Nothing is labelled" in person.tab.inner_text("#toast")


def test_the_page_says_when_more_labels_have_stopped_helping(label_pages, store):
    store.labels.add_example(example(1), Origin.IMPORT)
    person = label_pages(LAMPS)
    assert person.values("price") == ["1.5"]
    person.press("s")
    for taught in (1, 2, 3):
        assert "stopped helping" not in person.tab.inner_text("#advice")
        person.wait_until_taught(taught)
        person.confirm()
    assert "stopped helping" in person.tab.inner_text("#advice")
    assert all(e["fields"] == example(int(e["url"][-1]))["fields"] for e in store.labels.examples())


def test_a_model_that_was_trained_elsewhere_pre_fills_the_first_page(label_pages, store):
    model = scrapy_srv.train([example(9)])
    store.versions.promote(store.versions.add(model, reason="test"), reason="test")
    person = label_pages(LAMPS)
    person.change_field(2, name="cost")
    person.press("1", "d")
    person.submit()
    person.confirm()
    assert saved(store)["fields"] == {"cost": 1.5}


def recipe(number):
    steps = "".join(
        f"<p>Step {n} of dish {number}: stir <style>p {{ top: 0 }}</style>it well.</p>"
        for n in range(1, number + 3)
    )
    return f"<html><body><h1>Dish {number}</h1><div class=steps><h2>Method</h2>{steps}</div><p>End"


def test_a_text_of_several_paragraphs_is_picked_whole_and_without_styles(label_pages):
    person = label_pages({f"https://food.example/{n}": recipe(n) for n in (1, 2)})
    steps = [f"Step {n} of dish 1: stir it well." for n in (1, 2, 3)]
    person.add_field("steps")
    person.click(".steps p")
    person.tab.keyboard.down("Shift")
    person.click(".steps p:nth-of-type(2)")
    person.tab.keyboard.up("Shift")
    assert person.values("steps") == ["\n\n".join(steps[:2])]
    person.press("[", "a")
    assert person.values("steps") == ["\n\n".join(steps)]
    assert "top" not in person.saved_page.locator(".steps").text_content()
    person.press("Enter")
    person.wait_until_taught(1)
    assert person.values("steps")[0].split() == Page.of(recipe(2)).flow.text.split()[3:-1]


def test_a_newer_model_fills_only_what_the_person_left_alone(label_pages, store):
    store.fields.adopt(scrapy_srv.train([example(9)]).fields)
    person = label_pages(LAMPS)
    person.click(".code")
    store.labels.add_example(example(9), Origin.IMPORT)
    person.wait_until_taught(1)
    assert (person.values("name"), person.values("price")) == (["LP-0001"], ["1.5"])


def test_an_unsure_guess_is_offered_and_is_not_saved_as_an_absence(label_pages, store, monkeypatch):
    store.labels.add_example(example(9), Origin.IMPORT)
    monkeypatch.setitem(Model.extract.__kwdefaults__, "min_confidence", 1.1)
    person = label_pages(LAMPS)
    person.wait_until_taught(1)
    person.open(1)
    person.press("1", "g")
    assert "Perhaps: 1.5" in person.tab.inner_text("[data-field=price]")
    person.confirm()
    assert saved(store, 2)["fields"] == {"name": "Lamp 1"}


def test_every_button_fits_a_narrow_window(label_pages):
    person = label_pages(LAMPS)
    assert person.tab.evaluate(
        """[...document.querySelectorAll("button")].every((button) =>
            button.getBoundingClientRect().right <= innerWidth &&
            button.scrollWidth <= button.clientWidth)"""
    )


def test_styles_and_images_come_from_another_server_once_allowed(label_pages, serve):
    picture = Reply(draw("lamp-600x400"), "image/jpeg")
    unnamed = serve({"/c.jpg": picture})
    cdn = serve(
        {
            "/css/site.css": Reply("@import 'more.css'; h1 { background: url(b.jpg) }", "text/css"),
            "/css/more.css": Reply("h1 { color: rgb(1, 2, 3) }", "text/css"),
            "/css/b.jpg": picture,
            "/a.jpg": picture,
            "/moved.jpg": redirect(unnamed.url + "/c.jpg"),
        }
    )
    extra = (
        f"<link rel=stylesheet href={cdn.url}/css/site.css>"
        f"<img data-src={cdn.url}/a.jpg width=300 height=200><img src={cdn.url}/moved.jpg>"
    )
    person = label_pages({serve({}).url + "/lamp": product(1, extra)})
    person.press("p")
    assert cdn.requests == []
    person.press("i")
    person.tab.wait_for_selector(".tile[title$='a.jpg'] canvas.loaded")
    person.tab.wait_for_function(
        "() => frames[0].document.readyState == 'complete' && frames[0].document.images[0].complete"
    )
    assert (
        person.saved_page.locator("h1").evaluate("e => getComputedStyle(e).color") == "rgb(1, 2, 3)"
    )
    assert person.saved_page.locator("img").first.evaluate("e => e.naturalWidth") == 600
    wait_until(lambda: set(cdn.requests) == set(cdn.routes), seconds=10)
    assert unnamed.requests == []
