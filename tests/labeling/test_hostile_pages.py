import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapy_srv.labeling.data_tree import data_tree
from scrapy_srv.labeling.reading import cell_at
from scrapy_srv.labeling.remote import Remote
from scrapy_srv.labeling.view import render
from scrapy_srv.page import Page
from scrapy_srv.values.forms import FORMS
from tests.servers import Reply

HOSTILE = """<html><head><title>&lt;img src=SPY/title onerror=alert(1)&gt;</title>
<base href="SPY/"><meta http-equiv="refresh" content="0;url=SPY/refresh">
<meta name="referrer" content="unsafe-url">
<link rel="stylesheet" href="SPY/sheet.css"><link rel="preconnect" href="SPY">
<link rel="prefetch" href="SPY/prefetch"><link rel="icon" href="SPY/icon">
<script src="SPY/script.js"></script><script>top.hacked = true</script>
</head><body onload="top.hacked = true">
<h1 onclick="top.hacked = true">&lt;b id=injected&gt;Lamp</h1>
<a href="SPY/link" target="_top" ping="SPY/ping">Link</a>
<a class="js" href="javascript:top.hacked=1">Script</a>
<form action="SPY/form" name="querySelectorAll"><input name="closest"><button>Send</button></form>
<img src="SPY/photo.jpg" name="createRange" width="300" height="200" onerror="top.hacked = true">
<iframe src="SPY/frame"></iframe><iframe srcdoc="<script>top.hacked = true</script>"></iframe>
<object data="SPY/object"></object><video src="SPY/video" poster="SPY/poster" autoplay></video>
<svg><script>top.hacked = true</script><image href="SPY/svg"/><use href="SPY/use#a"/>
<style><link rel="preconnect" href="SPY"><img src="SPY/smuggled"></style></svg>
<noscript><p title="</noscript><meta http-equiv=refresh content='0;SPY/noscript'>"></noscript>
<p data-srv="0" style="background: url(SPY/background.png)" class="last">End</p>
</body></html>"""


@pytest.fixture
def spy(serve):
    """Stands for the page's site, and counts even the connections that ask for nothing."""
    server = serve({"/sheet.css": Reply("h1 { color: rgb(1, 2, 3) }", "text/css")})
    server.connections = []
    server.verify_request = lambda request, client: not server.connections.append(client)
    return server


def poke(person):
    for selector in ("a", ".js", "button", ".last", "h1"):
        person.press("1")
        person.click(selector)
    person.tab.wait_for_timeout(300)
    assert person.tab.evaluate("window.hacked") is None
    assert person.values("name") == ["<b id=injected>Lamp"]
    assert person.tab.locator("#injected").count() == 0


def test_a_hostile_page_runs_nothing_and_loads_only_what_was_allowed(label_pages, spy):
    person = label_pages({f"{spy.url}/lamp": HOSTILE.replace("SPY", spy.url)})
    person.add_field("name")
    person.press("p", "P")
    poke(person)
    assert spy.connections == []

    requests = []
    person.tab.on("request", lambda request: requests.append(request))
    person.press("i")
    poke(person)
    assert set(spy.requests) == {"/sheet.css", "/photo.jpg", "/background.png"}
    assert (
        person.saved_page.locator("h1").evaluate("e => getComputedStyle(e).color") == "rgb(1, 2, 3)"
    )
    secret = person.tab.url.split("/")[3]
    assert not [r for r in requests if spy.url in r.url and secret in repr(r.all_headers())]


def test_the_policy_alone_stops_a_page_that_got_past_the_rewriting(label_pages, spy, monkeypatch):
    html = re.sub("<link rel=.pre[^>]*>", "", HOSTILE).replace("SPY", spy.url)
    html = re.sub(r' name="\w+"', "", html)
    monkeypatch.setattr("scrapy_srv.labeling.view.render", lambda *args, **options: html)
    person = label_pages({f"{spy.url}/lamp": html})
    person.tab.goto(person.tab.url.partition("#")[0] + "pages/1")
    person.tab.click("button")
    person.tab.wait_for_timeout(300)
    assert person.tab.evaluate("window.hacked") is None
    assert spy.requests == []


