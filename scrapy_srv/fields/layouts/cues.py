"""Cues: independent things that can be said of a place, and how well each kind tends to last."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, dropwhile, islice
from typing import NamedTuple

from scrapy_srv.fields.layouts import surroundings
from scrapy_srv.fields.layouts.places import DATA, JSON, LINE, TEXT, URL, Place, View, lineage
from scrapy_srv.fields.srv import project_features
from scrapy_srv.fields.srv.registry import feature_named
from scrapy_srv.page.data import NAME_KEYS, VALUE_KEYS, ordinals
from scrapy_srv.page.names import attributes_of, is_generated
from scrapy_srv.page.tokens import Token, Tokens
from scrapy_srv.values.matching import words_of
from scrapy_srv.values.shapes import value_shape

PROJECT = "feature "
"""The prefix of the families that stand for a project's own token features."""

NAMING = ("name", "parent", "within")
"""The families whose values are classes and ids."""

KEY_SEPARATOR = " > "

LABELS = frozenset({"label", "column"})
"""The families whose values are words that the page shows."""

ROLE_ATTRIBUTES = frozenset(
    {"data-test", "data-testid", "itemprop", "name", "property", "rel", "role", "data-th"}
)
_DIGITS = re.compile(r"\d+")


class Cue(NamedTuple):
    family: str
    value: str

    def __str__(self) -> str:
        return f"{self.family}({self.value})"


@dataclass(frozen=True)
class Family:
    """A function of a place. `scope` says what its values tell.

    `own`: what the place is called. `trail`: what it lies in. `position`: how many come before it,
    which is the first thing to change. `text`: what it, or the text around it, says.
    """

    name: str
    values: Callable[[Place], Iterable[str]]
    durability: float
    scope: str


MARKUP_FAMILIES: dict[str, Family] = {}
JSON_FAMILIES: dict[str, Family] = {}
DATA_FAMILIES: dict[str, Family] = {}
URL_FAMILIES: dict[str, Family] = {}
_Function = Callable[[Place], Iterable[str]]


def _family(
    durability: float, scope: str, *tables: dict[str, Family]
) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        name = function.__name__.lstrip("_")
        for table in tables or (MARKUP_FAMILIES,):
            table[name] = Family(name, function, durability, scope)
        return function

    return register


def family_named(name: str) -> Family:
    """A family of this package or of the project. An unknown name is a KeyError or ModelError."""
    if not name.startswith(PROJECT):
        return ChainMap(MARKUP_FAMILIES, JSON_FAMILIES, DATA_FAMILIES, URL_FAMILIES)[name]
    feature = feature_named(name.removeprefix(PROJECT), relational=False)

    def values(place: Place) -> Iterable[str]:
        return sorted({str(value) for token in _tokens(place) for value in feature.values(token)})

    return Family(name, values, 2.0, "text")


def own_families(kind: str) -> dict[str, Family]:
    return {JSON: JSON_FAMILIES, DATA: DATA_FAMILIES, URL: URL_FAMILIES}.get(kind, MARKUP_FAMILIES)


def families_for(place: Place) -> list[Family]:
    added = [family_named(PROJECT + f.name) for f in project_features() if not f.relational]
    return [*own_families(place.kind).values(), *added]


def values_of(place: Place, family: Family) -> tuple[str, ...]:
    values = place.cues.get(family.name)
    if values is None:
        values = place.cues[family.name] = tuple(filter(None, family.values(place)))
    return values


def is_passing(cue: Cue) -> bool:
    """Whether a cue is a class or id that a tool made up, or that has a serial number."""
    return cue.family in NAMING and (is_generated(cue.value[1:]) or "00" in cue.value)


def may_occur(cue: Cue, view: View) -> bool:
    """False if no place of a page has the cue, which is cheaper to ask than each place."""
    if cue.family in NAMING:
        return cue.value in view.names
    return cue.family not in LABELS or all(word in view.folded for word in words_of(cue.value))


def _tokens(place: Place) -> list[Token]:
    """A place's first tokens: on the page where it is visible text, else on their own."""
    flow = place.view.page.flow
    span = flow.spans.get(place.element)
    if span and not place.in_json and not place.kind.startswith("@"):
        start = flow.text.find(place.text, *span)
        if start >= 0:
            return place.view.tokens.between(start, start + min(len(place.text), 200))
    return list(Tokens(place.view.page, place.text[:200], place.kind))


@_family(3.0, "text")
def _label(place: Place) -> Iterable[str]:
    if place.in_head:
        return ()
    return [surroundings.as_label(surroundings.text_before(place)[0])]


@_family(2.5, "text")
def _column(place: Place) -> Iterable[str]:
    return surroundings.column_headers(place)


