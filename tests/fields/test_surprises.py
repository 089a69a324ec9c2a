"""Pages that differ from the taught ones in ordinary ways. No value beats a wrong one."""

import json
import random

import pytest

import scrapy_srv
from tests.fields.sites import PLANTS, URL, framed, item, plant_page, redesigned_plant_page, teach

PRICES = [
    ("<s>£6.00</s> £4.80", 4.8),
    ('<span class="was-price">£6.00</span> <span>£4.80</span>', 4.8),
    ('<span style="text-decoration:line-through">£6.00</span> <span>£4.80</span>', 4.8),
    ("Was £6.00 Now £4.80", 4.8),
    ("£4.80 (RRP £6.00)", 4.8),
    ("Save 20% £4.80", 4.8),
    ("3 packets for £4.80", 4.8),
    ("<span hidden>£0.00</span>£4.80", 4.8),
    ("<span>£4.80</span><span>12 reviews</span>", 4.8),
    ("Back in 3 weeks", None),
    ("Ring 020 7946 0018 for a quote", None),
]


def priced(page, plant):
    return page(plant), plant | {"price": float(plant["price"][1:])}


@pytest.fixture(scope="module")
def site_model():
    return teach(*(priced(plant_page, plant) for plant in PLANTS[:5]))


@pytest.fixture(scope="module")
def any_site_model():
    pages = (
        priced((plant_page, redesigned_plant_page)[n % 2], p) for n, p in enumerate(PLANTS * 2)
    )
    return scrapy_srv.train(
        {"url": f"https://s{n}.example/", "html": html, "fields": fields}
        for n, (html, fields) in enumerate(pages)
    )


@pytest.mark.parametrize(("shown", "price"), PRICES)
def test_the_price_to_pay_on_a_taught_site(site_model, shown, price):
    assert item(site_model, plant_page(PLANTS[6] | {"price": shown}))["price"] == price


@pytest.mark.parametrize(("shown", "price"), PRICES)
def test_never_another_price_after_a_redesign(site_model, shown, price):
    page = redesigned_plant_page(PLANTS[6] | {"price": shown})
    assert item(site_model, page)["price"] in (price, None)


@pytest.mark.parametrize(("shown", "price"), PRICES)
@pytest.mark.parametrize("builtin", [False, True])
def test_never_another_price_on_an_unseen_site(any_site_model, builtin, shown, price):
    model = scrapy_srv.load("builtin:product") if builtin else any_site_model
    page = redesigned_plant_page(PLANTS[6] | {"price": shown})
    assert model.extract(page, "https://new.example/").item["price"] in (price, None)


def test_hidden_text_is_read_only_where_it_was_taught():
    page = "<h1>{}<span style='display: none'> {}</span></h1>"
    model = teach((page.format("Basil", "PB-7"), {"name": "Basil", "code": "PB-7"}))
    assert item(model, page.format("Dill", "DL-2")) == {"name": "Dill", "code": "DL-2"}


def test_a_list_s_last_entry_may_follow_and_in_the_page_s_language():
    def page(text):
        return framed(f"<p class=with>{text}</p>", lang="de")

    model = teach((page("Rote Bete, Wilde Rauke"), {"with": ["Rote Bete", "Wilde Rauke"]}))
    found = item(model, page("Dicke Bohne, Gelbe Rübe und Roter Mangold"))
    assert found == {"with": ["Dicke Bohne", "Gelbe Rübe", "Roter Mangold"]}


def test_a_page_that_is_cut_short_gives_what_was_kept_and_says_so(site_model):
    page = plant_page(PLANTS[6]).replace("<table", "<div>Sow." * 2500 + "<table")
    result = site_model.extract(page, URL)
    assert (result.item["name"], result.item["height"]) == ("Runner bean", None)
    assert result.truncated


def test_json_ld_is_read_as_its_specification_says():
    def page(price, seller):
        offer = {"@type": "Offer", "price": price, "seller": {"@id": "#s"}, "url": "/b?a=1&copy=2"}
        graph = [
            {"@type": ["Product", "Thing"], "offers": offer},
            {"@type": "Organization", "@id": "#s", "name": seller},
        ]
        return f"<script type=application/ld+json>{json.dumps({'@graph': graph})}</script>"

    link = "https://seeds.example/b?a=1&copy=2"
    model = teach((page("4.5", "Seed Co"), {"price": 4.5, "seller": "Seed Co", "link": link}))
    assert item(model, page("2.750", "Bulb Co")) == {
        "price": 2.75,
        "seller": "Bulb Co",
        "link": link,
    }


