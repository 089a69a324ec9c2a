import json
from urllib.parse import urljoin

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scrapy.http import HtmlResponse, Response, TextResponse, XmlResponse

from scrapy_srv.errors import PageError
from scrapy_srv.page import Page, document

URL = "https://seeds.example/"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>a<b>b</b> c<!-- no -->d<br>e</p><p>f</p>", "ab cd\ne\nf"),
        ("<p>a<script>x</script><style>y</style><svg><title>z</title></svg>b</p>", "ab"),
        ("<table><tr><td>a</td><td>b</td></tr></table>", "a\nb"),
        ("<pre>a  b\n\n  c <b>d</b></pre>", "a b\nc d"),
        ("<html><p>a</p></html><p>b</p>", "a\nb"),
        ("one <two@example.org>\nthree", "one <two@example.org>\nthree"),
        ("<p>a\udb99</p>", "a?"),
    ],
)
def test_visible_text(html, text):
    assert Page.of(html).flow.text == text


pieces = ["<p>", "</p>", "<b>", "</b>", "<br>", "<pre>", "</pre>", "<!--x-->", " ", "\n", "a", "é "]


@given(st.lists(st.sampled_from(pieces), max_size=30).map("".join))
def test_the_flow_keeps_every_character_and_maps_it_to_its_element(markup):
    page = Page.of(f"<html><body>{markup}</body></html>")
    flow = page.flow
    for element, (start, end) in flow.spans.items():
        assert "".join(flow.text[start:end].split()) == "".join(element.text_content().split())
    for node, holder in enumerate(flow.holders):
        assert flow.spans[holder][0] <= flow.starts[node] < flow.ends[node] <= flow.spans[holder][1]


def test_json_ld_values_know_their_paths():
    graph = [
        {
            "@type": ["Recipe"],
            "yield": 4.50,
            "author": {"@id": "#a"},
            "tip": "<p>Stir &amp;amp; go</p>",
        },
        {"@type": "Person", "@id": "#a", "name": "Test kitchen"},
    ]
    scripts = ["{broken", json.dumps({"@graph": graph}), "[" * 100_000]
    page = Page.of("".join(f'<script type="application/ld+json">{s}</script>' for s in scripts))
    assert [(" ".join(value.path), value.text) for value in page.json_values] == [
        ("Recipe.yield", "4.5"),
        ("Recipe.author Person.name", "Test kitchen"),
        ("Recipe.tip", "Stir & go"),
        ("Person.name", "Test kitchen"),
    ]


def test_the_spider_sees_the_same_tree_and_classes():
    body = b"<form><label><input></label><select></select><textarea></textarea></form><!--c--><p>"
    response, untouched = (HtmlResponse(URL, body=body) for _ in range(2))
    assert Page.of(response).flow.text == ""
    ours, theirs = response.selector.root, untouched.selector.root
    assert list(map(type, ours.iter())) == list(map(type, theirs.iter()))
    assert lxml.html.tostring(ours) == lxml.html.tostring(theirs)


def test_a_plain_text_response_is_a_page():
    assert Page.of(TextResponse(URL, body=b"1 < 2\nok")).flow.text == "1 < 2\nok"


@pytest.mark.parametrize("kind", [Response, XmlResponse])
def test_other_responses_are_refused(kind):
    with pytest.raises(PageError, match="neither HTML nor plain text"):
        Page.of(kind(URL, body=b"{}"))


@pytest.mark.parametrize(
    ("html", "cause"),
    [
        ("<p>" + "x" * document.MAX_BYTES, "bytes"),
        ("<br>" * document.MAX_ELEMENTS, "elements"),
    ],
    ids=["bytes", "elements"],
)
def test_a_page_past_a_limit_is_refused(html, cause):
    with pytest.raises(PageError, match=cause):
        Page.of(html)


def test_a_deep_page_below_the_limit_is_read_whole():
    assert Page.of("<p>" + "<font>" * 1900 + "kept</p>").flow.text == "kept"


link_pieces = [
    "/",
    "//",
    ".",
    "..",
    "a",
    "b.c",
    "?",
    "#",
    "q=1",
    ";",
    "http://h",
    "https://h:8",
    " ",
]


@given(
    st.sampled_from(["https://seeds.example/a/b?c#d", "http://u@h:81", "file:///tmp/a", ""]),
    st.lists(st.sampled_from(link_pieces), max_size=6).map("".join),
)
@settings(max_examples=500)
def test_links_resolve_as_urljoin_has_them(base, href):
    assert Page.of("<html></html>", base).resolve(href) == urljoin(base, href.strip())
