"""A page's links, each with what tells the links that are like it."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple
from urllib.parse import urlsplit

from scrapy.linkextractors import IGNORED_EXTENSIONS

from scrapy_srv.navigation.roles import Address, Role, address_of, is_filter, role_of
from scrapy_srv.page import Element, Page
from scrapy_srv.utils import urls

PLACE_DEPTH = 4
"""A link's place is told by this many elements, from itself upwards."""
SHAPE_DEPTH = 3
SITEMAP = "sitemap"
"""The place of a sitemap's links."""

_FILES = tuple(f".{extension}" for extension in [*IGNORED_EXTENSIONS, "xml"])
_DIGITS = re.compile(r"\d+")
_PRICE = re.compile(r"[$€£¥₹]\s?\d|\d[.,]\d\d\b")
_NEXT_NAME = re.compile(r"(?<![a-z])next(?![a-z])", re.IGNORECASE)
_NEXT_TEXT = re.compile(
    r"[>›»→]|(?:next|older|(?:load|show) more|weiter|nächste|suivante?|siguiente|successiva"
    r"|pr[óo]xima|volgende|następna|nästa|далее|次へ|下一页)(?: (?:page|posts|entries|seite))?\W*",
    re.IGNORECASE,
)

page_key = lru_cache(maxsize=4096)(urls.page_key)


class Link(NamedTuple):
    url: str
    role: Role
    place: str = ""
    shape: str = ""
    is_card: bool = False
    """Whether a picture or a price goes with it."""
    number: int = 0
    """Its text, if that may be the number of a list's page."""

    @property
    def key(self) -> str:
        return page_key(self.url)


def sitemap_link(url: str) -> Link:
    address = address_of(page_key(url))
    return Link(url, role_of(address, None), SITEMAP, _shape(address, None), is_card=True)


def links_of(page: Page, may_fetch: Callable[[str], bool]) -> list[Link]:
    """Each URL once."""
    source = address_of(own := page_key(page.url))
    surroundings = cache(_surroundings)
    links: dict[str, Link] = {}
    for anchor, url in _anchors(page):
        if not may_fetch(url) or (key := page_key(url)) == own:
            continue
        text = " ".join("".join(map(str, islice(anchor.itertext(), 9)))[:99].split())
        if _is_next(anchor, text):
            links[key] = Link(url, Role.NEXT_PAGE)
        elif key not in links:
            link = _link(anchor, url, source, *surroundings(anchor.getparent()))
            links[key] = _numbered(link, text, source)
    return list(links.values())


def _anchors(page: Page) -> Iterator[tuple[Element, str]]:
    for anchor in page.iter("a", "area", "link"):
        href = anchor.get("href", "").strip().partition("#")[0]
        is_link = href and (anchor.tag != "link" or anchor.get("rel") == "next")
        if is_link and (url := page.resolve(href)) and not _is_file(url):
            yield anchor, url


@lru_cache(maxsize=4096)
def _is_file(url: str) -> bool:
    try:
        return urlsplit(url).path.lower().endswith(_FILES)
    except ValueError:
        return True


def _link(anchor: Element, url: str, source: Address, place: str, is_card: bool) -> Link:
    address = address_of(page_key(url))
    role = role_of(address, source)
    if role is Role.OTHER_PAGE and not is_card:
        return Link(url, role)
    if "nofollow" in anchor.get("rel", ""):
        role = Role.FILTER
    shape = _shape(address, source)
    if address.steps == source.steps:
        # By what it changes, since the combinations of parameters have no end.
        names = [name for name in address.changes_from(source) if not is_filter(name)]
        shape = _DIGITS.sub("", "&".join(names))
        if not is_card and source.steps and not {*names} <= dict(source.parameters).keys():
            role = Role.FILTER
    elif role is Role.FILTER and not is_card:
        shape = ""
    return Link(url, role, f"{_name(anchor)}<{place}", shape, is_card)


def _numbered(link: Link, text: str, source: Address) -> Link:
    if link.role is Role.OTHER_PAGE and (number := _DIGITS.search(text)):
        return link._replace(number=int(number[0]))
    if not text.isdecimal():
        return link
    if address_of(link.key).steps == source.steps:
        return Link(link.url, Role.OTHER_PAGE, number=int(text))
    return link._replace(number=int(text)) if text in link.url else link


def _shape(address: Address, source: Address | None) -> str:
    """A first step that is the source's own may be a category's name, and so is left out."""
    first = address.steps[0] if len(address.steps) > 1 else ""
    if _DIGITS.search(first) or first.count("-") > 1:
        first = "*"
    if source and source.steps[:1] == address.steps[:1]:
        first = "."
    return f"{first}/{min(len(address.steps), SHAPE_DEPTH)}{'?' * bool(address.parameters)}"


def _surroundings(parent: Element | None) -> tuple[str, bool]:
    """The place of the links in an element, and whether they are a card's."""
    around = [] if parent is None else [parent, *islice(parent.iterancestors(), PLACE_DEPTH - 2)]
    return "<".join(map(_name, around)), _is_card(parent)


def _name(element: Element) -> str:
    return f"{element.tag}.{_first_class(element.get('class', '')[:200])}"


@lru_cache(maxsize=4096)
def _first_class(classes: str) -> str:
    return next((name for name in classes.split() if not _DIGITS.search(name)), "")


def _is_card(around: Element | None) -> bool:
    """A title's link may stand alone in its heading, so the element around that counts too."""
    if around is not None and len(around) == 1 and around.tag not in ("li", "p"):
        around = around.getparent()
    inside = [] if around is None else [*islice(around.iter("*"), 20)]
    has_one_target = len({it.get("href") for it in inside if it.tag == "a"}) <= 3
    return has_one_target and any(
        it.tag == "img" or _PRICE.search(f"{it.text or ''} {it.tail or ''}"[:200]) for it in inside
    )


def _is_next(anchor: Element, text: str) -> bool:
    names = " ".join(anchor.get(name, "") for name in ("rel", "class", "aria-label"))
    return bool(_NEXT_NAME.search(names) or _NEXT_TEXT.fullmatch(text))
