"""Fetching the few places worth scoring, by the cues that can be looked up."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import cast

from lxml import etree

from scrapy_srv.fields.layouts.cues import Cue, json_branch
from scrapy_srv.fields.layouts.places import JSON, Place, View, names_of
from scrapy_srv.page import Element

MAX_TAGGED = 3000

_PLAIN_TAG = re.compile(r"[a-z][a-z\d-]*")


@lru_cache(maxsize=256)
def _class_query(tag: str, family: str) -> etree.XPath:
    is_word = "contains(concat(' ', normalize-space(@class), ' '), concat(' ', $name, ' '))"
    has_class = f"contains(@class, $name) and {is_word}"
    test = has_class if family == "name" else f"parent::*[{has_class}]"
    return etree.XPath(f"/descendant::{tag}[{test}]")


@dataclass(frozen=True)
class Lookup:
    """`cues` has the taught values of each family. Each method casts a wider net than the last.

    `anchor` is a class that every taught place had, or that its parent had.
    """

    kind: str
    cues: Mapping[str, Mapping[str, float]]
    anchor: Cue | None = None

    def near(self, view: View) -> list[Place]:
        """The places at the anchor, at whatever depth, or else on the one taught path."""
        tags, paths = self.cues.get("tag", {}), self.cues.get("path", {})
        if self.anchor and len(tags) == 1 and _PLAIN_TAG.fullmatch(tag := next(iter(tags))):
            query = _class_query(tag, self.anchor.family)
            found = cast("list[Element]", query(view.page.roots[0], name=self.anchor.value[1:]))
            if places := view.places(found, self.kind):
                return places
        elif len(paths) == 1 and self.cues.keys().isdisjoint(("name", "role", "parent")):
            return view.places(view.at_path(next(iter(paths))), self.kind)
        return self.related(view)

    def related(self, view: View) -> list[Place]:
        """The places on a taught path, and those with a taught tag and name."""
        if self.kind == JSON:
            return self._in_json(view)
        on_path = {e for path in self.cues.get("path", ()) for e in view.at_path(path)}
        found = (e for e in self._tagged(view) if e in on_path or self._is_named(e))
        return view.places(found, self.kind)

    def tagged(self, view: View) -> list[Place]:
        """The places with a taught tag, wherever they are."""
        if self.kind == JSON:
            return []
        return view.places(islice(self._tagged(view), MAX_TAGGED), self.kind)

    def _tagged(self, view: View) -> Iterator[Element]:
        return view.page.iter(*self.cues.get("tag", ()))

    def _is_named(self, element: Element) -> bool:
        """Whether an element has a taught name, or else its parent has."""
        if "name" in self.cues:
            return not self.cues["name"].keys().isdisjoint(names_of(element))
        if "role" in self.cues:
            return any(element.get(role.partition("=")[0]) for role in self.cues["role"])
        parent = element.getparent()
        if "parent" not in self.cues or parent is None:
            return False
        return not self.cues["parent"].keys().isdisjoint(names_of(parent))

    def _in_json(self, view: View) -> list[Place]:
        branches = self.cues.get("json_branch", ())
        paths = (path for path in view.json_paths if json_branch(path) in branches)
        return list(map(view.json_place, sorted(i for p in paths for i in view.json_paths[p])))
