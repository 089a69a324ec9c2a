import pytest

import scrapy_srv
from scrapy_srv.retraining.promotion import retrain
from scrapy_srv.store import Origin
from tests.store.helpers import edit, example, label


def current(store):
    return store.versions.current().number


def test_an_empty_store_names_the_next_step(store, srv):
    assert "scrapy srv label" in srv("retrain", status=1).err


def test_the_first_version_is_promoted_even_from_one_page(store, srv):
    label(store, 1)
    output = srv("retrain").out
    assert "too few to check" in output
    assert f'SRV_MODEL = "store:{store.folder}"' in output
    assert (
        scrapy_srv.load("store:srv-store").extract(example(7)["html"]).item == example(7)["fields"]
    )


def test_with_too_few_pages_to_compare_nothing_is_replaced_unless_forced(store, srv):
    label(store, 1)
    srv("retrain")
    label(store, 2, code="LP-0002")
    assert "not promoted: 2 labelled page(s) are too few" in srv("retrain", status=1).out
    assert current(store) == 1
    assert "forced" in srv("retrain", "--force").out
    assert [version.number for version in store.versions.all()] == [1, current(store)] == [1, 2]


def test_unchanged_labels_make_no_new_version(store):
    label(store, 1, 2, 3)
    retrain(store)
    assert "nothing new" in retrain(store).message
    assert len(store.versions.all()) == 1


def test_labels_for_a_new_layout_give_a_better_version(store, website):
    def teach(products):
        for product in products:
            page = website.example(product)
            fields = {name: page["fields"][name] for name in ("name", "price", "sku", "maker")}
            store.labels.add_example(
                {"url": page["url"], "html": page["html"], "fields": fields}, Origin.PERSON
            )

    teach(website.products[:3])
    retrain(store)
    website.redesigned = True
    teach(website.products[3:6])
    retrained = retrain(store)
    assert current(store) == 2
    assert all(score.candidate == 1 for score in retrained.scores)
    assert any(score.current < 1 for score in retrained.scores)


def test_scores_come_only_from_pages_that_were_held_out(store, monkeypatch):
    label(store, 1, 2, 3, 4)
    taught, leaks = {}, []
    train, extract = scrapy_srv.train, scrapy_srv.Model.extract

    def recording_train(examples, **options):
        model = train(examples, **options)
        taught[id(model)] = model, {example["url"] for example in examples}
        return model

    def recording_extract(model, html, url="", **options):
        if id(model) in taught:
            leaks.append(url in taught[id(model)][1])
        return extract(model, html, url, **options)

    monkeypatch.setattr("scrapy_srv.retraining.training.train", recording_train)
    monkeypatch.setattr(scrapy_srv.Model, "extract", recording_extract)
    retrain(store)
    assert leaks == [False] * 4
    assert store.versions.current().scores == {"name": 1, "price": 1}


def test_new_labels_that_point_at_the_wrong_place_are_not_promoted(store):
    label(store, 1, 2, 3)
    retrain(store)
    for number in range(4, 16):
        label(store, number, name=f"LP-{number:04}")
    retrained = retrain(store)
    assert (retrained.is_current, current(store)) == (False, 1)
    assert "worse than version 1 at name" in retrained.message


def test_a_version_that_would_drop_a_field_is_not_promoted(store):
    label(store, 1, 2, 3)
    retrain(store)
    for page in (1, 2, 3):
        store.labels.save(page, {"fields": {"name": f"Lamp {page}"}}, Origin.PERSON)
    assert "it lacks price" in retrain(store).message
    assert current(store) == 1


@pytest.mark.parametrize(("earlier", "later"), [([1], []), ([1], [2]), ([1, 2, 3], [4])])
def test_a_field_that_was_renamed_or_deleted_is_no_loss(store, earlier, later):
    label(store, *earlier)
    retrain(store)
    label(store, *later)
    edit(store, name={"name": "title"}, price=None)
    assert retrain(store).is_current
    assert store.versions.load().extract(example(7)["html"]).item == {"title": "Lamp 7"}


def test_a_corrected_label_is_promoted_without_more_pages(store):
    label(store, 1, name="LP-0001")
    retrain(store)
    label(store, 1)
    assert retrain(store).is_current
    assert store.versions.load().extract(example(7)["html"]).item["name"] == "Lamp 7"


def test_a_field_added_to_the_same_pages_is_promoted(store):
    label(store, 1, 2, 3)
    retrain(store)
    for number in (1, 2, 3):
        label(store, number, code=f"LP-{number:04}")
    assert retrain(store).is_current


def test_the_store_remembers_its_base(store, srv):
    scrapy_srv.train([example(1) | {"fields": {"code": "LP-0001"}}]).save("codes")
    label(store, 2)
    srv("retrain", "--base", "codes")
    label(store, 3, 4)
    srv("retrain")
    assert set(store.versions.load().fields) == {"code", "name", "price"}


def test_a_form_overrides_what_the_labels_suggest(store, srv):
    label(store, 1, price="$1.50")
    assert "no field or part called 'cost'" in srv("retrain", "--form", "cost=number", status=1).err
    srv("retrain", "--form", "price=number")
    assert store.versions.load().extract(example(7)["html"]).item["price"] == 7.5
