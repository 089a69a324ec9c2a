"""Every place that could be what a single value's labels mean, and the evidence for each."""

from collections import Counter
from collections.abc import Sequence
from math import exp, log
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from scrapy_srv.fields.layouts.alignment import Group, PageLabels, groups_from
from scrapy_srv.fields.layouts.locator import Hit, Locator
from scrapy_srv.fields.layouts.places import DATA, JSON, SOURCES, URL, Place
from scrapy_srv.fields.layouts.singles import SingleRule
from scrapy_srv.fields.layouts.surroundings import COLONS, count_twins, is_labelled
from scrapy_srv.fields.layouts.voting import Features, Taught, Weights, score
from scrapy_srv.fields.layouts.weighing import telling_cue, weigh_single
from scrapy_srv.page.data import ordinals
from scrapy_srv.page.flow import HEADINGS
from scrapy_srv.page.names import name_words
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.values.forms import FORMS
from scrapy_srv.values.matching import same_value, value_key

MAX_TRIALS = 32
MAX_VOTERS = 6
MAX_TEMPLATES = 12
NEARBY = 40
"""In text nodes."""

_ALIGNING = "label role name parent within tag nesting path section rank".split()
_NAMING = ("labelled with the field's name", "a class has the field's name")
_MARGINS = frozenset({"aside", "footer", "nav"})


class Hypothesis(NamedTuple):
    """A locator, the taught pages on which it is right, and how many on which it is wrong."""

    locator: Locator
    traits: Features
    right: frozenset[PageLabels]
    wrong: int
    place: Place


def learn_single(spec: FieldSpec, pages: Sequence[PageLabels], weights: Weights) -> SingleRule:
    return rule_of(spec, pages, hypotheses(pages, spec), weights)


def rule_of(
    spec: FieldSpec,
    pages: Sequence[PageLabels],
    templates: list[list[Hypothesis]],
    weights: Weights,
) -> SingleRule:
    """The likeliest hypotheses of each template, and of each source: a redesign may spare one."""
    locators = []
    for number, found in enumerate(templates):
        rated = (_rated(own, weights) for own in found)
        ranked = sorted(rated, key=lambda locator: -locator.reliability)
        voters = [own for own in ranked if own.kind != DATA][: 2 if number else MAX_VOTERS]
        for source in SOURCES:
            own = [one for one in ranked if one.source == source and not one.is_generic]
            count = MAX_VOTERS if source == DATA and not voters else 2
            voters += [one for one in own[:count] if one not in voters]
        locators += voters
    labels = [page.labels[0] for page in pages if page.labels]
    locators.sort(key=lambda locator: -locator.reliability)
    return SingleRule(spec, locators, weights.votes, Taught.of(labels) if labels else None)


def _rated(hypothesis: Hypothesis, weights: Weights) -> Locator:
    odds = exp(score(hypothesis.traits, weights.traits))
    return replace(hypothesis.locator, reliability=round(odds / (1 + odds), 4))


