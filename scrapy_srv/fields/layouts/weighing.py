"""Turning a few places that hold a field's values into a locator.

With so few positives, thousands of tests separate them from the rest of the page. So no single
test is chosen: every cue gets a weight, by how well its kind lasts, how many of the taught places
have it, and how few of their rivals do.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from math import log2

from msgspec.structs import replace

from scrapy_srv.fields.layouts.cues import NAMING, Cue, Family, families_for, is_passing, values_of
from scrapy_srv.fields.layouts.locator import Locator
from scrapy_srv.fields.layouts.places import DATA, TEXT, Place, View
from scrapy_srv.fields.layouts.runs import fences_around
from scrapy_srv.fields.layouts.surroundings import COLONS, is_labelled, label_reach
from scrapy_srv.page.names import is_generated, name_words

MAX_RIVALS = 400
MAX_ADDRESSES = 3

_FOR_LISTS = frozenset(
    "name role parent within tag nesting path json_path json_branch key last_keys key_path".split()
)
_EXCLUDING = frozenset(
    {"name", "role", "parent", "within", "heading", "link", "json_path", "entry_type"}
)

_PAGING = re.compile(r"(?:[/?&_-]+(?:page|p|pg|start|offset)?[=/_-]?\d+)|[/?#]+\Z")

IsRival = Callable[[Place], bool]
Numbering = Callable[[Place], int | None]


def _cues(place: Place, families: Sequence[Family]) -> set[Cue]:
    return {Cue(family.name, value) for family in families for value in values_of(place, family)}


class _CueCounts:
    """How often each cue occurs among the taught places, and among their rivals."""

    def __init__(self, places: Sequence[Place], views: Sequence[View], is_rival: IsRival) -> None:
        self.places = places
        self.families = {family.name: family for family in families_for(places[0])}
        listed = list(self.families.values())
        self.cues = [_cues(place, listed) for place in places]
        self.support = Counter(cue for cues in self.cues for cue in cues)
        self._later: dict[Cue, set[object]] = {}
        self._things: set[object] = set()
        draft = self._draft = self._locator(dict.fromkeys(self.support, 1.0))
        taught = set(places)
        self.rivals = [
            place
            for view in views
            for place in draft.lookup.related(view)[: MAX_RIVALS + len(places)]
            if place not in taught and place.text and is_rival(place)
        ]
        self.rival_cues = [_cues(place, listed) & self.support.keys() for place in self.rivals]
        self.shared = Counter(cue for cues in self.rival_cues for cue in cues)

    def count_unlabelled(self, views: Sequence[View], unlabelled: Numbering) -> None:
        """Note which of the things after the labelled ones have each cue."""
        for view in views:
            for place in self._draft.lookup.related(view)[:MAX_RIVALS]:
                if (number := unlabelled(place)) is not None:
                    self._things.add((view, number))
                    for cue in _cues(place, [*self.families.values()]):
                        self._later.setdefault(cue, set()).add((view, number))

    def spread(self, cue: Cue) -> float:
        """The share of those things that have a cue. The first few may have one by chance."""
        return (len(self._later.get(cue, ())) + 1) / (len(self._things) + 1)

    def weight(self, cue: Cue) -> float:
        support = self.support[cue]
        selectivity = support / (support + self.shared[cue])
        weight = self.families[cue.family].durability * (0.35 + 0.65 * selectivity)
        if cue.family in NAMING and is_generated(cue.value[1:]):
            weight *= 0.6
        return weight * (support / len(self.places)) ** 2

    def _locator(self, weights: dict[Cue, float]) -> Locator:
        """Share out each family's weight, so that five classes count no more than one."""
        by_family: dict[str, dict[str, float]] = {}
        for cue in sorted(weights):
            by_family.setdefault(cue.family, {})[cue.value] = weights[cue]
        caps = {}
        for name, values in by_family.items():
            sums = [
                sum(values.get(c.value, 0) for c in cues if c.family == name) for cues in self.cues
            ]
            scale = min(1.0, max(values.values()) / max(sums))
            by_family[name] = {value: round(w * scale, 4) for value, w in values.items()}
            caps[name] = round(scale * sum(sums) / len(sums), 4)
        return Locator(self.places[0].kind, by_family, caps)

    def locator(self, weights: dict[Cue, float]) -> Locator:
        # Lookups start from these, so a rare one is kept for where it leads.
        leads = ("path", "tag", "json_branch", "key", "key_path")
        locator = self._locator(
            {c: max(w, 0.01) for c, w in weights.items() if w > 0.05 or c.family in leads}
        )
        if locator.kind == DATA:
            return replace(locator, own_key=not self.rivals)
        return replace(locator, fences=fences_around(self.places) if locator.kind == TEXT else None)