@_family(2.0, "own")
def _cell(place: Place) -> Iterable[str]:
    """The columns of a table's grid, which a cell's rank misses beside cells that span."""
    return [str(column + 1) for column in surroundings.columns_of(place)]


@_family(0.8, "position")
def _row(place: Place) -> Iterable[str]:
    cell = surroundings.cell_around(place.element)
    spot = None if cell is None else place.view.grid_cell(cell)
    return [str(row + 1) for row in spot.rows] if spot else ()


@_family(3.0, "own")
def _role(place: Place) -> Iterable[str]:
    return [
        f"{name}={_DIGITS.sub('0', value[:80])}"
        for name, value in attributes_of(place.element)
        if name in ROLE_ATTRIBUTES and f"@{name}" != place.kind
    ]


@_family(2.0, "own")
def _name(place: Place) -> Iterable[str]:
    return place.trail.names


@_family(1.2, "trail")
def _parent(place: Place) -> Iterable[str]:
    return next((trail.names for trail in place.trail.ancestors()), ())


@_family(1.2, "trail")
def _within(place: Place) -> Iterable[str]:
    named = (t.names for t in place.trail.ancestors() if t.names and t.tag not in ("body", "html"))
    return dict.fromkeys(name for names in islice(named, 3) for name in names[:8])


@_family(0.6, "trail")
def _tag(place: Place) -> Iterable[str]:
    return [place.trail.tag]


@_family(0.6, "trail")
def _nesting(place: Place) -> Iterable[str]:
    return ["/".join(place.trail.path.rsplit("/", 3)[1:])]


@_family(0.8, "trail")
def _path(place: Place) -> Iterable[str]:
    return [place.trail.path]


@_family(0.6, "position")
def _rank(place: Place) -> Iterable[str]:
    if place.in_head:
        return ()
    steps = (place.element, *islice(place.element.iterancestors(), 2))
    ranks = [f"{step.tag}[{place.view.rank(step) + 1}]" for step in steps]
    if place.kind in (TEXT, LINE):
        ranks.insert(0, f"{place.kind}[{place.index + 1}]")
    return ["/".join(reversed(ranks[:depth])) for depth in range(1, len(ranks) + 1)]


@_family(0.8, "position")
def _section(place: Place) -> Iterable[str]:
    """The address of every ancestor, so that a place near the taught one shares most of them."""
    if place.in_head:
        return ()
    rank = place.view.rank
    return accumulate([f"/{step.tag}[{rank(step) + 1}]" for step in lineage(place.element)[2:40]])


@_family(0.9, "text")
def _heading(place: Place) -> Iterable[str]:
    steps = (place.element, *islice(place.element.iterancestors(), 3))
    headings = (h for step in steps for h in surroundings.headings_over(place.view, step))
    return dict.fromkeys(heading.partition(" ")[0] for heading in headings)


@_family(0.7, "text")
def _beside(place: Place) -> Iterable[str]:
    """The tags on either side, and those on either side of the parent."""
    if place.in_head:
        return
    if place.kind == TEXT:
        yield f"{_tag_name(place.after)} < text < {_tag_name(place.ahead)}"
    for level, step in enumerate((place.element, *islice(place.element.iterancestors(), 1))):
        yield f"{_tag_name(step.getprevious())} < {'.' * (level + 1)}"
        yield f"{'.' * (level + 1)} < {_tag_name(step.getnext())}"


def _tag_name(element: object) -> str:
    tag = getattr(element, "tag", "edge")
    return tag if isinstance(tag, str) else "comment"


@_family(0.9, "text")
def _link(place: Place) -> Iterable[str]:
    """The first words of the link's path, and its query's keys."""
    href = place.element.get("href", "")[:300]
    if not href:
        return ()
    path, _, query = href.partition("//")[2].partition("/")[2].partition("?")
    if "//" not in href:
        path, _, query = href.partition("?")
    folder = path.lstrip("./").partition("/")[0].partition("#")[0]
    keys = [f"?{pair.partition('=')[0]}" for pair in query.split("&")[:3] if pair]
    return [_DIGITS.sub("0", folder) if len(folder) < 20 else "", "#" * ("#" in href), *keys]


@_family(3.0, "text")
def _caption(place: Place) -> Iterable[str]:
    """What a link says, without its numbers."""
    if place.kind != "@href":
        return ()
    text = place.view.text(place.element) or place.element.get("aria-label", "")
    return [surroundings.as_label(text) or _DIGITS.sub("", text[:3])]


@_family(0.9, "text", MARKUP_FAMILIES, JSON_FAMILIES, DATA_FAMILIES, URL_FAMILIES)
def _shape(place: Place) -> Iterable[str]:
    return [value_shape(place.text)]


