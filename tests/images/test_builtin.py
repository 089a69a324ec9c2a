import gc
import sys
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapy_srv.images.explanation import explain
from tests.images.pages import PHOTO, PROSE, SITE, builtin, figure, kept, page_of, shell, story

NOT_CONTENT = {
    "portrait": '<div class="byline"><img class="avatar" src="/desk.jpg" alt="Desk"> By us</div>',
    "advert": '<div class="ad"><a href="https://shop.example/"><img src="/b/1.jpg"></a></div>',
    "advert network": '<img src="https://tpc.googlesyndication.com/simgad/1">',
    "pixel": '<img src="https://count.example/p?id=1" width="1" height="1">',
    "empty pixel": '<img src="https://count.example/p?id=1" width="0" height="0">',
    "hidden request": '<img src="https://count.example/p?id=1" style="display: none">',
    "placeholder": '<img src="/assets/placeholder.png" width="1200" height="800">',
    "share button": '<a class="share" href="https://social.example/"><img src="/i/s.png"></a>',
    "teaser": '<div class="teaser"><a href="/story/9"><img src="/media/9.jpg" width="600" '
    'height="400"><h3>Another story</h3></a></div>',
}


@pytest.mark.parametrize("html", NOT_CONTENT.values(), ids=NOT_CONTENT)
def test_boilerplate_inside_the_article_is_dropped(html):
    assert kept(builtin(), page_of(story(PHOTO, html))) == ["/media/terns.jpg"]


@pytest.mark.parametrize(
    "html",
    [
        story(PHOTO, head='<meta property="og:image" content="/static/masthead-logo.png">'),
        story('<img src="/media/terns.jpg">'),
        story('<img data-src="/media/terns.jpg" width="1" height="1" alt="Terns">'),
        story('<img src="/media/terns.jpg" width="16" height="9" alt="Terns">'),
        f"<div>{PHOTO}<p>The terns are back.</p></div>",
    ],
    ids=["og:image is the logo", "bare", "size of the placeholder", "ratio as size", "excerpt"],
)
def test_the_one_photo_is_kept(html):
    assert kept(builtin(), page_of(html)) == ["/media/terns.jpg"]


def test_photo_named_like_a_placeholder_is_kept():
    html = story(PHOTO.replace("terns.jpg", "grey-heron.png"))
    assert kept(builtin(), page_of(html)) == ["/media/grey-heron.png"]


def test_product_keeps_its_gallery_but_not_its_neighbours():
    gallery = "".join(f'<img src="/p/kettle-{n}.jpg" alt="Steel kettle">' for n in range(3))
    others = "".join(f'<a href="/p/{n}"><img src="/p/pan-{n}.jpg">Pan</a>' for n in range(4))
    html = shell(
        f'<div class="product"><div class="gallery">{gallery}</div><h1>Steel kettle</h1>'
        f'<b>24.00</b></div><section class="related">{others}</section>',
        title="Steel kettle",
    )
    assert kept(builtin(), page_of(html)) == [f"/p/kettle-{n}.jpg" for n in range(3)]


@pytest.mark.parametrize("html", [story(), shell("<h1>Not found</h1>"), "", "plain text"])
def test_page_without_a_relevant_picture_has_no_lead(html):
    assert not any(p.kept or p.lead for p in builtin().judge(page_of(html)))


def test_lead_comes_first_then_the_kept_in_page_order():
    head = '<meta property="og:image" content="/media/terns-1200x630.jpg">'
    html = story(figure("nest") + PHOTO, figure("egg"), head)
    assert kept(builtin(), page_of(html)) == [f"/media/{n}.jpg" for n in ("terns", "nest", "egg")]


def test_a_verdict_has_caption_alt_and_variants():
    html = story(
        '<figure><img alt=" Terns\n in flight" srcset="/s.jpg 400w, /l.jpg 1600w">'
        "<figcaption>Back <b>again</b>.</figcaption></figure>"
    )
    lead, *rest = builtin().judge(page_of(html))
    assert (lead.caption, lead.alt) == ("Back again.", "Terns in flight")
    assert lead.variants == (f"{SITE}/l.jpg", f"{SITE}/s.jpg")
    assert lead.lead and lead.score > 0.8
    assert [(p.kept, p.caption) for p in rest] == [(False, "")] * 4


def test_threshold_trades_precision_for_recall():
    page = page_of(story(PHOTO))
    assert [len(kept(builtin().with_threshold(t), page)) for t in (0, 0.4, 1)] == [5, 1, 0]


def test_explanation_gives_each_verdict_its_reasons():
    text = explain(builtin(), page_of(story(PHOTO, NOT_CONTENT["pixel"])))
    header, lead, reasons, *_ = text.splitlines()
    assert header == "1 of 6 pictures kept, at a threshold of 0.4, with estimated geometry."
    assert lead.startswith("lead") and lead.endswith("/media/terns.jpg")
    assert reasons.startswith("    for: ")
    assert "against: it is no larger than an icon" in text
    assert "links_to_another_page = 1 (-" in text
    assert "judged together with 2 more" in text
    assert explain(builtin(), page_of(PROSE)) == "The page shows no picture."


def test_page_is_freed_without_a_collection():
    image_filter, page = builtin(), page_of(story(f'<a href="/x">{PHOTO}</a>'))
    reference = weakref.ref(page)
    gc.disable()
    try:
        verdicts = image_filter.judge(page)
        del page
        assert verdicts and reference() is None
    finally:
        gc.enable()


def lines_run(html):
    """Work counted in lines of Python, which unlike time is the same on every run."""
    image_filter, page, count = builtin(), page_of(html), 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        image_filter.judge(page)
    finally:
        sys.settrace(previous)
    return count


@pytest.mark.parametrize(
    "template",
    [
        '<img src="/{0}.jpg">',
        '<img src="/wait.jpg" data-src="/one.jpg?v={0}">',
        '<a href="/{0}.jpg"><img src="/{0}-90x90.jpg"></a><div>',
        '<picture><source srcset="/{0}.webp 900w"><img src="/{0}.jpg"><img src="/{0}.png">',
    ],
)
def test_work_grows_linearly(template):
    small, large = (lines_run("".join(map(template.format, range(n)))) for n in (100, 400))
    assert large < 4.4 * small


def test_ten_thousand_pictures_each_get_a_verdict():
    html = story("".join(figure(f"nest-{n}") for n in range(10_000)))
    assert len({picture.url for picture in builtin().judge(page_of(html))}) == 10_004


PIECES = st.sampled_from(
    [
        *"<img <img <a <picture <source <figure <h1 <p <!-- --> > > </html> </a> <svg".split(),
        *"src= srcset= width= height= href= alt= class= data-srv-box= /a.jpg 0 ² ٣ 1e999".split(),
        '<html data-srv-box="0 0 1 1">',
        '<script type="application/ld+json">{"@type": {}, "image": [[], {"url": 1}]}</script>',
        '<img src="/b.png" class="caption"><!-- c -->',
        PROSE,
    ]
)


@settings(max_examples=200)
@given(st.lists(PIECES | st.text(max_size=3), max_size=30), st.sampled_from(["", SITE]))
def test_any_markup_gets_consistent_verdicts(pieces, url):
    verdicts = builtin().judge(page_of("<p>" + " ".join(pieces), url))
    assert all(0 <= verdict.score <= 1 for verdict in verdicts)
    assert sum(verdict.lead for verdict in verdicts) == any(verdict.kept for verdict in verdicts)
