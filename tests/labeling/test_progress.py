import pytest

from scrapy_srv.labeling.messages import Draft, Save
from scrapy_srv.labeling.progress import Reviews
from scrapy_srv.labeling.workspace import Workspace
from tests.store.helpers import label


def progress(store, corrections):
    reviews = Reviews(store.db)
    for page, count in enumerate(corrections, 1):
        label(store, page)
        reviews.record(page, count)
    return reviews.progress(store.pages.templates())


@pytest.mark.parametrize(
    ("corrections", "enough"),
    [
        ([3, 0, 0], False),
        ([3, 0, 0, 0], True),
        ([0, 0, 0, 1], False),
        ([2] * 10 + [1] * 10, False),
        ([1] * 20, True),
    ],
)
def test_labels_stop_helping_when_corrections_end_or_stop_falling(store, corrections, enough):
    assert progress(store, corrections).enough == enough


def test_pages_that_rightly_have_no_values_show_no_progress(store):
    progress(store, [3, 0])
    workspace = Workspace(store)
    for page, corrections in (3, 0), (4, 0), (5, 1):
        store.pages.queue(f"https://shop.example/guides/{page}", f"<p>{page}</p>", reason="test")
        body = Save(0, Draft({"name": []}), store.fields.listed(), corrections)
        workspace.changes.save(page, body)
    workspace.learner.stop()
    assert workspace.overview()["progress"].corrections == [3, 0, 1]


def test_a_common_template_without_a_label_is_pointed_out(store):
    progress(store, [3, 0, 0, 0])
    store.pages.queue("https://shop.example/guides/1", "<p>A guide</p>", reason="test")
    found = Reviews(store.db).progress(store.pages.templates())
    assert not found.enough
    assert "/guides/*" in found.advice
