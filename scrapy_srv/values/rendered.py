"""Forms that are found as plain text, and then written from the markup that the text stands in."""

import re
from html import escape
from itertools import islice

import lxml.html

from scrapy_srv.page import Element, Flow, JsonValue, Page, collapse
from scrapy_srv.page.fragments import Source, fragment
from scrapy_srv.page.image_sources import resolve_image
from scrapy_srv.page.pairs import pairs_in
from scrapy_srv.values.base import Scalar, ValueForm
from scrapy_srv.values.matching import fold, overlap, value_key

_MARKS = re.compile(
    r"!\[[^\]]{0,300}\]\([^)]{0,2000}\)|\]\([^)]{0,2000}\)|</?[a-zA-Z][^<>]{0,2000}>"
)
_NEEDLESS_ESCAPE = re.compile(r"(\w,? \d+)\\(?=[.)])")
"""A number in the middle of a line starts no list."""
_LINE_BREAK = "\ue000"
_NEAR_ENOUGH = 0.85
_MAX_COMPARED = 200
_TAGS = frozenset(
    "a b blockquote br caption code dd del dl dt em figcaption figure h1 h2 h3 h4 h5 h6 hr i img "
    "li ol p pre s strong sub sup table tbody td tfoot th thead tr u ul div".split()
)
_ATTRIBUTES = {
    "a": {"href", "title"},
    "img": {"alt", "src", "title"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}


def without_markup(text: str) -> str:
    """HTML or Markdown, without its tags, addresses and pictures."""
    return collapse(_MARKS.sub(" ", text))


class RenderedForm(ValueForm):
    def shown(self, label: str, page: Page) -> str:
        """The plain text on a page that a label stands for."""
        return collapse(label)

    def render(self, text: str, source: Source, page: Page) -> str | None:
        raise NotImplementedError


class Paragraphs(RenderedForm):
    name, noun = "paragraphs", "text in paragraphs"

    def fits(self, label: object) -> bool:
        return isinstance(label, str) and "\n\n" in label

    def render(self, text: str, source: Source, page: Page) -> str | None:
        if "\n\n" in text:
            return text
        root = fragment(text, source)
        for line_break in [*root.iter("br")]:
            line_break.tag, line_break.text = "span", _LINE_BREAK
        lines = Flow([root]).text.replace("\n", 2 * _LINE_BREAK)
        breaks = re.compile(rf" ?{_LINE_BREAK} ?((?:{_LINE_BREAK} ?)+)?")
        return breaks.sub(lambda match: "\n\n" if match[1] else "\n", lines).strip()


class Html(RenderedForm):
    """Only content is kept: no script, style, form, class or handler, and only web links."""

    name, noun = "html", "HTML"

    def shown(self, label: str, page: Page) -> str:
        """A label may be plain text, Markdown or HTML."""
        plain, flow = without_markup(label), page.flow
        if fold(plain) in fold(flow.text):
            return plain
        spans = sorted(set(flow.spans.values()), key=lambda s: (abs(s[1] - s[0] - len(plain)), s))
        texts = (collapse(flow.text[start:end]) for start, end in spans[:_MAX_COMPARED])
        share, text = max(((overlap(text, plain), text) for text in texts), default=(0, ""))
        return text if share >= _NEAR_ENOUGH else plain

    def render(self, text: str, source: Source, page: Page) -> str | None:
        import nh3

        root = fragment(text, source)
        for link in root.iter("a"):
            link.set("href", page.resolve(link.get("href", "")) or "")
        for image in root.iter("img"):
            names = ("data-src", "data-lazy-src", "data-original", "src")
            urls = (resolve_image(image.get(name, ""), page) for name in names if image.get(name))
            image.set("src", next(filter(None, urls), ""))
        while len(root) == 1 and root[0].tag not in _TAGS - {"div", "td", "li"} and _wraps(root):
            root = root[0]
        children = (lxml.html.tostring(child, encoding="unicode") for child in root)
        return nh3.clean(
            escape(root.text or "") + "".join(children),
            tags=set(_TAGS),
            attributes=_ATTRIBUTES,
            url_schemes={"http", "https", "mailto"},
            link_rel=None,
        ).strip()


def _wraps(element: Element) -> bool:
    return not f"{element.text or ''}{element[0].tail or ''}".strip()


class Markdown(Html):
    name, noun = "markdown", "Markdown"

    def render(self, text: str, source: Source, page: Page) -> str | None:
        from markdownify import markdownify

        html = re.sub(
            r"<pre>.*?</pre>|\s+", _one_space, super().render(text, source, page) or "", flags=re.S
        )
        try:
            written = markdownify(
                html, heading_style="ATX", bullets="-", escape_misc=True, table_infer_header=True
            )
        except RecursionError:
            return None
        return re.sub(r"\n{3,}", "\n\n", _NEEDLESS_ESCAPE.sub(r"\1", written)).strip()


def _one_space(match: re.Match[str]) -> str:
    return " " if match[0].isspace() else match[0]


class Pairs(RenderedForm):
    """A dict. Until it is written, it is lines of a name, a tab and a value."""

    name, noun = "pairs", "table of names and values"

    def fits(self, label: object) -> bool:
        return isinstance(label, str) and "\t" in label

    def shown(self, label: str, page: Page) -> str:
        """The text of the smallest element that has these pairs, and maybe others."""
        wanted, flow = _keys(read_pairs(label)), page.flow
        name = value_key(label.partition("\t")[0])
        nodes = (
            n
            for n in range(len(flow.starts))
            if value_key(flow.node_text(n)[:200]).startswith(name)
        )
        for node in islice(nodes, 20):
            for element in (flow.holders[node], *islice(flow.holders[node].iterancestors(), 8)):
                if len(wanted & _keys(pairs_in(element, flow))) >= _NEAR_ENOUGH * len(wanted):
                    return collapse(flow.text[slice(*flow.spans[whole_table(element)])])
        return collapse(label)

    def render(self, text: str, source: Source, page: Page) -> str | None:
        if isinstance(source, JsonValue):
            return source.raw if "\t" in source.raw else None
        return pairs_text(pairs_in(whole_table(source))) if isinstance(source, Element) else None

    def write(self, value: Scalar, *, whole: bool = False) -> dict[str, str]:
        return read_pairs(str(value))


def whole_table(element: Element) -> Element:
    """The table or list, if an element is one of its rows."""
    parent = element.getparent()
    is_row = element.tag != "li" or len(pairs_in(element)) < 2
    while is_row and parent is not None and element.tag in ("li", "tr", "tbody"):
        element, parent = parent, parent.getparent()
    return element


def pairs_text(pairs: dict[str, str]) -> str | None:
    return "\n".join(f"{name}\t{value}" for name, value in pairs.items()) or None


def read_pairs(text: str) -> dict[str, str]:
    return dict(line.partition("\t")[::2] for line in text.split("\n"))


def _keys(pairs: dict[str, str]) -> set[tuple[str, str]]:
    return {(value_key(name), value_key(value)) for name, value in pairs.items()}