@_family(0.7, "text")
def _in_title(place: Place) -> Iterable[str]:
    text = place.text
    found = not place.in_head and len(text) > 2 and text[:40] in place.view.page.title
    return ["true"] if found else ()


@_family(1.0, "own", JSON_FAMILIES)
def _json_path(place: Place) -> Iterable[str]:
    return map(" ".join, place.json.paths)


@_family(3.0, "own", JSON_FAMILIES)
def _json_branch(place: Place) -> Iterable[str]:
    return map(json_branch, place.json.paths)


@_family(0.3, "position", JSON_FAMILIES)
def _json_rank(place: Place) -> Iterable[str]:
    first = place.view.json_paths[place.json.path][:20]
    return [str(first.index(place.index) + 1)] if place.index in first else ()


@_family(1.0, "own", DATA_FAMILIES)
def _key(place: Place) -> Iterable[str]:
    return place.json.path[-1:]


@_family(3.0, "own", DATA_FAMILIES)
def _last_keys(place: Place) -> Iterable[str]:
    path = [key for key in place.json.path if key != "*"]
    return [" ".join(path[-2:]), " ".join(path[-3:]) * (len(path) > 2)]


@_family(1.0, "trail", DATA_FAMILIES)
def _key_path(place: Place) -> Iterable[str]:
    return [KEY_SEPARATOR.join(dict.fromkeys(place.json.path[:-1] or place.json.path))]


@_family(1.5, "trail", DATA_FAMILIES)
def _keys_beside(place: Place) -> Iterable[str]:
    return [key[:40] for key in islice(place.json.holder or (), 12)]


@_family(3.0, "own", DATA_FAMILIES)
def _entry_name(place: Place) -> Iterable[str]:
    """What an entry such as `{"key": "price", "value": 12}` calls its value."""
    holder = place.json.holder if place.json.path[-1] in VALUE_KEYS else None
    names = (holder.get(key) for key in NAME_KEYS) if holder else ()
    return islice((surroundings.as_label(name) for name in names if isinstance(name, str)), 1)


@_family(2.0, "own", DATA_FAMILIES)
def _entry_type(place: Place) -> Iterable[str]:
    kinds = map((place.json.holder or {}).get, ("@type", "__typename", "type", "kind"))
    return [kind[:40] for kind in kinds if isinstance(kind, str)]


@_family(1.5, "text", DATA_FAMILIES)
def _about_page(place: Place) -> Iterable[str]:
    """Whether a value's object has the page's own slug or id, as a related thing's has not."""
    own = place.view.page.data.slug
    texts = (
        str(v) for v in islice((place.json.holder or {}).values(), 60) if type(v) in (str, int)
    )
    return ["true"] if own and any(own == t.rstrip("/").rpartition("/")[2] for t in texts) else ()


@_family(0.5, "position", DATA_FAMILIES)
def _list_ranks(place: Place) -> Iterable[str]:
    return [" ".join(str(rank + 1) for rank in ordinals(place.json)[-3:])]


@_family(3.0, "own", URL_FAMILIES)
def _url_key(place: Place) -> Iterable[str]:
    return [place.view.url_parts[place.index][0]]


@_family(1.5, "trail", URL_FAMILIES)
def _url_folder(place: Place) -> Iterable[str]:
    parts = place.view.url_parts
    return () if parts[place.index][0] else [parts[place.index - 1][1] if place.index else "/"]


@_family(1.0, "position", URL_FAMILIES)
def _url_step(place: Place) -> Iterable[str]:
    return () if place.view.url_parts[place.index][0] else [str(place.index + 1)]


@_family(1.5, "position", URL_FAMILIES)
def _url_end(place: Place) -> Iterable[str]:
    steps = sum(not key for key, _ in place.view.url_parts)
    return ["true"] if place.index == steps - 1 else ()


@lru_cache(maxsize=4096)
def json_branch(path: tuple[str, ...]) -> str:
    """A path without what sites nest in different ways: lists, and the key of a thing's own text.

    `Recipe.author` and `Recipe.author Person.name` are the same branch.
    """
    steps = list(dropwhile(lambda step: step.endswith((".mainEntity", ".itemReviewed")), path))
    steps[1:] = [step for step in steps[1:] if not step.endswith(".itemListElement")]
    if len(steps) > 1:
        key = steps[-1].rpartition(".")[2]
        is_step = key == "name" and steps[-1].startswith(("HowTo", "ListItem"))
        if key in ("name", "text") and not is_step:
            steps.pop()
    return " ".join(steps[:1] + [step.rpartition(".")[2] for step in steps[1:]])
