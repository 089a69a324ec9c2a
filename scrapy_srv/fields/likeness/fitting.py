"""Fit the weights of the likeness measures.

The examples are from several sites. Sites with the same fields are of one kind. An episode
teaches with one site, or one `layout` of a site, and looks for the fields on a page of another.
"""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from scrapy_srv.errors import TrainingError
from scrapy_srv.fields.conditional_logit import Options, fit_logit
from scrapy_srv.fields.layouts.places import View
from scrapy_srv.fields.likeness.profile import values_in
from scrapy_srv.fields.likeness.search import OTHER_SITES_PAGES, Likeness, Weights
from scrapy_srv.fields.likeness.segments import Segments
from scrapy_srv.fields.survey import survey
from scrapy_srv.schema.labels import checked_example
from scrapy_srv.schema.report import no_progress
from scrapy_srv.schema.spec import Example
from scrapy_srv.utils.trees import Floats
from scrapy_srv.values.matching import agreement, same_value

COMMON_WORDS = 250
EPISODES_PER_KIND = 70


class Unit(NamedTuple):
    """The pages of one layout of one site. `accepted` has each page's other right answers."""

    kind: frozenset[str]
    site: str
    examples: tuple[Example, ...]
    accepted: tuple[Mapping[str, list[Any]], ...]


class Episode(NamedTuple):
    taught: Unit
    likeness: Likeness
    tested: Unit
    page: int


class Choice(NamedTuple):
    """The measures of one field's segments on one page, and which of them are right."""

    shape: str
    names: list[str]
    rows: Floats
    right: NDArray[np.bool_]


def units_of(raw_examples: Iterable[Mapping[str, Any]]) -> list[Unit]:
    groups = defaultdict(list)
    for number, raw in enumerate(raw_examples, 1):
        example = checked_example(raw, number)
        groups[example.site, raw.get("layout")].append((example, raw.get("accept", {})))
    return [
        Unit(
            frozenset(n for own, _ in pages for n in own.labels),
            site,
            *map(tuple, zip(*pages, strict=True)),
        )
        for (site, _), pages in groups.items()
    ]


def _segmented(example: Example) -> Segments:
    return Segments(View(example.parse()))


def common_words(units: Sequence[Unit]) -> frozenset[str]:
    """The words that the most kinds of site have on most of their pages."""
    per_kind = Counter(unit.kind for unit in units)
    shares: dict[str, float] = defaultdict(float)
    for unit in units:
        for word in filter(str.isalpha, _segmented(unit.examples[0]).words):
            shares[word] += 1 / per_kind[unit.kind]
    return frozenset(sorted(shares, key=lambda word: (-shares[word], word))[:COMMON_WORDS])


def episodes(
    units: Sequence[Unit], common: frozenset[str], *, same_kind: bool
) -> Iterator[Episode]:
    """Pairs of units, up to the same number for every kind."""
    chance = random.Random(0)

    @cache
    def teach(index: int) -> Likeness:
        return _teach(units[index].examples, common)

    for kind in dict.fromkeys(unit.kind for unit in units):
        pairs = [
            (index, other, page)
            for index, unit in enumerate(units)
            for other in units
            if unit.kind == kind and other is not unit
            if (other.kind == kind if same_kind else len(other.kind & kind) < 2)
            for page in range(min(len(other.examples), 10))
        ]
        chance.shuffle(pairs)
        # Sites of one page teach too little for any site but their own.
        pairs = [
            p
            for p in pairs
            if units[p[0]].site == p[1].site or len(units[p[0]].examples) >= OTHER_SITES_PAGES
        ]
        for index, other, page in pairs[
            : EPISODES_PER_KIND if same_kind else EPISODES_PER_KIND // 2
        ]:
            if teach(index).profiles:
                yield Episode(units[index], teach(index), other, page)


def renamed_episodes(units: Sequence[Unit], common: frozenset[str]) -> Iterator[Episode]:
    """A stand-in for a redesign: a site's first page against its second, its classes forgotten."""
    for unit in units:
        if len(unit.examples) > 1 and sum(other.site == unit.site for other in units) == 1:
            likeness = _teach(unit.examples[:1], common)
            likeness.profiles = {n: replace(own, names={}) for n, own in likeness.profiles.items()}
            yield Episode(unit, likeness, unit, 1)


