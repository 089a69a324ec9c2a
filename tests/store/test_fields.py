import pytest
from msgspec.structs import replace

from scrapy_srv.errors import ExamplesError, StoreError
from scrapy_srv.store import Origin
from scrapy_srv.store.columns import StoredField
from tests.store.helpers import as_text, edit, example, label


def labels(store):
    return [example["fields"] for example in store.labels.examples()]


def test_fields_are_inferred_renamed_and_deleted(store):
    label(store, 1, tags=["a"], reviews=[{"stars": 4}])
    name, price, tags, reviews = store.fields.listed()
    assert [(it.shape, it.form) for it in (price, tags)] == [("one", "number"), ("many", "text")]
    assert reviews.parts[0].form == "number"
    edit(store, name={"name": "title"}, reviews=None)
    assert labels(store) == [{"title": "Lamp 1", "price": 1.5, "tags": ["a"]}]
    assert store.fields.listed() == [replace(name, name="title"), price, tags]
    assert store.fields.forms(store.labels.examples()) == {}


def test_labels_follow_a_change_of_form_or_shape(store):
    label(store, 1, tags=["a", "b"])
    edit(store, price={"form": "text", "shape": "many"}, tags={"shape": "one"})
    assert labels(store) == [{"name": "Lamp 1", "price": ["1.5"], "tags": "a"}]


def test_a_value_that_the_new_form_cannot_read_does_not_become_an_absence(store):
    label(store, 1)
    edit(store, name={"form": "number"})
    assert labels(store) == [{"price": 1.5}]


def test_parts_are_renamed_removed_and_added_with_their_positions(store):
    given = {"fields": {"r": [{"a": "x", "b": "y"}]}, "positions": {"r": [{"a": "/a", "b": "/b"}]}}
    store.labels.add_example(example(1) | given, Origin.IMPORT)
    _, b = store.fields.listed()[0].parts
    edit(store, r={"parts": (replace(b, name="a"), StoredField("new", "c"))})
    assert store.labels.get(1).data == {
        "fields": {"r": [{"a": "y", "c": None}]},
        "positions": {"r": [{"a": "/b", "c": None}]},
    }


def test_an_edit_is_undone_without_losing_what_was_saved_since(store):
    label(store, 1, 2)
    before = store.fields.listed()
    saved = edit(store, name={"name": "title"}, price=None)
    store.labels.save(2, {"fields": {"title": "Newer"}}, Origin.PERSON)
    store.fields.edit(before, as_text, saved)
    assert labels(store) == [example(1)["fields"], {"name": "Newer"}]
    assert store.fields.listed() == before


def test_a_name_that_comes_back_is_another_field(store):
    label(store, 1)
    edit(store, name={"name": "title"})
    label(store, 2)
    assert len({field.id for field in store.fields.listed()}) == 3


@pytest.mark.parametrize("name", ["", "a.b", "price"])
def test_a_bad_name_changes_nothing(store, name):
    label(store, 1)
    with pytest.raises(ExamplesError, match="name"):
        edit(store, name={"name": name})
    assert labels(store) == [example(1)["fields"]]


def test_a_withdrawn_label_no_longer_counts_until_that_is_taken_back(store):
    label(store, 1)
    first = store.labels.head(1)
    store.labels.withdraw(1)
    assert (labels(store), store.labels.get(1), store.pages.get(1).state) == ([], None, "queued")
    with pytest.raises(StoreError, match="saved again"):
        store.labels.take_back(1, first)
    store.labels.take_back(1, store.labels.head(1))
    assert (labels(store), store.pages.get(1).state) == ([example(1)["fields"]], "labelled")
