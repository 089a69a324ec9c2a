"""The Python examples run as they are written."""

from scrapy_srv.fields.srv import features_of, project_features, registry
from scrapy_srv.page import Page
from scrapy_srv.page.tokens import Tokens
from scrapy_srv.schema.files import write_examples
from tests.docs.pages import blocks, page


def run_examples(name):
    names = {"__name__": "example"}
    for block in blocks(name, "python"):
        exec(block, names)
    return names


def test_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples("python")["result"].confidence["price"] > 0.5


def test_evaluation(website, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages = (website.example(product) | {"images": None} for product in website.products[:6])
    write_examples(pages, "examples.jsonl")
    names = run_examples("evaluation")
    assert names["scores"]["name"].f1 == names["evaluation"].scores["name"].f1 == 1


def test_features(monkeypatch):
    assert [it.name for it in features_of("modern") if f"`{it.name}`" not in page("features")] == []
    monkeypatch.setattr(registry, "_FEATURES", {})
    run_examples("features")
    first, last = Tokens(Page.of("<p>Every Monday</p>"))
    assert [it.function(last) for it in project_features()] == [first, True]
