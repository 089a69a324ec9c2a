"""Keeps the benchmark runnable. No time is asserted."""

import json

from scrapy_srv.schema.files import write_examples
from tests.benchmarks import speed


def test_the_benchmark_times_every_interface(website, tmp_path, capsys):
    write_examples(map(website.example, website.products[:5]), tmp_path / "shop.jsonl")
    speed.main([str(tmp_path / "shop.jsonl"), "--crawl-pages", "10"])
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    figures = {name: own for line in lines for name, own in line.items()}
    assert list(figures) == ["training", *speed.INTERFACES]
    assert (figures["training"]["pages"], figures["python"]["pages"]) == (3, 2)
    assert figures["commands"].keys() >= {"extract_s", "cross_validate_s", "import_feed_s"}
    crawls = [own for own in figures["crawl"].values() if isinstance(own, dict)]
    assert {(own["pages"] >= 10, own["errors"]) for own in crawls} == {(True, 0)}
    downloads = figures["downloads"]
    assert 0 < downloads["relevant"]["requests"] < downloads["every_img"]["requests"]
    assert figures["labelling"].keys() & {"next_page_s", "skipped"}
