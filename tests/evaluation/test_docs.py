"""The Python examples in the pages on evaluation and features run as they are written."""

import re
from pathlib import Path

from scrapy_srv.examples import write_examples
from scrapy_srv.fields.srv import features_of, project_features, registry
from scrapy_srv.page import Page
from scrapy_srv.page.tokens import Tokens

DOCS = Path(__file__).parents[2] / "docs"


def run_examples(name):
    names = {"__name__": "example"}
    for block in re.findall(r"```python\n(.*?)```", (DOCS / name).read_text("utf-8"), re.DOTALL):
        exec(block, names)
    return names


def test_evaluation(website, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages = (website.example(product) | {"images": None} for product in website.products[:6])
    write_examples(pages, "examples.jsonl")
    names = run_examples("evaluation.md")
    assert names["scores"]["name"].f1 == names["evaluation"].scores["name"].f1 == 1


def test_features(monkeypatch):
    page = (DOCS / "features.md").read_text("utf-8")
    assert [it.name for it in features_of("modern") if f"`{it.name}`" not in page] == []
    monkeypatch.setattr(registry, "_FEATURES", {})
    run_examples("features.md")
    first, last = Tokens(Page.of("<p>Every Monday</p>"))
    assert [it.function(last) for it in project_features()] == [first, True]
