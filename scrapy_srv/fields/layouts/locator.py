"""A locator: one way to find a field on a site, by a weighted vote of cues."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from operator import contains, eq
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from scrapy_srv.fields.layouts.cues import (
    KEY_SEPARATOR,
    NAMING,
    PROJECT,
    Cue,
    Family,
    family_named,
    may_occur,
    own_families,
    values_of,
)
from scrapy_srv.fields.layouts.cuts import Cut
from scrapy_srv.fields.layouts.lookup import Lookup
from scrapy_srv.fields.layouts.places import (
    ADDRESS,
    DATA,
    ELEMENT,
    HEAD_TAGS,
    JSON,
    KINDS,
    TEXT,
    URL,
    Address,
    Place,
    View,
    read_address,
    source_of,
)
from scrapy_srv.fields.layouts.surroundings import label_reach
from scrapy_srv.fields.layouts.texts import current_text
from scrapy_srv.utils.structs import Share, Size
from scrapy_srv.values.forms import Form, Scalar
from scrapy_srv.values.matching import value_key
from scrapy_srv.values.shapes import value_shape

MIN_SHARE = 0.42
"""With less of the cues' weight than this, a place is no answer."""

MOVED_SHARE = 0.7
MAX_SCORED = 150
MAX_NEAR = 30
MAX_IN_DATA = 60
MAX_REPEATS = 4
MAX_UNMARKED = 1000
_LIST_SLACK = 0.26
_ATTRIBUTE = re.compile(r"@[\w:.-]+")
_GENERIC_SUBJECTS = frozenset(
    {"BreadcrumbList", "ImageObject", "Organization", "Person", "WebPage", "WebSite"}
)


class Hit(NamedTuple):
    """A place, its value, and its share of the locator's weight.

    A `repeated` one only has another locator's value, and takes that one's share.
    """

    place: Place
    value: Scalar
    share: float
    contested: bool = False
    repeated: bool = False


