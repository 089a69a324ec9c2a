import gc
import weakref

import pytest
from scrapy.http import HtmlResponse

import scrapy_srv
from scrapy_srv.errors import ExamplesError, ModelError, TrainingError
from scrapy_srv.fields.srv import registry
from tests.fields.sites import PLANTS, URL, framed, item, plant_examples, plant_page, teach


def test_training_is_deterministic_and_keeps_no_page():
    first, second = (scrapy_srv.train(plant_examples(3)).dumps() for _ in range(2))
    assert first == second
    assert "<" + "div" not in first
    assert "Sow seeds thinly" not in first


def test_a_lost_label_is_reported_with_the_nearest_text_and_left_out():
    examples = plant_examples(2)
    examples[1]["fields"] = examples[1]["fields"] | {"name": "Gaint sunflower"}
    model = scrapy_srv.train(examples)
    [problem] = model.report.problems
    assert (problem.url, problem.field, problem.nearest) == (f"{URL}1", "name", "Giant sunflower")
    assert (model.report.fields["name"].labels, model.report.fields["name"].found) == (2, 1)
    assert item(model, plant_page(PLANTS[5])) == PLANTS[5]


def test_a_field_that_was_never_found_is_still_in_the_item():
    model = teach((plant_page(PLANTS[0]), PLANTS[0] | {"code": None, "tags": [], "bed": "Zz"}))
    assert item(model, plant_page(PLANTS[1])) == PLANTS[1] | {"code": None, "tags": [], "bed": None}


def test_a_page_past_the_limits_costs_only_its_own_labels():
    deep = {"url": f"{URL}deep", "html": "<p>" + "<font>" * 3000, "fields": {"name": "Fern"}}
    model = scrapy_srv.train([deep, *plant_examples(1)])
    assert "nests" in str(model.report.problems[0])
    assert item(model, plant_page(PLANTS[1])) == PLANTS[1]


@pytest.mark.parametrize(
    ("examples", "error", "message"),
    [
        ([], TrainingError, "no examples"),
        ([{"html": "<p>Kale</p>"}], TrainingError, "no example has a value"),
        ([{"html": "<p>Kale</p>", "fields": {"a": "Kail"}}], TrainingError, "nearest is 'Kale'"),
        (["<p>Kale</p>"], ExamplesError, "example 1 is a str"),
        ([{"url": URL, "fields": {"a": "b"}}], ExamplesError, '"html" is required'),
        ([{"html": "", "fields": {"a": b"x"}}], ExamplesError, "b'x' is not text"),
        ([{"html": "", "fields": {"a": float("nan")}}], ExamplesError, "nan is not text"),
        ([{"html": "", "fields": {"a": {"b": [1]}}}], ExamplesError, "is not text"),
        ([{"html": "", "fields": {"a": [{"b": 1}, 2]}}], ExamplesError, "some labels are records"),
    ],
)
def test_bad_examples_name_their_cause(examples, error, message):
    with pytest.raises(error, match=message):
        scrapy_srv.train(examples)


@pytest.mark.parametrize(
    ("shown", "typed", "tested", "value"),
    [
        ("19,50 €", "19.5", "7,25 €", 7.25),
        ("19.00", "19", "7.25", 7.25),
        ("1,204.50", "1,204.5", "7.25", 7.25),
        ("1,204.50", "1.204,5", "7.25", 7.25),
        ("19.50", "19.50", "7.20", "7.20"),
        ("00417", "00417", "00093", "00093"),
        ("1 March 2024", "01/03/2024", "5 June 2024", "2024-06-05"),
        ("1 March 2024", "3/1/24", "5 June 2024", "2024-06-05"),
    ],
)
def test_a_typed_label_is_text_unless_only_another_reading_is_there(shown, typed, tested, value):
    model = teach((f"<p class=fact>{shown}</p>", {"fact": typed}))
    assert item(model, f"<p class=fact>{tested}</p>") == {"fact": value}


def test_one_odd_cell_does_not_cost_a_column_of_numbers():
    pages = [("2,40 €", "2.4"), ("3,15 €", "n/a"), ("1,90 €", "1.9")]
    model = teach(*((f"<p class=fact>{shown}</p>", {"fact": typed}) for shown, typed in pages))
    assert item(model, "<p class=fact>7,25 €</p>") == {"fact": 7.25}


def test_a_label_with_two_readings_on_the_page_is_refused():
    with pytest.raises(ExamplesError, match="could be 2024-03-01 or 2024-01-03"):
        teach(("<p>1 March 2024</p><p>3 January 2024</p>", {"sown": "01/03/2024"}))


