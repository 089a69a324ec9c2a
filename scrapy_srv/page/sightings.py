"""Read the image URLs that one element offers, however the page loads them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from urllib.parse import unquote

from scrapy_srv.page import Element, Page
from scrapy_srv.page.picture_urls import IMAGE_FILE
from scrapy_srv.page.srcset import parse_srcset

MAX_URL_LENGTH = 4096
MAX_SOURCES = 40

_NOT_THIS_PICTURE = re.compile(
    r"alt|title|caption|desc|class|style|^on|sizes|type|fallback|placeholder|error|default|lqip"
    r"|blur|pin-|link|share|hover|next|prev(?!iew)|page|post-|copyright|credit|cke|template"
)
_ENLARGED = re.compile(r"zoom|large|big|full|orig-|hi-?res|hq|retina|2x|max|[-_]lg|[-_]xl")
_LAZY = re.compile(r"src|lazy|original$|^data-(?:url|img|image|echo)$")
PLACEHOLDER = re.compile(
    r"(?:blank|spacer|placeholder|transparent|empty|pixel|1x1|1px|lazy|loading|loader|spinner|grey"
    r"|gray|clear|dummy)[\w.-]{0,20}\.(?:gif|png|svg)|placeholder\.|/(?:undefined|null)$",
    re.IGNORECASE,
)
_LINK_TO_FILE = re.compile(r"/[^/:?#]+\.(?:jpe?g|png|gif|webp|avif)$", re.IGNORECASE)
_PLAIN_URL = re.compile(r"https?://[a-z0-9.-]+/[!#-;=?-z|~]+")
_NOT_A_URL = re.compile(r"[{}<>\"]|^#")
_OTHER_SCHEME = re.compile(r"(?!https?://[^/]|file:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_BACKGROUND = re.compile(r"background(?:-image)?\s*:[^;(]{0,80}url\(\s*['\"]?([^'\")]+)")


class Role(IntEnum):
    """How an element offers a URL."""

    SHOWN = 0
    LAZY = 1
    SRCSET = 2
    OTHER = 3
    ENLARGED = 4


Offer = tuple[str, Role, float, str]
"""A URL and its role, with the number and unit of its ``srcset`` descriptor, if any."""


@dataclass(slots=True)
class Sighting:
    """One place where the page shows a picture. The first offer is what that place displays."""

    element: Element
    offers: list[Offer]


def sightings(page: Page) -> Iterator[Sighting]:
    """Every element that shows a picture, in document order."""
    for element in page.iter():
        tag = element.tag
        if tag == "img" or (_is_image_component(tag) and element.find("img") is None):
            offers = _image_offers(element, page)
        elif tag == "picture" and next(element.iter("img"), None) is None:
            offers = _source_offers(element, page)
        else:
            continue
        if offers:
            yield Sighting(element, offers + _link_offers(element, page))


@lru_cache(maxsize=1024)
def _is_image_component(tag: object) -> bool:
    """Whether this is ``amp-img`` or another custom element that stands for ``img``."""
    return isinstance(tag, str) and "-" in tag and ("img" in tag or "image" in tag)


@lru_cache(maxsize=4096)
def _role_of(attribute: str) -> Role | None:
    if attribute == "src":
        return Role.SHOWN
    if "srcset" in attribute or "src-set" in attribute:
        return Role.SRCSET
    if _NOT_THIS_PICTURE.search(attribute):
        return None
    if _ENLARGED.search(attribute):
        return Role.ENLARGED
    return Role.LAZY if _LAZY.search(attribute) else Role.OTHER


def _image_offers(element: Element, page: Page) -> list[Offer]:
    """A lazy loader overwrites ``src``, so ``src`` comes last where there is one."""
    offers = _attribute_offers(element, page)
    for ancestor, _ in zip(element.iterancestors(), range(MAX_SOURCES), strict=False):
        if ancestor.tag == "picture":
            offers += _source_offers(ancestor, page)
        if ancestor.tag not in ("source", "noscript"):  # the parser nests each source in the last
            break
    if len(offers) > 1:
        offers = [o for o in offers if o[1] or not PLACEHOLDER.search(o[0])]
        offers.sort(
            key=lambda offer: (Role.LAZY, Role.SRCSET, Role.SHOWN, offer[1]).index(offer[1])
        )
    return offers


def _source_offers(picture: Element, page: Page) -> list[Offer]:
    sources = zip(picture.iter("source"), range(MAX_SOURCES), strict=False)
    return [offer for source, _ in sources for offer in _attribute_offers(source, page)]


def _attribute_offers(element: Element, page: Page) -> list[Offer]:
    offers: list[Offer] = []
    value: str
    for name, value in element.items():  # type: ignore[assignment]
        role = _role_of(name)
        if role is Role.SRCSET:
            offers += [
                (url, role, number, unit)
                for text, number, unit in parse_srcset(value)
                if (url := resolve_image(text, page))
            ]
        elif (
            role is not None
            and _may_name_an_image(value, role)
            and (url := resolve_image(value, page))
        ):
            offers.append((url, role, 0, ""))
    return offers


def _may_name_an_image(value: str, role: Role) -> bool:
    if role is Role.SHOWN or (role is not Role.OTHER and value.startswith(("http", "/"))):
        return True
    return ("/" in value or role is Role.LAZY) and IMAGE_FILE.search(value) is not None


def _link_offers(element: Element, page: Page) -> list[Offer]:
    """The files that a link around the image opens, as galleries and blogs enlarge a picture."""
    for ancestor, _ in zip(element.iterancestors(), range(3), strict=False):
        if ancestor.tag == "a":
            values: list[tuple[str, str]] = ancestor.items()  # type: ignore[assignment]
            return [
                (url, Role.ENLARGED if name == "href" else role, 0, "")
                for name, value in values
                if IMAGE_FILE.search(value)
                and (role := _role_of(name)) not in (None, Role.SRCSET)
                and (url := resolve_image(value, page))
                and _LINK_TO_FILE.search(unquote(url.partition("?")[0]))
            ]
        if len(ancestor) > 2:
            break
    return []


def resolve_image(text: str, page: Page) -> str | None:
    """An absolute web URL. A page with no URL of its own keeps its relative references."""
    if len(text) > MAX_URL_LENGTH:
        return None
    if _PLAIN_URL.fullmatch(text):  # the usual case, at a tenth of the cost of joining
        return text
    if not text.strip() or _NOT_A_URL.search(text):
        return None
    url = page.resolve(text)
    return url if url and url != page.url and not _OTHER_SCHEME.match(url) else None