class Locator(Struct, dict=True):
    """`weights` and `caps` hold, by family, each cue's weight and the most the family can add.

    A single value must have one of the `marks`, which no other place had. Every value must have all
    the `required` cues, and a list's none of the `excluded`. `reliability` is the chance that a
    place with every cue holds the right value. `twins` is how many blocks of a taught page had such
    a place, and `reach` how many levels up it met its label.
    In data, `own_key` says that no other value had the same key.
    """

    kind: str
    weights: dict[str, Annotated[dict[str, Size], Meta(min_length=1)]]
    caps: dict[str, Size]
    cut: Cut = Cut()
    addresses: tuple[Annotated[str, Meta(pattern=ADDRESS)], ...] = ()
    marks: tuple[Cue, ...] = ()
    required: tuple[Cue, ...] = ()
    excluded: tuple[Cue, ...] = ()
    anchor: Cue | None = None
    reliability: Share = 1.0
    twins: int = 1
    reach: int | None = None
    fences: dict[str, bool] | None = None
    own_key: bool = False

    def __post_init__(self) -> None:
        kind = self.kind
        if kind not in KINDS and not _ATTRIBUTE.fullmatch(kind):
            raise ValueError(f"{kind!r} is no kind of place")
        if self.weights.keys() != self.caps.keys():
            raise ValueError("a cue has no weight")
        # Asking for the families also refuses the load if a project's feature is missing.
        for name in self.families:
            if name not in own_families(kind) and not name.startswith(PROJECT):
                raise ValueError(f"{name!r} is no cue of a place of the kind {kind!r}")

    @cached_property
    def _addresses(self) -> list[Address]:
        return [*map(read_address, self.addresses)]

    @cached_property
    def families(self) -> dict[str, Family]:
        tested = (cue.family for cue in (*self.marks, *self.required, *self.excluded))
        return {name: family_named(name) for name in (*self.weights, *tested)}

    @property
    def source(self) -> str:
        return source_of(self.kind)

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.kind, self.weights, self.anchor, self.fences)

    @cached_property
    def subject(self) -> str:
        """The type of the JSON-LD thing that the value belongs to, if it is in JSON-LD."""
        return next(iter(self.weights.get("json_branch", ())), "").partition(".")[0]

    @cached_property
    def script(self) -> str:
        """The source of the data that the value is in, if it is in script data."""
        return next(iter(self.weights.get("key_path", ())), "").partition(KEY_SEPARATOR)[0]

    @cached_property
    def is_generic(self) -> bool:
        """Whether pages of every kind have this place, as they have a title."""
        in_head = not HEAD_TAGS.isdisjoint(self.weights.get("tag", ()))
        return in_head or self.kind == URL or self.subject in _GENERIC_SUBJECTS

    def has(self, place: Place, cue: Cue) -> bool:
        return cue.value in values_of(place, self.families[cue.family])

    def share(self, place: Place) -> float:
        return sum(self._matches(place)) / self._total

    def _matches(self, place: Place) -> list[float]:
        """How much of each family's weight a place has."""
        if place.matches and place.matches[0] is self:
            return place.matches[1]
        found, known = list[float](), place.cues
        place.matches = self, found
        for name, family, weights, cap in self._terms:
            matched = 0.0
            for value in known[name] if name in known else values_of(place, family):
                matched += weights.get(value, 0.0)
            found.append(matched if matched < cap else cap)
        return found

    @cached_property
    def _terms(self) -> list[tuple[str, Family, dict[str, float], float]]:
        return [(n, self.families[n], own, self.caps[n]) for n, own in self.weights.items()]

    @cached_property
    def _total(self) -> float:
        return sum(self.caps.values()) or 1.0

    def evidence(self, place: Place) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The families that mostly match a place, and the others, each by its weightiest cue."""
        matched: list[str] = []
        missed: list[str] = []
        for (name, cue), found in zip(self.cue_names.items(), self._matches(place), strict=True):
            (matched if found >= self.caps[name] / 2 else missed).append(cue)
        return tuple(matched), tuple(missed)

    @cached_property
    def cue_names(self) -> dict[str, str]:
        return {
            name: str(Cue(name, max(weights, key=lambda value: (weights[value], len(value)))))
            for name, weights in self.weights.items()
        }

    def is_marked(self, place: Place) -> bool:
        """Whether a place has a mark, and does not call itself something else, as fields do."""
        mark = next((cue for cue in self.marks if self.has(place, cue)), None)
        if mark is None or mark.family not in ("parent", "within") or "role" not in self.weights:
            return mark is not None
        roles = values_of(place, self.families["role"])
        return not roles or not self.weights["role"].keys().isdisjoint(roles)

    def _may_stand_in(self, place: Place) -> bool:
        """Whether a place has a mark. The text after an empty value has its label, from afar."""
        if not self.marks:
            return True
        if not self.is_marked(place):
            return False
        is_as_taught = self.reach is not None and place.trail.path in self.weights.get("path", ())
        return not is_as_taught or label_reach(place) <= (self.reach or 0)

    def find_one(self, view: View, form: Form, *, search: bool = True) -> Hit | None:
        """The best place. The taught addresses are tried first, and usually settle it."""
        taught = self._hits(self.at_addresses(view), form)
        least = 0.6 if self.kind == DATA else 0.85
        sure = [
            h for h in taught if self.is_marked(h.place) or (h.share > least and not self.marks)
        ]
        if sure and (sure[0].share > 0.7 or not search):
            return sure[0]
        if not search:
            return None
        hits = self._moved(view, form)[:1] or self._search(self.lookup.related(view), form)
        if not hits and any(may_occur(cue, view) for cue in self.marks):
            hits = self._search(self.lookup.tagged(view), form)
        if not hits:
            return None
        best = hits[0]
        rivals = (hit for hit in hits[1:] if hit.share > best.share - 0.02)
        return best._replace(
            contested=any(value_key(h.value) != value_key(best.value) for h in rivals)
        )

    def find_near(self, view: View, form: Form) -> Hit | None:
        """The best place at a taught address or, if it has a mark, on a taught path."""
        if (hit := self.find_one(view, form, search=False)) or not self.marks:
            return hit
        places = filter(self._may_stand_in, self.lookup.on_paths(view)[:MAX_NEAR])
        return next(iter(self._hits([*islice(places, MAX_REPEATS)], form)), None)

    def _moved(self, view: View, form: Form) -> list[Hit]:
        """Data whose key was the field's alone when it was taught, and still is, on a new path."""
        if not self.own_key or self.marks:
            return []
        by_path: dict[object, list[Hit]] = {}
        for place in self.lookup.related(view)[:MAX_UNMARKED]:
            hits = (Hit(place, value, MOVED_SHARE) for value in self.cut.values(place, form))
            by_path.setdefault(place.json.path, []).extend(hits)
        found = {tuple(value_key(hit.value) for hit in own): own for own in by_path.values() if own}
        return next(iter(found.values())) if len(found) == 1 else []

    def repeats(self, view: View, form: Form, other: Hit, key: str) -> Hit | None:
        """A taught address that has another locator's value, which is far cheaper than its cues."""
        for place in self.at_addresses(view)[:MAX_REPEATS]:
            is_same = (eq if self.cut.is_whole else contains)(place.text, other.place.text)
            if is_same or value_key(self._value(place, form) or "") == key:
                return Hit(place, other.value, other.share, repeated=True)
        return None

    def _search(self, places: list[Place], form: Form) -> list[Hit]:
        return self._hits(list(islice(filter(self._may_stand_in, places), MAX_SCORED)), form)

    def find_unmarked(self, view: View, form: Form) -> Hit | None:
        """The place at a taught address, though it lacks the marks."""
        return next(iter(self._hits(self.at_addresses(view), form, MIN_SHARE * 0.8)), None)

    def _hits(self, places: list[Place], form: Form, least: float = MIN_SHARE) -> list[Hit]:
        shown = (
            p for p in places if not p.is_hidden and all(self.has(p, c) for c in self.required)
        )
        scored = ((place, self.share(place)) for place in shown)
        read = ((p, self._value(p, form), share) for p, share in scored if share >= least)
        hits = [Hit(place, value, share) for place, value, share in read if value is not None]
        return sorted(hits, key=lambda hit: -hit.share)

    def _value(self, place: Place, form: Form) -> Scalar | None:
        """A place's value. Where bare figures were taught, words are left out or refused."""
        shapes = self._figures
        if (
            shapes
            and form == "text"
            and not self.cut.notation.unit
            and value_shape(current_text(place)) not in shapes
        ):
            if self.kind == ELEMENT and len(place.element):
                nodes = place.view.places(islice(place.element.iter("*"), 20), TEXT)
                place = next((node for node in nodes if value_shape(node.text) in shapes), place)
            if not any(map(str.isdigit, place.text)):
                return None
        return self.cut.value(place, form)

    @cached_property
    def _figures(self) -> frozenset[str]:
        shapes = frozenset(self.weights.get("shape", ()))
        are_figures = all("9" in shape and "a" not in shape for shape in shapes)
        return shapes if are_figures and not self.cut.omit else frozenset()

    def find_all(self, view: View, form: Form) -> list[Hit]:
        """Every place of a list, in document order."""
        hits = self._list_hits(self.lookup.near(view), form)
        if not hits and self.kind == DATA:
            return self._moved(view, form) or self._list_hits(self.lookup.related(view), form)
        if (
            not hits
            and "within" in self.weights
            and not view.names.isdisjoint(self.weights.get("within", ()))
        ):
            return [
                hit for hit in self._list_hits(self.lookup.tagged(view), form) if hit.share > 0.6
            ]
        return hits

    def _list_hits(self, places: list[Place], form: Form) -> list[Hit]:
        shares: dict[object, float] = {}
        scored = []
        for place in self._passing([place for place in places if not place.is_hidden]):
            key = self._look(place)
            if key not in shares:
                shares[key] = self.share(place)
            scored.append((place, shares[key]))
        least = max(MIN_SHARE, max(shares.values(), default=0) - _LIST_SLACK)
        kept = ((place, share) for place, share in scored if share >= least)
        return [Hit(p, value, share) for p, share in kept for value in self.cut.values(p, form)]

    def _look(self, place: Place) -> object:
        """What decides a place's share, so that look-alikes are scored once."""
        if place.in_json:
            return place.json.path
        role = self.families.get("role")
        return (place.trail, values_of(place, role)) if role else place.trail

    def _passing(self, places: list[Place]) -> list[Place]:
        for cue in self.required:
            kept = [place for place in places if self.has(place, cue)]
            # After a rename nothing has the cue, and the weights decide alone.
            if kept or cue.family not in NAMING or not self._is_renamed(places, cue):
                places = kept
        for name, values in self._excluded_values.items():
            places = [p for p in places if values.isdisjoint(values_of(p, self.families[name]))]
        return places

    @cached_property
    def _excluded_values(self) -> dict[str, set[str]]:
        values: dict[str, set[str]] = {}
        for cue in self.excluded:
            values.setdefault(cue.family, set()).add(cue.value)
        return values

    def _is_renamed(self, places: list[Place], lost: Cue) -> bool:
        """One missing class among many that remain means that its list is missing."""
        if not places or lost.value in (known := places[0].view.names):
            return False
        names = {name for family in NAMING for name in self.weights.get(family, ())} - {lost.value}
        return not names or not names <= known

    def at_addresses(self, view: View) -> list[Place]:
        if self.kind == JSON:
            return self.lookup.near(view)[:MAX_SCORED]
        places = (
            self.lookup.on_key_paths(view)
            if self.kind == DATA
            else self.lookup.at(view, self._addresses)
        )
        most = MAX_IN_DATA if self.kind == DATA else MAX_SCORED
        if len(places) > most and self.marks:
            return list(islice(filter(self.is_marked, places), most))
        return places[: MAX_IN_DATA if self.kind == DATA else MAX_UNMARKED]

    def clauses(self) -> Iterator[str]:
        """The locator as the body of a rule, weightiest cue first."""
        yield f"place({self.kind})"
        yield from self.cut.describe()
        if self.marks:
            yield f"one_of({', '.join(map(str, self.marks))})"
        yield from (f"every({cue})" for cue in self.required)
        yield from (f"never({cue})" for cue in self.excluded)
        for name in sorted(self.caps, key=lambda name: -self.caps[name]):
            yield f"{self.caps[name] / self._total:.0%} {self.cue_names[name]}"