def test_a_null_label_shows_what_an_optional_field_needs():
    plain, sale = "<p class=cost><b>£{}</b></p>", "<p class=cost><del>£9.00</del> <b>£{}</b></p>"
    model = teach((plain.format("2.40"), {"sale": None}), (sale.format("3.15"), {"sale": 3.15}))
    assert item(model, sale.format("1.95")) == {"sale": 1.95}
    assert item(model, plain.format("1.95")) == {"sale": None}


@pytest.mark.parametrize("words", [("Earlier", "Later"), ("‹", "›")])
def test_the_last_page_has_no_next(words):
    def pager(*links):
        return " ".join(f"<a class=step href=/range/{n}>{words[later]}</a>" for n, later in links)

    model = teach((pager((2, True)), {"more": f"{URL}2"}))
    assert item(model, pager((1, False), (3, True))) == {"more": f"{URL}3"}
    assert item(model, pager((8, False))) == {"more": None}


def order(name, price, postage=0, bundled=None):
    return (
        f"<h1>{name}</h1><p class=price>£{price}.00</p><p>Total: <b>£{price + postage}.00</b></p>"
        f"<div class=bundle><a href=/b>{bundled or name}</a></div>"
    )


def orders(count):
    return [
        {"url": f"{URL}{n}", "html": framed(order(p["name"], n + 2)), "fields": {"price": n + 2.0}}
        for n, p in enumerate(PLANTS[:count])
    ]


def test_where_hypotheses_part_the_confidence_falls_and_the_rival_is_named():
    model = scrapy_srv.train(orders(3))
    assert model.extract(framed(order("Dill", 7)), URL).confidence["price"] > 0.9
    evidence = model.extract(framed(order("Dill", 7, postage=2)), URL).evidence["price"]
    assert evidence.confidence < 0.9
    assert {evidence.value, *(value for value, _ in evidence.rivals)} == {7.0, 9.0}


def test_an_unlabelled_page_shows_which_field_needs_one_more_label():
    parted = {"url": f"{URL}parted", "html": framed(order("Dill", 7, postage=2))}
    alike = {"url": f"{URL}alike", "html": framed(order("Leek", 8))}
    (ambiguity,) = scrapy_srv.train([*orders(3), alike, parted]).report.ambiguities
    assert (ambiguity.field, ambiguity.url) == ("price", parted["url"])

    model = scrapy_srv.train([*orders(3), alike, parted | {"fields": {"price": 7.0}}])
    result = model.extract(framed(order("Kale", 11, postage=3)), URL)
    assert not model.report.ambiguities
    assert result.item == {"price": 11.0}
    assert result.confidence["price"] > 0.9


def test_training_names_a_label_that_the_model_does_not_give_back():
    odd = {"url": f"{URL}odd", "html": framed(order("Dill", 7)), "fields": {"price": None}}
    (problem,) = scrapy_srv.train([*orders(5), odd]).report.problems
    assert (problem.url, problem.field) == (odd["url"], "price")
    assert "gives 7.0 here" in problem.reason


def test_the_order_of_the_examples_changes_nothing():
    examples = orders(8)
    versions = {scrapy_srv.train(random.Random(n).sample(examples, 8)).version for n in range(3)}
    assert len(versions) == 1


def test_an_optional_field_does_not_take_its_neighbour_s_value_after_a_redesign():
    on_sale = PLANTS[0] | {"price": "<del class=was>£9.00</del> <b>£2.40</b>"}
    facts = [{name: plant[name] for name in ("name", "height", "family")} for plant in PLANTS]
    model = teach(
        (plant_page(on_sale), facts[0] | {"regular_price": 9.0}),
        (plant_page(PLANTS[1]), facts[1] | {"regular_price": None}),
    )
    assert item(model, redesigned_plant_page(PLANTS[2])) == facts[2] | {"regular_price": None}
