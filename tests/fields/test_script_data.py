"""Values in scripts, in attributes and in JSON responses."""

import html
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scrapy.http import JsonResponse

import scrapy_srv
from scrapy_srv.errors import ExamplesError, PageError
from scrapy_srv.page import Page
from tests.fields.sites import PLANTS, URL, framed, item, plant_examples, plant_page, teach

BASIL = {"name": "Purple basil", "price": 2.4, "sizes": ["10 g", "50 g"], "organic": True}
BEAN = {"name": "Runner bean", "price": 3.65, "sizes": ["1 kg"], "organic": False}


def state(plant):
    return {"menu": [{"name": "Herbs"}, {"name": "Bulbs"}], "plant": plant, "postage": 1.5}


def streamed(data):
    rows = f'1:I[77,["chunk"]]\n2:{json.dumps(["$", "main", None, {"children": data}])}\n'
    halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    return "".join(f"<script>self.__next_f.push([1,{json.dumps(own)}])</script>" for own in halves)


def literal(data):
    text = json.dumps(data).replace('": ', ": ").replace('{"', "{").replace(', "p', ", p")
    text = text.replace(', "si', ", si").replace(', "o', ", o").replace('"', "'")
    return text.replace("true", "!0").replace("false", "!1")


def flat(data):
    """As Nuxt writes it: every value is an entry of one list."""
    table = []

    def add(node):
        table.append(None)
        at = len(table) - 1
        if isinstance(node, dict):
            node = {key: add(value) for key, value in node.items()}
        elif isinstance(node, list):
            node = [add(value) for value in node]
        table[at] = node
        return at

    add(data)
    return f"<script type=application/json id=__NUXT_DATA__>{json.dumps(table)}</script>"


SOURCES = {
    "json": lambda data: f"<script type=application/json id=state>{json.dumps(data)}</script>",
    "assigned": lambda data: f"<script>var a = 1; window.state = {json.dumps(data)};</script>",
    "literal": lambda data: f"<script>start(/* it's {{ */ {literal(data)}, 3)</script>",
    "beside code": lambda data: (
        f"<script>app = {{on: f(1, 2), n: a ? b : c, data: {literal(data)}}}</script>"
    ),
    "string": lambda data: f"<script>s = JSON.parse({json.dumps(json.dumps(data))})</script>",
    "single quotes": lambda data: f"<script>s = JSON.parse('{json.dumps(data)}')</script>",
    "hex escapes": lambda data: (
        SOURCES["single quotes"](data).replace('"', "\\x22").replace("{", "\\x7b")
    ),
    "string in json": lambda data: SOURCES["json"]({"body": json.dumps(data)}),
    "streamed": streamed,
    "attribute": lambda data: f'<div data-props="{html.escape(json.dumps(data))}"></div>',
    "flat": flat,
}


@pytest.mark.parametrize("source", SOURCES)
def test_each_source_gives_values_lists_and_truth_values(source):
    write = SOURCES[source]
    model = teach((write(state(BASIL)), BASIL))
    assert item(model, write(state(BEAN))) == BEAN
    assert item(model, write(state(None))) == dict.fromkeys(BEAN) | {"sizes": []}


def test_a_plain_variable_is_a_value():
    script = "<script>var stock = {}; var code = '{}';</script>"
    model = teach((script.format(417, "PB-7"), {"stock": 417, "code": "PB-7"}))
    assert item(model, script.format(23, "RB-2")) == {"stock": 23, "code": "RB-2"}


@pytest.mark.parametrize(
    "keys",
    [("Plant:81", "Plant:9920"), ("10457", "3"), ('plant({"slug":"a"})', 'plant({"slug":"b"})')],
)
def test_a_rule_lasts_when_an_id_or_an_index_changes(keys):
    write = SOURCES["json"]
    model = teach((write({"queries": [{keys[0]: BASIL}]}), {"name": "Purple basil"}))
    page = write({"queries": [{"user": {"name": "Guest"}}, {keys[1]: BEAN}]})
    assert item(model, page) == {"name": "Runner bean"}


def test_an_entry_is_known_by_its_name_and_not_by_its_place():
    def facts(**own):
        return SOURCES["json"]({"facts": [{"key": k, "value": v} for k, v in own.items()]})

    model = teach((facts(height="45 cm", spread="20 cm"), {"spread": "20 cm"}))
    assert item(model, facts(spread="35 cm", height="90 cm")) == {"spread": "35 cm"}
    assert item(model, facts(depth="2 cm", height="90 cm")) == {"spread": None}


