"""Fetching the few places worth scoring, by the cues that can be looked up."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain, product

from scrapy_srv.fields.layouts.cues import KEY_SEPARATOR, Cue, json_branch
from scrapy_srv.fields.layouts.places import DATA, JSON, LINE, TEXT, URL, Address, Place, View
from scrapy_srv.fields.layouts.runs import Fences, runs_in
from scrapy_srv.page import Element
from scrapy_srv.page.names import names_of

MAX_TAGGED = 3000
MAX_NESTED = 12


def _has_class(name: str, element: Element) -> bool:
    return name in (own := element.get("class", "")) and name in own.split()


def _under(elements: list[Element], test: Callable[[Element], bool]) -> list[Element]:
    """The elements whose parents pass a test. Each parent is tested once."""
    parents = [element.getparent() for element in elements]
    passed = {parent for parent in set(parents) if parent is not None and test(parent)}
    return [element for element, parent in zip(elements, parents, strict=True) if parent in passed]


def _outer(view: View, elements: list[Element]) -> list[Element]:
    """Without the elements that lie in many of the others, each of which has their lines too."""
    if len(elements) < 10 * MAX_NESTED:
        return elements
    kept: list[Element] = []
    open_ends: list[int] = []
    for element in elements:
        if span := view.page.flow.spans.get(element):
            open_ends = [end for end in open_ends if end > span[0]]
            if len(open_ends) < MAX_NESTED:
                open_ends.append(span[1])
                kept.append(element)
    return kept


@dataclass(frozen=True)
class Lookup:
    """`cues` has the taught values of each family. Each method casts a wider net than the last.

    `anchor` is a class that every taught place had, or that its parent had. `fences` say
    where a text node ends.
    """

    kind: str
    cues: Mapping[str, Mapping[str, float]]
    anchor: Cue | None = None
    fences: Fences | None = None

    def at(self, view: View, addresses: Iterable[Address]) -> list[Place]:
        elements = map(view.at_address, addresses)
        return self._places(view, (element for element in elements if element is not None))

    def near(self, view: View) -> list[Place]:
        """The places at the anchor, at whatever depth, or else on the one taught path."""
        if self.kind == DATA:
            return self.on_key_paths(view)
        tags, paths = self.cues.get("tag", {}), self.cues.get("path", {})
        if self.anchor and len(tags) == 1:
            found = self._anchored(view, self.anchor)
            if places := self._places(view, found):
                return places
        elif len(paths) == 1 and self.cues.keys().isdisjoint(("name", "role", "parent")):
            return self.on_paths(view)
        return self.related(view)

    def related(self, view: View) -> list[Place]:
        """The places on a taught path, and those with a taught tag and name."""
        if self.kind == JSON:
            return self._in_json(view)
        if self.kind == DATA:
            keys = self.cues.get("key", ())
            return view.data_places(own for key in keys for own in view.page.data.under(key))
        if self.kind == URL:
            return view.places(view.page.roots[:1], URL)
        on_path = {e for path in self.cues.get("path", ()) for e in view.at_path(path)}
        elements = self._tagged(view)
        named = self._named(elements)
        return self._places(view, (e for e in elements if e in on_path or e in named))

    def tagged(self, view: View) -> list[Place]:
        """The places with a taught tag, wherever they are."""
        if self.kind in (JSON, DATA, URL):
            return []
        elements = self._tagged(view)[:MAX_TAGGED]
        if self.kind == LINE:
            broken = {line_break.getparent() for line_break in view.tagged(("br",))}
            elements = [element for element in elements if element in broken]
        return self._places(view, elements)

    def on_paths(self, view: View) -> list[Place]:
        elements = (own for path in self.cues.get("path", ()) for own in view.at_path(path))
        return self._places(view, elements)

    def on_key_paths(self, view: View) -> list[Place]:
        """The data on a taught path, for which only its own script is parsed."""
        paths = product(self.cues.get("key_path", ()), self.cues.get("key", ()))
        found = (view.page.data.at((*path.split(KEY_SEPARATOR), key)) for path, key in paths)
        return [*dict.fromkeys(view.data_places(chain.from_iterable(found)))]

    def _places(self, view: View, elements: Iterable[Element]) -> list[Place]:
        if self.kind == TEXT and self.fences is not None:
            return [run for element in elements for run in runs_in(view, element, self.fences)]
        if self.kind == LINE:
            elements = _outer(view, list(elements))
        return view.places(elements, self.kind)

    def _anchored(self, view: View, anchor: Cue) -> list[Element]:
        test, elements = partial(_has_class, anchor.value[1:]), self._tagged(view)
        return list(filter(test, elements)) if anchor.family == "name" else _under(elements, test)

    def _tagged(self, view: View) -> list[Element]:
        return view.tagged(tuple(self.cues.get("tag", ())))

    def _named(self, elements: list[Element]) -> set[Element]:
        """The elements that have a taught name, or else whose parents have."""
        if "name" in self.cues:
            return {e for e in elements if not self.cues["name"].keys().isdisjoint(names_of(e))}
        if "role" in self.cues:
            attributes = {role.partition("=")[0] for role in self.cues["role"]}
            return {e for name in attributes for e in elements if e.get(name)}
        if "parent" not in self.cues:
            return set()
        taught = self.cues["parent"].keys()
        return set(_under(elements, lambda parent: not taught.isdisjoint(names_of(parent))))

    def _in_json(self, view: View) -> list[Place]:
        branches = self.cues.get("json_branch", ())
        paths = (path for path in view.json_paths if json_branch(path) in branches)
        return list(map(view.json_place, sorted({i for p in paths for i in view.json_paths[p]})))
