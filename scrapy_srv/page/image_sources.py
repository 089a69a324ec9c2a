"""Read the image URLs that one element offers, however the page loads them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache, partial
from itertools import islice, pairwise
from operator import itemgetter
from urllib.parse import unquote

from scrapy_srv.page import Element, Page
from scrapy_srv.page.names import attributes_of
from scrapy_srv.page.picture_urls import IMAGE_FILE, is_placeholder, size_hint
from scrapy_srv.page.srcset import parse_srcset

MAX_URL_LENGTH = 4096
MAX_LEVELS = 3
MAX_SOURCES = 40
MAX_TWINS = 2
MAX_PLACEHOLDER = 50
"""No placeholder is listed at a greater width in a `srcset`."""

_TAGS = frozenset({"img", "picture", "source"})
_RARELY_READ = frozenset(
    f"image/{kind}" for kind in "heic heif jp2 jpx jxl jxr tiff vnd.ms-photo".split()
)
"""Types that few programs can open, so that the picture's other files serve better."""
_NOT_THIS_PICTURE = re.compile(
    r"alt|title|caption|desc|class|style|^on|sizes|type|fallback|placeholder|error|default|lqip"
    r"|blur|pin-|link|share|hover|next|prev(?!iew)|page|post-|copyright|credit|cke|template"
)
_BLURRED = re.compile(r"(?<![a-z])(?:blur(?:red|hash|ry|up)?(?![a-z]|[=_:-]0)|lqip|sqip|low-?res)")
_ENLARGED = re.compile(r"zoom|large|big|full|orig-|hi-?res|hq|retina|2x|max|[-_]lg|[-_]xl")
_LAZY = re.compile(r"src|lazy|original$|^data-(?:url|img|image|echo)$")
_LINK_TO_FILE = re.compile(r"/[^/:?#]+\.(?:jpe?g|png|gif|webp|avif)$", re.IGNORECASE)
_PLAIN_URL = re.compile(r"https?://[a-z0-9.-]+/[!#-;=?-z|~]+")
_NOT_A_URL = re.compile(r"[{}<>\"]|^#|^(?:undefined|null|none|false|true)$")
_OTHER_SCHEME = re.compile(r"(?!https?://[^/])[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_UNFILLED_PARAMETER = re.compile(r"(?<=[?&])\w+=\{\w+\}&?")


class Role(IntEnum):
    """How an element offers a URL, in the order of what it ends up displaying."""

    LAZY = 0
    SRCSET = 1
    SHOWN = 2
    OTHER = 3
    ENLARGED = 4


Offer = tuple[str, Role, float, str]
"""A URL and its role, with the number and unit of its `srcset` descriptor, if any."""


@dataclass(slots=True)
class ImageSource:
    """One place where the page shows a picture. The first offer is what that place displays."""

    element: Element
    offers: list[Offer]


def image_sources(page: Page) -> list[ImageSource]:
    """Every element that shows a picture, in document order."""
    link_offers = cache(partial(_link_offers, page=page))
    sources = []
    for element, offers in _offering_elements(page):
        if offers:
            link = _ancestor(element, "a")
            enlarged = [] if link is None else link_offers(link)
            sources.append(ImageSource(element, _real_offers(offers + enlarged) or offers))
    return _with_previews_joined(sources)


def _with_previews_joined(sources: list[ImageSource]) -> list[ImageSource]:
    """A blurred preview becomes the last variant of the picture that lies over or under it."""
    previews = set()
    for pair in pairwise(sources):
        for preview, picture in pair, pair[::-1]:
            if (
                _is_preview(preview)
                and not _is_preview(picture)
                and preview.element not in previews
                and _lie_together(preview.element, picture.element)
            ):
                previews.add(preview.element)
                picture.offers += [(url, Role.SRCSET, 1, "w") for url, *_ in preview.offers]
    return [source for source in sources if source.element not in previews]


def _is_preview(source: ImageSource) -> bool:
    if len(source.offers) > 1:
        return False
    element, url = source.element, source.offers[0][0]
    if _BLURRED.search(f"{url} {element.get('class', '')} {element.get('style', '')}".lower()):
        return True
    return element.get("aria-hidden") == "true" and 0 < size_hint(url)[0] <= MAX_PLACEHOLDER


def _lie_together(one: Element, other: Element) -> bool:
    """Whether two images are alone in a close ancestor, but for the second one's twin."""
    for ancestor in islice(one.iterancestors(), MAX_LEVELS):
        images = [*islice(ancestor.iter("img"), MAX_TWINS + 2)]
        if len(images) > 1:
            return other in images and len(images) <= MAX_TWINS + 1
    return False


def _offering_elements(page: Page) -> Iterator[tuple[Element, list[Offer]]]:
    """A picture's sources go to its image and that image's twin, or else stand alone."""
    picture: Element | None = None
    sources: list[Offer] = []
    images = 0
    for element in [e for e in page.iter() if (tag := e.tag) in _TAGS or "-" in tag]:
        tag = element.tag
        is_inside = picture is not None and _ancestor(element, "picture") is picture
        if picture is not None and not is_inside:
            yield picture, [] if images else sources
            picture = None
        if tag == "picture" and picture is None:
            picture, sources, images = element, [], 0
        elif tag == "source" and is_inside:
            if element.get("type", "").strip().lower() not in _RARELY_READ:
                sources += _attribute_offers(element, page)
        elif "img" in tag or "image" in tag:  # also amp-img and other custom elements
            images += is_inside
            shared = sources if is_inside and images <= MAX_TWINS else []
            yield element, _attribute_offers(element, page) + shared
    if picture is not None and not images:
        yield picture, sources


def _ancestor(element: Element, tag: str) -> Element | None:
    """The close ancestor with this tag. The parser nests each source in the one before."""
    levels = 0
    for ancestor in islice(element.iterancestors(), MAX_SOURCES):
        if ancestor.tag == tag:
            return ancestor
        levels += ancestor.tag != "source"
        if levels == MAX_LEVELS:
            break
    return None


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


def _real_offers(offers: list[Offer]) -> list[Offer]:
    if len(offers) < 2:
        return offers
    real = [offer for offer in offers if offer[2] > MAX_PLACEHOLDER or not is_placeholder(offer[0])]
    return sorted(real, key=itemgetter(1))


def _attribute_offers(element: Element, page: Page) -> list[Offer]:
    offers: list[Offer] = []
    srcset = ""
    for name, value in attributes_of(element):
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


def _link_offers(link: Element, page: Page) -> list[Offer]:
    """The files that a link around one image opens, as galleries and blogs enlarge a picture."""
    offers: list[Offer] = [
        (url, Role.ENLARGED if name == "href" else role, 0, "")
        for name, value in attributes_of(link)
        if IMAGE_FILE.search(value)
        and (role := _role_of(name)) is not None
        and role is not Role.SRCSET
        and (url := resolve_image(value, page))
        and _LINK_TO_FILE.search(unquote(url.partition("?")[0]))
    ]
    holds_many = offers and len(list(islice(link.iter("img"), MAX_TWINS + 1))) > MAX_TWINS
    return [] if holds_many else offers


def resolve_image(text: str, page: Page) -> str | None:
    """An absolute web URL. Only a saved page may name a file, or keep a relative reference."""
    if len(text) > MAX_URL_LENGTH:
        return None
    if _PLAIN_URL.fullmatch(text):  # the usual case, at a tenth of the cost of joining
        return text
    if "={" in text:
        text = _UNFILLED_PARAMETER.sub("", text).rstrip("?&")
    if not text.strip() or _NOT_A_URL.search(text):
        return None
    url = page.resolve(text)
    if not url or url == page.url:
        return None
    is_local = url.startswith("file:") and page.url.startswith("file:")
    return url if is_local or not _OTHER_SCHEME.match(url) else None
