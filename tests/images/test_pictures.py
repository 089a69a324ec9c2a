import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapy_srv.page.picture_urls import identity
from scrapy_srv.page.pictures import find_pictures
from tests.images.pages import SITE, page_of


def urls(html):
    return [p.url.removeprefix(SITE) for p in find_pictures(page_of(f"<body>{html}</body>"))]


@pytest.mark.parametrize(
    "html",
    [
        '<img src="/big.jpg">',
        '<img src=" /big.jpg\n">',
        '<img src="/blank.gif" data-src="/big.jpg">',
        '<img src="data:image/gif;base64,R0lG" data-lazy-src="/big.jpg">',
        '<img data-original="/big.jpg"><noscript><img src="/big.jpg"></noscript>',
        '<noscript><img src="/big.jpg"></noscript>',
        '<img src="/a.jpg" srcset="/a.jpg 400w, /big.jpg 1600w, /b.jpg 800w">',
        '<img src="/a.jpg" srcset="/big.jpg 2x">',
        '<img srcset="/wait.jpg" data-srcset="/a.jpg 400w, /big.jpg 900w">',
        '<img srcset="/placeholder.png 20w, /big.jpg 900w">',
        '<picture><source srcset="/big.jpg 900w"><source srcset="/b.webp 400w"><img src="/a.jpg">',
        '<picture><source srcset="/big.jpg"></picture>',
        '<amp-img src="/big.jpg"><noscript><img src="/big.jpg"></noscript></amp-img>',
        '<shop-image src="/big.jpg"></shop-image>',
        '<img src="/a.jpg" data-zoom-image="/big.jpg">',
        '<a href="/big.jpg"><img src="/a.jpg"></a>',
        '<img src="/big.jpg?w=900"><img src="/big.jpg">',
        '<img src="/big.jpg" data-fallback-src="/missing.jpg" alt="/alt.jpg" srcset="null">',
        '<img data-src="/big.jpg?w={width}&h={height}">',
        '<a href="/wiki/File:Big.jpg"><img src="/big.jpg"></a>',
        '<a href="/share?media=/other.jpg"><img src="/big.jpg"></a>',
        '</body></html><img src="/big.jpg">',
    ],
)
def test_one_picture_at_its_largest(html):
    assert urls(html) == ["/big.jpg"]


def test_file_without_a_size_in_its_name_is_the_original():
    assert urls('<img src="/wall-1024x768.jpg"><img src="/wall.jpg" width="90">') == ["/wall.jpg"]


def test_lazy_template_is_filled_with_its_largest_width():
    assert urls('<img data-src="/a_{width}x.jpg" data-widths="[180, 1080, 540]">') == [
        "/a_1080x.jpg"
    ]


@pytest.mark.parametrize(
    "source", ["", " ", "#", "http://[bad/x.jpg", "data:image/png,x", "javascript:0", "{{ src }}"]
)
def test_unusable_source_is_no_picture(source):
    assert urls(f'<img src="{source}"><img src="/a.jpg">') == ["/a.jpg"]


@pytest.mark.parametrize(
    "html", ['<img src="file:///photos/a.jpg">', '<base href="file:///photos/"><img src="a.jpg">']
)
def test_only_a_saved_page_may_name_a_file(html):
    assert urls(html) == []
    (picture,) = find_pictures(page_of(html, "file:///photos/page.html"))
    assert picture.url == "file:///photos/a.jpg"


def test_base_url_is_honoured():
    html = '<base href="https://cdn.example/i/"><img src="a.jpg">'
    assert urls(html) == ["https://cdn.example/i/a.jpg"]


@pytest.mark.parametrize("count", [2, 9])
def test_shared_stand_in_of_any_name_joins_no_pictures(count):
    html = "".join(f'<img src="/wait-800x600.jpg" data-src="/{n}.jpg">' for n in range(count))
    assert urls(html) == [f"/{n}.jpg" for n in range(count)]


def test_thumbnail_and_slide_are_joined_by_the_file_that_both_enlarge_to():
    html = '<a href="/z.jpg"><img src="/m.jpg"></a><img src="/t.jpg" data-large="/z.jpg">'
    (picture,) = find_pictures(page_of(html))
    assert [element.get("src") for element in picture.elements] == ["/m.jpg", "/t.jpg"]
    assert picture.variants == [f"{SITE}/{name}.jpg" for name in "zmt"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("/up/wall.jpg", "/up/wall-1024x768.webp"),
        ("/up/wall_small.jpg", "/up/wall@2x.jpg"),
        ("/i/640/wall.jpg", "/i/1280/wall.jpg"),
        ("/c_fill,w_200/wall.jpg", "/wall.jpg"),
        ("/cache/0f3a/wall.jpg", "/cache/77bc/wall.jpg"),
        ("/thumbs/8812345.jpg", "/x/y/8812345.jpg"),
        ("/resize?url=%2Fup%2Fwall.jpg&w=640", "/up/wall.jpg"),
        ("/image?id=7&width=100", "/image?id=7&width=900"),
    ],
)
def test_sizes_of_one_picture_share_an_identity(first, second):
    assert identity(SITE + first) == identity("http://cdn.example" + second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("/big-dog.jpg", "/small-dog.jpg"),
        ("/lamp-1.jpg", "/lamp-2.jpg"),
        ("/8812345_1.jpg", "/8812345_2.jpg"),
        ("/lamp/main.jpg", "/stool/main.jpg"),
        ("/photos/10/large.jpg", "/photos/20/large.jpg"),
        ("/photos/110/view.jpg", "/photos/120/view.jpg"),
        ("/image?id=7", "/image?id=8"),
        ("/image.jpg?id=7", "/image.jpg?id=8"),
        ("/image.php?file=a.jpg", "/image.php?file=b.jpg"),
        ("/rx-a1-w50/lamp.jpg", "/rx-b2-w50/lamp.jpg"),
        ("/id=7/photo.jpg", "/id=8/photo.jpg"),
    ],
)
def test_different_pictures_do_not(first, second):
    assert identity(SITE + first) != identity(SITE + second)


FILES = st.sampled_from(
    ["/a.jpg", "/a-90x90.jpg", "/b.jpg", "/c?w=9", "/blank.gif", "", "http://["]
)
TAGS = st.builds(
    '<a href="{}"><img src="{}" data-src="{}" srcset="{} 300w, {} 900w"></a>'.format, *[FILES] * 5
)


@given(st.lists(TAGS, max_size=6))
def test_no_url_belongs_to_two_pictures(tags):
    found = [url for p in find_pictures(page_of(f"<p>{''.join(tags)}</p>")) for url in p.variants]
    assert len(found) == len(set(found))
    assert all(url.startswith(SITE) for url in found)
