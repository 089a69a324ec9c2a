"""A parsed page, within the limits that keep the work on it linear."""

import html
import re
from collections.abc import Iterator
from copy import copy
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeAlias, cast
from urllib.parse import urljoin

import lxml.html
from lxml import etree
from parsel import Selector

from scrapy_srv.errors import PageError
from scrapy_srv.page.data import Data
from scrapy_srv.page.flow import Flow, collapse
from scrapy_srv.page.json_ld import JsonValue, flatten, parse_json
from scrapy_srv.page.scripts import Scripts, parse_whole
from scrapy_srv.page.visibility import Element

if TYPE_CHECKING:
    from scrapy.http import Response

    from scrapy_srv.page.blocks import Blocks

MAX_BYTES = 16 * 2**20
MAX_ELEMENTS = 200_000
MAX_DEPTH = 2000
MAX_TAG_ATTRIBUTES = 10_000
MAX_BASE_LENGTH = 1000
"""A longer `<base>` is ignored, since every link would repeat it."""

PageSource: TypeAlias = "Page | Response | str"

_LANGUAGE_LENGTH = 35
_PLAIN_LINK = re.compile(
    r"(?:https?://[a-z\d][a-z\d.:-]*)?(?:/[\w%-][\w%.,~+-]*)*(?:/[\w%-][\w%.,~+-]*|/)"
    r"(?:\?[^\s#]+)?(?:#\S+)?"
)
_CROWDED_TAG = re.compile(
    rb"""<[a-zA-Z][\w-]*+(?>\s++[\w:.-]++(?:=(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?){%d}"""
    % (MAX_TAG_ATTRIBUTES + 1)
)
_PREFIXED_TAG = re.compile(r"/([\w.-]+:[\w.-]+)")
_MARKUP = re.compile(r"<(?:!doctype|html|body|meta|img|br|p)[\s>/]|</[a-z][\w-]*>", re.IGNORECASE)

# The classes that lxml.html gives its elements, but chosen in C, which halves the cost of a walk.
_CLASSES = etree.ElementNamespaceClassLookup(
    etree.ElementDefaultClassLookup(
        lxml.html.HtmlElement,
        lxml.html.HtmlComment,
        lxml.html.HtmlProcessingInstruction,
        lxml.html.HtmlEntity,
    )
)
_CLASSES.get_namespace(None).update(
    {tag: type(lxml.html.Element(tag)) for tag in ("form", "input", "label", "select", "textarea")}
)