def weigh_single(
    places: Sequence[Place], views: Sequence[View], is_rival: IsRival, name: str = ""
) -> tuple[Locator, float]:
    """A locator for one value a page, and the share of its weight that the best rival gets."""
    tally = _CueCounts(places, views, is_rival)
    weights = {cue: tally.weight(cue) for cue in tally.support if cue.family not in ("cell", "row")}
    labels = _firm_labels(tally) | _link_captions(tally, name)
    for cue in weights:
        if cue in labels:
            weights[cue] = tally.weight(cue) * (len(places) / tally.support[cue]) ** 1.5
        elif cue.family == "caption":
            weights[cue] = 0
        elif cue.family == "label":
            weights[cue] *= 0.5 if tally.support[cue] > 1 or len(places) == 1 else 0
        is_telling = tally.rivals and not tally.shared[cue] and tally.support[cue] == len(places)
        if cue.family == "heading" and not is_telling:
            weights[cue] = 0  # It is the dearest cue to check, so it must tell places apart.
        # Words from the only page's title will be other words on the next page.
        if len(places) == 1 and cue.family in ("label", "heading") and cue not in labels:
            weights[cue] *= cue.value not in places[0].view.page.title.casefold()
    addresses = Counter(p.view.address(p.element) for p in places if not p.in_json)
    marks = _marks(tally, labels)
    by_label = bool(marks) and all(cue.family == "label" for cue in marks)
    locator = replace(
        tally.locator(weights),
        marks=marks,
        reach=max(map(label_reach, places)) if by_label else None,
        addresses=tuple(address for address, _ in addresses.most_common(MAX_ADDRESSES)),
    )
    return locator, max(map(locator.share, tally.rivals), default=0.0)


def _firm_labels(tally: _CueCounts) -> set[Cue]:
    """Labels that are marked up as such, or that alone tell a value from look-alike rows."""
    firm = set()
    trails = {place.trail for place in tally.places}
    in_rows = any(rival.trail in trails for rival in tally.rivals)
    for place, cues in zip(tally.places, tally.cues, strict=True):
        for cue in cues:
            constant = in_rows and tally.support[cue] == len(tally.places) > 1
            if cue.family in ("column", "entry_name") or (
                cue.family == "label" and (constant or is_labelled(place))
            ):
                firm.add(cue)
    return firm


def _link_captions(tally: _CueCounts, name: str) -> set[Cue]:
    """The words of a link such as `Next`, which stay the same while its address changes."""
    places = tally.places
    is_steady = len({place.text for place in places}) > 1 or _leads_to_sibling(places[0])
    return {
        cue
        for cue, count in tally.support.items()
        if cue.family == "caption" and count == len(places)
        if is_steady or not set(name_words(name)).isdisjoint(cue.value.split())
    }


def _leads_to_sibling(place: Place) -> bool:
    """Whether a link's address is its page's own with another number, as a pager's are."""
    page = place.view.page
    own, other = (_PAGING.sub("", url) for url in (page.url, page.resolve(place.text) or ""))
    return own == other


