import pytest
from hypothesis import given
from hypothesis import strategies as st

import scrapy_srv
from scrapy_srv.store import Store
from scrapy_srv.utils.urls import clean_links, clean_url, secrets_in

SECRET = "9f8e7d6c5b4a39281706f5e4"
NAMES = (
    "token api_token private_token accessToken key api-key subscription-key sig Signature sid "
    "X-Amz-Credential PHPSESSID client_secret password user[password] user%5Bpassword%5D auth"
).split()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("clean", [clean_url, clean_links])
def test_a_secret_parameter_loses_its_value(clean, name):
    cleaned = clean(f"https://shop.example/a?id=7&{name}={SECRET}&page=2")
    assert SECRET not in cleaned
    assert cleaned.startswith(f"https://shop.example/a?id=7&{name}=")
    assert cleaned.endswith("&page=2")


@pytest.mark.parametrize(
    ("url", "cleaned"),
    [
        ("https://me:pw@a.example/b@c", "https://a.example/b@c"),
        ("https://me:p@s,s'@a.example/", "https://a.example/"),
        ("https://me:p#s/s@a.example/", "https://a.example/"),
        ("redis://:pw@a.example:6379/0", "redis://a.example:6379/0"),
        ("http://me:pw@a.example/: bad me:pw@a.example", "http://a.example/: bad a.example"),
        ("/a;jsessionid=AB?x=1", "/a;jsessionid=?x=1"),
        ("/a#access_token=AB&x=1", "/a#access_token=&x=1"),
        ("/a?next=%2Fb%3Ftoken%3DAB%26x%3D1", "/a?next=%2Fb%3Ftoken%3D%26x%3D1"),
        (r"/a?x=1\u0026token=AB", r"/a?x=1\u0026token="),
    ],
)
def test_secrets_in_other_places(url, cleaned):
    assert clean_url(url) == cleaned


@pytest.mark.parametrize(
    "url",
    [
        "https://a.example:8080/@me?sid=12&key=oak-dining-table-2&keyword=averyverylongword",
        "http://[::1]:80/a@2x.png?author=someone.with.a.name&design=0123456789abcdef",
    ],
)
def test_what_names_a_page_is_kept(url):
    assert clean_url(url) == url
    assert not secrets_in(url)


def test_pages_that_differ_only_in_a_key_stay_apart():
    assert clean_url(f"/a?key={SECRET}1") != clean_url(f"/a?key={SECRET}2")


def test_only_a_picture_in_a_page_keeps_its_signature():
    picture = f"/a.jpg?w=80&sig={SECRET}"
    html = f'<img src="{picture}"><a href="/a?sig={SECRET}">'
    assert clean_links(html) == f'<img src="{picture}"><a href="/a?sig=">'
    assert clean_url(picture) == "/a.jpg?w=80&sig="


@given(st.lists(st.sampled_from([*"?&=@:/ ", "://", "key", "sid", "token", "%26", "%3D", SECRET])))
def test_cleaning_twice_changes_nothing_more(pieces):
    cleaned = clean_url("".join(pieces))
    assert clean_url(cleaned) == cleaned


def test_a_saved_page_does_not_echo_its_urls_secrets(tmp_path):
    with Store(tmp_path, create=True) as store:
        store.pages.queue(f"https://a.example/?key={SECRET}", f"<p>Hi {SECRET}</p>", reason="test")
        assert store.pages.html(1) == "<p>Hi </p>"


def test_training_names_no_secret():
    url = f"https://me:{SECRET}@a.example/?api_token={SECRET}"
    example = {"url": url, "html": "<h1>Lamp</h1>"}
    report = scrapy_srv.train([example | {"fields": {"name": "Lamp", "link": url}}]).report
    told = [str(report.problems[0]), report.problems[0].url]
    for wrong in ({"fields": {"name": "Stool"}}, {"fields": 7}, {"images": 7}):
        with pytest.raises(scrapy_srv.SrvError) as error:
            scrapy_srv.train([example | wrong])
        told.append(str(error.value))
    assert all("a.example" in text and SECRET not in text for text in told)