class Page:
    """A page's tree, which is shared with the spider and must never be changed.

    `time` is when it was fetched, if that is known. A page that `reveals` has its hidden text too.
    A JSON response has an empty tree, and its body in `json`.
    """

    def __init__(self, root: Element, url: str = "", size: int = MAX_BYTES) -> None:
        self.url = url
        self.time: datetime | None = None
        self.reveals = False
        self.json: str | None = None
        if type(parser := root.getroottree().parser) is lxml.html.HTMLParser:
            parser.set_element_class_lookup(_CLASSES)
        # The parser puts whatever follows </html> beside the root.
        self.roots = [root, *root.itersiblings("*")]
        # A tag takes three bytes, so a small page need not be counted.
        if size > 3 * MAX_ELEMENTS:
            self._check_count()

    @classmethod
    def of(
        cls, source: PageSource, url: str = "", time: datetime | None = None, *, json: bool = True
    ) -> "Page":
        """The page in a response, or in a string of HTML, plain text or, if allowed, JSON."""
        if isinstance(source, Page):
            return source
        if not isinstance(source, str):
            page, time = cls._of_response(source, url, json), time or time_of(source)
        elif json and is_json(source):
            page = cls._of_json(source, url)
        else:
            _check_size(len(source))
            markup = source if _MARKUP.search(source) else f"<pre>{html.escape(source)}</pre>"
            body = markup.encode(errors="replace")
            _check_attributes(body)
            page = cls(Selector(body=body, type="html").root, url, len(markup))
        page.time = time
        return page

    @classmethod
    def _of_response(cls, response: "Response", url: str, json: bool) -> "Page":
        from scrapy.http import HtmlResponse, JsonResponse, Response, TextResponse

        if not isinstance(response, Response):
            raise TypeError(f"expected a response or a string, not {type(response).__name__}")
        _check_size(len(response.body))
        url = url or response.url
        if json and isinstance(response, JsonResponse):
            return cls._of_json(response.text, url)
        if isinstance(response, HtmlResponse):
            _check_attributes(response.body)
            if response.selector.type == "html":
                return cls(response.selector.root, url, len(response.body))
            if json and response.selector.type == "json":
                return cls._of_json(response.text, url)
        if type(response) is TextResponse:
            return cls.of(response.text, url, json=json)
        if isinstance(response, JsonResponse):
            raise PageError("the response is JSON, and the model was taught no JSON response")
        raise PageError("the response is neither HTML nor plain text")

    @classmethod
    def _of_json(cls, body: str, url: str) -> "Page":
        page = cls(lxml.html.Element("html"), url, 0)
        page.json = body
        return page

    def _check_count(self) -> None:
        count = int(cast("float", self.roots[0].xpath("count(/descendant::*)")))
        if count > MAX_ELEMENTS:
            raise PageError(f"the page has {count:,} elements; the limit is {MAX_ELEMENTS:,}")

    @cached_property
    def cut_at(self) -> Element | None:
        """The last element that the parser kept, if it gave up on the rest as too deep."""
        last, depth = self.roots[-1], 0
        while (child := next(last.iterchildren("*", reversed=True), None)) is not None:
            last, depth = child, depth + 1
        return last if depth >= MAX_DEPTH else None

    @cached_property
    def revealed(self) -> "Page":
        """The same page with its hidden text, for the fields that were taught there."""
        page = copy(self)
        page.reveals = True
        vars(page).pop("flow", None)
        vars(page).pop("blocks", None)
        return page

    def iter(self, *tags: str) -> Iterator[Element]:
        """The elements with any of these tags, or all elements, in document order."""
        return chain.from_iterable(root.iter(*(tags or ("*",))) for root in self.roots)

    def resolve(self, href: str) -> str | None:
        """An absolute URL, or None if the reference is malformed."""
        # Most links need none of urljoin's work, which costs more than finding them.
        if _PLAIN_LINK.fullmatch(href) and (href[0] != "/" or self._origin):
            return self._origin + href if href[0] == "/" else href
        return _join(self.base_url, href)

    @cached_property
    def _origin(self) -> str:
        match = re.match(r"https?://[^/?#\s]+", self.base_url)
        return match[0] if match else ""

    @cached_property
    def base_url(self) -> str:
        href = next((base.get("href") for base in self.iter("base") if base.get("href")), None)
        return (href and len(href) <= MAX_BASE_LENGTH and _join(self.url, href)) or self.url

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.roots, reveals=self.reveals)

    @cached_property
    def blocks(self) -> "Blocks":
        from scrapy_srv.page.blocks import Blocks

        return Blocks(self.flow)

    @cached_property
    def title(self) -> str:
        # lxml looks ahead for a second match, so the head is searched before the whole page.
        parts = (*islice(self.roots[0], 1), *self.roots)
        titles = (title for part in parts for title in part.iter("title"))
        return next((collapse(title.text or "") for title in titles), "")

    @cached_property
    def language(self) -> str:
        """The declared language tag, such as `en-GB`, or an empty string."""
        tag = self.roots[0].get("lang") or self.roots[0].get("xml:lang") or ""
        return tag.strip()[:_LANGUAGE_LENGTH]

    @cached_property
    def meta_tags(self) -> list[tuple[str, str]]:
        """The name and content of each meta tag. A name may come several times."""
        tags = ((meta_name(element), element.get("content")) for element in self.iter("meta"))
        return [(name, collapse(content)) for name, content in tags if name and content]

    @cached_property
    def meta(self) -> dict[str, str]:
        """The content of the first meta tag of each name."""
        found: dict[str, str] = {}
        for name, content in self.meta_tags:
            found.setdefault(name, content)
        return found

    @cached_property
    def json_ld(self) -> list[Any]:
        scripts = (s for s in self.iter("script") if "ld+json" in (s.get("type") or "").lower())
        return [document for script in scripts for document in parse_json(script.text or "")]

    @cached_property
    def json_values(self) -> list[JsonValue]:
        return flatten(self.json_ld)

    @cached_property
    def data(self) -> Data:
        slug = self.url.partition("?")[0].rstrip("/").rpartition("/")[2]
        return Data(Scripts(self.roots, self.json), slug)

    def xpath_of(self, element: Element) -> str:
        return element.getroottree().getpath(element)

    def element_at(self, xpath: str) -> Element | None:
        """The element that `xpath_of` named, if the page has it."""
        try:
            found = self.roots[0].xpath(_PREFIXED_TAG.sub(r"/*[name()='\1']", xpath))
        except (etree.XPathError, ValueError):
            return None
        first = found[0] if isinstance(found, list) and found else None
        return first if isinstance(first, Element) else None


def is_json(text: str) -> bool:
    """Whether a page's text is a JSON object or array."""
    may_be = len(text) <= MAX_BYTES and text[:100].lstrip()[:1] in ("{", "[")
    return may_be and parse_whole(text) is not None


def time_of(response: "Response") -> datetime:
    """When a response was made: by its `Date` header, which a cached one keeps, or else now."""
    try:
        return parsedate_to_datetime((response.headers.get(b"Date") or b"").decode("latin-1"))
    except (ValueError, OverflowError):
        return datetime.now(UTC)


def meta_name(element: Element) -> str:
    name = element.get("property") or element.get("name") or element.get("itemprop") or ""
    return name.strip().lower()


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise PageError(f"the page has {size:,} bytes; the limit is {MAX_BYTES:,}")


def _check_attributes(body: bytes) -> None:
    """The parser takes quadratic time over one tag's attributes. Only long tags are counted."""
    at = 0
    while at + MAX_TAG_ATTRIBUTES < len(body):
        end = body.find(b"<", at)
        end = len(body) if end < 0 else end
        is_long = end - at >= MAX_TAG_ATTRIBUTES
        if is_long and _CROWDED_TAG.match(body, body.rfind(b"<", 0, at), end):
            raise PageError(f"a tag of the page has more than {MAX_TAG_ATTRIBUTES:,} attributes")
        at = end + MAX_TAG_ATTRIBUTES


def _join(base: str, href: str) -> str | None:
    try:
        return urljoin(base, href.strip())
    except ValueError:
        return None
