"""The CSS, XPath and JMESPath queries that give a value on one page."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

from parsel import Selector

from scrapy_srv.healing.values import agrees, in_form, plain
from scrapy_srv.health.presence import MAX_DATA, Presence
from scrapy_srv.page import Element, Page
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.values.base import Offsets

PLACES = 5
ANCESTORS = 6
LONGEST_LABEL = 40

_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_NAMING = ("itemprop", "property", "name", "rel", "data-testid", "data-test")
_HOLDING = ("content", "href", "src", "datetime", "value", "title", "alt")


@dataclass(frozen=True)
class Query:
    """A call on a response. With `whole`, it reads all of each element's text."""

    language: Literal["css", "xpath", "jmespath"]
    text: str
    whole: bool = False
    pattern: str = ""
    many: bool = False

    def __str__(self) -> str:
        call = (
            f"response.{self.language}({self.text!r})" + ".xpath('normalize-space()')" * self.whole
        )
        if self.pattern:
            return f"{call}.{'re' if self.many else 're_first'}({self.pattern!r})"
        return f"{call}.{'getall' if self.many else 'get'}()"

    def run(self, page: Page) -> Any:
        if (page.json is not None) != (self.language == "jmespath"):
            return None
        root = Selector(page.json, "json") if page.json else Selector(root=page.roots[0])
        found = getattr(root, self.language)(self.text)
        found = found.xpath("normalize-space()") if self.whole else found
        if self.pattern:
            return found.re(self.pattern) if self.many else found.re_first(self.pattern)
        return found.getall() if self.many else found.get()


def cost(query: Query) -> int:
    """How brittle it is. A site changes positions first, and being a tag's first is a position."""
    if query.language == "xpath":  # It goes by a caption.
        return 1 + 3 * bool(query.pattern) + ("following::" in query.text)
    positions = len(re.findall(r"nth-|\[\d", query.text))
    positions += query.language == "css" and not re.search(r"[.#\[]|^h1\b", query.text)
    is_unnamed = query.language != "css" or not re.search(r"[.#\[]", query.text.split()[-1])
    return 4 * positions + 3 * bool(query.pattern) + query.whole + is_unnamed


def queries_for(page: Page, spec: FieldSpec, value: Any, *, many: bool) -> list[Query]:
    """Those that lead to a place of the value, which is the first of a list if there are `many`."""
    if spec.parts or spec.is_choice or spec.form != spec.as_found.form:
        return []
    found = _in_html(page, spec, value) if page.json is None else _in_json(page, spec, value, many)
    return [replace(query, many=many) for query in dict.fromkeys(found)]


def _in_json(page: Page, spec: FieldSpec, value: Any, many: bool) -> Iterator[Query]:
    pending = [("", Selector(page.json, "json").root)]
    for path, node in islice(pending, MAX_DATA):
        if isinstance(node, dict):
            keys = {it: it if it.isidentifier() and it.isascii() else json.dumps(it) for it in node}
            pending += ((f"{path}.{key}".removeprefix("."), node[it]) for it, key in keys.items())
        elif isinstance(node, list):
            pending += ((f"{path}[{'' if many else at}]", it) for at, it in enumerate(node))
        elif path and agrees(in_form(plain(node), spec, page), value):
            yield Query("jmespath", path)


def _in_html(page: Page, spec: FieldSpec, value: Any) -> Iterator[Query]:
    for span in Presence(page).places(spec.form, value)[:PLACES] if spec.form != "url" else ():
        yield from _in_text(page, span)
    holders = (
        (element, attribute)
        for element in page.iter()
        for attribute in _HOLDING
        if (text := element.get(attribute)) and agrees(in_form(plain(text), spec, page), value)
    )
    for element, attribute in islice(holders, PLACES):
        yield from (Query("css", f"{path}::attr({attribute})") for path in _paths(element))


def _in_text(page: Page, span: Offsets) -> Iterator[Query]:
    flow, (start, end) = page.flow, span
    node = flow.node_at(start)
    element = flow.holders[node]
    while flow.spans[element][1] < end and (parent := element.getparent()) is not None:
        element = parent
    low, high = flow.spans[element]
    own = _pattern(flow.text[flow.starts[node] : start], flow.text[end : flow.ends[node]])
    for path in _paths(element):
        yield from (Query("css", f"{path}::text", pattern=it) for it in ("", own))
        pattern = _pattern(flow.text[low:start], flow.text[end:high])
        yield from (Query("css", path, whole=True, pattern=it) for it in ("", pattern))
    if lead := flow.text[flow.starts[node] : start].strip()[-LONGEST_LABEL:]:
        yield Query("xpath", f"//text()[contains(., {_literal(lead)})]", pattern=own)
    if node and len(label := flow.node_text(node - 1)) <= LONGEST_LABEL:
        holder, literal = flow.holders[node - 1], _literal(label)
        for test in f"normalize-space()={literal}", f"contains(., {literal})":
            after = f"(//text()[{test}])[1]/following::text()[normalize-space()][1]"
            yield from (Query("xpath", after, pattern=it) for it in ("", own))
            for box in [holder, *islice(holder.iterancestors(), 2)]:
                if box.getnext() in (element, *islice(element.iterancestors(), 3)):
                    path = f"//{_tag(box)}[{test}]/following-sibling::*[1]"
                    yield Query("xpath", path, whole=True)


def _paths(element: Element) -> Iterator[str]:
    """CSS paths to an element: by its own names, under a named ancestor, and by position."""
    own, steps = _names(element), _position(element)
    yield from own
    for ancestor in islice(element.iterancestors(), ANCESTORS):
        for name in _names(ancestor)[:-1][:2]:
            yield from (f"{name} {it}" for it in own)
            yield f"{name} > {steps}"
        steps = f"{_position(ancestor)} > {steps}"
    yield steps


def _names(element: Element) -> list[str]:
    """Its bare tag comes last."""
    tag = _tag(element)
    classes = [f"{tag}.{it}" for it in element.get("class", "").split()[:4] if _NAME.fullmatch(it)]
    ids = [f"#{it}" for it in [element.get("id", "")] if _NAME.fullmatch(it)]
    attributes = [(it, element.get(it, "")) for it in _NAMING]
    named = [f'{tag}[{it}="{text}"]' for it, text in attributes if re.fullmatch(r"[\w:.-]+", text)]
    return [*named, *ids, *classes, tag]


def _position(element: Element) -> str:
    earlier = sum(1 for _ in element.itersiblings("*", preceding=True))
    is_alone = next(element.itersiblings(element.tag), None) is None and (
        next(element.itersiblings(element.tag, preceding=True), None) is None
    )
    return _tag(element) if is_alone else f"{_tag(element)}:nth-child({earlier + 1})"


def _tag(element: Element) -> str:
    return str(element.tag) if _NAME.fullmatch(str(element.tag)) else "*"


def _pattern(before: str, after: str) -> str:
    """A regular expression for what lies between two texts, by their nearest words."""
    if not (before.strip() or after.strip()):
        return ""
    left = re.escape(before.split()[-1][-LONGEST_LABEL:]) if before.strip() else "^"
    right = re.escape(after.split()[0][0]) if after.strip() else "$"
    return rf"{left}\s*(.+?)\s*{right}"


def _literal(text: str) -> str:
    """XPath has no escapes, so a text with both quotes is joined from its parts."""
    if '"' not in text:
        return f'"{text}"'
    return "concat({})".format(""", '"', """.join(f'"{part}"' for part in text.split('"')))
