import pytest

import scrapy_srv
from scrapy_srv.errors import ModelError, StoreError
from tests.store.helpers import example


@pytest.fixture(scope="module")
def models():
    return [scrapy_srv.train([example(1) | {"fields": {name: "Lamp 1"}}]) for name in "abc"]


@pytest.fixture
def three(store, models):
    for number, model in enumerate(models, 1):
        store.versions.add(model, reason=f"try {number}", scores={"name": number / 4})
        store.versions.promote(number, reason="better")
    return store


def test_a_store_without_a_model_names_the_fix(store):
    with pytest.raises(ModelError, match="scrapy srv retrain"):
        scrapy_srv.load(f"store:{store.folder}")


def test_adding_a_version_does_not_make_it_current(three, models):
    three.versions.add(models[0], reason="unchecked")
    assert scrapy_srv.load(f"store:{three.folder}").version == models[2].version


def test_each_rollback_goes_one_further_back(three):
    assert [three.versions.roll_back(), three.versions.roll_back()] == [2, 1]
    with pytest.raises(StoreError, match="no earlier version"):
        three.versions.roll_back()
    three.versions.promote(3, reason="after all")
    assert three.versions.roll_back() == 1


def test_a_comparison_with_a_version_that_was_since_replaced_is_void(three):
    with pytest.raises(StoreError, match="Version 3 became current"):
        three.versions.promote(1, reason="beat 2", replacing=2)
    assert three.versions.current().number == 3


def test_the_command_lists_rolls_back_and_exports(three, srv, models):
    assert "name 0.75" in next(line for line in srv("models").out.splitlines() if "current" in line)
    srv("models", "--rollback", "--reason", "prices went wrong")
    assert "prices went wrong" in srv("models", "--history").out
    srv("models", "--export", "second")
    assert scrapy_srv.load("second").version == models[1].version
    assert "no version 9" in srv("models", "--promote", 9, status=1).err


def test_the_command_adds_a_model_file_to_a_new_store(srv, models):
    models[0].save("first")
    srv("models", "--add", "first", "--store", "new")
    assert scrapy_srv.load("store:new").version == models[0].version
