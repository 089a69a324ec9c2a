import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapy_srv.errors import ExamplesError
from scrapy_srv.schema.files import read_examples, write_examples

LAMP = {"url": "https://shop.example/lamp", "fields": {"name": "Café, lamp", "sku": "00123"}}
ROW = 'https://shop.example/lamp,"Café, lamp",00123'


@pytest.fixture
def read(tmp_path):
    def read(content, name="examples.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_examples(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        f"url,name,sku\n{ROW}\n",
        f"\ufeffURL , name,sku\r\n\r\n{ROW}\r\n,,\r\n",
        f"url,name,sku\r{ROW}\r\x1a",
        f"Labels, March\n\nurl,name,sku,,\n{ROW},,\nurl,name,sku,,\n",
        "sep=;\nurl;name;sku\nhttps://shop.example/lamp;Café, lamp;00123",
        'sku\tname\tUrl\n="00123"\tCafé, lamp\thttps://shop.example/lamp',
        f"url,name,sku,price\n{ROW}, \n",
    ],
)
def test_a_csv_as_people_save_it(read, text):
    assert read(text) == [LAMP]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(LAMP) + "\r\n\r\n" + json.dumps(LAMP),
        "\ufeff" + json.dumps([LAMP, LAMP], indent=2),
        json.dumps(LAMP, indent=2) * 2,
    ],
)
def test_json_as_people_save_it(read, text):
    assert read(text, "labels.txt") == [LAMP, LAMP]


def test_a_compressed_file(read):
    assert read(gzip.compress(json.dumps(LAMP).encode()), "examples.jsonl.gz") == [LAMP]


def test_a_damaged_compressed_file(read):
    with pytest.raises(ExamplesError, match="Cannot read"):
        read(gzip.compress(b"{}")[:10] + b"\xff" * 20, "examples.jsonl.gz")


def test_another_encoding_must_be_named(read):
    content = f"url,name,sku\n{ROW}".encode("cp1252")
    with pytest.raises(ExamplesError, match="--encoding cp1252"):
        read(content)
    assert read(content, encoding="cp1252") == [LAMP]


def test_lists_records_and_images_in_cells(read):
    text = (
        "url,tags,reviews,note,Images,Lead image\n"
        'http://a.example/,x | y,"[{""by"": ""z""}]",[1],http://a.example/1 http://a.example/2,/1'
    )
    [example] = read(text, lists={"tags": "|", "reviews": ","})
    assert example["fields"] == {"tags": ["x", "y"], "reviews": [{"by": "z"}], "note": "[1]"}
    assert example["images"] == ["http://a.example/1", "http://a.example/2"]
    assert example["lead_image"] == "/1"


def test_a_saved_page_is_beside_the_file_and_in_its_own_charset(read, tmp_path):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages/a.html").write_bytes('<meta charset="koi8-r"><p>Лампа'.encode("koi8-r"))
    [example] = read("path,name\npages\\a.html,Лампа")
    assert example["html"].endswith("<p>Лампа")
    assert example["url"].endswith("/pages/a.html")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "name,sku\nLamp,1", "url or path column"),
        ("a.csv", "url,name\n", "no examples"),
        ("a.csv", "url,name,name\n", "two columns are named 'name'"),
        ("a.csv", "url,name\nhttp://a.example/,Lamp, red", "line 2: 'red' is in column 3"),
        ("a.csv", 'url,name\n\nhttp://a.example/,"Lamp\nhttp://b.example/,x', "line 3: a quote"),
        ("a.csv", "url,name\nshop.example,Lamp", "line 2: .* not 'shop.example'"),
        ("a.csv", "path,name\ngone.html,Lamp", "line 2: cannot read .*gone.html"),
        ("a.jsonl", '{"html": ""}\n\n{"html": ', "line 3: not valid JSON"),
        ("a.jsonl", '{"a":' * 100_000, "not valid JSON"),
        ("a.jsonl", "7", "expected a JSON object"),
        ("a.jsonl", '{"html": "", "fields": []}', '"fields" must be an object'),
        ("a.jsonl", '{"html": "", "srv_format": 2}', "Upgrade"),
        ("a.jsonl.gz", "plain", "Cannot read"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(read, name, text, message):
    with pytest.raises(ExamplesError, match=message):
        read(text, name)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_examples([LAMP], tmp_path / "a.jsonl")
    with pytest.raises(TypeError):
        write_examples([LAMP, {"html": object()}], tmp_path / "a.jsonl")
    assert read_examples(tmp_path / "a.jsonl") == [LAMP]
    assert [path.name for path in tmp_path.iterdir()] == ["a.jsonl"]


@given(html=st.text(), fields=st.dictionaries(st.text(), st.text() | st.integers() | st.none()))
def test_what_is_written_is_read_back(tmp_path_factory, html, fields):
    path = tmp_path_factory.getbasetemp() / "round-trip.jsonl"
    examples = [{"url": "", "html": html + "\ud800\u2028", "fields": fields}]
    write_examples(examples, path)
    assert read_examples(path) == examples


PIECES = ["url", "html", "path", "images", "http://a", *',;\t"\n\r[]{}:1x\0', '"url"', '"html"']


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_examples_or_our_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "anything"
    path.write_text(text)
    try:
        assert all("url" in example for example in read_examples(path))
    except ExamplesError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize("last", ["Total,,9", ",Grand total:,9", "Summe,,9"])
def test_a_row_of_totals_is_no_example(tmp_path, last):
    (path := tmp_path / "a.csv").write_text(f"url,name,price\nhttp://a.example/,Total,9\n{last}\n")
    assert [it["fields"] for it in read_examples(path)] == [{"name": "Total", "price": "9"}]
