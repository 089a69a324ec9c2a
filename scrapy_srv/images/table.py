"""A page's pictures as numbers and words: all that training and scoring need of it."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scrapy_srv.images.candidate import Candidate
from scrapy_srv.images.marks import is_advert_network
from scrapy_srv.images.registry import ImageFeature
from scrapy_srv.images.vocabulary import VOCABULARIES
from scrapy_srv.page.picture_urls import file_type, is_placeholder
from scrapy_srv.utils.trees import Floats

Flags = NDArray[np.bool_]


@dataclass
class Table:
    """One row a picture. Pictures with equal `looks` are judged together."""

    features: Sequence[ImageFeature]
    values: Floats
    words: dict[str, list[set[str]]]
    looks: NDArray[np.intp]
    ruled_out: Flags

    @classmethod
    def of(cls, candidates: Sequence[Candidate], features: Sequence[ImageFeature]) -> "Table":
        return cls(
            features,
            measure(candidates, features),
            {name: list(map(read, candidates)) for name, read in VOCABULARIES.items()},
            _numbered(c.look for c in candidates),
            np.array([bool(rule_against(c)) for c in candidates], dtype=bool),
        )

    def columns(self, features: Sequence[ImageFeature]) -> Floats:
        """Training measures every feature, and a scorer may use only some."""
        if features is self.features:
            return self.values
        indexes = {feature.name: index for index, feature in enumerate(self.features)}
        return self.values[:, [indexes[feature.name] for feature in features]]


def measure(candidates: Sequence[Candidate], features: Sequence[ImageFeature]) -> Floats:
    """A value that is `None`, or not finite, counts as 0."""
    flat: list[float] = []
    for feature in features:
        flat += map(feature.measure, candidates)
    values = np.array(flat, dtype=float)
    values[~np.isfinite(values)] = 0
    return values.reshape(len(features), len(candidates)).T


def rule_against(c: Candidate) -> str:
    """Why this is not a relevant picture wherever it stands; "" if the classifier must decide."""
    if is_advert_network(c.host) and not is_advert_network(c.context.host):
        return "it comes from an advertising or tracking network"
    if len(c.picture.variants) > 1:
        return ""
    if c.is_icon_sized:
        return "it is no larger than an icon"
    if is_placeholder(c.url):
        return "it is a lazy loader's placeholder"
    if "?" in c.url and _is_hidden(c) and file_type(c.url) in ("", "gif"):
        return "it is a hidden request, not a picture"
    return ""


def _is_hidden(c: Candidate) -> bool:
    return "display:none" in c.element.get("style", "").replace(" ", "")


def _numbered(keys: Iterable[Hashable]) -> NDArray[np.intp]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)
