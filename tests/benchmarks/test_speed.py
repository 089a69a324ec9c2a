"""Keeps the benchmark runnable. No time is asserted."""

import json

from scrapy_srv.examples import write_examples
from tests.benchmarks import speed


def test_the_benchmark_times_every_interface(website, tmp_path, capsys):
    write_examples(map(website.example, website.products[:5]), tmp_path / "shop.jsonl")
    speed.main([str(tmp_path / "shop.jsonl"), "--crawl-pages", "10"])
    training, python, commands, crawl = map(json.loads, capsys.readouterr().out.splitlines())
    assert (training["taught"], python["pages"]) == (3, 2)
    assert python["x_parse"] > 0
    assert commands.keys() >= {"extract_s", "evaluate_s"}
    assert crawl["crawl_model_pages_per_s"] > 0
