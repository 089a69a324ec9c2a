"""Rewrite a saved page so that it is safe to show, with a number on each element.

Browsers and lxml repair bad markup differently, so a click is reported by that number and not by
a path. The page is written out afresh from lists of what is allowed, with all its text escaped.
The frame's sandbox and the content security policy each stop scripts on their own as well.
"""

import re
from collections.abc import Iterator
from html import escape

from lxml import etree

from scrapy_srv.labeling.remote import Remote
from scrapy_srv.page import Element, Page
from scrapy_srv.page.pictures import find_pictures

_DROPPED = frozenset("datalist iframe noembed noframes script style template title".split())
_INERT = ("noscript", "template")
# The parser leaves some of these open, so they may hold the rest of the page.
_UNWRAPPED = re.compile(
    "applet|area|audio|base|embed|frame|frameset|head|link|meta|object|param|source|track|video"
    "|animate|animatemotion|animatetransform|set|feimage|image|foreignobject|math"
)
_RENAMED = {"form": "div", "noscript": "srv-noscript"} | dict.fromkeys(
    ["listing", "plaintext", "textarea", "xmp"], "pre"
)
_VOID = frozenset({"br", "col", "hr", "img", "input", "wbr"})
_TAG = re.compile(r"[a-z][a-z0-9-]*")
_TEXT_ATTRIBUTES = re.compile(
    "alt|title|lang|dir|colspan|rowspan|span|start|value|placeholder|width|height|viewbox|d|points"
    "|fill|stroke|stroke-width|transform|c[xy]|r[xy]?|[xy][12]?"
)
_STYLE_ATTRIBUTES = re.compile(
    "class|id|style|hidden|open|role|v?align|bgcolor|color|face|size|border|cellpadding"
    r"|cellspacing|nowrap|selected|checked|(?:aria|data)-(?!srv)[a-z0-9-]+"
)

_FIRST_STYLE = """
:where(body) { font: 15px/1.5 system-ui, sans-serif; margin: 16px }
:where(img) { max-width: 100% }
:where(svg:not([width])) { max-width: 32px; max-height: 32px }
:where(srv-noscript) { display: none }
"""
_LAST_STYLE = """
* { user-select: text !important; cursor: crosshair !important; scroll-behavior: auto !important }
html { overflow: auto !important }
style { display: none !important }
img[data-srv-blank] { background: #e2e8f0; min-width: 16px; min-height: 16px; font-size: 11px }
"""
_PLAIN_STYLE = "srv-noscript { display: block } img { max-height: 160px; object-fit: contain }"
_BLANK = (
    "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='96' height='72' "
    "viewBox='0 0 96 72' fill='%23b6c2d1'><circle cx='39' cy='29' r='4'/>"
    "<path d='M31 48l10-11 6 6 8-11 11 16z'/></svg>"
)


def render(page: Page, remote: Remote, *, plain: bool = False, first: int = 0) -> str:
    """The page's markup, with its elements numbered from `first`.

    `plain` drops its own styles, which may hide what a person needs.
    """
    return "".join(_Writer(page, remote, plain, first).write())


def is_style_sheet(link: Element) -> bool:
    return (link.get("rel") or "").lower().split() == ["stylesheet"] or link.get("as") == "style"


class _Writer:
    def __init__(self, page: Page, remote: Remote, plain: bool, first: int) -> None:
        self.page = page
        self.remote = remote
        self.plain = plain
        self.numbers = {element: number for number, element in enumerate(page.iter(), first)}
        self.pictures = {
            element: picture.url for picture in find_pictures(page) for element in picture.elements
        }

    def write(self) -> Iterator[str]:
        yield f"<!doctype html><style>{_FIRST_STYLE}</style>"
        if self.remote.allows(self.page.base_url):
            yield f'<base href="{escape(self.page.base_url)}">'
        # Left in place, a style's text would be part of what is selected or picked around it.
        for element in self.page.iter("style", "link"):
            if not self.plain and next(element.iterancestors(*_INERT), None) is None:
                yield self._style(element) if element.tag == "style" else self._link(element)
        for root in self.page.roots:
            yield from self._tree(root)
        yield f"<style>{_LAST_STYLE}{_PLAIN_STYLE if self.plain else ''}</style>"

    def _tree(self, root: Element) -> Iterator[str]:
        closings: list[str] = []
        walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
        for event, element in walk:
            if event != "start":
                yield (closings.pop() if event == "end" else "") + escape(element.tail or "")
            elif element.tag in _DROPPED:
                walk.skip_subtree()
                closings.append("")
            else:
                opening, closing = self._tags(element)
                closings.append(closing)
                yield opening + escape(element.text or "")

    def _tags(self, element: Element) -> tuple[str, str]:
        tag = _RENAMED.get(element.tag, element.tag)
        if _UNWRAPPED.fullmatch(tag):
            return "", ""
        if not _TAG.fullmatch(tag):
            tag = "span"
        attributes = "".join(f' {name}="{escape(v)}"' for name, v in self._attributes(element))
        if element in self.pictures and tag != "img":
            source = "".join(f' {name}="{escape(v)}"' for name, v in self._source(element))
            return f"<{tag}{attributes}><img{source}>", f"</{tag}>"
        return f"<{tag}{attributes}>", "" if tag in _VOID else f"</{tag}>"

    def _attributes(self, element: Element) -> Iterator[tuple[str, str]]:
        yield "data-srv", str(self.numbers[element])
        for name, value in element.items():
            name, value = str(name), str(value)
            if _TEXT_ATTRIBUTES.fullmatch(name) or (
                not self.plain and _STYLE_ATTRIBUTES.fullmatch(name)
            ):
                yield name, value
        if element.tag == "a" and "href" in element.attrib:
            # It keeps the look of a link. A real address would be looked up on a mere hover.
            yield from [("href", "about:blank"), ("draggable", "false")]
        elif element.tag == "img":
            yield from self._source(element)
        elif element.tag == "details" and self.plain:
            yield "open", ""
        elif element.tag == "input":
            kind = (element.get("type") or "").lower()
            yield "type", kind if kind in ("hidden", "checkbox", "radio") else "button"

    def _source(self, element: Element) -> Iterator[tuple[str, str]]:
        """No script will load a lazy image, so it gets the address that a crawl would find."""
        own = element.get("src") or ""
        url = self.pictures.get(element) or (own and self.page.resolve(own))
        if url and self.remote.allows(url):
            yield from [("src", url), ("loading", "lazy")]
        elif element in self.pictures:
            yield from [("src", _BLANK), ("data-srv-blank", "")]
        elif own.startswith("data:image/"):
            yield "src", own

    def _style(self, element: Element) -> str:
        css = re.sub(r"<!--|<!\[CDATA\[", "", element.text or "").replace("<", r"\3c ")
        return f'<style media="{escape(element.get("media") or "all")}">{css}</style>'

    def _link(self, element: Element) -> str:
        url = self.page.resolve(element.get("href") or "")
        if not is_style_sheet(element) or not url or not self.remote.allows(url):
            return ""
        # A style sheet that an onload handler switches on is marked for print until then.
        media = "all" if element.get("onload") else element.get("media") or "all"
        return f'<link rel="stylesheet" href="{escape(url)}" media="{escape(media)}">'