@pytest.mark.parametrize(
    ("label", "form", "value"), [("£2.40", "number", 3.15), (2.4, "number", 3.15)]
)
def test_the_form_can_be_chosen(label, form, value):
    model = teach((plant_page(PLANTS[0]), {"price": label}), forms={"price": form})
    assert item(model, plant_page(PLANTS[1])) == {"price": value}


@pytest.mark.parametrize("forms", [{"prize": "number"}, {"price": "money"}])
def test_a_mistyped_form_is_refused(forms):
    with pytest.raises(ExamplesError, match=r"prize|money"):
        scrapy_srv.train(plant_examples(1), forms=forms)


def test_a_base_model_answers_what_the_labels_do_not_teach():
    base = scrapy_srv.train(plant_examples(1))
    model = teach((plant_page(PLANTS[1]), {"season": "Spring"}), base=base)
    assert item(model, plant_page(PLANTS[2])) == PLANTS[2] | {"season": "Spring"}
    with pytest.raises(ExamplesError, match="shape"):
        teach((plant_page(PLANTS[1]), {"family": ["Daisy"]}), base=base)


def test_a_projects_feature_is_a_cue_and_its_absence_refuses_the_load(monkeypatch):
    def page(*names):
        return framed("".join(f"<p>{name}</p>" for name in names))

    with monkeypatch.context() as patch:
        patch.setattr(registry, "_FEATURES", dict(registry._FEATURES))

        @scrapy_srv.feature
        def is_herb(token):
            return token.text in ("Dill", "Sage", "Mint")

        model = teach(
            (page("Kale", "Dill", "Leek"), {"herb": "Dill"}),
            (page("Sage", "Beet", "Pea"), {"herb": "Sage"}),
        )
        assert item(model, page("Corn", "Okra", "Mint")) == {"herb": "Mint"}
    with pytest.raises(ModelError, match="is_herb"):
        scrapy_srv.Model.loads(model.dumps())


def test_a_result_keeps_no_response_alive():
    model = scrapy_srv.train(plant_examples(1))
    response = HtmlResponse(URL, body=plant_page(PLANTS[1]).encode(), encoding="utf-8")
    alive = weakref.ref(response)
    result = model.extract(response)
    del response
    gc.collect()
    assert alive() is None
    assert result.item == PLANTS[1]


def test_the_threshold_empties_a_field_but_keeps_its_evidence():
    model = scrapy_srv.train(plant_examples(1))
    result = model.extract(plant_page(PLANTS[1]), url=URL, min_confidence=1.01)
    assert set(result.item.values()) == {None}
    assert result.evidence["price"].value == "£3.15"


def test_rules_and_explanations_name_the_cues():
    model = scrapy_srv.train(plant_examples(2))
    assert "height :-\n  place(element),\n  one_of(label(height))" in model.rules()
    explained = model.explain(plant_page(PLANTS[2], [("Family", "Legume")]), url=URL)
    assert "price: '£1.95' (confidence" in explained
    assert "height: no answer\n  no place has enough of the taught cues" in explained


def test_labels_improve_on_a_built_in_model_for_their_site():
    def post(title, desk):
        return (
            f"<html><head><title>{title}</title><meta name=author content='Site admin'></head>"
            f"<body><h1>{title}</h1><p class=desk>{desk}</p><p>Sow thinly.</p></body></html>"
        )

    model = teach(
        (post("Frost is due", "Weather desk"), {"authors": "Weather desk"}), base="builtin:article"
    )
    found = item(model, post("Slugs are back this spring", "Pest desk"))
    assert found.keys() == scrapy_srv.load("builtin:article").fields.keys()
    assert found["authors"] == ["Pest desk"]
    assert model.images == "builtin"


def test_the_built_in_image_filter_as_a_base_is_not_copied():
    assert scrapy_srv.train(plant_examples(1), base="builtin:images").images == "builtin"


def test_a_model_without_a_field_keeps_the_others_and_can_be_saved():
    whole = scrapy_srv.train(plant_examples(2))
    model = scrapy_srv.Model.loads(whole.without(["price"]).dumps())
    page = plant_page(PLANTS[4])
    assert model.extract(page, URL).item == {n: v for n, v in PLANTS[4].items() if n != "price"}
    assert "price" not in model.rules()
    assert whole.extract(page, URL).item == PLANTS[4]
