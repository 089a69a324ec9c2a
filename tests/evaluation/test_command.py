import json

import lxml.html
import pytest

from example_project.website import Website
from scrapy_srv.schema.files import write_examples
from scrapy_srv.store import Store
from tests.archives.records import response, write_warc
from tests.servers import REFUSED

HOSTILE = '<script>alert("x")</script>'


@pytest.fixture(scope="module")
def products():
    with Website() as site:
        return [site.example(product) for product in site.products[:9]]


@pytest.fixture
def shop(products, tmp_path):
    """The fields of six products that `shop_model` was not taught."""
    pages = [{key: page[key] for key in ("url", "html", "fields")} for page in products[3:]]
    write_examples(pages, tmp_path / "shop.jsonl")
    return pages


@pytest.fixture
def rooms(tmp_path):
    pages = [
        {
            "url": f"https://{site}.example/{number}",
            "html": f"<h1>Talk {number}</h1><p>Room: <b>{room}</b></p><p>Enjoy the {other}</p>",
            "fields": {"room": room},
        }
        for site in ("north", "south", "west")
        for number, (room, other) in enumerate([("Oak", "Elm"), ("Elm", "day"), (site, "year")])
    ]
    write_examples(pages, tmp_path / "rooms.jsonl")
    return pages


def evaluate(srv, *arguments):
    return json.loads(srv("evaluate", "--json", *arguments).out)


def test_a_model_is_scored_and_its_errors_are_listed(srv, shop, shop_model):
    name = shop[0]["fields"]["name"]
    shop[0]["fields"] = shop[0]["fields"] | {"name": "Something else", "colour": "red"}
    write_examples(shop, "shop.jsonl")
    found = evaluate(srv, "shop.jsonl", "--model", shop_model)
    assert found["fields"]["name"]["f1"] == pytest.approx(5 / 6)
    assert found["fields"]["price"]["at"]["full"]["accuracy"] == 1
    assert [(it["field"], it["answer"]) for it in found["errors"]] == [
        ("name", name),
        ("colour", None),
    ]
    assert found["notes"] == ["The model was not taught 'colour'."]


def test_the_weakest_field_comes_first(srv, shop, shop_model, tmp_path):
    for page in shop[:2]:
        page["fields"] = page["fields"] | {"price": None}
    shop[2]["fields"] = shop[2]["fields"] | {"name": "Other"}
    write_examples(shop, "shop.jsonl")
    lines = srv("evaluate", "shop.jsonl", "--model", shop_model, "--report", "r.html").out
    lines = [line.strip() for line in lines.splitlines()]
    assert lines[2:4] == [
        "The weakest field is price, with an F1 of 80.0%.",
        "In 2 of its 2 error(s), a value is given where there is none.",
    ]
    links = lxml.html.parse(tmp_path / "r.html").xpath("//*[@id='weakest']//@href")
    assert set(lines[5:7]) == set(links) == {page["url"] for page in shop[:2]}


def test_a_feed_with_its_archived_pages_can_fail_a_build(srv, shop, shop_model, tmp_path):
    write_warc(tmp_path / "a.warc", [response(it["url"], it["html"]) for it in shop[:5]])
    items = [{"url": it["url"], **it["fields"], "srv": {"model": "1"}} for it in shop]
    items[0]["name"] = items[0]["name"].upper()
    (tmp_path / "items.json").write_text(json.dumps(items))
    command = "evaluate", "items.json", "--feed", "--pages", "a.warc", "--model", shop_model
    assert srv(*command, "--fail-under", 1).err.count("left out") == 1
    failed = srv(*command, "--exact", "--fail-under", 1, status=1).err
    assert "Failed: name has an F1 of 0.8000, under 1." in failed
    srv(*command, "--exact", "--fail-under", 1, "--fail-under", "name=0.8")
    assert "no page has a label for nme" in srv(*command, "--fail-under", "nme=0.5", status=1).err


def test_a_store_is_scored_without_the_labels_that_a_model_gave(srv, shop, shop_model, tmp_path):
    with Store(tmp_path / "store", create=True) as store:
        for number, page in enumerate(shop):
            store.labels.add_example(page, "person" if number else "model")
    found = evaluate(srv, "store:store", "--model", shop_model)
    assert (found["f1"], found["fields"]["name"]["pages"], found["weakest"]) == (1, 5, None)
    assert evaluate(srv, "store:store", "--repeats", 1)["fields"]["name"]["f1"] == 1


