import json
import subprocess
import sys

import pytest

import scrapy_srv
from scrapy_srv.schema.files import write_examples
from tests.crawling import product_urls, run_scrapy
from tests.servers import REFUSED


@pytest.fixture
def saved(website, tmp_path):
    """Five products' pages, as 0.html to 4.html."""
    for number, product in enumerate(website.products[:5]):
        (tmp_path / f"{number}.html").write_text(website.html(product.path))
    return website.products[:5]


def test_train_names_each_label_that_it_cannot_find(srv, website):
    examples = [website.example(product) for product in website.products[:3]]
    examples[1]["fields"]["maker"] = "Nowhere [bold] Works"
    write_examples(examples, "examples.jsonl")
    out = srv("train", "examples.jsonl", "-o", "models/shop").out
    assert ["maker", "3", "2"] in [line.split()[:3] for line in out.splitlines()]
    assert f"{examples[1]['url']}: maker: 'Nowhere [bold] Works'" in out
    assert "7 field(s) and an image filter, from 3 page(s)" in out
    assert scrapy_srv.load("models/shop").fields.keys() == examples[0]["fields"].keys()


def test_a_csv_of_saved_pages(srv, saved, tmp_path):
    rows = [
        f"{n}.html;{it.name};{it.price:.2f};{it.sku};{it.added};{', '.join(it.tags)}\n"
        for n, it in enumerate(saved[:3])
    ]
    (tmp_path / "labels.csv").write_text("Path;name;price;sku;added;tags\n" + "".join(rows))
    srv("train", "labels.csv", "-o", "model", "--list", "tags", "--form", "price=number")
    item = json.loads(srv("extract", "model", "4.html", "--url", "http://shop.example/").out)
    wanted = {name: saved[4].fields[name] for name in ("name", "price", "sku", "added", "tags")}
    assert item == {"url": "http://shop.example/"} | wanted


def test_urls_are_downloaded_outside_any_project(website, serve, tmp_path):
    urls, gone = product_urls(website, 5), serve({}).url + "/gone"
    rows = [f"{url},{it.name}\n" for url, it in zip(urls[:3], website.products, strict=False)]
    (tmp_path / "labels.csv").write_text(f"url,name\n{gone},Lamp\n" + "".join(rows))
    done = run_scrapy("srv", "train", "labels.csv", "-o", "model", cwd=tmp_path)
    assert done.stderr == f"{gone}: left out, because it could not be downloaded: HTTP 404\n"
    done = run_scrapy("srv", "extract", "model", urls[4], gone, urls[3], cwd=tmp_path, status=1)
    assert list(map(json.loads, done.stdout.splitlines())) == [
        {"url": urls[n], "name": website.products[n].name} for n in (4, 3)
    ]


def test_extract_goes_on_past_a_bad_page(srv, saved, shop_model, tmp_path):
    (tmp_path / "huge.html").write_text(REFUSED)
    done = srv("extract", shop_model, "gone.html", "huge.html", "3.html", "--meta", status=1)
    item = json.loads(done.out)
    assert saved[3].fields.items() <= item.items()
    assert item["srv"]["confidence"]["name"] > 0.5
    assert [line.rpartition("/")[2][:9] for line in done.err.splitlines()] == [
        "gone.html",
        "huge.html",
        "Read 1 pa",
    ]


def test_extract_reads_a_file_of_examples_and_can_add_images(srv, website, shop_model):
    example = website.example(website.articles[1])
    write_examples([example], "pages.jsonl")
    item = json.loads(srv("extract", shop_model, "pages.jsonl", "--images").out)
    assert (item["name"], item["image_urls"]) == (None, example["images"])


def test_rules_and_explain(srv, saved, shop_model):
    assert "item number" in srv("rules", shop_model).out.lower()
    assert saved[4].sku in srv("explain", shop_model, "4.html").out


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("train gone.csv -o model", 1, "Cannot read gone.csv"),
        ("train a.csv -o a.csv", 2, "would overwrite the examples"),
        ("train a.csv -o store:shop", 2, "scrapy srv retrain"),
        ("train a.csv -o model --form price=money", 2, "is not FIELD=FORM"),
        ("extract gone a.html", 1, "gone"),
        ("extract gone a.html --min-confidence 2", 2, "from 0 to 1"),
        ("rules builtin:images -s SRV_FEATURE_MODULES=gone", 1, "cannot import gone"),
        ("frobnicate", 2, "invalid choice"),
    ],
)
def test_bad_input_gets_a_message(srv, arguments, status, message):
    assert message in srv(*arguments.split(), status=status).err


def test_help_lists_the_subcommands(srv):
    assert "train     Learn a model from labelled pages." in srv("--help").out


def test_other_scrapy_commands_import_next_to_nothing():
    code = "import sys, scrapy_srv.commands; print(*sorted(sys.modules))"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "sklearn", "rich", "scrapy_srv.page"} & set(loaded)


def test_options_find_a_column_whatever_its_case(srv, tmp_path):
    (tmp_path / "a.html").write_text("<h1>Lamp</h1><b>$9.50</b><ul><li>oak<li>brass</ul>")
    (tmp_path / "a.csv").write_text("PATH,UNIT PRICE,Tags\na.html,9.50,oak|brass\n")
    srv("train", "a.csv", "--form", "unit_price=number", "--list", "tags=|", "-o", "model")
    item = json.loads(srv("extract", "model", "a.html", "--url", "http://me:pw@a.example/").out)
    assert item == {"url": "http://a.example/", "UNIT PRICE": 9.5, "Tags": ["oak", "brass"]}
