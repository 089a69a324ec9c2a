"""Learning a field's locators, by working out which occurrences of its labels are meant."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import exp, log
from statistics import fmean
from typing import NamedTuple

from scrapy_srv.fields.forms import Scalar
from scrapy_srv.fields.layouts.cues import JSON_FAMILIES, MARKUP_FAMILIES, values_of
from scrapy_srv.fields.layouts.cuts import Cut, learn_cut
from scrapy_srv.fields.layouts.locating import Occurrence
from scrapy_srv.fields.layouts.locator import Hit, Locator, find_in_all
from scrapy_srv.fields.layouts.places import ELEMENT, JSON, LINE, TEXT, Place, View
from scrapy_srv.fields.layouts.surroundings import count_twins, is_labelled
from scrapy_srv.fields.layouts.weighing import weigh_list, weigh_single
from scrapy_srv.fields.matching import overlap, same_value, value_key
from scrapy_srv.fields.spec import FieldSpec
from scrapy_srv.page.names import name_words

MAX_SEEDS = 60
MAX_TRIALS = 16
MAX_VOTERS = 5
MAX_TEMPLATES = 12

_LONG = 40
_ALIGNING = (
    "label",
    "role",
    "name",
    "parent",
    "within",
    "tag",
    "nesting",
    "path",
    "section",
    "rank",
)
_ALIGNING_LISTS = ("role", "name", "parent", "within", "tag", "nesting", "path", "section")


@dataclass(eq=False)
class Taught:
    """One page's labels for one field, with the occurrences of each. No labels: it is absent."""

    view: View
    labels: list[Scalar]
    occurrences: list[list[Occurrence]]

    @cached_property
    def _by_place(self) -> dict[Place, list[int]]:
        found: dict[Place, list[int]] = {}
        for index, occurrences in enumerate(self.occurrences):
            for occurrence in occurrences:
                found.setdefault(occurrence.place, []).append(index)
        return found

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


class _Group(NamedTuple):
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
        kinds = (ELEMENT, TEXT, LINE) if self.cut.is_whole else (TEXT, LINE, ELEMENT)
        kind = kinds.index(place.kind) if place.kind in kinds else 0
        if self.cut.omit and (not is_long or len(self.members) == 1):
            kind = len(kinds)
        depth = place.trail.path.count("/")
        return not self.cut.is_whole, kind, depth if is_long else -depth


def _likeness(one: Place, other: Place, names: Sequence[str]) -> float:
    if one.kind != other.kind:
        return 0.0
    if one.kind == JSON:
        families = [JSON_FAMILIES["json_path"], JSON_FAMILIES["json_branch"]]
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
) -> _Group:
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
    return _Group(seed, *learn_cut(members, spec.form))


def _groups(
    seeds: Sequence[Occurrence],
    pools: Sequence[list[Occurrence]],
    spec: FieldSpec,
    names: Sequence[str],
) -> list[_Group]:
    """The groups that these seeds start, those that cover most labels first."""
    seeds = sorted(seeds, key=lambda o: -len(str(o.label)) / len(o.place.text))[:MAX_SEEDS]
    groups = [group for seed in seeds if (group := _align(seed, pools, spec, names)).members]
    return sorted(groups, key=lambda group: (-len(group.members), group.preference()))


class _Trial(NamedTuple):
    group: _Group
    locator: Locator
    right: set[Taught]
    wrong: int


def learn_single(pages: Sequence[Taught], spec: FieldSpec) -> list[Locator]:
    """Several locators for each template, from different occurrences, the most reliable first."""
    left = [page for page in pages if page.labels and page.occurrences[0]]
    pools = [page.occurrences[0] for page in left]
    chosen: list[_Trial] = []
    for _ in range(MAX_TEMPLATES):
        if not left:
            break
        groups = _groups(left[0].occurrences[0], pools, spec, _ALIGNING)
        trials = [_try_single(group, pages, spec) for group in _varied(groups)]
        trials = [trial for trial in trials if left[0] in trial.right]
        ranked = _best_of_each_spot(trials)
        voters = ranked[: 2 if chosen else MAX_VOTERS]
        # After a redesign, only the other source may be left.
        for in_json in (True, False):
            own = [
                t
                for t in ranked
                if (t.locator.kind == JSON) == in_json and not t.locator.is_generic
            ]
            voters += [trial for trial in own[: 3 if in_json else 1] if trial not in voters]
        chosen += voters
        left = [page for page in left[1:] if not any(page in trial.right for trial in voters[:1])]
    return sorted((trial.locator for trial in chosen), key=lambda locator: -locator.reliability)


def _varied(groups: list[_Group]) -> list[_Group]:
    """The first groups, with no more than a few from each spot."""
    kept: list[_Group] = []
    for group in groups:
        if sum(other.seed.spot == group.seed.spot for other in kept) < 2:
            kept.append(group)
    return kept[: 2 * MAX_TRIALS]


def _best_of_each_spot(trials: list[_Trial]) -> list[_Trial]:
    best: dict[int, _Trial] = {}
    for trial in sorted(trials, key=lambda trial: trial.wrong - len(trial.right)):
        best.setdefault(trial.group.seed.spot, trial)
    ranked = sorted(best.values(), key=lambda t: (t.wrong - len(t.right), -t.locator.reliability))
    return [trial for trial in ranked if trial is ranked[0] or trial.locator.reliability > 0.5]


