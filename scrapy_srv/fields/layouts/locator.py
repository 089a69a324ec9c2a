"""A locator: one way to find a field on a site, by a weighted vote of cues."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from scrapy_srv.fields.forms import Form, Scalar
from scrapy_srv.fields.layouts.cues import Cue, Family, family_named, values_of
from scrapy_srv.fields.layouts.cuts import Cut
from scrapy_srv.fields.layouts.lookup import Lookup
from scrapy_srv.fields.layouts.places import (
    ELEMENT,
    JSON,
    LINE,
    TEXT,
    Address,
    Place,
    View,
    lineage,
)
from scrapy_srv.fields.matching import value_key
from scrapy_srv.fields.shapes import value_shape

MIN_SHARE = 0.42
"""With less of the cues' weight than this, a place is no answer."""

MAX_SCORED = 150
_LIST_SLACK = 0.26
_ATTRIBUTE = re.compile(r"@[^\s{}]+")
_GENERIC_SUBJECTS = frozenset(
    {"BreadcrumbList", "ImageObject", "Organization", "Person", "WebPage", "WebSite"}
)


class Hit(NamedTuple):
    """A place, its value, and its share of the locator's weight."""

    place: Place
    value: Scalar
    share: float
    contested: bool = False


@dataclass
class Locator:
    """`weights` and `caps` hold, by family, each cue's weight and the most the family can add.

    A single value must have one of the `marks`, which no other place had. Each value of a list
    must have all the `required` cues and none of the `excluded`. `reliability` is the chance that
    a place with every cue holds the right value. `twins` is how many blocks of a taught page had
    such a place.
    """

    kind: str
    weights: dict[str, dict[str, float]]
    caps: dict[str, float]
    cut: Cut = field(default_factory=Cut)
    addresses: tuple[Address, ...] = ()
    marks: tuple[Cue, ...] = ()
    required: tuple[Cue, ...] = ()
    excluded: tuple[Cue, ...] = ()
    anchor: Cue | None = None
    reliability: float = 1.0
    twins: int = 1

    @cached_property
    def families(self) -> dict[str, Family]:
        tested = (cue.family for cue in (*self.marks, *self.required, *self.excluded))
        return {name: family_named(name) for name in (*self.weights, *tested)}

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.kind, self.weights, self.anchor)

    @cached_property
    def subject(self) -> str:
        """The type of the JSON-LD thing that the value belongs to, if it is in JSON-LD."""
        return next(iter(self.weights.get("json_branch", ())), "").partition(".")[0]

    @cached_property
    def is_generic(self) -> bool:
        """Whether pages of every kind have this place, as they have a title."""
        in_head = not {"title", "meta", "link"}.isdisjoint(self.weights.get("tag", ()))
        return in_head or self.subject in _GENERIC_SUBJECTS

    def has(self, place: Place, cue: Cue) -> bool:
        return cue.value in values_of(place, self.families[cue.family])

    def share(self, place: Place) -> float:
        total = 0.0
        for name, weights in self.weights.items():
            matched = 0.0
            for value in values_of(place, self.families[name]):
                matched += weights.get(value, 0.0)
            total += min(matched, self.caps[name])
        return total / self._total

    @cached_property
    def _total(self) -> float:
        return sum(self.caps.values()) or 1.0

    def evidence(self, place: Place) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The families that mostly match a place, and the others, each by its weightiest cue."""
        matched: list[str] = []
        missed: list[str] = []
        for name, weights in self.weights.items():
            found = sum(weights.get(v, 0.0) for v in values_of(place, self.families[name]))
            (matched if found >= self.caps[name] / 2 else missed).append(self.cue_names[name])
        return tuple(matched), tuple(missed)

    @cached_property
    def cue_names(self) -> dict[str, str]:
        return {
            name: str(Cue(name, max(weights, key=lambda value: (weights[value], len(value)))))
            for name, weights in self.weights.items()
        }

    def is_marked(self, place: Place) -> bool:
        return any(self.has(place, cue) for cue in self.marks)

    def find_one(self, view: View, form: Form, *, search: bool = True) -> Hit | None:
        """The best place. The taught addresses are tried first, and usually settle it."""
        taught = self._hits(self.at_addresses(view), form)
        sure = [h for h in taught if self.is_marked(h.place) or (h.share > 0.85 and not self.marks)]
        if sure and (sure[0].share > 0.7 or not search):
            return sure[0]
        if not search:
            return None
        hits: list[Hit] = []
        for fetch in (self.lookup.related, self.lookup.tagged)[: 1 + bool(self.marks)]:
            places = (place for place in fetch(view) if not self.marks or self.is_marked(place))
            if hits := self._hits(list(islice(places, MAX_SCORED)), form):
                break
        if not hits:
            return None
        best = hits[0]
        rivals = (hit for hit in hits[1:] if hit.share > best.share - 0.02)
        return best._replace(
            contested=any(value_key(h.value) != value_key(best.value) for h in rivals)
        )

    def find_unmarked(self, view: View, form: Form) -> Hit | None:
        """The place at a taught address, though it lacks the marks."""
        return next(iter(self._hits(self.at_addresses(view), form, MIN_SHARE * 0.8)), None)

    def _hits(self, places: list[Place], form: Form, least: float = MIN_SHARE) -> list[Hit]:
        scored = ((place, self.share(place)) for place in places)
        read = ((p, self._value(p, form), share) for p, share in scored if share >= least)
        hits = [Hit(place, value, share) for place, value, share in read if value is not None]
        return sorted(hits, key=lambda hit: -hit.share)

    def _value(self, place: Place, form: Form) -> Scalar | None:
        """A place's value. Where bare figures were taught, words are left out or refused."""
        shapes = self._figures
        if shapes and form == "text" and value_shape(place.text) not in shapes:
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
        if not hits and not view.names.isdisjoint(self.weights.get("within", ())):
            return [
                hit for hit in self._list_hits(self.lookup.tagged(view), form) if hit.share > 0.6
            ]
        return hits

    def _list_hits(self, places: list[Place], form: Form) -> list[Hit]:
        shares: dict[object, float] = {}
        scored = []
        for place in self._passing(places):
            key = self._look(place)
            if key not in shares:
                shares[key] = self.share(place)
            scored.append((place, shares[key]))
        least = max(MIN_SHARE, max(shares.values(), default=0) - _LIST_SLACK)
        kept = ((place, share) for place, share in scored if share >= least)
        return [Hit(p, value, share) for p, share in kept for value in self.cut.values(p, form)]

    def _look(self, place: Place) -> object:
        """What decides a place's share, so that look-alikes are scored once."""
        if self.kind == JSON:
            return place.json.path
        role = self.families.get("role")
        return (place.trail, values_of(place, role)) if role else place.trail

    def _passing(self, places: list[Place]) -> list[Place]:
        for cue in self.required:
            kept = [place for place in places if self.has(place, cue)]
            # After a rename nothing has the cue, and the weights decide alone.
            if kept or cue.family not in ("name", "parent", "within") or _uses(places, cue.value):
                places = kept
        for cue in self.excluded:
            places = [place for place in places if not self.has(place, cue)]
        return places

    def at_addresses(self, view: View) -> list[Place]:
        if self.kind == JSON:
            return self.lookup.near(view)[:MAX_SCORED]
        elements = (view.at_address(address) for address in self.addresses)
        return view.places((element for element in elements if element is not None), self.kind)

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

    def to_data(self) -> dict[str, Any]:
        tests = {"marks": self.marks, "required": self.required, "excluded": self.excluded}
        return {
            "kind": self.kind,
            "reliability": self.reliability,
            "twins": self.twins,
            "cut": self.cut.to_data(),
            **{name: [list(cue) for cue in cues] for name, cues in tests.items()},
            "anchor": self.anchor,
            "weights": self.weights,
            "caps": self.caps,
            "addresses": [" ".join(f"{t} {n}" for t, n in address) for address in self.addresses],
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Locator":
        weights = {
            name: {value: float(weight) for value, weight in values.items()}
            for name, values in data["weights"].items()
        }
        steps = (address.split(" ") for address in data["addresses"])
        marks, required, excluded = (
            tuple(Cue(str(family), str(value)) for family, value in data[name])
            for name in ("marks", "required", "excluded")
        )
        locator = cls(
            kind=str(data["kind"]),
            weights=weights,
            caps={name: float(data["caps"][name]) for name in weights},
            cut=Cut.from_data(data["cut"]),
            addresses=tuple(tuple(zip(s[::2], map(int, s[1::2]), strict=True)) for s in steps),
            marks=marks,
            required=required,
            excluded=excluded,
            anchor=Cue(*map(_printable, data["anchor"])) if data["anchor"] else None,
            reliability=float(data["reliability"]),
            twins=int(data["twins"]),
        )
        if locator.kind not in (ELEMENT, TEXT, LINE, JSON) and not _ATTRIBUTE.fullmatch(
            locator.kind
        ):
            raise ValueError(f"{locator.kind!r} is no kind of place")
        # Refuse the load now if a project's feature is missing, or a family has no cue.
        _ = locator.families, locator.cue_names
        return locator


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError(f"{text!r} cannot be a class")
    return text


def _uses(places: list[Place], name: str) -> bool:
    return bool(places) and name in places[0].view.names


def find_in_all(locators: Sequence[Locator], view: View, form: Form) -> list[Hit]:
    """The places of several locators as one list, without those inside one another."""
    hits = locators[0].find_all(view, form) if locators else []
    for locator in locators[1:]:
        taken = {hit.place for hit in hits}
        if locator.kind == JSON:
            more = [hit for hit in locator.find_all(view, form) if hit.place not in taken]
        else:
            whole = {place.element for place in taken if place.kind == ELEMENT}
            around = {above for place in taken for above in lineage(place.element)}
            more = [
                hit
                for hit in locator.find_all(view, form)
                if hit.place not in taken
                and whole.isdisjoint(lineage(hit.place.element))
                and not (locator.kind == ELEMENT and hit.place.element in around)
            ]
        if more:
            hits = sorted([*hits, *more], key=lambda hit: hit.place.order())
    return hits
