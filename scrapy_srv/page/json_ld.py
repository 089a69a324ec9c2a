"""JSON-LD, as a flat list of values that each know the path that leads to them."""

import html
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

from w3lib.html import replace_tags

from scrapy_srv.page.flow import collapse

MAX_DEPTH = 32
MAX_COPIED = 500
MAX_NAME_LENGTH = 80
"""Of a type or key, which every value below it repeats."""

_WRAPPERS = frozenset({"@graph", "@list", "@set", "@value"})


class JsonValue(NamedTuple):
    """One string or number.

    `path` has a `Type.key` step for each object on the way, such as
    `("Recipe.author", "Person.name")`. `owners` numbers those objects, so that the values of one
    review can be told from the next one's.
    """

    path: tuple[str, ...]
    owners: tuple[int, ...]
    raw: str

    @property
    def text(self) -> str:
        """The value without the markup and entities that sites often leave in it."""
        text = self.raw
        if "&" in text:
            with suppress(ValueError):  # A character's number may have too many digits to read.
                text = html.unescape(html.unescape(text))
        if "<" in text and ("</" in text or "<br" in text):
            text = replace_tags(text.replace("<br", " <br").replace("</p>", " "))
        return collapse(text)


def parse_json(source: str) -> list[Any]:
    """The document in a script, if it is well formed. Numbers stay as they are written."""
    try:
        text = source.strip().removesuffix(";")
        return [json.loads(text, strict=False, parse_int=str, parse_float=str)]
    except (ValueError, RecursionError):
        return []


def flatten(documents: list[Any]) -> list[JsonValue]:
    """Every value, in order. A bare `@id` stands for the name and URL of the node it names."""
    values: list[JsonValue] = []
    nodes = top_nodes(documents)
    named = {node["@id"]: node for node in nodes if isinstance(node.get("@id"), str)}
    numbers = count(1)

    def visit(node: Any, path: tuple[str, ...], owners: tuple[int, ...], depth: int) -> None:
        if type(node) is str and path:
            values.append(JsonValue(path, owners, node))
        elif type(node) is list and depth < MAX_DEPTH:
            for child in node:
                visit(child, path, owners, depth + 1)
        elif type(node) is dict and depth < MAX_DEPTH:
            kind, inside = _type_of(node := _referent(node, named)), (*owners, next(numbers))
            for key, child in _with_name(node).items():
                if key[:1] != "@":
                    visit(child, (*path, f"{kind}.{key[:MAX_NAME_LENGTH]}"), inside, depth + 1)
                elif key in _WRAPPERS:
                    visit(child, path, owners, depth + 1)

    visit(documents, (), (), 0)
    return values


def top_nodes(documents: list[Any]) -> Iterator[dict[str, Any]]:
    """The things that documents describe, whether alone, in a list or in a graph."""
    for document in documents:
        nodes = document.get("@graph", [document]) if isinstance(document, dict) else document
        if isinstance(nodes, list):
            yield from (node for node in nodes if isinstance(node, dict))


def _referent(node: dict[str, Any], named: dict[str, dict[str, Any]]) -> dict[str, Any]:
    name = node.get("@id")
    if len(node) > 2 or not isinstance(name, str) or name not in named:
        return node
    target = named[name]
    # Only short texts are copied, or many references to a large node would multiply it.
    texts = ((key, target.get(key)) for key in ("name", "url"))
    short = {key: text for key, text in texts if type(text) is str and len(text) <= MAX_COPIED}
    return {"@type": target.get("@type"), **short, **node}


def _with_name(node: dict[str, Any]) -> dict[str, Any]:
    """schema.org lets a person's name be given in parts alone."""
    if "familyName" not in node or "name" in node:
        return node
    parts = [node.get("givenName"), node.get("additionalName", ""), node["familyName"]]
    texts = [part for part in parts if type(part) is str]
    return {"name": " ".join(texts), **node} if texts == parts else node


def _type_of(node: dict[str, Any]) -> str:
    kind = node.get("@type")
    if isinstance(kind, list) and kind:
        kind = kind[0]
    return kind[-MAX_NAME_LENGTH:].rpartition("/")[2] if isinstance(kind, str) else ""