def hypotheses(pages: Sequence[PageLabels], spec: FieldSpec) -> list[list[Hypothesis]]:
    """For each template, those that do about as well on the taught pages as its best one."""
    left = [page for page in pages if page.labels and page.occurrences[0]]
    pools = [page.occurrences[0] for page in left]
    templates: list[list[Hypothesis]] = []
    while left and len(templates) < MAX_TEMPLATES:
        best: dict[int, Hypothesis] = {}
        for group in _varied(groups_from(left[0].occurrences[0], pools, spec, _ALIGNING)):
            known = best.get(group.seed.offset)
            if known and _merit(known) == len(pools):
                continue
            tried = _try(group, pages, spec)
            if left[0] in tried.right and (not known or _merit(tried) > _merit(known)):
                best[group.seed.offset] = tried
        ranked = _distinct(sorted(best.values(), key=lambda own: -_merit(own)))
        if ranked:
            kept = [own for own in ranked if own.wrong <= ranked[0].wrong + len(pools) // 8]
            templates.append([_compared(own, kept) for own in kept])
        left = [page for page in left[1:] if not ranked or page not in ranked[0].right]
    return templates


def _distinct(ranked: list[Hypothesis]) -> list[Hypothesis]:
    """One of each set of look-alikes, such as a row of offers, which are no independent votes."""
    alike: dict[object, list[Hypothesis]] = {}
    for own in ranked:
        cues = own.locator.weights
        telling = ("tag", "nesting", "name", "role", "label", "json_path", "last_keys", "url_key")
        look = own.locator.kind, *(tuple(cues.get(family, ())) for family in telling)
        alike.setdefault(look, []).append(own)
    return [
        own[0]._replace(traits=own[0].traits | {"look-alikes": log(len(own))})
        for own in alike.values()
    ]


def _compared(hypothesis: Hypothesis, rivals: list[Hypothesis]) -> Hypothesis:
    """With the traits that it has beside the others."""
    place, traits = hypothesis.place, hypothesis.traits

    def is_content(own: Hypothesis) -> bool:
        return own.place.is_shown and not own.place.in_head and not own.traits["in a margin"]

    def is_named(own: Hypothesis) -> bool:
        return any(value for name, value in own.traits.items() if name in _NAMING)

    earlier = (
        own
        for own in filter(is_content, rivals if is_content(hypothesis) else ())
        if own.place.view is place.view and own.place.order() < place.order()
        if not own.traits["a link"] and own.locator.cut.is_whole
    )
    beside = {
        "after another place": next(earlier, None) is not None,
        "another has the field's name": not is_named(hypothesis) and any(map(is_named, rivals)),
    }
    return hypothesis._replace(traits=traits | beside)


def _merit(hypothesis: Hypothesis) -> int:
    return len(hypothesis.right) - hypothesis.wrong


def _varied(groups: list[Group]) -> list[Group]:
    """The first groups: few from each offset, and few that are alike in data."""
    counts: Counter[object] = Counter()
    kept: dict[bool, list[Group]] = {False: [], True: []}
    for group in groups:
        place = group.seed.place
        look = place.json.path[-3:] if place.kind == DATA else group.seed.offset
        counts[look] += 1
        if counts[look] <= 1 + (place.kind != DATA):
            kept[place.kind == DATA].append(group)
    return kept[False][:MAX_TRIALS] + kept[True][: MAX_TRIALS // 2]


def _try(group: Group, pages: Sequence[PageLabels], spec: FieldSpec) -> Hypothesis:
    by_view = {page.view: page for page in pages}
    views = [place.view for place in group.places] + [p.view for p in pages if not p.labels]

    def is_rival(place: Place) -> bool:
        return not by_view[place.view].holds_label(place)

    def hits_of(locator: Locator) -> dict[PageLabels, Hit]:
        return {page: hit for page in pages if (hit := locator.find_one(page.view, spec.form))}

    locator, rival_share = weigh_single(group.places, views, is_rival, spec.name)
    counts = {group.cut.count_delimiters(place) for place in group.places}
    cut = group.cut if group.cut.is_whole else replace(group.cut, delimiters=tuple(sorted(counts)))
    locator = replace(locator, cut=cut, twins=max(map(count_twins, group.places)))
    hits = hits_of(locator)
    # A page that lacks the field shows what else the place must have.
    strays = [hit.place for page, hit in hits.items() if not page.labels]
    if strays and (cue := telling_cue(group.places, strays)):
        locator = replace(locator, required=(cue,))
        hits = hits_of(locator)
    right = {p for p, hit in hits.items() if p.labels and same_value(hit.value, p.labels[0])}
    wrong = sum(page not in right and all(page.occurrences) for page in hits)
    having = sum(any(page.occurrences) for page in pages)
    traits = {
        "taught values": log(len({value_key(page.labels[0]) for page in right}) or 1),
        "wrong on taught pages": wrong / len(pages),
        "silent on taught pages": max(0.0, 1 - len(hits) / having),
        "a rival has its cues": rival_share,
        "marked": bool(locator.marks),
        "generic": locator.is_generic,
        "twins": log(locator.twins or 1),
    }
    traits |= _of_cut(group, spec) | _of_place(group.seed.place) | _of_names(locator, spec)
    traits |= _of_company(group.seed.place, by_view[group.seed.place.view].company())
    is_named = traits["labelled with the field's name"]
    traits["under a label with the field's name"] = is_named and traits.get("labelled", False)
    return Hypothesis(locator, traits | {"bias": 1.0}, frozenset(right), wrong, group.seed.place)


def _of_cut(group: Group, spec: FieldSpec) -> Features:
    cut, typed = group.cut, FORMS[spec.form].typed
    after_label = cut.start is not None and cut.start.delimiter.endswith(COLONS)
    return {
        "typed": typed,
        "cut after a label": after_label,
        "cut at its start": bool(cut.start) and not after_label,
        "cut at its end": bool(cut.end),
        "leaves out elements": bool(cut.omit),
        "spelled as labelled": not typed
        and all(str(m.label) in m.place.text for m in group.members),
        "among other words": typed and len(group.seed.place.text.split()) > 4,
    }


def _of_place(place: Place) -> Features:
    if place.kind == JSON:
        sizes = Counter(value.owners[0] for value in place.view.page.json_values)
        return {
            "in JSON-LD": 1.0,
            "deep in JSON-LD": len(place.json.path) - 1,
            "of the main thing": sizes[place.json.owners[0]] == max(sizes.values()),
        }
    if place.kind == DATA:
        depth = log(len(place.json.path))
        return {"in data": 1.0, "deep in data": depth, "later in a list": any(ordinals(place.json))}
    if not place.is_shown:
        is_declared = place.excerpt("").declared or place.kind in (URL, "@href", "@src")
        return {"in an attribute for machines" if is_declared else "in another attribute": 1.0}
    tags = set(place.trail.path.split("/")[-4:])
    return {
        "labelled": is_labelled(place),
        "a heading": not HEADINGS.isdisjoint(tags),
        "a link": "a" in tags,
        "in a margin": not _MARGINS.isdisjoint(place.trail.path.split("/")),
    }


def _of_company(place: Place, company: list[list[Place]]) -> Features:
    """The share of the other fields that are in the same JSON object, or close by in the text."""
    flow = place.view.page.flow

    def node(own: Place) -> int:
        return flow.node_at(flow.spans.get(own.element, (0, 0))[0])

    def is_with(other: Place) -> bool:
        if place.in_json:
            depth = len(place.json.path) - 1 if place.kind == DATA else 1
            return (
                other.kind == place.kind and other.json.owners[:depth] == place.json.owners[:depth]
            )
        return place.is_shown and other.is_shown and abs(node(other) - node(place)) <= NEARBY

    share = fmean(
        [any(map(is_with, places)) for places in company] or [place.in_json or place.is_shown]
    )
    if not place.in_json:
        return {"near other fields": share}
    is_shared = place.kind == JSON and share == 1 and len(company) > 1
    return {"in one object with other fields": share, "in the object of all fields": is_shared}


def _of_names(locator: Locator, spec: FieldSpec) -> Features:
    """Whether the place's own names, or those around it, have a word of the field's name."""
    wanted = set(name_words(spec.name))

    def words(*families: str) -> set[str]:
        cues = (cue for family in families for cue in locator.weights.get(family, ()))
        return {word for cue in cues for word in name_words(cue[-60:])}

    delimiter = name_words(locator.cut.start.delimiter) if locator.cut.start else ()
    said = words("label", "column", "entry_name", "key") | {*delimiter}
    said |= set(name_words(next(iter(locator.weights.get("json_branch", [""]))).split(".")[-1]))
    return {
        "labelled with the field's name": not wanted.isdisjoint(said),
        "labelled with just that name": bool(said) and said <= wanted,
        "a class has the field's name": not wanted.isdisjoint(words("name", "role", "parent")),
    }
