"""The places that can hold a value, and ways to reach a few of them without walking the page."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple, TypeAlias
from urllib.parse import parse_qsl, unquote

from scrapy_srv.errors import PageError
from scrapy_srv.page import Element, Flow, JsonValue, Page, collapse, text_of
from scrapy_srv.page.declared import MACHINE_ATTRIBUTES
from scrapy_srv.page.document import MAX_BYTES
from scrapy_srv.page.names import names_in, names_of
from scrapy_srv.page.tables import GridCell, lay_out
from scrapy_srv.page.tokens import Tokens
from scrapy_srv.page.visibility import INERT, is_unseen
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.values.base import Excerpt

KINDS = ELEMENT, TEXT, LINE, JSON, DATA, URL = "element", "text", "line", "json", "data", "url"
"""Kinds of place. `json` is JSON-LD, and the kind of an attribute is its name after `@`."""

MARKUP = "markup"
SOURCES = MARKUP, JSON, DATA
"""The trees of a page. The values of one list all come from one of them."""

HEAD_TAGS = frozenset({"title", "meta", "link"})

Address: TypeAlias = tuple[tuple[str, int], ...]
"""The tag and the rank among like siblings of each element from the root down."""
ADDRESS = r"\A[^ ]+ [0-9]{1,8}(?: [^ ]+ [0-9]{1,8})*\Z"
"""An address as it is saved, such as `html 0 body 0 div 2`."""

MAX_CHARACTERS = 4 * MAX_BYTES

_FLAGS = frozenset({"@checked", "@disabled", "@selected"})
_BARE_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_MANY_WALKS, _MANY_CHARACTERS = 300, 200_000
_WEB_URL = re.compile(r"https?://[^/?#]*([^?#]{0,2000})\??([^#]{0,2000})", re.IGNORECASE)


@lru_cache(maxsize=1024)
def matcher(tag: str) -> str:
    """A tag for lxml to look for. Those that it would reject, or read as a pattern, match none."""
    return tag if tag[:1].isalpha() and tag.isprintable() else "none?"


def read_address(text: str) -> Address:
    steps = text.split(" ")
    return tuple(zip(map(matcher, steps[::2]), map(int, steps[1::2]), strict=True))


class Trail:
    """The tags and names from the root to an element. Look-alike elements share one object."""

    __slots__ = ("children", "is_hidden", "names", "parent", "path", "tag")

    def __init__(
        self, parent: "Trail | None", tag: str, names: tuple[str, ...], hides: bool = False
    ) -> None:
        self.parent, self.tag, self.names = parent, tag, names
        self.is_hidden: bool = hides or bool(parent and parent.is_hidden)
        self.path: str = f"{parent.path}/{tag}" if parent else ""
        self.children: dict[tuple[str, tuple[str, ...], bool], Trail] = {}

    def ancestors(self) -> Iterator["Trail"]:
        trail = self.parent
        while trail is not None and trail.parent is not None:
            yield trail
            trail = trail.parent


class Place:
    """An element's text, a text node, a line, an attribute, a JSON value or a part of the URL.

    `index` counts the children before a text node, or else the lines, values or parts before this
    one. JSON values and the steps and parameters of the URL belong to the root element.
    """

    __slots__ = (
        "_text",
        "_trail",
        "after",
        "cues",
        "element",
        "index",
        "json",
        "kind",
        "matches",
        "view",
    )
    json: JsonValue

    def __init__(
        self,
        view: "View",
        element: Element,
        kind: str,
        index: int = 0,
        text: str | None = None,
        after: Element | None = None,
    ) -> None:
        self.view, self.element, self.kind, self.index = view, element, kind, index
        self.after = after
        self.cues: dict[str, tuple[str, ...]] = {}
        self.matches: tuple[object, list[float]] | None = None
        self._text = text
        self._trail: Trail | None = None

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = self.json.text if self.in_json else self.view.text(self.element)
        return self._text

    @property
    def ahead(self) -> Element | None:
        """The child that follows a text node."""
        return next(iter(self.element), None) if self.after is None else self.after.getnext()

    @property
    def in_json(self) -> bool:
        return self.kind in (JSON, DATA)

    @property
    def trail(self) -> Trail:
        if self._trail is None:
            self._trail = self.view.trail(self.element)
        return self._trail

    @property
    def in_head(self) -> bool:
        """Whether this is a title or meta tag, which pages of every kind have."""
        return self.element.tag in HEAD_TAGS

    @property
    def is_shown(self) -> bool:
        """Whether this is text that a reader could see, as opposed to data."""
        return self.kind in (ELEMENT, TEXT, LINE)

    @property
    def is_hidden(self) -> bool:
        return self.is_shown and self.trail.is_hidden

    def excerpt(self, text: str) -> Excerpt:
        """This place's text, or a part of it, ready to be read."""
        if self.is_shown:
            return Excerpt(text, self.view.page)
        is_declared = self.kind == JSON or self.kind[1:] in MACHINE_ATTRIBUTES
        is_declared = is_declared or (self.kind == DATA and bool(_BARE_NUMBER.fullmatch(text)))
        return Excerpt(text, self.view.page, is_declared)

    def order(self) -> tuple[float, ...]:
        """A key that sorts places in document order."""
        if self.kind == JSON:
            return (self.index,)
        if self.kind == DATA:
            return self.json.owners
        steps = [self.view.seat(element)[0] for element in lineage(self.element)]
        return (*steps, self.index - 0.5 if self.kind == TEXT else -1, self.index)