def _try_single(group: _Group, pages: Sequence[Taught], spec: FieldSpec) -> _Trial:
    by_view = {page.view: page for page in pages}
    views = [place.view for place in group.places] + [p.view for p in pages if not p.labels]

    def is_rival(place: Place) -> bool:
        return not by_view[place.view].holds_label(place)

    locator, rival_share = weigh_single(group.places, views, is_rival)
    locator = replace(locator, cut=group.cut, twins=max(map(count_twins, group.places)))
    hits = {page: hit for page in pages if (hit := locator.find_one(page.view, spec.form))}
    right = {p for p, hit in hits.items() if p.labels and same_value(hit.value, p.labels[0])}
    wrong = sum(page not in right and all(page.occurrences) for page in hits)
    odds = _prior_odds(group, locator, spec) + 2.2 * (1 - rival_share)
    odds += 1.4 * log(len({value_key(page.labels[0]) for page in right}) or 1)
    reliability = (len(right) + 0.5) / (len(right) + wrong + 0.5) / (1 + exp(-odds))
    return _Trial(group, replace(locator, reliability=round(reliability, 4)), right, wrong)


def _prior_odds(group: _Group, locator: Locator, spec: FieldSpec) -> float:
    """The log odds that an occurrence is the one meant, and not the same words by chance."""
    place, cut = group.seed.place, group.cut
    after_label = cut.start is not None and cut.start.delimiter.endswith((":", "："))
    odds = 1.0
    if not cut.is_whole and not after_label:
        odds -= 0.4 if spec.form in ("number", "date") else 0.8 * (bool(cut.start) + bool(cut.end))
    if place.kind == JSON:
        odds += 1.0
    elif place.kind.startswith("@"):
        odds -= 0 if place.kind in ("@content", "@datetime") or spec.form == "url" else 0.8
    elif after_label or is_labelled(place) or place.element.tag == "h1":
        odds += 0.8
    naming = (
        v
        for name in ("label", "name", "role", "parent", "json_branch")
        for v in locator.weights.get(name, ())
    )
    words = name_words(" ".join([*naming, cut.start.delimiter if cut.start else ""]))
    return odds + 0.9 * (not set(name_words(spec.name)).isdisjoint(words))


def learn_list(
    pages: Sequence[Taught], spec: FieldSpec, *, in_json: bool, in_records: bool = False
) -> list[Locator]:
    """Locators whose places together are the list, all in JSON-LD or all in the markup."""
    left = {
        (page, index): pool
        for page in pages
        for index, occurrences in enumerate(page.occurrences)
        if (pool := [o for o in occurrences if (o.place.kind == JSON) == in_json])
    }
    chosen: list[Locator] = []
    best = 0.0
    while left and len(chosen) < 3:
        pools = list(left.values())
        seeds = [o for at in {0, len(pools) // 2, len(pools) - 1} for o in pools[at][:30]]
        options = _list_locators(
            _groups(_unlike(seeds), pools, spec, _ALIGNING_LISTS),
            pages,
            _rival_test(pages, in_records),
        )
        scored = [
            (list_score([*chosen, option], pages, spec, in_records), option) for option in options
        ]
        score, option = max(scored, key=lambda pair: round(pair[0], 2), default=(0.0, None))
        if option is None or score < best + (0.02 if option.cut.is_whole else 0.15):
            break
        chosen.append(option)
        best = score
        for page in pages:
            for index in page.matched(find_in_all(chosen, page.view, spec.form)):
                left.pop((page, index), None)
    return chosen


def _unlike(seeds: list[Occurrence]) -> list[Occurrence]:
    def look(place: Place) -> object:
        return place.json.path if place.kind == JSON else (place.kind, place.trail)

    return list({look(seed.place): seed for seed in reversed(seeds)}.values())[::-1]


def _rival_test(pages: Sequence[Taught], in_records: bool) -> Callable[[Place], bool]:
    by_view = {page.view: page for page in pages}

    def is_rival(place: Place) -> bool:
        page = by_view[place.view]
        # A record takes one value for each part, so a second copy of it does no harm.
        is_copy = page.holds_label(place) and (in_records or len(page.labels) == 1)
        return not is_copy and not page.resembles_lost_label(place)

    return is_rival


def _list_locators(
    groups: list[_Group], pages: Sequence[Taught], is_rival: Callable[[Place], bool]
) -> Iterator[Locator]:
    seen = set()
    for group in groups:
        places = frozenset(group.places)
        if places in seen or len(group.members) < 0.6 * len(groups[0].members):
            continue
        seen.add(places)
        views = [
            *dict.fromkeys(p.view for p in group.places),
            *(p.view for p in pages if not p.labels),
        ]
        yield replace(weigh_list(group.places, views, is_rival), cut=group.cut)
        if len(seen) == MAX_TRIALS // 2:
            return


def list_score(
    locators: list[Locator], pages: Sequence[Taught], spec: FieldSpec, in_records: bool = False
) -> float:
    """The F1 of these locators on the labels that are on their pages."""
    right = total = 0
    is_rival = _rival_test(pages, in_records)
    for page in pages:
        hits = find_in_all(locators, page.view, spec.form)
        matched = page.matched(hits).values()
        places = {hit.place for hit in matched}
        right += len(matched)
        total += sum(hit.place in places or is_rival(hit.place) for hit in hits)
        total += sum(map(bool, page.occurrences))
    return 2 * right / (total or 1)
