import pytest

import scrapy_srv
from scrapy_srv import Model
from scrapy_srv.errors import ModelError, TrainingError
from scrapy_srv.fields.srv import PlainExtractor, feature, registry
from scrapy_srv.schema.spec import Example, FieldSpec

TREES = ["Oak", "Elm", "Ash", "Birch", "Fir", "Yew"]


def train(pages, feature_set="html"):
    examples = [{"url": "https://a.example/", "html": html, "fields": it} for html, it in pages]
    model = scrapy_srv.train(examples, plain=True, feature_set=feature_set)
    return Model.loads(model.dumps())


@pytest.fixture
def own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_FEATURES", dict(registry._FEATURES))


def course(title, price, rooms):
    items = "".join(f"<li>{room}</li>" for room in rooms)
    html = f"<h1>{title}</h1><p>Fee: {price} € for 12 weeks in</p><ul>{items}</ul><p>See Map</p>"
    return html, {"title": title, "fee": float(price.replace(",", ".")), "rooms": rooms}


COURSES = [course(f"{tree}wood care", f"{n + 3},50", TREES[n:][:3]) for n, tree in enumerate(TREES)]


def test_one_and_many_a_page_and_typed_values():
    html, fields = course("Pinewood care", "9,25", ["Lime", "Box", "Larch", "Plane"])
    result = train(COURSES).extract(html)
    assert result.item == fields
    assert result.evidence["title"].position == "/html/body/h1"
    assert result.evidence["rooms"].matched[0].startswith("some(?A")


def test_no_match_is_no_answer():
    result = train(COURSES).extract("<p></p>")
    assert result.item == {"title": None, "fee": None, "rooms": []}


def test_training_is_deterministic():
    assert train(COURSES).dumps() == train(COURSES).dumps()


def test_plain_text_without_spaces():
    def notice(place):
        return f"会議のお知らせ。場所は{place}です。ご参加ください", {"place": place}

    model = train(map(notice, ["東京", "大阪", "札幌", "福岡", "神戸", "横浜"]), "core")
    assert model.extract(notice("仙台")[0]).item == {"place": "仙台"}


def test_the_modern_set_reads_json_ld():
    def product(sku):
        data = f'{{"@type": "Product", "mpn": "Z9", "sku": "{sku}", "gtin": "Y8"}}'
        return f'<script type="application/ld+json">{data}</script><p>Lamp</p>', {"sku": sku}

    model = train(map(product, ["A1", "B2", "C3", "D4"]), "modern")
    assert model.extract(product("E5")[0]).item == {"sku": "E5"}
    assert 'source "json-ld Product.sku"' in model.rules()


def test_a_position_settles_which_occurrence_is_meant():
    examples = [
        Example("", f"<p><i>{it}</i> and <b>{it}</b></p>", "", {"x": it}, {"x": "/html/body/p/b"})
        for it in TREES
    ]
    extractor = PlainExtractor.train({"x": FieldSpec("x")}, examples, feature_set="html")
    page = Example("", "<p><i>Lime</i> and <b>Box</b></p>", "", {}).parse()
    assert extractor.answers(page, ["x", "unknown"])["x"].value == "Box"


def test_labels_out_of_reach_are_reported():
    long = "word " * 65
    examples = [
        Example("", f'<p title="Oak">{long}</p>', "", {"x": label})
        for label in ("Oak", long.strip())
    ]
    problems = PlainExtractor.train({"x": FieldSpec("x")}, examples).problems
    assert [it.reason for it in problems] == ["is not in the page's text", "is over 64 tokens long"]


def test_records_are_refused():
    with pytest.raises(TrainingError, match="cannot learn records, such as the field 'rooms'"):
        train([("<p>Oak</p>", {"rooms": [{"name": "Oak"}]})])


@pytest.mark.usefixtures("own_registry")
def test_a_project_adds_features_that_a_model_needs_by_name():
    @feature
    def chosen(token):
        return token.element.get("data-chosen")

    @feature(name="caption", relational=True)
    def to_caption(token):
        return token.sequence.first_in(token.page.element_at(f"//*[@id='{token.text}']"))

    def ballot(winner):
        captions = (f'<u id="{it}" data-chosen="{it == winner}">x</u>' for it in TREES)
        return f"<p>{' '.join(TREES)}</p>{''.join(captions)}", {"winner": winner}

    model = train(map(ballot, TREES[:5]))
    assert 'some(?A [caption] chosen "True")' in model.rules()
    assert model.extract(ballot("Yew")[0]).item == {"winner": "Yew"}
    del registry._FEATURES["caption"]
    with pytest.raises(ModelError, match="needs the relational feature 'caption'"):
        Model.loads(model.dumps())


@pytest.mark.usefixtures("own_registry")
def test_a_taken_name_is_refused():
    with pytest.raises(ValueError, match="already has a feature named 'word'"):
        feature(name="word")(lambda token: token.text)
