"""The links that may lead on from a page to the next of its series, and their features."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote, urldefrag

from scrapy_srv.fields.ranking.linear import Block
from scrapy_srv.page import Element, Page
from scrapy_srv.page.blocks import markup_words

MAX_LINKS = 400
MAX_URL = 2000
MAX_TEXT = 40
LEVELS = 3

_PAGED = re.compile(r"[/_,-]\D{0,4}\d{1,3}(?:/|\.\w{3,4})?(?:[?#]|\Z)|\?.*=")
_NUMBER = re.compile(r"(?:^|[?&/_,;-])([a-z_]{0,12})[=/_-]?(\d{1,4})(?=[/&?.]|\Z)")
_TOKEN = re.compile(r"[^\W\d_]+|[^\w\s]")
_KEY = re.compile(r"[?&]([^=&]{1,20})=")


def _numbers(url: str) -> set[tuple[str, int]]:
    """Each small number in an address, with the word before it."""
    path = unquote(url[:MAX_URL]).lower().split("/", 3)[-1]
    return {(key, int(digits)) for key, digits in _NUMBER.findall(path)}


def _links(page: Page) -> Iterator[tuple[str, Element, str]]:
    """Links on the same site with a short text, and a query or a small number in their address."""
    spans, text, origin = page.flow.spans, page.flow.text, page.url.split("/")[2:3]
    for element in page.iter("a", "link"):
        href = element.get("href", "")[:MAX_URL].strip()
        start, end = spans.get(element, (0, 0))
        rel = element.get("rel", "").lower()
        if "next" in rel.split() or (
            element.tag == "a" and end - start <= MAX_TEXT and _PAGED.search(href)
        ):
            url = urldefrag(page.resolve(href) or "").url
            host = "".join(url.split("/")[2:3]).removeprefix("www.")
            is_own = not origin or host == origin[0].removeprefix("www.")
            if is_own and url and url != page.url and not url.startswith("javascript:"):
                yield url, element, text[start:end]


def describe(page: Page) -> tuple[list[tuple[str, Element]], Block]:
    """Each such address with its first link, and one bag of the features of all its links."""
    path, own = page.url.partition("?")[0].rstrip("/"), _numbers(page.url)
    links: dict[str, list[tuple[Element, str]]] = {}
    for url, element, text in _links(page):
        links.setdefault(url, []).append((element, text))
    # Those under the page's own path are kept first.
    urls = sorted(links, key=lambda url: not url.startswith(path))[:MAX_LINKS]
    news = {url: sorted(_numbers(url) - own) for url in urls}
    least: dict[str, int] = {}
    for key, number in (pair for pairs in news.values() for pair in pairs):
        if number > _current(own, key):
            least[key] = min(number, least.get(key, number))
    bags = []
    for url in urls:
        bag = [f"under the page's path {url.startswith(path)}"]
        bag += (f"new key {key.lower()}" for key in _KEY.findall(url) if key not in page.url)
        steps = [(key, number - _current(own, key)) for key, number in news[url]]
        for (key, number), (_, step) in zip(news[url], steps, strict=True):
            bag += [f"number after {key}", f"step {max(-1, min(step, 2))}"]
            bag += ["the nearest step on"] * (least.get(key) == number)
            bag += ["one step on, in place"] * (
                step == 1 and url.startswith(path[: len(path) // 2])
            )
        for element, text in links[url][:LEVELS]:
            bag += _features(element, text, {number for _, number in news[url]})
        bags.append(list(dict.fromkeys(bag)))
    return [(url, links[url][0][0]) for url in urls], Block.of(bags, range(len(urls)), ("",))


def _current(numbers: set[tuple[str, int]], key: str) -> int:
    """A first page seldom has its number in its address."""
    return min((number for own, number in numbers if own == key), default=1)


def _features(element: Element, text: str, numbers: set[int]) -> Iterator[str]:
    get = element.get
    said = f"{text} {get('aria-label', '')} {get('title', '')}"[: 2 * MAX_TEXT].lower()
    named = markup_words(element.tag, get("class"), get("id"), get("rel"))
    for inner in islice(element.iterdescendants("*"), LEVELS):
        named += markup_words(inner.tag, inner.get("class"))[1:]
    yield from (f"says {word}" for word in _TOKEN.findall(said))
    yield from (f"has {word}" for word in (*_TOKEN.findall(said), *named))
    yield from (f"rel {word}" for word in get("rel", "")[:MAX_TEXT].lower().split())
    if text.isdecimal():
        yield f"shows its number {int(text) in numbers}"
        yield f"shows {min(int(text), 3)}"
    for level, above in enumerate(islice(element.iterancestors(), LEVELS)):
        words = markup_words(above.tag, above.get("class"), above.get("aria-label"))
        yield from (f"under {word[:5]}" for word in words)
        yield from (f"has {word}" for word in words[1:] if not level)