def source_of(kind: str) -> str:
    return kind if kind in (JSON, DATA) else MARKUP


def lineage(element: Element) -> list[Element]:
    """The elements from the root down to this one."""
    return [*reversed(list(element.iterancestors())), element]


class _Step(NamedTuple):
    element: Element | None
    below: "dict[tuple[str, int], _Step]"


class View:
    """One page, and what has been worked out about its elements so far."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.headings: dict[Element, tuple[str, ...]] = {}
        self.amount_lines: dict[Element, list[str]] = {}
        self.runs: dict[object, list[Place]] = {}
        self._top = Trail(None, "", ())
        self._trails: dict[Element, Trail] = {}
        self._seats: dict[Element, tuple[int, int]] = {}
        self._ranks: dict[Element, int] = {}
        self._steps: dict[tuple[str, int], _Step] = {}
        self._places: dict[tuple[Element, str], list[Place]] = {}
        self._json_places: dict[object, Place] = {}
        self._tables: set[Element] = set()
        self._cells: dict[Element, GridCell] = {}
        self._unseen: dict[Element, bool] = {}
        self._paths: dict[str, list[Element]] = {}
        self._tagged: dict[tuple[str, ...], list[Element]] = {}
        self._characters = self._walks = 0

    @cached_property
    def revealed(self) -> "View":
        return View(self.page.revealed)

    def of_field(self, spec: FieldSpec) -> "View":
        return self.revealed if spec.hidden and not self.page.reveals else self

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self.page)

    @cached_property
    def names(self) -> set[str]:
        """Every class and id on the page."""
        return names_in(self.page.roots[0])

    @cached_property
    def folded(self) -> str:
        """All the text, seen or not, without its case. lxml gives it far sooner than a flow."""
        return "".join(str(root.xpath("string()")) for root in self.page.roots).casefold()

    def flow(self, element: Element) -> tuple[Flow, int, int]:
        """Where an element's text is. Once many are read, one walk of the page serves the rest."""
        self._walks += 1
        are_many = self._walks > _MANY_WALKS or self._characters > _MANY_CHARACTERS
        if are_many and "/pre" not in self.trail(element).path and element in self.page.flow.spans:
            return self.page.flow, *self.page.flow.spans[element]
        flow = Flow([element], reveals=self.page.reveals)
        return flow, 0, len(flow.text)

    def text(self, element: Element) -> str:
        if len(element):
            flow, start, end = self.flow(element)
            text = flow.text[start:end]
        else:
            text = text_of(element, self.page.reveals)
        self._characters += len(text)
        if self._characters > MAX_CHARACTERS:
            raise PageError(
                f"the page's values lie inside one another, and come to more than "
                f"{MAX_CHARACTERS:,} characters"
            )
        return text

    def trail(self, element: Element) -> Trail:
        if (known := self._trails.get(element)) is not None:
            return known
        trails, unknown = self._trails, []
        current: Element | None = element
        while current is not None and current not in trails:
            unknown.append(current)
            current = current.getparent()
        trail = self._top if current is None else trails[current]
        for current in reversed(unknown):
            tag, get = current.tag, current.get
            may_hide = tag in INERT or get("style") or get("hidden") is not None
            key = tag, names_of(current), bool(may_hide) and self.is_unseen(current)
            child = trail.children.get(key)
            if child is None:
                child = trail.children[key] = Trail(trail, *key)
            trail = trails[current] = child
        return trail

    def is_unseen(self, element: Element) -> bool:
        if element not in self._unseen:
            self._unseen[element] = is_unseen(element, self.page.reveals)
        return self._unseen[element]

    def seat(self, element: Element) -> tuple[int, int]:
        """How many siblings come before an element: in all, and with its tag."""
        if element not in self._seats:
            parent = element.getparent()
            counts: dict[str, int] = {}
            for index, sibling in enumerate(self.page.roots if parent is None else parent):
                rank = counts.get(sibling.tag, 0)
                counts[sibling.tag] = rank + 1
                self._seats[sibling] = index, rank
        return self._seats[element]

    def rank(self, element: Element) -> int:
        """How many siblings with its tag come before an element."""
        rank = self._ranks.get(element)
        return self.seat(element)[1] if rank is None else rank

    def grid_cell(self, cell: Element) -> GridCell | None:
        if cell not in self._cells:
            table = next(cell.iterancestors("table"), None)
            if table is not None and table not in self._tables:
                self._tables.add(table)
                self._cells |= lay_out(table)
        return self._cells.get(cell)

    def tagged(self, tags: tuple[str, ...]) -> list[Element]:
        if tags not in self._tagged:
            self._tagged[tags] = list(self.page.iter(*map(matcher, tags)))
        return self._tagged[tags]

    def address(self, element: Element) -> str:
        return " ".join(f"{matcher(step.tag)} {self.rank(step)}" for step in lineage(element))

    def at_address(self, address: Address) -> Element | None:
        """The element at an address. Fields share the steps they have in common."""
        element, known = None, self._steps
        for step in address:
            if step not in known:
                tag, rank = step
                peers = self.page.roots if element is None else element.iterchildren(tag)
                known[step] = _Step(found := next(islice(peers, rank, None), None), {})
                if found is not None:
                    self._ranks[found] = rank
            element, known = known[step]
            if element is None:
                break
        return element

    def at_path(self, path: str) -> list[Element]:
        """The elements that a path of tags leads to. Fields share the steps they have in common."""
        tags = []
        while path not in self._paths and path.count("/") > 1:
            path, _, tag = path.rpartition("/")
            tags.append(tag)
        found = self._paths.get(path, self.page.roots)
        for tag in reversed(tags):
            path = f"{path}/{tag}"
            found = [child for parent in found for child in parent.iterchildren(matcher(tag))]
            self._paths[path] = found
        return found

    @cached_property
    def json_paths(self) -> dict[tuple[str, ...], list[int]]:
        """The indexes of the JSON-LD values under each path."""
        found: dict[tuple[str, ...], list[int]] = {}
        for index, value in enumerate(self.page.json_values):
            for path in value.paths if value.aliases else (value.path,):
                found.setdefault(path, []).append(index)
        return found

    @cached_property
    def url_parts(self) -> list[tuple[str, str]]:
        """The steps of a web page's path, without a key, and then its query's keys and values."""
        url = _WEB_URL.match(self.page.url)
        if url is None:
            return []
        parts = [("", unquote(step)) for step in url[1].split("/")] + parse_qsl(url[2])
        return [(key, collapse(text)) for key, text in parts if text.strip()]

    def json_place(self, index: int) -> Place:
        return self._json_place(index, JSON, index, self.page.json_values[index])

    def data_places(self, values: Iterable[JsonValue]) -> list[Place]:
        return [self._json_place(value.owners, DATA, 0, value) for value in values]

    def _json_place(self, key: object, kind: str, index: int, value: JsonValue) -> Place:
        if key not in self._json_places:
            self._json_places[key] = Place(self, self.page.roots[0], kind, index)
            self._json_places[key].json = value
        return self._json_places[key]

    def places(self, elements: Iterable[Element], kind: str) -> list[Place]:
        """The places of one kind in each of these elements."""
        found = []
        for element in elements:
            known = self._places.get((element, kind))
            if known is None:
                known = self._places[element, kind] = self._make_places(element, kind)
            found += known
        return found

    def _make_places(self, element: Element, kind: str) -> list[Place]:
        if kind == ELEMENT:
            return [Place(self, element, kind)]
        if kind == LINE:
            lines = self.text(element).split("\n")
            return [Place(self, element, kind, index, line) for index, line in enumerate(lines)]
        if kind == TEXT:
            nodes = [(None, element.text), *((child, child.tail) for child in element)]
            return [
                Place(self, element, kind, index, collapse(raw), after)
                for index, (after, raw) in enumerate(nodes)
                if raw and not raw.isspace()
            ]
        if kind == URL:
            return [
                Place(self, element, kind, i, text) for i, (_, text) in enumerate(self.url_parts)
            ]
        value = element.get(kind[1:])
        if value is not None and kind in _FLAGS:
            value = kind[1:]
        return [Place(self, element, kind, 0, collapse(value))] if value else []

    def close(self) -> None:
        """Let go of the tree now, rather than when the cycles between these objects are found."""
        if "revealed" in vars(self):
            self.revealed.close()
        self.__dict__.clear()
