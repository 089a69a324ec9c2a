"""JSON-LD, as a flat list of values that each know the path that leads to them."""

import html
import json
import re
from collections.abc import Iterator
from functools import cached_property
from html.entities import html5
from itertools import count
from typing import Any, NamedTuple

from w3lib.html import replace_tags

from scrapy_srv.page.flow import collapse

MAX_DEPTH = 32
MAX_COPIED = 500
MAX_FOLLOWED = 500
"""How many values a page's references may stand for, beside names and URLs."""
MAX_TYPES = 4
MAX_NAME_LENGTH = 80
"""Of a type or key, which every value below it repeats."""

_WRAPPERS = frozenset({"@graph", "@list", "@set", "@value"})
_SHARED_TYPES = frozenset(
    "BreadcrumbList CollectionPage ImageObject ItemPage NewsMediaOrganization Organization Person "
    "WebPage WebSite".split()
)
"""Things that many nodes refer to, and that a name and a URL stand for."""
_ENTITY = re.compile(r"&(?:#\d{1,8}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")


class JsonValue(NamedTuple):
    """One string, number or truth value.

    `path` has a `Type.key` step for each object on the way, such as
    `("Recipe.author", "Person.name")`. `owners` numbers those objects, so that the values of one
    review can be told from the next one's. `aliases` are the outermost object's other types.
    In script data, `holder` is the object that has it.
    """

    path: tuple[str, ...]
    owners: tuple[int, ...]
    raw: str
    aliases: tuple[str, ...] = ()
    holder: dict[str, Any] | None = None

    @property
    def paths(self) -> list[tuple[str, ...]]:
        """The path under each of the outermost object's types."""
        key, rest = self.path[0].partition(".")[2], self.path[1:]
        return [self.path, *((f"{kind}.{key}", *rest) for kind in self.aliases)]

    @property
    def text(self) -> str:
        """The value without the markup and entities that sites often leave in it."""
        text = self.raw
        if "&" in text:
            # Only whole entities, since `&currency=` in a URL is none. Some are escaped twice.
            text = _ENTITY.sub(_unescape, _ENTITY.sub(_unescape, text))
        if "<" in text and ("</" in text or "<br" in text or "<wbr" in text):
            text = replace_tags(text.replace("<br", " <br").replace("</p>", " "))
        return collapse(text)


def _unescape(entity: re.Match[str]) -> str:
    name = entity[0][1:]
    return html.unescape(entity[0]) if name[0] == "#" else html5.get(name, entity[0])


def parse_json(source: str) -> list[Any]:
    """The document in a script, if it is well formed. Numbers stay as they are written."""
    try:
        text = source.strip().removesuffix(";")
        return [json.loads(text, strict=False, parse_int=str, parse_float=str)]
    except (ValueError, RecursionError):
        return []


def flatten(documents: list[Any]) -> list[JsonValue]:
    """Every value, in order. A bare `@id` stands for the node that it names."""
    values: list[JsonValue] = []
    references = _References(documents)
    numbers = count(1)

    def visit(
        node: Any, path: tuple[str, ...], owners: tuple[int, ...], aliases: Any, depth: int
    ) -> None:
        if type(node) is str and path:
            values.append(JsonValue(path, owners, node, aliases))
        elif type(node) is bool and path:
            values.append(JsonValue(path, owners, str(node).lower(), aliases))
        elif type(node) is list and depth < MAX_DEPTH:
            for child in node:
                visit(child, path, owners, aliases, depth + 1)
        elif type(node) is dict and depth < MAX_DEPTH:
            node = references.follow(node) if path and "@id" in node else node
            types, inside = types_of(node), (*owners, next(numbers))
            aliases = aliases if path else types[1:]
            for key, child in _with_name(node).items():
                if key[:1] != "@":
                    step = f"{types[0]}.{key[:MAX_NAME_LENGTH]}"
                    visit(child, (*path, step), inside, aliases, depth + 1)
                elif key in _WRAPPERS:
                    visit(child, path, owners, aliases, depth + 1)

    visit(documents, (), (), (), 0)
    return values


def top_nodes(documents: list[Any]) -> Iterator[dict[str, Any]]:
    """The things that documents describe, whether alone, in a list or in a graph."""
    for document in documents:
        nodes = document.get("@graph", [document]) if isinstance(document, dict) else document
        if isinstance(nodes, list):
            yield from (node for node in nodes if isinstance(node, dict))


class _References:
    """Only short texts are copied, or many references to a large node would multiply it."""

    def __init__(self, documents: list[Any]) -> None:
        self._documents = documents
        self._allowance = MAX_FOLLOWED

    def follow(self, node: dict[str, Any]) -> dict[str, Any]:
        name = node["@id"]
        if len(node) > 2 or not isinstance(name, str) or name not in self._named:
            return node
        target = self._named[name]
        is_whole = len(target) <= self._allowance and _SHARED_TYPES.isdisjoint(types_of(target))
        self._allowance -= is_whole * len(target)
        texts = target.items() if is_whole else ((key, target.get(key)) for key in ("name", "url"))
        short = {key: text for key, text in texts if type(text) is str and len(text) <= MAX_COPIED}
        return {"@type": target.get("@type"), **short, **node}

    @cached_property
    def _named(self) -> dict[str, dict[str, Any]]:
        """The fullest node with each id, at whatever depth."""
        named: dict[str, dict[str, Any]] = {}
        pending = list(self._documents)
        for node in pending:
            if type(node) is list:
                pending += node
            elif type(node) is dict:
                pending += node.values()
                if type(name := node.get("@id")) is str and len(node) > len(named.get(name, ())):
                    named[name] = _with_name(node)
        return named


def _with_name(node: dict[str, Any]) -> dict[str, Any]:
    """schema.org lets a person's name be given in parts alone."""
    if "familyName" not in node or "name" in node:
        return node
    parts = [node.get("givenName"), node.get("additionalName", ""), node["familyName"]]
    texts = [part for part in parts if type(part) is str]
    return {"name": " ".join(texts), **node} if texts == parts else node


def types_of(node: dict[str, Any]) -> tuple[str, ...]:
    """A node's types, without the vocabulary's address. One that has none has an empty one."""
    declared = node.get("@type")
    if type(declared) is str:
        return (_short_type(declared),)
    kinds = declared[:MAX_TYPES] if type(declared) is list else ()
    return tuple(_short_type(kind) for kind in kinds if type(kind) is str) or ("",)


def _short_type(kind: str) -> str:
    return kind[-MAX_NAME_LENGTH:].rpartition("/")[2].removeprefix("schema:")