def telling_cue(places: Sequence[Place], strays: Sequence[Place]) -> Cue | None:
    """The most lasting cue that every taught place has, and that no stray has."""
    families = {own.name: own for own in families_for(places[0]) if own.name != "section"}
    cues = set.intersection(*(_cues(place, [*families.values()]) for place in places))
    cues.difference_update(*(_cues(stray, [*families.values()]) for stray in strays))
    # The words before one place may be another value, which will not be there again.
    lasting = (c for c in sorted(cues) if len(places) > 1 or c.family not in ("label", "heading"))
    return max(lasting, key=lambda cue: families[cue.family].durability, default=None)


def _marks(tally: _CueCounts, labels: set[Cue]) -> tuple[Cue, ...]:
    """The cues that say what a place is, as opposed to where it is, if every place has one."""
    if tally.places[0].in_json:
        return tuple(sorted(labels)) if all(cues & labels for cues in tally.cues) else ()
    constant = {cue for cue, count in tally.support.items() if count == len(tally.places)}
    unique = {cue for cue in constant if not tally.shared[cue]}
    if captions := {cue for cue in labels if cue.family == "caption"}:
        return tuple(sorted(captions))
    marks = labels | {cue for cue in unique if cue.family in ("name", "role")}
    if marks or tally.rivals:
        marks |= {cue for cue in unique if cue.family in ("parent", "within") and not labels}
    return tuple(sorted(marks)) if all(cues & marks for cues in tally.cues) else ()


def weigh_list(
    places: Sequence[Place], views: Sequence[View], is_rival: IsRival, unlabelled: Numbering
) -> Locator:
    """A locator for many values a page. Tests are added by FOIL's gain until no rival passes."""
    tally = _CueCounts(places, views, is_rival)
    tally.count_unlabelled(views, unlabelled)
    kept = (cue for cue in tally.support if cue.family in _FOR_LISTS)
    locator = tally.locator({cue: tally.weight(cue) * tally.spread(cue) for cue in kept})
    families = list(tally.families.values())
    rivals = [_cues(rival, families) for rival in tally.rivals if locator.share(rival) > 0.35]
    required: list[Cue] = []
    excluded: list[Cue] = []
    while rivals and (test := _best_test(tally, rivals)):
        cue, wanted = test
        (required if wanted else excluded).append(cue)
        rivals = [cues for cues in rivals if (cue in cues) == wanted]
    return replace(
        locator, required=tuple(required), excluded=tuple(excluded), anchor=_anchor(tally)
    )


def _anchor(tally: _CueCounts) -> Cue | None:
    """The rarest class that every taught place has, or its parent. Masked ones cannot be sought."""
    classes = (
        cue
        for cue, count in sorted(tally.support.items())
        if count == len(tally.places) and cue.family in ("name", "parent")
        if cue.value[0] == "." and "00" not in cue.value
    )
    return min(classes, key=lambda cue: (-tally.spread(cue), tally.shared[cue]), default=None)


def _is_term(cue: Cue) -> bool:
    return cue.family == "shape" and cue.value.endswith(COLONS)


def _best_test(tally: _CueCounts, rivals: list[set[Cue]]) -> tuple[Cue, bool] | None:
    """The cue that every taught place has, or none has, that best turns rivals away."""
    positives = len(tally.places)
    counts = Counter(cue for cues in rivals for cue in cues)
    passing = {(cue, True): counts[cue] for cue, n in tally.support.items() if n == positives}
    passing |= {
        (cue, False): len(rivals) - count
        for cue, count in counts.items()
        if cue not in tally.support and (cue.family in _EXCLUDING or _is_term(cue))
    }

    def gain(test: tuple[Cue, bool]) -> tuple[float, int, Cue]:
        cue, wanted = test
        family = tally.families[cue.family]
        bits = log2((positives + len(rivals)) / (positives + passing[test]))
        # What a few values happen to look like says little about the next ones.
        is_firm = cue.family == "column" or _is_term(cue)
        doubt = (
            0.3 if is_passing(cue) or (family.scope in ("position", "text") and not is_firm) else 1
        )
        return (
            bits * family.durability**0.5 * doubt * (tally.spread(cue) if wanted else 0.45),
            -len(cue.value),
            cue,
        )

    best = max(passing, key=gain, default=None)
    return best if best and gain(best)[0] > 0 else None
