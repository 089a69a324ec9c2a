"""Numbers that markup parts, through everything that reads one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import scrapy_srv
from scrapy_srv.health.presence import Presence
from scrapy_srv.labeling.reading import read_pick
from scrapy_srv.page import Page
from scrapy_srv.values.split_numbers import spelled
from tests.fields.sites import (
    PLANTS,
    framed,
    item,
    plant_examples,
    redesigned_plant_page,
    repeat,
    teach,
)

PARTED = [
    "£{}<sup>{}</sup>",
    "{}<small>{}</small> €",
    "<b>£</b><span>{}</span><span>{}</span>",
    "£<b>{}</b>{}",
    "{}<small>{} zł</small>",
    "<b>£{}.{}</b><span>12 reviews</span>",
    "<span>£{}</span>\n<span class=priceCents>{}</span>",
    "£{} <sup>{}</sup>",
    "{}<sup>€{}</sup>",
    "£{}.{}<sup>3</sup>",
    "£{}.{}<sup><a href=#note>12</a></sup>",
    "<del>£90<sup>00</sup></del> £{}<sup>{}</sup>",
]


def fact(shown):
    return f"<h1>Kale</h1><p class=fact>{shown}</p>"


@pytest.mark.parametrize("shown", PARTED)
@pytest.mark.parametrize(("cents", "label"), [("50", 19.5), ("00", 19)])
def test_a_parted_price_can_be_taught(shown, cents, label):
    model = teach((fact(shown.format(19, cents)), {"price": label}))
    assert item(model, fact(shown.format(45, 99))) == {"price": 45.99}


@pytest.mark.parametrize("shown", PARTED)
def test_a_parted_price_is_read_though_a_plain_one_was_taught(shown):
    model = teach((fact("£19"), {"price": 19}))
    assert item(model, fact(shown.format(45, 99))) == {"price": 45.99}


@pytest.mark.parametrize(
    "around", ["<b>Price:</b> {} <i>each</i>", "In stock<br>Price: {}<br>Sown in May"]
)
def test_cents_follow_a_text_node_or_lie_in_a_line(around):
    model = teach((fact(around.format("£19")), {"price": 19}))
    assert item(model, fact(around.format("£45<sup>99</sup>"))) == {"price": 45.99}


@pytest.mark.parametrize(
    ("after", "price"),
    [("<sup>99</sup>", 45.99), ("<span>12</span> left", 45), (" <span>12 reviews</span>", 45)],
)
def test_digits_after_the_taught_element_are_cents_only_if_marked(after, price):
    model = teach((fact("<span class=cost>£19</span> a packet"), {"price": 19}))
    assert item(model, fact(f"<span class=cost>£45</span>{after}")) == {"price": price}


def test_a_label_can_say_that_the_digits_are_one_number():
    model = teach((fact("<b>12</b><i>34</i>"), {"lot": 1234}))
    assert item(model, fact("<b>56</b><i>78</i>")) == {"lot": 5678}


def test_records_have_parted_prices():
    row = "<div class=row><h3>{}</h3><p class=cost>£{}<sup>{}</sup></p></div>"
    taught = [{"name": "Kale", "price": 2.4}, {"name": "Dill", "price": 11.05}]
    model = teach((repeat(row, [("Kale", 2, 40), ("Dill", 11, "05")]), {"rows": taught}))
    rows = [(f"Herb {n}", n, 75) for n in range(1, 400)]
    found = item(model, repeat(row, rows))["rows"]
    assert [one["price"] for one in found] == [n + 0.75 for n in range(1, 400)]


@pytest.mark.parametrize("shown", ["£{}<sup>{}</sup>", "£<b>{}</b>{}", "{}€{}"])
def test_a_redesign_may_part_the_price(shown):
    model = scrapy_srv.train(plant_examples(3), forms={"price": "number"})
    page = redesigned_plant_page({**PLANTS[4], "price": shown.format(4, 75)})
    assert item(model, page)["price"] == 4.75


@pytest.mark.parametrize("shown", ["£4<sup>75</sup>", "£4<sup>.75</sup>", "4<sup>€75</sup>"])
def test_the_whole_part_alone_is_no_price_on_an_unseen_site(shown):
    page = redesigned_plant_page({**PLANTS[4], "price": shown})
    assert item(scrapy_srv.load("builtin:product"), page)["price"] == 4.75


def test_a_click_reads_the_cents():
    page = Page.of(framed(fact("£1,045<sup>99</sup>")))
    assert read_pick(page, "number", page.element_at("//p[@class='fact']")).value == 1045.99


def test_repair_finds_a_remembered_price():
    presence = Presence(Page.of(fact("£45<sup>99</sup>")))
    assert presence.shows("number", 45.99)
    assert not presence.shows("number", 4599)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("1.045<sup>99</sup> €", "1.045,99 €"),
        ("£45<sup>99</sup><i>2 left</i>", "£45.99 2 left"),
        ("£45<i>.</i><sup>99</sup>", "£45.99"),
        ("<mark>12</mark>34 views", "1234 views"),
        ("<i>1</i><i>2</i><i>34</i>", "1234"),
        ("<i>€25</i><i>€19</i>", "€25€19"),
        ("<i>25€</i><i>19€</i>", "25€19€"),
        ("In 1999 <sup>12</sup>", "In 1999 12"),
        ("£45 <span>12</span> left", "£45 12 left"),
    ],
)
def test_spelling(html, text):
    flow = Page.of(f"<p>{html}</p>").flow
    assert spelled(flow, 0, len(flow.text)) == text


@given(st.integers(0, 10**7), st.integers(0, 99), st.sampled_from([",", ".", " ", ""]))
def test_any_amount_survives_raising_its_cents(whole, cents, separator):
    shown = f"{whole:,}".replace(",", separator)
    page = Page.of(f"<p>£{shown}<sup>{cents:02}</sup></p>")
    assert read_pick(page, "number", page.element_at("//p")).value == float(f"{whole}.{cents:02}")
