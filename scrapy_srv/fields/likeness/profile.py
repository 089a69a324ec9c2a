"""What a field's values, and their surroundings, were like on the taught pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import filterfalse, pairwise
from math import log, sqrt
from statistics import fmean, pstdev
from typing import Any, NamedTuple, Self

from scrapy_srv.fields import forms
from scrapy_srv.fields.likeness.spots import Scene, Spot
from scrapy_srv.fields.matching import agreement, value_key, words_of
from scrapy_srv.fields.shapes import value_shape
from scrapy_srv.fields.spec import FieldSpec

MAX_ENTRIES = 150

Shares = dict[str, float]

_TOKEN = re.compile(r"\d+|[^\W\d]+|\S")


class Look(NamedTuple):
    """A text as words, and as its distinct pairs of neighbouring token shapes."""

    words: tuple[str, ...]
    pairs: tuple[str, ...]
    shape: str
    length: float
    digits: float
    capitals: float


@lru_cache(maxsize=16384)
def _token_shape(token: str) -> str:
    if token.isdigit():
        return "9" * min(len(token), 5)
    if not token.isalpha():
        return token
    return "AA" if token.isupper() else "Aa" if token[0].isupper() else "a"


@lru_cache(maxsize=8192)
def look_of(text: str) -> Look:
    shapes = list(map(_token_shape, _TOKEN.findall(text[:200])))
    initials, count = "".join([shape[0] for shape in shapes]), len(shapes) or 1
    return Look(
        tuple(filterfalse(str.isdigit, words_of(text[:200]))),
        tuple(dict.fromkeys(map(" ".join, pairwise(["^", *shapes, "$$"])))),
        value_shape(text),
        log(len(text) + 2),
        initials.count("9") / count,
        initials.count("A") / count,
    )


def traits_of(spots: Sequence[Spot], scene: Scene) -> dict[str, list[bool]]:
    """Yes-or-no facts about each spot that tend to hold for a field on every site, or on none."""
    title, headline = scene.title, scene.headline
    return {
        "in title": [len(spot.key) > 2 and spot.key in title for spot in spots],
        "opens title": [len(spot.key) > 2 and title.startswith(spot.key) for spot in spots],
        "headline": [spot.node == headline for spot in spots],
        "h1": ["h1" in spot.tags for spot in spots],
        "link": ["a" in spot.tags for spot in spots],
        "labelled": [spot.is_labelled for spot in spots],
        "ordered": ["ol" in spot.tags for spot in spots],
    }


@dataclass(frozen=True)
class Profile:
    """Each table gives the share of taught values, or of taught pages, that have an entry."""

    words: Shares
    pairs: Shares
    shapes: Shares
    values: Shares
    labels: Shares
    headings: Shares
    names: Shares
    traits: Shares
    sizes: Shares

    @classmethod
    def learn(cls, spec: FieldSpec, pages: Sequence[tuple[Scene, list[Any]]]) -> Self:
        found = [(scene, holding(scene, spec, labels)) for scene, labels in pages]
        texts = [str(label).lstrip(":： ") for _, labels in pages for label in labels]
        if spec.form != "text":
            texts = [text for _, own in found for spot in own[:1] for text in spot.texts] or texts
        looks = [look_of(text) for text in texts]
        repeated = Counter(map(value_key, texts))
        lengths = [look.length for look in looks]
        return cls(
            words=_shares(dict.fromkeys(look.words, 1.0) for look in looks),
            pairs=_shares(dict.fromkeys(look.pairs, 1.0) for look in looks),
            shapes=_shares({look.shape: 1.0} for look in looks),
            values=_shares(
                {key: 1.0} for key in repeated.elements() if len(key) < 40 and spec.shape == "one"
            ),
            labels=_shares(_around(own, "label") for _, own in found),
            headings=_shares(_around(own, "heading") for _, own in found),
            names=_shares(
                _around(own, "names") | _around(own, "outer_names", 0.5) for _, own in found
            ),
            traits=_shares(
                {name: 1.0 for name, holds in traits_of(own, scene).items() if any(holds)}
                for scene, own in found
            ),
            sizes={
                "length": round(fmean(lengths), 3),
                "spread": round(sqrt(pstdev(lengths) ** 2 + 0.1), 3),
                "digits": round(fmean(look.digits for look in looks), 3),
                "capitals": round(fmean(look.capitals for look in looks), 3),
                "struck": float(any(own and all(map(s.is_struck, own)) for s, own in found)),
                "count": round(fmean(log(len(labels)) for _, labels in pages), 3),
            },
        )

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        profile = cls(
            **{name: {k: float(v) for k, v in table.items()} for name, table in data.items()}
        )
        sizes = [profile.sizes[name] for name in ("length", "digits", "capitals", "count")]
        numbers = [number for table in asdict(profile).values() for number in table.values()]
        if (
            not all(0 <= number < 20 for number in (*sizes, *numbers))
            or not profile.sizes["spread"]
        ):
            raise ValueError("a profile has a number out of range")
        return profile


def spots_for(scene: Scene, spec: FieldSpec) -> list[Spot]:
    return scene.singles if spec.shape == "one" else scene.singles + scene.lists


def values_in(spot: Spot, scene: Scene, spec: FieldSpec) -> list[Any]:
    texts = scene.amount_texts(spot) if spec.form == "number" else spot.texts
    values = (forms.read(spec.form, text, scene.page) for text in texts)
    return [value for value in values if value is not None]


def holding(scene: Scene, spec: FieldSpec, labels: list[Any]) -> list[Spot]:
    spots = spots_for(scene, spec)
    return [spot for spot in spots if agreement(values_in(spot, scene, spec), labels) > 0.6]


def _around(spots: list[Spot], attribute: str, weight: float = 1.0) -> Shares:
    """The stems around a value's spots. Where there are many, most are there by chance."""
    found: Shares = {}
    for spot in spots:
        is_firm = spot.is_labelled and attribute == "label"
        share = (
            weight if is_firm else weight / sqrt(len(spots)) * (0.5 if attribute == "label" else 1)
        )
        for stem in getattr(spot, attribute):
            found[stem] = max(share, found.get(stem, 0))
    return found


def _shares(rows: Iterable[Shares]) -> Shares:
    totals: Shares = defaultdict(float)
    count = 0
    for row in rows:
        count += 1
        for key, weight in row.items():
            totals[key] += weight
    commonest = sorted(totals, key=lambda key: (-totals[key], key))[:MAX_ENTRIES]
    return {key: round(totals[key] / count, 3) for key in commonest}