def test_records_share_what_the_object_around_them_has():
    def page(*plants):
        data = [
            {"packs": [{"size": s, "grams": g} for s, g in own], "name": n} for n, own in plants
        ]
        return SOURCES["json"]({"plants": data})

    def records(*plants):
        return [{"name": n, "size": s, "grams": g} for n, own in plants for s, g in own]

    taught = ("Basil", [("small", 11), ("large", 52)]), ("Dill", [("tiny", 7)])
    others = ("Pea", [("box", 300)]), ("Bean", [("bag", 90), ("sack", 800), ("crate", 9000)])
    model = teach((page(*taught), {"packs": records(*taught)}))
    assert item(model, page(*others)) == {"packs": records(*others)}


def test_the_data_stands_in_when_the_text_is_redesigned_and_is_not_parsed_before():
    def page(plant, markup):
        return framed(markup.format(plant["name"]) + SOURCES["json"](state(plant)))

    old = "<h1 class=variety>{}</h1>"
    model = teach(*((page(p, old), {"name": p["name"]}) for p in PLANTS[:3]))
    intact = Page.of(page(BEAN, old), URL)
    assert model.extract(intact).item == {"name": "Runner bean"}
    assert "data" not in vars(intact)
    assert item(model, page(BEAN, "<div id=app></div>")) == {"name": "Runner bean"}


def test_data_is_read_on_sites_that_were_not_taught():
    def example(number, plant):
        data = {f"page{'abcdefghijkl'[number]}": state({"title": plant["name"], "code": number})}
        page = framed(SOURCES["json"](data))
        return {
            "url": f"https://s{number}.example/",
            "html": page,
            "fields": {"name": plant["name"]},
        }

    *taught, new = [example(n, plant) for n, plant in enumerate([*PLANTS, *PLANTS[:4]])]
    assert scrapy_srv.train(taught).extract(new["html"], new["url"]).item == new["fields"]


def test_a_json_response_is_an_example_and_a_page():
    model = scrapy_srv.train([{"url": URL, "json": state(BASIL), "fields": BASIL}])
    response = JsonResponse(URL, body=json.dumps(state(BEAN)).encode())
    assert scrapy_srv.Model.loads(model.dumps()).extract(response).item == BEAN
    assert model.extract(response.text, URL).item == BEAN
    assert "Runner bean" in model.explain(response)


def test_the_rows_of_a_json_table_are_records():
    rows = [["Basil", 45], ["Dill", 90], ["Pea", 180], ["Bean", 300]]
    records = [{"name": name, "height": height} for name, height in rows]
    model = scrapy_srv.train([{"url": URL, "json": rows, "fields": {"plants": records[:2]}}])
    assert model.extract(json.dumps(rows[::-1]), URL).item == {"plants": records[::-1]}


def test_json_is_refused_where_it_was_not_taught_or_is_no_document():
    with pytest.raises(PageError, match="taught no JSON"):
        scrapy_srv.train(plant_examples(1)).extract(JsonResponse(URL, body=b"{}"))
    with pytest.raises(ExamplesError, match="object or an array"):
        scrapy_srv.train([{"url": URL, "json": 3, "fields": {"a": 3}}])


@pytest.fixture(scope="module")
def mixed_model():
    page = plant_page(PLANTS[0]) + "<script>s = {plant: {code: 'PB-7'}}</script>"
    return teach((page, {"name": "Purple basil", "code": "PB-7"}))


@pytest.mark.parametrize(
    "script",
    [
        "s = " + "{code: " * 30_000,
        "s = " + '{"code": ' * 30_000 + "1" + "}" * 30_000,
        "s = " + "[" * 100_000 + '"code"',
        's = {"code": 1,,} ' * 20_000,
        "s = {code: /*" * 20_000,
        "s = {code: " + "9" * 100_000 + "}",
        's = {"code": "\\ud800\\u0000"}',
    ],
    ids=range(7),
)
def test_broken_or_deep_data_never_costs_the_other_fields(mixed_model, script):
    page = plant_page(PLANTS[1]) + f"<script>{script}</script>"
    assert item(mixed_model, page)["name"] == "Giant sunflower"


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"{}[]\"'`\\,:=()/*\n", "code", "s", "1", "!0", "JSON.parse"])))
def test_any_script_is_read_without_an_error(pieces):
    data = Page.of(f"<html><script>{''.join(pieces)}</script>").data
    assert {own.raw for own in data.under("code")} <= {own.raw for own in data.values()}


def test_data_may_give_cents_and_timestamps():
    def page(price, added):
        return SOURCES["json"]({"plant": {"price": price, "added": added}})

    model = teach((page(240, 1709283600), {"price": 2.4, "added": "2024-03-01"}))
    assert item(model, page(12500, 1721030400)) == {"price": 125.0, "added": "2024-07-15"}
