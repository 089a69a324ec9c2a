"""Read the image URLs that one element offers, however the page loads them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from urllib.parse import unquote

from scrapy_srv.page import Element, Page
from scrapy_srv.page.picture_urls import IMAGE_FILE, is_placeholder
from scrapy_srv.page.srcset import parse_srcset

MAX_URL_LENGTH = 4096
MAX_SOURCES = 40
MAX_TWINS = 2
MAX_PLACEHOLDER = 50
"""No placeholder is listed at a greater width in a `srcset`."""

_NOT_THIS_PICTURE = re.compile(
    r"alt|title|caption|desc|class|style|^on|sizes|type|fallback|placeholder|error|default|lqip"
    r"|blur|pin-|link|share|hover|next|prev(?!iew)|page|post-|copyright|credit|cke|template"
)
_ENLARGED = re.compile(r"zoom|large|big|full|orig-|hi-?res|hq|retina|2x|max|[-_]lg|[-_]xl")
_LAZY = re.compile(r"src|lazy|original$|^data-(?:url|img|image|echo)$")
_LINK_TO_FILE = re.compile(r"/[^/:?#]+\.(?:jpe?g|png|gif|webp|avif)$", re.IGNORECASE)
_PLAIN_URL = re.compile(r"https?://[a-z0-9.-]+/[!#-;=?-z|~]+")
_NOT_A_URL = re.compile(r"[{}<>\"]|^#|^(?:undefined|null|none|false|true)$")
_OTHER_SCHEME = re.compile(r"(?!https?://[^/]|file:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_UNFILLED_PARAMETER = re.compile(r"(?<=[?&])\w+=\{\w+\}&?")


class Role(IntEnum):
    """How an element offers a URL, in the order of what it ends up displaying."""

    LAZY = 0
    SRCSET = 1
    SHOWN = 2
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
        if tag == "img" or _is_image_component(tag):
            offers = _image_offers(element, page)
        elif tag == "picture" and next(element.iter("img"), None) is None:
            offers = _source_offers(element, page)
        else:
            continue
        if offers:
            yield Sighting(element, _real_offers(offers + _link_offers(element, page)) or offers)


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
    offers = _attribute_offers(element, page)
    for ancestor in islice(element.iterancestors(), MAX_SOURCES):
        if ancestor.tag == "picture":
            offers += _source_offers(ancestor, page)
        if ancestor.tag not in ("source", "noscript"):  # the parser nests each source in the last
            break
    return offers


def _real_offers(offers: list[Offer]) -> list[Offer]:
    if len(offers) < 2:
        return offers
    real = [offer for offer in offers if offer[2] > MAX_PLACEHOLDER or not is_placeholder(offer[0])]
    return sorted(real, key=itemgetter(1))


def _source_offers(picture: Element, page: Page) -> list[Offer]:
    sources = islice(picture.iter("source"), MAX_SOURCES)
    return [offer for source in sources for offer in _attribute_offers(source, page)]


def _attribute_offers(element: Element, page: Page) -> list[Offer]:
    offers: list[Offer] = []
    srcset = ""
    attributes: list[tuple[str, str]] = element.items()  # type: ignore[assignment]
    for name, value in attributes:
        role = _role_of(name)
        if role is None:
            continue
        if role is Role.SRCSET:
            if not srcset or (value and name != "srcset"):  # a lazy loader overwrites srcset
                srcset = value
        elif _may_name_an_image(value, role):
            if "{width}" in value:
                value = _filled(value, element)
            if url := resolve_image(value, page):
                offers.append((url, role, 0, ""))
    if srcset:
        offers += [
            (url, Role.SRCSET, number, unit)
            for text, number, unit in parse_srcset(srcset)
            if (url := resolve_image(text, page))
        ]
    return offers


def _filled(template: str, element: Element) -> str:
    """A lazy loader's URL template, at the largest of the widths that the element lists."""
    widths = re.findall(r"[0-9]{2,4}", element.get("data-widths", ""))
    return template.replace("{width}", max(widths, key=int)) if widths else template


def _may_name_an_image(value: str, role: Role) -> bool:
    if role is Role.SHOWN or (role is not Role.OTHER and value.startswith(("http", "/"))):
        return True
    return ("/" in value or role is Role.LAZY) and IMAGE_FILE.search(value) is not None


def _link_offers(element: Element, page: Page) -> list[Offer]:
    """The files that a link around the image opens, as galleries and blogs enlarge a picture."""
    for ancestor in islice(element.iterancestors(), 3):
        if ancestor.tag == "a":
            if next(islice(ancestor.iter("img"), MAX_TWINS, None), None) is not None:
                break
            values: list[tuple[str, str]] = ancestor.items()  # type: ignore[assignment]
            return [
                (url, Role.ENLARGED if name == "href" else role, 0, "")
                for name, value in values
                if IMAGE_FILE.search(value)
                and (role := _role_of(name)) not in (None, Role.SRCSET)
                and (url := resolve_image(value, page))
                and _LINK_TO_FILE.search(unquote(url.partition("?")[0]))
            ]
    return []


def resolve_image(text: str, page: Page) -> str | None:
    """An absolute web URL. A page with no URL of its own keeps its relative references."""
    if len(text) > MAX_URL_LENGTH:
        return None
    if _PLAIN_URL.fullmatch(text):  # the usual case, at a tenth of the cost of joining
        return text
    if "={" in text:
        text = _UNFILLED_PARAMETER.sub("", text).rstrip("?&")
    if not text.strip() or _NOT_A_URL.search(text):
        return None
    url = page.resolve(text)
    return url if url and url != page.url and not _OTHER_SCHEME.match(url) else None
