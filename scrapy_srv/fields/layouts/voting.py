"""Weighing the values that a field's hypotheses give on one page."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib import resources
from math import exp, log
from typing import NamedTuple, Self, TypeAlias

from msgspec import Struct

from scrapy_srv.fields.layouts.cues import Cue
from scrapy_srv.fields.layouts.locator import Hit, Locator
from scrapy_srv.utils.structs import Count
from scrapy_srv.values.forms import Scalar
from scrapy_srv.values.matching import value_key
from scrapy_srv.values.shapes import token_shapes

Features: TypeAlias = dict[str, float]

_KEY_LENGTH = 60
_IN_TITLE = Cue("in_title", "true")


class Weights(NamedTuple):
    """Log odds, the same for every field and site: of a hypothesis's traits, and of its vote's."""

    traits: Features
    votes: Features


@cache
def shipped_weights() -> Weights:
    return Weights(**json.loads((resources.files(__package__) / "weights.json").read_bytes()))


def score(features: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in features.items() if value)


class Taught(Struct, frozen=True):
    """What a field's taught values were like."""

    keys: tuple[str, ...]
    shapes: tuple[str, ...]
    shortest: Count
    longest: Count

    @classmethod
    def of(cls, labels: Sequence[Scalar]) -> Self:
        lengths = [len(str(label)) for label in labels]
        keys = {value_key(label)[:_KEY_LENGTH] for label in labels}
        shapes = {token_shapes(str(label)) for label in labels}
        return cls(tuple(sorted(keys)), tuple(sorted(shapes)), min(lengths), max(lengths))

    def compared(self, value: Scalar, key: str) -> Features:
        features: Features = {"a taught value": float(key[:_KEY_LENGTH] in self.keys)}
        if isinstance(value, str):
            shape = token_shapes(value)
            has_digits = ["9" in own for own in self.shapes]
            is_new = shape not in self.shapes
            features |= {
                "longer": max(0.0, log((len(value) + 3) / (self.longest + 3))),
                "shorter": max(0.0, log((self.shortest + 3) / (len(value) + 3))),
                "figures of a new shape": is_new and all(has_digits),
                "breaks the one taught shape": is_new and len(self.shapes) == 1 < len(self.keys),
                "gains or loses its digits": ("9" in shape) not in has_digits,
            }
        return features


class Vote(NamedTuple):
    locator: Locator
    hit: Hit
    key: str


def describe_votes(
    votes: Sequence[Vote], asked: Sequence[Locator], taught: Taught | None
) -> list[Features]:
    """The features of each vote. All are 0 where a page is just as the taught ones were."""
    values = {vote.key: vote.hit.value for vote in votes}
    wholes = [vote.key for vote in votes if vote.locator.cut.is_whole]
    common = {
        "hypotheses part": len(values) > 1,
        "hypotheses that are silent": 1 - len(votes) / len(asked),
        "the likeliest is silent": votes[0].locator is not asked[0],
    }
    by_value = {
        key: common | (taught.compared(value, key) if taught else {})
        for key, value in values.items()
    }
    if len(values) > 1:
        counts = Counter(vote.key for vote in votes)
        for key, value in values.items():
            others = [other for other in values if other != key] if isinstance(value, str) else []
            by_value[key]["holds another value"] = any(other in key for other in others)
            by_value[key]["inside another value"] = any(key in other for other in others)
            by_value[key]["share of the votes"] = counts[key] / len(votes)
            by_value[key]["alone against several"] = counts[key] == 1 < max(counts.values())
            by_value[key]["from several sources"] = _sources(v for v in votes if v.key == key) > 1
    return [by_value[vote.key] | _of_hit(vote, wholes) for vote in votes]


def _sources(votes: Iterable[Vote]) -> int:
    return len({(vote.locator.source, vote.locator.is_generic) for vote in votes})


def _of_hit(vote: Vote, wholes: list[str]) -> Features:
    locator, hit, key = vote
    if hit.repeated:
        return {"cues lost": 1 - hit.share, "repeats another": 1.0}
    is_cut = not locator.cut.is_whole and isinstance(hit.value, str)
    return {
        "cues lost": 1 - hit.share,
        "many cues lost": max(0.0, 0.75 - hit.share),
        "no longer in the title": "in_title" in locator.weights
        and not locator.has(hit.place, _IN_TITLE),
        "another place fits as well": hit.contested,
        "a piece of a whole value": is_cut and any(key in own and key != own for own in wholes),
        "could be cut elsewhere": is_cut and locator.cut.is_in_doubt(hit.place),
    }


def chances(votes: Sequence[Vote], scores: Sequence[float]) -> dict[str, float]:
    """The chance of each value, against the others and against none. Its votes pool their odds."""
    odds: dict[str, float] = {}
    for vote, own in zip(votes, scores, strict=True):
        reliability = min(vote.locator.reliability, 0.9999)
        odds[vote.key] = odds.get(vote.key, 0.0) + exp(min(own, 30)) * reliability / (
            1 - reliability
        )
    total = 1 + sum(odds.values())
    return {key: own / total for key, own in odds.items()}
