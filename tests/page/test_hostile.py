"""Pages that are made to do harm, or that are no pages at all."""

import json
import random
import tracemalloc

import pytest

import scrapy_srv
from scrapy_srv.errors import PageError
from scrapy_srv.fields.layouts import places
from scrapy_srv.fields.likeness.segments import Segments
from scrapy_srv.page import Page
from tests.fields.sites import PLANTS, URL, item, plant_page, teach


def script(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


@pytest.mark.parametrize(
    "data",
    [
        {"@type": "T" * 50_000} | dict.fromkeys(map(str, range(2000)), "v"),
        [{"@id": "a", "name": ["x"] * 2000}, {"p": [{"@id": "a"}] * 2000}],
        [{"@id": "a", "name": "x " * 25_000}, {"p": [{"@id": "a"}] * 2000}],
        {"name": "&#" + "9" * 5000 + ";"},
    ],
    ids=["long type", "references to a list", "references to a text", "long entity"],
)
def test_json_ld_does_not_multiply(data):
    page = Page.of(script(data))
    tracemalloc.start()
    texts = [value.text for value in page.json_values]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert texts
    assert peak < 5_000_000


def test_nested_lines_do_not_multiply_a_long_text():
    scene = Segments(places.View(Page.of("<div>Kale<br>" * 150 + "Sow thinly " * 20_000)))
    assert sum(len(text) for spot in scene.lists for text in spot.texts) < 220_000


def test_an_endless_language_is_cut():
    assert len(Page.of(f"<html lang={'e' * 5000}><p>Kale").language) < 100


def test_a_tag_with_endless_attributes_is_refused_before_it_is_parsed():
    words = " ".join(f"a{n}=1" for n in range(300_000))
    with pytest.raises(PageError, match="10,000 attributes"):
        Page.of(f"<p>Kale</p><p {words}>")
    assert Page.of(f'<p title="{words}">{words}</p>').flow.text == words


def test_an_endless_base_is_ignored():
    page = Page.of(f'<base href="/{"a/" * 5000}"><p>Kale</p>', URL)
    assert page.resolve("dill") == f"{URL}dill"


@pytest.mark.parametrize("odd", ["\x01", "\x0b", "\ufffe", "{x}", "*", ":"])
def test_odd_tags_cost_no_value(odd):
    def page(plant):
        return plant_page(plant).replace("div", f"div{odd}").replace("span", f"span{odd}")

    model = teach((page(PLANTS[0]), PLANTS[0]))
    assert item(model, page(PLANTS[1]))["name"] == PLANTS[1]["name"]


def test_random_bytes_teach_nothing_and_give_nothing():
    noise = random.Random(0).randbytes(50_000).decode(errors="surrogateescape")
    examples = [{"url": URL, "html": html, "fields": PLANTS[0]} for html in (noise, "")]
    examples.append({"url": URL, "html": plant_page(PLANTS[0]), "fields": PLANTS[0]})
    model = scrapy_srv.train(examples).with_images("builtin")
    assert not any(model.extract(noise, URL).item.values())


def test_values_nested_in_one_another_are_refused_past_a_total(monkeypatch):
    model = teach(("<div class=note>Sow</div>", {"note": "Sow"}))
    page = "<section>" + "<div class=note>word " * 400
    assert item(model, page).keys() == {"note"}
    monkeypatch.setattr(places, "MAX_CHARACTERS", 100_000)
    with pytest.raises(PageError, match="inside one another"):
        item(model, page)
