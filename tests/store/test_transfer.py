import json

import pytest

import scrapy_srv
from scrapy_srv.schema.files import read_examples, write_examples
from scrapy_srv.store import Origin, Store
from tests.crawling import run_scrapy
from tests.store.helpers import example, label, product


def held(folder):
    with Store(folder) as store:
        return list(store.labels.examples())


def write_feed(path, items):
    path.write_text("".join(json.dumps(item) + "\n" for item in items))
    return path


def item(number, **more):
    return {"url": example(number)["url"], "html": product(number), "name": f"Lamp {number}"} | more


@pytest.mark.parametrize("options", [[], ["--pages", "labels/pages"]])
def test_export_then_import_gives_the_same_store(store, srv, options):
    latin = product(3, "<meta charset='latin-1'><p>Größe\r\n</p>")
    label(store, 1, 2, tags=["steel"], isbn=None)
    pictured = {"html": latin, "images": [], "positions": {"name": "/html/body/div/h1"}}
    store.labels.add_example(example(3) | pictured, Origin.MODEL)
    fields = {"sold": False, "specs": {"Colour": "Black"}, "about": "One.\n\nTwo."}
    dated = example(4, **fields) | {"time": "2024-03-01T09:30:00+01:00"}
    response = {"url": "https://shop.example/api/5", "fields": {"name": "Lämp 5"}}
    bodies = [{"json": {"name": "Lämp 5"}}, {"html": '{"name":"Lämp 5","price":5.50}'}]
    for own in (dated, *(response | body for body in bodies)):
        store.labels.add_example(own, Origin.IMPORT)
    assert dated.items() <= held(store.folder)[3].items()
    srv("store", "export", "labels/all.jsonl", *options)
    srv("store", "import", "labels/all.jsonl", "--store", "copy")
    assert held("copy") == held(store.folder)
    assert "0 page(s) labelled, 6 unchanged" in srv("store", "import", "labels/all.jsonl").out


def test_a_json_response_is_exported_as_json(store, srv, tmp_path):
    given = {"url": "https://shop.example/api/1", "json": [{"a": 1}], "fields": {"a": 1}}
    store.labels.add_example(given, Origin.IMPORT)
    srv("store", "export", "all.jsonl")
    assert given.items() <= json.loads((tmp_path / "all.jsonl").read_text()).items()


def test_a_label_edited_in_the_file_replaces_the_stored_one(store, srv):
    label(store, 1)
    srv("store", "export", "all.jsonl")
    write_examples(
        [e | {"fields": {"name": "Lamp"}} for e in read_examples("all.jsonl")], "all.jsonl"
    )
    srv("store", "import", "all.jsonl")
    assert [e["fields"] for e in store.labels.examples()] == [{"name": "Lamp"}]


def test_an_empty_store_does_not_overwrite_an_export(store, srv, tmp_path):
    write_examples([example(1)], "all.jsonl")
    assert "no labels" in srv("store", "export", "all.jsonl", status=1).err
    assert len(read_examples("all.jsonl")) == 1


def test_pages_without_labels_are_queued(store, srv):
    write_examples([example(1) | {"fields": {}}, example(2)], "some.jsonl")
    srv("store", "import", "some.jsonl")
    assert [(t.queued, t.labelled) for t in store.pages.templates()] == [(1, 1)]
    assert "/lamps/*" in srv("store", "status").out


@pytest.mark.parametrize("name", [[{"first": "Lamp"}], {"first": ["Lamp"]}])
def test_labels_that_would_break_training_are_refused(store, srv, name):
    label(store, 1)
    write_examples([example(2), example(3, name=name)], "bad.jsonl")
    assert "name: " in srv("store", "import", "bad.jsonl", status=1).err
    assert len(store.labels.all()) == 1


def test_a_feeds_items_become_labels(srv, tmp_path):
    extras = {
        "name": " Lamp\n 1 ",
        "isbn": "",
        "sold": [[1]],
        "_type": "Lamp",
        "images": [{"x": 1}],
    }
    feed = write_feed(
        tmp_path / "feed.jsonl", [item(1, image_urls=["https://a.example/1"], **extras)]
    )
    assert '"sold"' in srv("store", "import-feed", feed).err
    (saved,) = held("srv-store")
    assert saved["fields"] == {"name": "Lamp 1", "isbn": None}
    assert (saved["origin"], saved["images"]) == ("import", ["https://a.example/1"])


def test_a_feed_never_replaces_what_a_person_checked(store, srv, tmp_path):
    label(store, 1)
    srv("store", "import-feed", write_feed(tmp_path / "f.jsonl", [item(1, name="Wrong"), item(2)]))
    assert [e["fields"]["name"] for e in store.labels.examples()] == ["Lamp 1", "Lamp 2"]


def test_a_listings_items_become_records_when_asked(srv, tmp_path):
    feed = write_feed(tmp_path / "feed.jsonl", [item(1, name="A"), item(1, name="B")])
    assert "--records" in srv("store", "import-feed", feed, status=1).err
    srv("store", "import-feed", feed, "--records", "lamps")
    assert held("srv-store")[0]["fields"] == {"lamps": [{"name": "A"}, {"name": "B"}]}


def test_a_feed_without_urls_names_the_option(srv, tmp_path):
    feed = write_feed(tmp_path / "feed.jsonl", [{"link": "https://a.example/", "name": "A"}])
    error = srv("store", "import-feed", feed, status=1).err
    assert "--url-field" in error and "link, name" in error


def test_a_large_feed_is_sampled_from_end_to_end(srv, tmp_path):
    srv(
        "store",
        "import-feed",
        write_feed(tmp_path / "f.jl", map(item, range(30))),
        "--max-pages",
        3,
    )
    assert [e["fields"]["name"] for e in held("srv-store")] == ["Lamp 0", "Lamp 10", "Lamp 20"]


def test_from_an_old_spiders_csv_feed_to_a_model(website, srv, tmp_path):
    rows = [
        f'{website.url}{p.path},{p.fields["name"]},"{",".join(p.fields["tags"])}"'
        for p in website.products[:4]
    ]
    (tmp_path / "old.csv").write_text("\n".join(["link,name,tags", *rows]))
    options = ["--url-field", "link", "--list", "tags", "-s", "DOWNLOAD_DELAY=0"]
    run_scrapy("srv", "store", "import-feed", "old.csv", *options, cwd=tmp_path)
    srv("retrain")
    unseen = website.products[9]
    result = scrapy_srv.load("store:srv-store").extract(website.html(unseen.path))
    assert result.item == {"name": unseen.fields["name"], "tags": unseen.fields["tags"]}


def test_a_csv_feeds_pictures_are_found_under_a_retyped_header(srv, tmp_path):
    pictures = ["https://a.example/1.jpg", "https://a.example/2.jpg"]
    rows = ["URL;HTML;Image URLs", f"https://a.example/;<p>Lamp</p>;{','.join(pictures)}"]
    (tmp_path / "feed.csv").write_text("\n".join(rows))
    srv("store", "import-feed", "feed.csv")
    assert [(e["fields"], e["images"]) for e in held("srv-store")] == [({}, pictures)]
