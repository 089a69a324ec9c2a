"""Each form of value, and JSON responses, from the examples to the feeds."""

import csv
import json

import lxml.etree
import pytest

import scrapy_srv
from scrapy_srv.schema.files import write_examples
from scrapy_srv.spiders.ready import SrvSpider
from tests.archives.records import response, write_warc
from tests.crawling import PageSpider, crawl, run_scrapy
from tests.servers import Reply

NAMES = "Lamp Stool Vase Bench Shelf Rug".split()
SIZES = {"S": "small", "L": "large"}


def product(n):
    name, size, sold = NAMES[n], "SLL"[n % 3], n % 2
    specs = {"Colour": f"Tone {n}", "Seat height": f"{40 + n} cm", f"Legs <{n}>": str(n + 2)}
    rows = "".join(
        f"<tr><th>{key.replace('<', '&lt;')}</th><td>{value}</td></tr>"
        for key, value in specs.items()
    )
    html = (
        f"<html><h1>{name}</h1><p class=price>€{n + 10}.50</p><p class=size>{size}</p>"
        f"<p class=stock>{'Sold out' if sold else 'In stock'}</p>"
        f"<time datetime='2024-03-0{n + 1}T09:30:00+01:00'>Lately</time>"
        f"<p class=made>March {2001 + n}</p><table>{rows}</table>"
        f"<div class=about><p>A <b>fine</b> {name} for {n} rooms.</p><p>Oil it {n} times.</p></div>"
    )
    fields = {
        "name": name,
        "currency": "EUR",
        "in_stock": not sold,
        "size": SIZES[size],
        "listed": f"2024-03-0{n + 1}T09:30:00+01:00",
        "made": f"{2001 + n}-03",
        "specs": specs,
        "about": f"A **fine** {name} for {n} rooms.\n\nOil it {n} times.",
    }
    return {"url": f"http://shop.example/{n}", "html": html, "fields": fields}


def body(n):
    return {"url": "http://127.0.0.1:9/", "data": {"title": NAMES[n], "cost": n + 1.5}}


def labels(n):
    return {"name": NAMES[n], "price": n + 1.5}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    forms = {"about": "markdown", "size": "choice"}
    scrapy_srv.train(map(product, range(4)), forms=forms).save(folder / "forms")
    taught = [
        {"url": f"http://a.example/{n}", "json": body(n), "fields": labels(n)} for n in (0, 1)
    ]
    scrapy_srv.train(taught).save(folder / "json")
    return {path.name: str(path) for path in folder.iterdir()}


@pytest.fixture
def api(serve):
    return serve({f"/{n}": Reply(json.dumps(body(n)), "application/json") for n in range(6)}).url


def test_each_form_reaches_each_feed_and_scores_from_it(serve, models, tmp_path, srv):
    page = product(5)
    url = serve({"/": page["html"]}).url + "/"
    feeds = {str(tmp_path / f"feed.{it}"): {"format": it} for it in ("jsonl", "csv", "xml")}
    done = crawl(PageSpider, {"SRV_MODEL": models["forms"], "FEEDS": feeds}, start_urls=[url])
    assert done.items == [{"url": url, **page["fields"]}]
    assert done.stats["srv/fields/in_stock/found"] == 1
    [row] = csv.DictReader((tmp_path / "feed.csv").read_text().splitlines(keepends=True))
    assert (row["in_stock"], json.loads(row["specs"])) == ("False", page["fields"]["specs"])
    names = lxml.etree.parse(tmp_path / "feed.xml").xpath("//specs/value/name/text()")
    assert names == list(page["fields"]["specs"])
    write_warc(tmp_path / "a.warc", [response(url, page["html"])])
    for feed in "feed.jsonl", "feed.csv":
        options = "--feed", "--pages", "a.warc", "--model", models["forms"], "--exact", "--json"
        found = json.loads(srv("evaluate", feed, *options).out)
        assert (found["errors"], found["fields"].keys()) == ([], page["fields"].keys())


def test_labels_in_a_persons_spelling_are_scored_as_values(srv, models):
    page = product(5)
    typed = {"in_stock": "no", "currency": "€", "made": "March 2006"}
    typed |= {"about": "A fine Rug for 5 rooms. Oil it 5 times.", "specs": {"Colour": "Tone 5"}}
    write_examples([page | {"fields": typed}], "a.jsonl")
    found = json.loads(srv("evaluate", "a.jsonl", "--model", models["forms"], "--json").out)
    assert [(it["field"], it["kind"]) for it in found["errors"]] == [("specs", "too_much")]
    assert "in_stock: False (confidence" in srv("explain", models["forms"], "a.jsonl").out


def test_each_form_is_cross_validated(srv):
    write_examples(map(product, range(6)), "a.jsonl")
    options = "--teach", 4, "--repeats", 1, "--form", "about=markdown", "--form", "size=choice"
    assert json.loads(srv("evaluate", "a.jsonl", *options, "--json").out)["errors"] == []


def test_json_is_read_only_by_a_model_that_was_taught_it(api, models, caplog):
    url = f"{api}/3"
    for spider in PageSpider, SrvSpider:
        done = crawl(spider, {"SRV_MODEL": models["json"]}, start_urls=[url])
        assert done.items == [{"url": url, **labels(3)}]
    done = crawl(PageSpider, {"SRV_MODEL": models["forms"]}, start_urls=[url])
    assert (done.items, done.stats["srv/pages/refused"]) == ([{"url": url}], 1)
    assert "taught no JSON" in caplog.text


def test_an_item_may_carry_parsed_json(api, models):
    settings = {"SRV_MODEL": models["json"], "SRV_HTML_FIELD": "raw"}
    done = crawl(
        PageSpider, settings, start_urls=[f"{api}/3"], make=lambda it: [{"raw": it.json()}]
    )
    assert done.items == [{"raw": body(3), **labels(3)}]


def test_json_examples_are_downloaded(api, tmp_path):
    write_examples([{"url": f"{api}/{n}", "fields": labels(n)} for n in (0, 1)], tmp_path / "a.jl")
    run_scrapy("srv", "train", "a.jl", "-o", "model", cwd=tmp_path)
    item = json.loads(run_scrapy("srv", "extract", "model", f"{api}/4", cwd=tmp_path).stdout)
    assert item == {"url": f"{api}/4", **labels(4)}


def test_the_commands_read_saved_json(srv, models, tmp_path):
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved/2.json").write_text(json.dumps(body(2)))
    typed = "Content-Type: application/ld+json"
    write_warc(
        tmp_path / "saved/a.warc", [response("http://a.example/", json.dumps(body(3)), typed)]
    )
    write_examples([{"url": "http://a.example/", "json": body(4), "fields": labels(4)}], "a.json")
    out = srv("extract", models["json"], "saved", "saved/2.json", "a.json").out
    assert [json.loads(line)["name"] for line in out.splitlines()] == [
        NAMES[n] for n in (2, 3, 2, 4)
    ]
    assert "Read 0 page(s)" in srv("extract", models["forms"], "saved", status=1).err
    assert "name: 'Vase'" in srv("explain", models["json"], "saved/2.json").out
    srv("evaluate", "a.json", "--model", models["json"], "--fail-under", 1)