def _teach(examples: Sequence[Example], common: frozenset[str]) -> Likeness:
    specs, examples, _ = survey(examples, {}, no_progress)
    return Likeness.train(specs, examples, Weights({}, {}, {}, tuple(common)))


def choices(episode: Episode, common: frozenset[str]) -> Iterator[Choice]:
    example, likeness = episode.tested.examples[episode.page], episode.likeness
    segmented = _segmented(example)
    for name in filter(example.labels.__contains__, likeness.profiles):
        spec, labels = likeness.specs[name], example.values(name)
        others = episode.tested.accepted[episode.page].get(name, []) if spec.shape == "one" else []
        answers = [labels, *([other] for other in others)]
        if segments := likeness.candidates(name, segmented):
            values = (values_in(segment, segmented, spec) for segment in segments)
            merit = np.array([max(agreement(own, answer) for answer in answers) for own in values])
            measures = likeness.measure(name, segmented, segments, common) | {
                "bias": np.ones(len(segments))
            }
            right = merit >= max(0.6, merit.max() - 0.1)
            yield Choice(spec.shape, list(measures), np.column_stack([*measures.values()]), right)


def fit_choices(found: Sequence[Choice]) -> dict[str, float]:
    weights = fit_logit([Options(own.rows, own.right) for own in found], penalty=0.3)
    return dict(zip(found[0].names, weights, strict=True))


def lifted(weights: Weights, taught: Iterable[Episode]) -> Weights:
    """Shift the odds until confidence is precision: a list short of the best may be right."""
    outcomes: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for episode in taught:
        example, likeness = episode.tested.examples[episode.page], episode.likeness
        segmented = _segmented(example)
        for name in filter(example.labels.__contains__, likeness.profiles):
            if guess := likeness.guess(name, segmented, weights):
                spec = likeness.specs[name]
                labels = [
                    *example.values(name),
                    *episode.tested.accepted[episode.page].get(name, []),
                ]
                values = values_in(guess.segment, segmented, spec)
                right = fmean(any(same_value(v, label) for label in labels) for v in values)
                outcomes[spec.shape].append((guess.chance, right))

    def lift(shape: str) -> dict[str, float]:
        chances, right = np.array(outcomes[shape]).T
        shift = brentq(lambda shift: (expit(logit(chances) + shift) - right).sum(), -5, 5)
        return {"lift": round(shift, 2)}

    return weights._replace(one=weights.one | lift("one"), many=weights.many | lift("many"))


def kind_row(episode: Episode, weights: Weights) -> dict[str, float]:
    segmented, likeness = _segmented(episode.tested.examples[episode.page]), episode.likeness
    return likeness.kind_measures(
        segmented, {n: likeness.guess(n, segmented, weights) for n in likeness.profiles}
    )


def fit_kind(rows: Sequence[dict[str, float]], same: Sequence[bool]) -> dict[str, float]:
    model = LogisticRegression(
        C=10, fit_intercept=False, class_weight={False: 2, True: 1}, max_iter=1000
    )
    model.fit([list(row.values()) for row in rows], same)
    return dict(zip(rows[0], model.coef_[0].round(2).tolist(), strict=True))


def fit(units: Sequence[Unit]) -> Weights:
    common = common_words(units)
    alike = list(episodes(units, common, same_kind=True))
    taught = (*alike, *renamed_episodes(units, common))
    found = [choice for episode in taught for choice in choices(episode, common)]
    if {choice.shape for choice in found} != {"one", "many"} or len({u.kind for u in units}) < 2:
        raise TrainingError(
            "Fitting needs several kinds of site, with several sites of a kind, and both single "
            "values and lists among their fields."
        )
    one, many = (fit_choices([c for c in found if c.shape == shape]) for shape in ("one", "many"))
    weights = lifted(Weights(one, many, {}, tuple(sorted(common))), taught)
    asked = [
        e
        for e in (*alike, *episodes(units, common, same_kind=False))
        if e.likeness.speaks_of(e.tested.examples[0].url)
    ]
    rows = [kind_row(episode, weights) for episode in asked]
    return weights._replace(kind=fit_kind(rows, [e.taught.kind == e.tested.kind for e in asked]))


def save(weights: Weights, path: Path) -> None:
    data = weights._asdict()
    text = json.dumps(data, indent=1, ensure_ascii=False)
    path.write_text(f"{text}\n", "utf-8")
