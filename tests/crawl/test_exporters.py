import csv
import io

import pytest

from scrapy_srv.exporters import SafeCsvItemExporter
from scrapy_srv.schema.files import read_examples
from tests.crawling import PageSpider, crawl


def exported(item, written=",", read=","):
    exporter = SafeCsvItemExporter(file := io.BytesIO(), delimiter=written)
    exporter.export_item(item)
    exporter.finish_exporting()
    return list(csv.reader(io.StringIO(file.getvalue().decode(), newline=""), delimiter=read))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t1", "\r1", " =1", "＝1"])
def test_no_cell_is_a_formula(text):
    rows = exported({text: text, "list": [text, "b"], "bytes": text.encode()})
    assert rows == [[f"'{text}", "list", "bytes"], [f"'{text}", f"'{text},b", f"'{text}"]]


@pytest.mark.parametrize("formula", ["=1+1", '"=1+1"', " +1+1", "-1+1", "- SUM(A1)", "@A1"])
@pytest.mark.parametrize(("written", "read"), [",;", ",\t", ";,"])
def test_no_part_of_a_cell_is_a_formula_at_another_separator(formula, written, read):
    text = f"x{read}{formula}{read}y\n{formula}"
    rows = exported({"first": "a", "text": text, "records": [{"text": text}]}, written, read)
    cells = [cell.lstrip(' "') for row in rows for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_bullets_stay_as_they_are():
    assert exported({"text": "Has:\n- oak\n- brass"})[1] == ["Has:\n- oak\n- brass"]


def test_other_values_are_readable_again():
    item = {"n": -1.5, "none": None, "sku": "007", "tags": ["a, b", "c"], "records": [{"by": "é"}]}
    assert exported(item)[1] == ["-1.5", "", "007", '["a, b", "c"]', '[{"by": "é"}]']


def test_a_crawls_csv_feed_is_safe_and_reads_back_as_examples(serve, tmp_path):
    server, feed = serve({"/": "<p>"}), tmp_path / "items.csv"
    fields = {"name": "=1+1", "note": "'=quoted", "more": "x;=1;'=2;'y"}
    crawl(
        PageSpider,
        {"FEEDS": {str(feed): {"format": "csv"}}},
        start_urls=[server.url + "/"],
        make=lambda response: [{"url": response.url} | fields],
    )
    assert ",'=1+1," in feed.read_text()
    assert read_examples(feed) == [{"url": server.url + "/", "fields": fields}]
