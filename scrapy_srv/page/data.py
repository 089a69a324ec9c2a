"""A page's script data as one more tree, whose values know the keys that lead to them."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

from scrapy_srv.page.json_ld import JsonValue
from scrapy_srv.page.scripts import Document, Scripts, masked, parse_whole

MAX_DEPTH = 100
MAX_VISITS = 1_000_000
"""How many entries one search looks at. What lies beyond them, or deeper, is not read."""

TABLE = "{}"
"""The last step to an object, or to a list of names and values, that is read as a whole."""

NAME_KEYS = ("name", "key", "label", "title", "property", "id")
VALUE_KEYS = ("value", "content", "text", "values", "val")

_ORDINALS = 1 << 24
_OWN_IDS = ("id", "slug", "sku", "handle")
_NOTHING = ("undefined", "$undefined", "void 0")
_MAX_PAIRS = 200

_masked = lru_cache(maxsize=16384)(masked)


class Data:
    """A value's `path` starts with its source. Lists have no step in it, and ids are masked.

    `owners` has a number for each step, by which values sort in the order of their document.
    """

    def __init__(self, scripts: Scripts, slug: str = "") -> None:
        self._scripts, self.slug = scripts, slug
        self._found: dict[object, list[JsonValue]] = {}

    def values(self, needle: str = "") -> list[JsonValue]:
        """Every value of the documents whose text has `needle`."""
        found = self._scripts.documents(needle)
        return [value for document in found for value in self._search(document, None, None)]

    def under(self, key: str) -> list[JsonValue]:
        """The values of one key, wherever it is."""
        found = self._scripts.documents(_needle(key))
        return [value for document in found for value in self._search(document, None, key)]

    def at(self, path: tuple[str, ...]) -> list[JsonValue]:
        """The values that a path's keys lead to, each as often and in whatever order."""
        if path not in self._found:
            found = self._scripts.documents(_needle(path[-1]), path[0])
            steps = frozenset(path)
            self._found[path] = [v for own in found for v in self._search(own, steps, path[-1])]
        return self._found[path]

    def _search(
        self, document: Document, steps: Collection[str] | None, last: str | None
    ) -> list[JsonValue]:
        key = document.number, steps, last
        if key not in self._found:
            walk = _Walk(steps, last, self.slug)
            walk.enter(document.root, (document.source,), (), document.number, None)
            self._found[key] = walk.found
        return self._found[key]


def ordinals(value: JsonValue) -> list[int]:
    """A value's place in each of the lists around it."""
    return [number % _ORDINALS for number in value.owners]


def _needle(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else ""


class _Walk:
    """Goes down `steps`, or everywhere, and keeps the values of the key `last`, or all."""

    def __init__(self, steps: Collection[str] | None, last: str | None, slug: str) -> None:
        self.steps, self.last, self.slug = steps, last, slug
        self.found: list[JsonValue] = []
        self.visits = 0

    def enter(
        self, node: Any, path: tuple[str, ...], owners: tuple[int, ...], place: int, holder: Any
    ) -> None:
        """Visit what a key holds. `place` is the key's own among those of its object."""
        place *= _ORDINALS
        if self.last in (None, TABLE) and (table := _table_text(node)):
            self.found.append(JsonValue((*path, TABLE), (*owners, place, -1), table))
        is_wanted = self.last in (None, path[-1])
        for number, item in enumerate(self._items(node), place):
            if type(item) is dict:
                self._visit(item, path, (*owners, number))
            elif is_wanted and (text := _text(item)):
                self.found.append(JsonValue(path, (*owners, number), text, (), holder))

    def _visit(self, node: dict[str, Any], path: tuple[str, ...], owners: tuple[int, ...]) -> None:
        self.visits += len(node) + 1
        if len(path) > MAX_DEPTH or self.visits > MAX_VISITS:
            return
        steps, last = self.steps, self.last
        for place, (key, child) in enumerate(node.items()):
            kind, step = type(child), _masked(key)
            if kind is dict and self._is_id(key, child):
                step = "*"
            is_inner = kind is dict or kind is list or (kind is str and child[:1] in "{[")
            if (is_inner or last is None or step == last) and (steps is None or step in steps):
                self.enter(child, (*path, step), owners, place, node)

    def _is_id(self, key: str, child: dict[str, Any]) -> bool:
        return (
            key.isdecimal()
            or (key == self.slug and not key.isalpha())
            or key in map(child.get, _OWN_IDS)
        )

    def _items(self, node: Any) -> Iterator[Any]:
        """What lists hold, however they nest. A row of plain values is an object of its own."""
        pending = [node]
        while pending and self.visits <= MAX_VISITS:
            self.visits += 1
            item = pending.pop()
            is_top = item is node
            if type(item) is str and item[:1] in "{[":
                item = parse_whole(item) or item
            if type(item) is not list:
                yield item
            elif is_top or any(type(inner) in (dict, list) for inner in item):
                pending += reversed(item)
            else:
                yield {f"#{at}": inner for at, inner in enumerate(item[:100])}


def _text(item: Any) -> str:
    if type(item) is str:
        return "" if item in _NOTHING else item
    return "" if item is None else str(item).lower()


def _table_text(node: Any) -> str:
    """Names and values as lines, with a tab between the two."""
    if type(node) is dict:
        pairs = [*node.items()] if len(node) <= _MAX_PAIRS else []
    elif type(node) is list and 0 < len(node) <= _MAX_PAIRS:
        pairs = [
            (_first(row, NAME_KEYS), _first(row, VALUE_KEYS)) if type(row) is dict else (None, None)
            for row in node
        ]
    else:
        return ""
    if any(type(name) is not str or type(value) in (dict, list) for name, value in pairs):
        return ""
    lines = ((name, _text(value)) for name, value in pairs)
    return "\n".join("\t".join(" ".join(text.split()) for text in own) for own in lines if own[1])


def _first(row: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((row[key] for key in keys if key in row), None)