@pytest.mark.parametrize(
    ("options", "pages"),
    [
        (["--repeats", "2"], 10),
        (["--split", "sites"], 9),
        (["--split", "per-site", "--teach", "2"], 3),
    ],
)
def test_each_split(srv, rooms, options, pages):
    found = evaluate(srv, "rooms.jsonl", "--plain", "--feature-set", "html", *options)
    assert (found["fields"]["room"]["pages"], found["f1"]) == (pages, 1)


def test_tables_stand_beside_the_baselines(srv, rooms):
    lines = srv("evaluate", "rooms.jsonl", "--split", "sites").out.splitlines()
    assert lines[0] == "each of 3 sites left out in turn"
    assert " ".join(lines[-1].split()).endswith("100.0 / 66.7 12.5")


def test_a_split_that_teaches_nothing_counts_as_unanswered(srv, rooms):
    for page in rooms[:3]:
        page["fields"] = {"room": "nowhere"}
    write_examples(rooms, "rooms.jsonl")
    found = evaluate(srv, "rooms.jsonl", "--split", "per-site", "--teach", "2")
    assert found["fields"]["room"]["recall"] == pytest.approx(2 / 3)
    assert "A split counts as unanswered" in found["notes"][0]
    write_examples(rooms[:3], "rooms.jsonl")
    assert "no label is on its page" in srv("evaluate", "rooms.jsonl", status=1).err


def test_a_refused_page_counts_as_unanswered(srv, shop, shop_model):
    shop[0]["html"] = REFUSED
    write_examples(shop, "shop.jsonl")
    found = evaluate(srv, "shop.jsonl", "--model", shop_model)
    assert found["fields"]["name"]["recall"] == pytest.approx(5 / 6)
    assert shop[0]["url"] in found["notes"][0]


def test_the_report_has_its_curves_and_keeps_crawled_text_as_text(srv, rooms, tmp_path):
    rooms[0] |= {
        "url": f"javascript:{HOSTILE}",
        "site": "north.example",
        "fields": {"room": HOSTILE},
    }
    write_examples(rooms, "rooms.jsonl")
    found = evaluate(srv, "rooms.jsonl", "--split", "sites", "--report", "out/report.html")
    assert [point["pages"] for point in found["learning_curve"]] == [1, 2, 3, 6]
    page = lxml.html.parse(tmp_path / "out/report.html")
    assert page.xpath("//svg/@aria-label") == [
        "room: accuracy by coverage",
        "calibration",
        "learning",
    ]
    assert HOSTILE in page.xpath("string(//table[@id='errors'])")
    assert not page.xpath("//script | //@src | //@href[starts-with(., 'javascript')]")


def test_image_classifiers_are_compared_with_any_estimator(srv, products, tmp_path):
    write_examples(products, "shop.jsonl")
    tree = "sklearn.tree.DecisionTreeClassifier"
    options = ["--estimator", tree, "--image-classifier", "naive-bayes", "--report", "r.html"]
    out = srv("evaluate", "shop.jsonl", "--compare-images", "--ablation", *options)
    rows = {line.split("  ")[0]: line.split()[-2:] for line in out.out.splitlines() if line}
    assert rows.keys() >= {"default", "svm", "logistic", "perceptron", "naive-bayes", tree}
    assert "Ablation of naive-bayes, in %" in rows
    assert rows["always relevant"][0] == "100.0"
    assert lxml.html.parse(tmp_path / "r.html").xpath("//svg/@aria-label") == ["learning"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "m", "--plain"], "A training option has no effect with --model"),
        (["--folds", "3"], "--folds has no effect with --split random"),
        (["--records", "r"], "no effect without --feed"),
        (["--fail-under", "95"], "not a number from 0 to 1"),
        (["--teach", "0"], "not a whole number above 0"),
        (["--report", "rooms.jsonl"], "name a new file"),
        (["--compare-images", "--estimator", "json.dumps"], "not a scikit-learn classifier"),
        (["--compare-images", "--estimator", "nowhere.Tree"], "No module named 'nowhere'"),
    ],
)
def test_options_that_cannot_work_are_refused(srv, rooms, options, message):
    assert message in srv("evaluate", "rooms.jsonl", *options, status=2).err
