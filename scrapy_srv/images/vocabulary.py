"""Features that are learned from the training pages: how much each word speaks for a picture."""

import math
from collections.abc import Callable, Iterable
from itertools import repeat

from scrapy_srv.images.candidate import Candidate

Weights = dict[str, float]
"""The weight of each word."""


def class_and_id_words(c: Candidate) -> set[str]:
    return {word for region in c.branch for word in region.words}


def ancestor_tags(c: Candidate) -> set[str]:
    return {*c.tags, f"below {c.fork.tag}", " ".join(c.tags[:3])}


def url_words(c: Candidate) -> set[str]:
    return set(c.url_words)


VOCABULARIES: dict[str, Callable[[Candidate], set[str]]] = {
    read.__name__: read for read in (class_and_id_words, ancestor_tags, url_words)
}


def weigh(weights: Weights, words: Iterable[str]) -> float:
    """Summed exactly, so that the order of a set cannot change a result."""
    return math.fsum(map(weights.get, words, repeat(0.0)))


def read_weights(data: dict[str, float]) -> Weights:
    weights = {word: float(weight) for word, weight in data.items()}
    if not math.isfinite(sum(weights.values())):
        raise ValueError("a weight is not finite")
    return weights