def test_another_page_cannot_use_the_server_even_if_it_knows_the_address(
    tab, address, store, serve
):
    tab.goto(serve({"/": "<p>Another site"}).url)
    outcomes = tab.evaluate(
        """async (address) => {
            const body = JSON.stringify({name: "planted", shape: "one", form: "text"});
            const json = {"Content-Type": "application/json"};
            const tries = await Promise.allSettled([
                fetch(address + "api/overview"),
                fetch(address + "api/fields", {method: "POST", body, headers: json}),
                fetch(address + "api/fields", {method: "POST", body, mode: "no-cors"}),
            ]);
            return tries.map((outcome) => outcome.status);
        }""",
        address,
    )
    assert outcomes[:2] == ["rejected", "rejected"]
    assert store.fields.all() == {}


@pytest.mark.parametrize(
    "url",
    [
        "http://127.0.0.1:8000/a.png",
        "http://192.168.1.1/a.png",
        "http://[::1]/a.png",
        "http://2130706433/a.png",
        "http://0x7f.1/a.png",
        "http://localhost/a.png",
        "http://inside.example/a.png",
        "http://unknown.example/a.png",
        "http://printer.local./a.png",
        "http://127.0.0.1\\@cdn.example/a.png",
        "http://cdn.example;script-src */a.png",
        "file:///a.png",
    ],
)
def test_a_page_from_the_web_may_not_name_this_machine_or_its_network(url, dns):
    dns |= dict.fromkeys(["shop.example", "cdn.example"], "93.184.216.34")
    dns |= dict.fromkeys(["localhost", "inside.example"], "127.0.0.1")
    page = Page.of(f"<img src='{url}'><img src='//cdn.example/b.png'>", "https://shop.example/")
    remote = Remote(page, on=True)
    assert not remote.allows(url)
    assert "img-src data: https://shop.example https://cdn.example;" in remote.policy()


PIECES = [
    *(f"<{tag}>" for tag in ("svg", "math", "style", "noscript", "xmp", "textarea", "select", "p")),
    *("</style>", "</svg>", "</noscript>", "<script>", "</script>", "<!--", "-->", "<![CDATA["),
    *("<img src=//a.example/x onerror=x ", "<link rel=preconnect href=//a.example>", "<meta "),
    *("<a href=javascript:x ", 'title="', '"', "'", ">", "<", "&lt;", "x", "\x0c"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=15).map("".join))
def test_every_tag_that_is_written_is_plain_and_harmless(markup):
    page = Page.of(f"<html><body>{markup}", "https://shop.example/")
    written = render(page, Remote(page, on=False))
    tags = re.findall(r'<(?:!doctype html|/?([a-z][a-z0-9-]*)((?: [a-z-]+="[^"<>]*")*))>', written)
    assert len(tags) == written.count("<")
    assert not {name for name, _ in tags} & {
        "script",
        "link",
        "meta",
        "noscript",
        "xmp",
        "textarea",
    }
    attributes = [pair for _, text in tags for pair in re.findall(r' ([a-z-]+)="([^"]*)"', text)]
    assert not [name for name, _ in attributes if name.startswith("on")]
    assert all(v.startswith(("data:", "about:")) for n, v in attributes if n in ("src", "href"))


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text(st.characters(), max_size=5)
    | st.sampled_from(PIECES),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(JSON, st.sampled_from(list(FORMS)))
def test_any_data_can_be_shown_and_picked_in_any_form(data, form):
    page = Page.of(json.dumps([data]), "https://shop.example/")
    tree = data_tree(page)
    assert "<script" not in render(tree, Remote(page, on=False))
    for element in tree.iter("dfn", "samp", "summary"):
        cell = cell_at(page, form, element)
        assert cell is None or cell.value not in (None, "", {})
