"""Pages that differ from the taught ones: moved rows, redesigns, other sites and other kinds."""

import re

import pytest

import scrapy_srv
from tests.fields.sites import (
    PLANTS,
    URL,
    framed,
    item,
    plant_examples,
    plant_page,
    redesigned_plant_page,
    repeat,
    teach,
)

PLANT = PLANTS[-1]
NOTHING = dict.fromkeys(PLANT)


@pytest.fixture(scope="module", params=[1, 3, 7])
def model(request):
    return scrapy_srv.train(plant_examples(request.param))


def test_the_same_layout_is_answered_surely(model):
    result = model.extract(plant_page(PLANT), url=URL)
    assert result.item == PLANT
    assert min(result.confidence.values()) > 0.9


def test_a_mirror_on_another_host_is_answered(model):
    assert model.extract(plant_page(PLANT), url="http://127.0.0.1:8000/1").item == PLANT


def test_a_value_follows_its_label_when_rows_move(model):
    rows = [("Family", PLANT["family"]), ("Spread", "90 cm"), ("Height", PLANT["height"])]
    assert item(model, plant_page(PLANT, rows)) == PLANT


def test_another_row_does_not_stand_in_for_a_missing_one(model):
    rows = [("Spread", "90 cm"), ("Sowing", "Autumn"), ("Family", PLANT["family"])]
    assert item(model, plant_page(PLANT, rows)) == PLANT | {"height": None}


def rename_classes(html):
    return re.sub(r'(class|id)="(\w+)"', lambda match: f'{match[1]}="{match[2][::-1]}"', html)


def add_wrappers(html):
    return re.sub(r"<(h1|table|span)\b.*?</\1>", r"<div>\g<0></div>", html)


def reword_labels(html):
    return html.replace(">Height<", ">Grows to<").replace(">Family<", ">Kin<")


@pytest.mark.parametrize("change", [rename_classes, add_wrappers, reword_labels])
def test_other_cues_carry_on_less_surely_when_some_vanish(model, change):
    before = model.extract(plant_page(PLANT), url=URL)
    after = model.extract(change(plant_page(PLANT)), url=URL)
    assert after.item == PLANT
    assert sum(after.confidence.values()) < sum(before.confidence.values())
    assert any(evidence.missed for evidence in after.evidence.values())


def test_a_whole_redesign(model):
    assert item(model, redesigned_plant_page(PLANT)) == PLANT


@pytest.mark.parametrize(("forms", "price"), [({}, "£4.75"), ({"price": "number"}, 4.75)])
def test_a_redesigned_sale_gives_the_current_price(forms, price):
    model = scrapy_srv.train(plant_examples(3), forms=forms)
    page = redesigned_plant_page({**PLANT, "price": "<del>£9.00</del> £4.75"})
    assert item(model, page)["price"] == price


def test_another_site_of_the_same_kind_needs_several_taught_pages():
    page = redesigned_plant_page(PLANT, shop="Garden Depot")
    found = [
        scrapy_srv.train(plant_examples(count)).extract(page, url="https://depot.example/1").item
        for count in (3, 7)
    ]
    assert found == [NOTHING, PLANT]


def listing():
    packets = [re.search('<div class="packet">.*?</div>', plant_page(p))[0] for p in PLANTS]
    return framed("".join(packets), title="Herbs | Seed Store")


OTHER_KINDS = {
    "listing in the same markup": listing(),
    "listing": framed(
        "<h1>Herbs</h1>"
        + repeat(
            '<li><a href="/p">{}</a> <span class="cost">{}</span></li>',
            [(plant["name"], plant["price"]) for plant in PLANTS],
        )
    ),
    "soft 404": framed('<h1 class="variety">Nothing here</h1>', title="Not found | Seed Store"),
    "login": framed("<h1>Sign in</h1><table><tr><th>Email</th><td><input></td></tr></table>"),
    "bare error": "<html><head><title>Blocked</title></head><body><h1>Access denied</h1></body>",
    "empty": "<html></html>",
}


@pytest.mark.parametrize("kind", OTHER_KINDS)
def test_no_answer_on_a_page_of_another_kind(model, kind):
    assert item(model, OTHER_KINDS[kind]) == NOTHING


def test_no_answer_on_an_unrelated_site(model):
    page = (
        "<html><head><title>Night trains return - Rail News</title></head><body>"
        "<h1>Night trains return</h1><p>Fares start at <b>£39.00</b></p><p>Tickets go on sale "
        "on Monday, the operator said.</p></body></html>"
    )
    assert model.extract(page, url="https://rail.example/story").item == NOTHING


def test_several_templates_in_one_model():
    model = teach(
        (plant_page(PLANTS[0]), PLANTS[0]),
        (redesigned_plant_page(PLANTS[1]), PLANTS[1]),
        (
            "<article><h2 class=tip>Mulch early</h2><p>By the gate</p></article>",
            {"tip": "Mulch early"},
        ),
    )
    for page in (plant_page(PLANT), redesigned_plant_page(PLANT)):
        result = model.extract(page, url=URL)
        assert result.item == PLANT | {"tip": None}
        assert min(result.confidence[name] for name in PLANT) > 0.8
    page = "<article><h2 class=tip>Net the brassicas</h2><p>By the pond</p></article>"
    assert item(model, page) == NOTHING | {"tip": "Net the brassicas"}


def test_a_rare_template_among_many_pages_is_learned():
    pages = [(plant_page(plant), plant) for plant in PLANTS[:7] * 4]
    pages.insert(11, (redesigned_plant_page(PLANTS[2]), PLANTS[2]))
    result = teach(*pages).extract(redesigned_plant_page(PLANT), url=URL)
    assert result.item == PLANT
    assert not any("likeness" in cue for own in result.evidence.values() for cue in own.matched)


def test_one_wrong_label_among_many_does_no_harm():
    pages = [(plant_page(plant), plant) for plant in PLANTS[:6]]
    pages[0] = (pages[0][0], PLANTS[0] | {"price": "£1.50"})
    assert item(teach(*pages), plant_page(PLANT)) == PLANT


def test_labels_that_differ_only_in_a_number_are_told_apart():
    rows = [("Zone 1", "March"), ("Zone 2", "April")]
    model = teach((plant_page(PLANTS[0], rows), {"late": "April"}))
    moved = plant_page(PLANT, [("Zone 2", "June"), ("Zone 1", "May")])
    assert item(model, moved) == {"late": "June"}


@pytest.mark.parametrize("label", ["Height", "STRAẞE", "Zones-12"])
def test_a_value_follows_its_label_to_another_part_of_the_page(label):
    row = f"<p><b>{label}:</b> <i>{{}}</i></p>".format
    model = teach(*((row(plant["height"]), {"size": plant["height"]}) for plant in PLANTS[:2]))
    assert item(model, f"<div><i>5 cm</i>{row('9 cm')}</div>") == {"size": "9 cm"}


def test_on_a_strange_site_a_layout_leaves_the_answer_to_a_general_model():
    model = teach(
        ("<ul><li>Kale</li><li>Leek</li></ul>", {"crops": ["Kale", "Leek"]}), base="builtin:article"
    )
    page = framed("<ul><li>Home</li><li>Contact</li></ul>")
    assert model.extract(page, url=URL).item["crops"] == ["Home", "Contact"]
    assert model.extract(page, url="https://rail.example/").item["crops"] == []
