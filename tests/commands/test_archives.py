import json
import pickle
import sys

import pytest

import scrapy_srv
from scrapy_srv.store import Store
from tests.archives.records import response, write_warc


@pytest.fixture
def warc(website, tmp_path):
    paths = [it.path for it in website.products] + ["/login"]
    records = [response(website.url + path, website.html(path)) for path in paths]
    records.insert(9, records[0][:500])
    return write_warc(tmp_path / "shop.warc.gz", records)


@pytest.mark.parametrize("jobs", [1, 3])
def test_extract_gives_the_same_lines_in_any_number_of_processes(
    srv, website, warc, shop_model, jobs, monkeypatch
):
    monkeypatch.setattr("scrapy_srv.utils.processes.ALONE_SECONDS", 0)
    monkeypatch.setattr("scrapy_srv.commands._pages.BATCH_PAGES", 4)
    done = srv("extract", shop_model, warc, "--skip-empty", "--jobs", jobs, status=1)
    wanted = [{"url": website.url + it.path, **it.fields} for it in website.products]
    assert list(map(json.loads, done.out.splitlines())) == wanted
    assert "shop.warc.gz, record 10: the record is cut short" in done.err
    assert "Read 49 page(s), and skipped 1" in done.err


def test_a_progress_bar_leaves_the_items_on_standard_output(srv, warc, shop_model, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    done = srv("extract", shop_model, warc, "-j", 1, status=1)
    assert (len(done.out.splitlines()), "49 pages" in done.err) == (49, True)


def test_a_folder_without_pages_is_a_failure(srv, shop_model):
    assert "Read 0 page(s)" in srv("extract", shop_model, ".", status=1).err


def test_diff_compares_versions_on_the_pages_of_their_store(srv, website, shop_model, tmp_path):
    examples = [website.example(it) for it in website.products[:4]]
    swapped = [
        {"url": it["url"], "html": it["html"], "fields": {"name": it["fields"]["maker"]}}
        for it in examples
    ]
    with Store(tmp_path / "srv-store", create=True) as store:
        store.versions.add(scrapy_srv.train(swapped), reason="")
        for it in examples:
            store.labels.add_example(it, "import")
    out = srv("diff", shop_model, 1, "--show", 1).out
    rows = [line.split() for line in out.splitlines()]
    assert ["name", "0", "4", "0", "0"] in rows and ["price", "0", "0", "0", "4"] in rows
    assert out.count("\nname, http") == 1
    lines = srv("diff", 1, shop_model, "--json", "--exit-code", status=1).out.splitlines()
    sku = {"url": examples[0]["url"], "field": "sku", "change": "gained", "old": None}
    assert sku | {"new": examples[0]["fields"]["sku"]} in map(json.loads, lines)
    assert srv("diff", 1, 1, "--exit-code").out == "No answer differs on 4 page(s).\n"
    assert "no version 7" in srv("diff", 1, 7, status=1).err


@pytest.mark.parametrize("source", ["taught", "builtin:auto", "builtin:images"])
def test_a_model_that_has_been_used_can_be_sent_to_another_process(website, source):
    *taught, page = map(website.example, website.products[:4])
    model = scrapy_srv.train(taught) if source == "taught" else scrapy_srv.load(source)
    before = model.extract(page["html"], page["url"])
    sent = pickle.loads(pickle.dumps(model))
    after = sent.extract(page["html"], page["url"])
    assert (after.item, after.images, sent.version) == (before.item, before.images, model.version)
