"""Working out which occurrences of a field's labels belong together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from scrapy_srv.fields.layouts.continuation import Continuation
from scrapy_srv.fields.layouts.cues import (
    DATA_FAMILIES,
    JSON_FAMILIES,
    MARKUP_FAMILIES,
    URL_FAMILIES,
    values_of,
)
from scrapy_srv.fields.layouts.cuts import Cut
from scrapy_srv.fields.layouts.cutting import learn_cut
from scrapy_srv.fields.layouts.locating import Occurrence
from scrapy_srv.fields.layouts.locator import Hit
from scrapy_srv.fields.layouts.places import DATA, ELEMENT, JSON, LINE, TEXT, URL, Place, View
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.values.forms import Scalar
from scrapy_srv.values.matching import overlap, same_value

MAX_SEEDS = 60

_LONG = 40
_IN_LISTS = "role name parent within tag nesting path section".split()


@dataclass(eq=False)
class PageLabels:
    """One page's labels for one field, with the occurrences of each. No labels: it is absent.

    `continuations` have the things that follow, where only the first few are labelled.
    `company` gives the places of each other field's first label.
    """

    view: View
    labels: list[Scalar]
    occurrences: list[list[Occurrence]]
    continuations: list[Continuation] = field(default_factory=list)
    company: Callable[[], list[list[Place]]] = list

    def unlabelled(self, place: Place) -> int | None:
        """Which of the things after the labelled ones a place is in, if any."""
        numbers = (own.number_of(place) for own in self.continuations)
        return next((number for number in numbers if number is not None), None)

    @cached_property
    def _by_place(self) -> dict[Place, list[int]]:
        found: dict[Place, list[int]] = {}
        for index, occurrences in enumerate(self.occurrences):
            for occurrence in occurrences:
                found.setdefault(occurrence.place, []).append(index)
        return found

    def without(self, hits: Sequence[Hit]) -> "PageLabels":
        """The same labels, without their occurrences at some places."""
        places = {hit.place for hit in hits}
        kept = [[one for one in own if one.place not in places] for own in self.occurrences]
        return PageLabels(self.view, self.labels, kept, self.continuations)

    def holds_label(self, place: Place) -> bool:
        return place in self._by_place

    def resembles_lost_label(self, place: Place) -> bool:
        """Whether a place is probably meant by a label that was mistyped."""
        lost = (label for label, o in zip(self.labels, self.occurrences, strict=True) if not o)
        return any(overlap(place.text, str(label)) > 0.4 for label in lost)

    def matched(self, hits: Sequence[Hit]) -> dict[int, Hit]:
        """The hit that gives each label, by the label's index."""
        found: dict[int, Hit] = {}
        for hit in hits:
            free = (index for index in self._by_place.get(hit.place, ()) if index not in found)
            index = next((i for i in free if same_value(hit.value, self.labels[i])), None)
            if index is not None:
                found[index] = hit
        return found


class Group(NamedTuple):
    """Occurrences that are alike, one for each of several labels, and the cut that gives them."""

    seed: Occurrence
    cut: Cut
    members: list[Occurrence]

    @property
    def places(self) -> list[Place]:
        return [member.place for member in self.members]

    def preference(self) -> tuple[int, int, int]:
        """Whole places first. A long value may gain links and paragraphs, so take its element."""
        place = self.seed.place
        is_long = fmean(len(str(member.label)) for member in self.members) > _LONG
        kinds = (ELEMENT, LINE, TEXT) if self.cut.is_whole else (TEXT, LINE, ELEMENT)
        kind = kinds.index(place.kind) if place.kind in kinds else 0
        if self.cut.omit and (not is_long or len(self.members) == 1):
            kind = len(kinds)
        depth = place.trail.path.count("/")
        if self.cut.is_whole and not is_long and _is_dispensable(place):
            return False, kind, 0
        return not self.cut.is_whole, kind, depth if is_long else -depth


def _is_dispensable(place: Place) -> bool:
    """Whether a place is a bare link or paragraph, which other values may lack or have more of."""
    return place.trail.tag in ("a", "p") and not place.trail.names


def _likeness(one: Place, other: Place, names: Sequence[str]) -> float:
    """The weighted share of cues that two places of one kind have in common."""
    if one.kind == JSON:
        families = [JSON_FAMILIES["json_path"], JSON_FAMILIES["json_branch"]]
    elif one.kind == DATA:
        families = [DATA_FAMILIES[name] for name in ("key", "last_keys", "key_path")]
    elif one.kind == URL:
        families = list(URL_FAMILIES.values())
    else:
        families = [MARKUP_FAMILIES[name] for name in names]
    shared = total = 0.0
    for family in families:
        these, those = set(values_of(one, family)), set(values_of(other, family))
        if these or those:
            total += family.durability
            shared += family.durability * len(these & those) / len(these | those)
    return shared / total


def _align(
    seed: Occurrence, pools: Sequence[list[Occurrence]], spec: FieldSpec, names: Sequence[str]
) -> Group:
    """For each label, the unused occurrence that is most like the seed."""
    members, used = [], set()
    likeness: dict[Place, float] = {}
    for pool in pools:
        free = [
            o for o in pool if o.place.kind == seed.place.kind and (o.place, o.span) not in used
        ]
        for occurrence in free:
            if occurrence.place not in likeness:
                likeness[occurrence.place] = _likeness(seed.place, occurrence.place, names)
        best = max(
            free, key=lambda o: (round(likeness[o.place], 1), o is seed, o.is_whole), default=None
        )
        if best is not None and likeness[best.place] >= 0.42:
            members.append(best)
            used.add((best.place, best.span))
    return Group(seed, *learn_cut(members, spec.form))


def groups_from(
    seeds: Sequence[Occurrence],
    pools: Sequence[list[Occurrence]],
    spec: FieldSpec,
    names: Sequence[str],
) -> list[Group]:
    """The groups that these seeds start, those that cover most labels first."""
    ranked = sorted(seeds, key=lambda o: -len(str(o.label)) / len(o.place.text))
    in_data = [seed for seed in ranked if seed.place.kind == DATA][: MAX_SEEDS // 2]
    seeds = [seed for seed in ranked if seed.place.kind != DATA][:MAX_SEEDS] + in_data
    groups = [group for seed in seeds if (group := _align(seed, pools, spec, names)).members]
    return sorted(groups, key=lambda group: (-len(group.members), group.preference()))


def list_groups(pools: Sequence[list[Occurrence]], spec: FieldSpec) -> list[Group]:
    """The groups of a list, from its first, middle and last labels' unlike occurrences."""
    seeds = [o for at in sorted({0, len(pools) // 2, len(pools) - 1}) for o in pools[at][:30]]

    def look(place: Place) -> object:
        return place.json.path if place.in_json else (place.kind, place.trail)

    unlike = list({look(seed.place): seed for seed in reversed(seeds)}.values())[::-1]
    return groups_from(unlike, pools, spec, _IN_LISTS)
