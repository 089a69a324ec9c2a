"""What a field's values, and their surroundings, were like on the taught pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse, pairwise
from math import log, sqrt
from statistics import fmean, pstdev
from typing import Annotated, Any, NamedTuple, Self

from msgspec import Meta
from msgspec.structs import replace

from scrapy_srv.fields.likeness.segments import Segment, Segments
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.values.base import UNTAUGHT, Excerpt, Notation
from scrapy_srv.values.forms import FORMS
from scrapy_srv.values.matching import agreement, value_key, words_of
from scrapy_srv.values.shapes import value_shape

MAX_ENTRIES = 150

Shares = dict[str, Annotated[float, Meta(ge=0, lt=20)]]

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


def traits_of(segments: Sequence[Segment], segmented: Segments) -> dict[str, list[bool]]:
    """Yes-or-no facts about each segment that hold for a field on most sites, or on few."""
    title, headline = segmented.title, segmented.headline
    return {
        "in title": [len(segment.key) > 2 and segment.key in title for segment in segments],
        "opens title": [
            len(segment.key) > 2 and title.startswith(segment.key) for segment in segments
        ],
        "headline": [segment.node == headline for segment in segments],
        "h1": ["h1" in segment.tags for segment in segments],
        "link": ["a" in segment.tags for segment in segments],
        "labelled": [segment.is_labelled for segment in segments],
        "ordered": ["ol" in segment.tags for segment in segments],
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
    notation: Notation = UNTAUGHT

    def __post_init__(self) -> None:
        if not self.sizes.keys() >= {"length", "digits", "capitals", "count"}:
            raise ValueError("a profile lacks a size")
        if not self.sizes.get("spread"):
            raise ValueError("a profile's lengths have no spread")

    @classmethod
    def learn(cls, spec: FieldSpec, pages: Sequence[tuple[Segments, list[Any]]]) -> Self:
        found = [(segmented, holding(segmented, spec, labels)) for segmented, labels in pages]
        texts = [str(label).lstrip(":： ") for _, labels in pages for label in labels]
        if spec.form != "text":
            texts = [
                text for _, own in found for segment in own[:1] for text in segment.texts
            ] or texts
        struck = [own and all(map(segmented.is_former, own)) for segmented, own in found]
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
                {name: 1.0 for name, holds in traits_of(own, segmented).items() if any(holds)}
                for segmented, own in found
            ),
            sizes={
                "length": round(fmean(lengths), 3),
                "spread": round(sqrt(pstdev(lengths) ** 2 + 0.1), 3),
                "digits": round(fmean(look.digits for look in looks), 3),
                "capitals": round(fmean(look.capitals for look in looks), 3),
                "struck": float(any(struck)),
                "always struck": float(all(struck)),
                "count": round(fmean(log(len(labels)) for _, labels in pages), 3),
            },
            notation=_notation(spec, pages, found),
        )


def _notation(
    spec: FieldSpec,
    pages: Sequence[tuple[Segments, list[Any]]],
    found: Sequence[tuple[Segments, list[Segment]]],
) -> Notation:
    """How the pages showed a single value. Another layout may follow another convention."""
    shown = [
        (Excerpt(segmented.amount_texts(segment)[0], segmented.page), labels[0])
        for (segmented, labels), (_, own) in zip(pages, found, strict=True)
        for segment in sorted(own, key=lambda segment: segment.node is None)[:1]
    ]
    if spec.shape != "one" or not shown:
        return UNTAUGHT
    excerpts, labels = zip(*shown, strict=True)
    return replace(FORMS[spec.form].notations(excerpts, labels)[0], literal=False)


def segments_for(segmented: Segments, spec: FieldSpec) -> list[Segment]:
    return segmented.singles if spec.shape == "one" else segmented.singles + segmented.lists


def values_in(
    segment: Segment, segmented: Segments, spec: FieldSpec, notation: Notation = UNTAUGHT
) -> list[Any]:
    texts = segmented.amount_texts(segment) if spec.form == "number" else segment.texts
    excerpts = (Excerpt(text, segmented.page, segment.node is None) for text in texts)
    values = (FORMS[spec.form].read(excerpt, notation) for excerpt in excerpts)
    return [value for value in values if value is not None]


def holding(segmented: Segments, spec: FieldSpec, labels: list[Any]) -> list[Segment]:
    segments = segments_for(segmented, spec)
    return [
        segment
        for segment in segments
        if agreement(values_in(segment, segmented, spec), labels) > 0.6
    ]


def _around(segments: list[Segment], attribute: str, weight: float = 1.0) -> Shares:
    """The stems around a value's segments. Where there are many, most are there by chance."""
    found: Shares = {}
    for segment in segments:
        is_firm = segment.is_labelled and attribute == "label"
        share = (
            weight
            if is_firm
            else weight / sqrt(len(segments)) * (0.5 if attribute == "label" else 1)
        )
        for stem in getattr(segment, attribute):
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
