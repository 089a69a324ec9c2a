"""Files that the first release wrote, with the answers that it gave on pages of our own."""

import json
import lzma
import tarfile
from pathlib import Path

import pytest

import scrapy_srv
from scrapy_srv.examples import read_examples
from scrapy_srv.store import Store

FOLDER = Path(__file__).with_name("format_1")
KINDS = "site records cross-site free-text plain-srv images adapted-images voting-images".split()


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_gives_the_answers_that_it_gave(kind):
    frozen = json.loads(lzma.decompress((FOLDER / f"{kind}.json.xz").read_bytes()))
    converted = scrapy_srv.Model.loads(frozen["model"])
    for model in converted, scrapy_srv.Model.loads(converted.dumps()):
        results = [model.extract(case["html"], case["url"]) for case in frozen["cases"]]
        assert [(r.item, r.images) for r in results] == [
            (case["item"], case["images"]) for case in frozen["cases"]
        ]


def test_a_store_and_its_examples_open_whole(tmp_path):
    with tarfile.open(FOLDER / "store.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    examples = read_examples(tmp_path / "examples.jsonl")
    with Store(tmp_path / "srv-store") as store:
        labels = [label.data["fields"] for label in store.labels.all()]
    assert labels == [example["fields"] for example in examples]
    model = scrapy_srv.load(f"store:{tmp_path / 'srv-store'}")
    assert [model.extract(e["html"], e["url"]).item for e in examples] == labels
