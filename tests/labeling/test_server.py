import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.store.helpers import product


def adding(**changes):
    return {"before": [], "after": [{"id": "1", "name": "price", "form": "number"} | changes]}


def send(url, body=None, **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    headers = {"Content-Type": "application/json"} | {
        k.replace("_", "-"): v for k, v in headers.items()
    }
    text = body if isinstance(body, str | None) else json.dumps(body)
    connection.request("GET" if body is None else "POST", parts.path, text, headers)
    response = connection.getresponse()
    answer = response.status, response.read().decode()
    connection.close()
    return answer


@pytest.fixture(autouse=True)
def one_page(store):
    store.pages.queue("https://shop.example/1", product(1), reason="collected")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example:80"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ],
)
def test_other_hosts_and_origins_can_neither_read_nor_write(address, store, headers):
    for path in ("api/overview", "api/pages/1", "pages/1"):
        assert send(address + path)[0] == 200
        assert send(address + path, **headers)[0] == 403
    assert send(address + "api/fields", adding(), **headers)[0] == 403
    assert store.fields.all() == {}


def test_the_secret_in_the_address_is_needed(address):
    root = address.rsplit("/", 2)[0]
    for path in ("/", "/api/overview", "/guess/api/overview", "/%C3%A9/"):
        status, text = send(root + path)
        assert status == 403 and "whole address" in text


def test_a_form_post_is_refused(address):
    assert send(address + "api/fields", adding(), Content_Type="text/plain")[0] == 403
    assert send(address + "api/fields", adding())[0] == 200


def test_only_the_static_folder_is_served(address):
    assert send(address + "static/main.js")[0] == 200
    assert send(address + "static/../server.py")[0] in (403, 404)


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("pages/9", None, "no page 9"),
        ("fields", "{", "malformed"),
        ("fields", adding(name=" "), "cannot name a field"),
        ("fields", adding(form="colour"), "colour"),
        ("fields", adding(shape="records"), "at least one part"),
        ("fields", adding(name="image_urls"), "keeps its pictures"),
        ("pages/1/label", {"head": 0}, "draft"),
        ("pages/1/read", {"form": "text", "node": 999}, "no element 999"),
        ("pages/1/read", {"form": "date", "typed": "soon"}, "no full date"),
    ],
)
def test_a_bad_call_gets_its_cause(address, path, body, message):
    status, text = send(f"{address}api/{path}", body)
    assert status == 400 and message in text
