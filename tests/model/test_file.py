import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scrapy_srv
from scrapy_srv.errors import ModelError
from tests.fields.sites import PLANTS, URL, plant_page, redesigned_plant_page, repeat

NOTES = [{"by": "plot-4", "says": "Came up well"}, {"by": "plot-9", "says": "Slow to start"}]


def page(plant, notes=NOTES, tags=("annual", "edible")):
    extras = repeat("<a class=tag>#{}</a>", tags) + repeat(
        "<div class=note><b>{}</b><p>{}</p></div>", [tuple(note.values()) for note in notes]
    )
    return plant_page(plant).replace("</table>", f"</table>{extras}")


def labels(plant):
    return plant | {"tags": ["annual", "edible"], "notes": NOTES}


@pytest.fixture(scope="module")
def model():
    return scrapy_srv.train({"url": URL, "html": page(p), "fields": labels(p)} for p in PLANTS[:2])


def test_a_saved_model_is_the_same_model(model, tmp_path):
    model.save(tmp_path / "new" / "seeds")
    loaded = scrapy_srv.load(tmp_path / "new" / "seeds")
    assert (loaded.version, loaded.dumps()) == (model.version, model.dumps())
    assert loaded.extract(page(PLANTS[4]), url=URL) == model.extract(page(PLANTS[4]), url=URL)


def test_a_model_in_a_package(model, tmp_path, monkeypatch):
    model.save(tmp_path / "seedshop" / "models" / "seeds")
    (tmp_path / "seedshop" / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert scrapy_srv.load("pkg:seedshop/models/seeds").version == model.version


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("no/such/model", "scrapy srv train"),
        ("builtin:recipes", "builtin:article"),
        ("pkg:no_such_package/model", "no_such_package"),
    ],
)
def test_a_missing_model_names_the_fix(source, message):
    with pytest.raises(ModelError, match=message):
        scrapy_srv.load(source)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x80\x04cos\nsystem\n", "cannot read"),
        (b'{"format": "scrapy-srv model", "form', "cut short"),
        (b"[" * 100_000, "not a model"),
        (b'{"url": "https://seeds.example/"}', "not a model"),
        (b'{"format": "scrapy-srv model", "format_version": 3}', "upgrade scrapy-srv"),
        (b'{"format": "scrapy-srv model", "format_version": 1}', "damaged"),
        (b'{"format": "scrapy-srv model", "format_version": 2, "features_version": 9}', "upgrade"),
    ],
    ids=["pickle", "cut", "nested", "other", "newer", "hollow", "newer features"],
)
def test_a_file_that_is_no_model_is_refused(tmp_path, content, message):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(ModelError, match=message):
        scrapy_srv.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("key", "junk"),
    [
        ("reliability", "NaN"),
        ("reliability", "1e308"),
        ("reliability", "2"),
        ("twins", "-Infinity"),
        ("kind", '"url"'),
        ("kind", '"json"'),
        ("addresses", '["html -1"]'),
        ("cut", '{"notation": {"convention": "day"}}'),
    ],
)
def test_a_rule_that_could_not_work_is_refused(model, key, junk):
    document = json.loads(model.dumps())
    document["stages"][0]["layouts"]["seeds.example"]["rules"]["price"]["locators"][0][key] = "JUNK"
    with pytest.raises(ModelError, match="damaged"):
        scrapy_srv.Model.loads(json.dumps(document).replace('"JUNK"', junk))


@pytest.mark.parametrize(("key", "junk"), [("gamma", -1), ("gamma", 10**12), ("bias", [0, 0])])
def test_an_image_filter_that_could_not_score_is_refused(key, junk):
    document = json.loads(scrapy_srv.load("builtin:images").dumps())
    document["images"]["scorer"]["relevance"]["members"][1][key] = junk
    with pytest.raises(ModelError, match="damaged"):
        scrapy_srv.Model.loads(json.dumps(document))


@pytest.mark.parametrize("damage", [lambda row: 1, lambda row: [10**30, *row[1:]]])
def test_an_image_filter_that_could_not_explain_itself_is_refused(damage):
    document = json.loads(scrapy_srv.load("builtin:images").dumps())
    scorer = document["images"]["scorer"]
    scorer["borderline"] = damage(scorer["borderline"])
    with pytest.raises(ModelError, match="damaged"):
        scrapy_srv.Model.loads(json.dumps(document))


@pytest.mark.parametrize("junk", ["nan", "1e999"])
@pytest.mark.parametrize("table", ["topic", "caps"])
def test_a_number_that_is_not_finite_is_refused_as_text_too(model, table, junk):
    document = json.loads(model.dumps())
    numbers = next(node[key] for node, key in slots(document) if key == table)
    numbers[next(iter(numbers))] = junk
    with pytest.raises(ModelError, match="damaged"):
        scrapy_srv.Model.loads(json.dumps(document))


def slots(node):
    """Every container in a JSON document, with each of its keys."""
    keys = list(node) if isinstance(node, dict) else range(len(node))
    for key in keys:
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


@settings(max_examples=300)
@given(st.integers(0), st.sampled_from([None, "", "x y", "{", -1, 0, 1e308, [], {}, [[]], "gone"]))
def test_a_damaged_model_is_refused_at_load_or_still_extracts(model, index, junk):
    document = json.loads(model.dumps())
    found = list(slots(document))
    node, key = found[index % len(found)]
    if junk == "gone":
        del node[key]
    else:
        node[key] = junk
    try:
        damaged = scrapy_srv.Model.loads(json.dumps(document))
    except ModelError:
        return
    for html in (page(PLANTS[4]), redesigned_plant_page(PLANTS[4])):
        assert damaged.extract(html, url=URL).item.keys() == damaged.fields.keys()
