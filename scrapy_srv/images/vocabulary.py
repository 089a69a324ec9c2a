"""Features that are learned from the training pages: how much each word speaks for a picture."""

import math
from collections.abc import Callable, Iterable
from itertools import repeat

from scrapy_srv.images.candidate import Candidate
from scrapy_srv.utils.structs import Weight

Weights = dict[str, Weight]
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
