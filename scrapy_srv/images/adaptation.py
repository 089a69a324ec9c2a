"""What a few labelled pages of one site add to a general filter: a weight for each of its cues."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from scrapy_srv.images.candidate import Candidate
from scrapy_srv.images.registry import ImageFeature, features_named
from scrapy_srv.images.table import measure
from scrapy_srv.images.vocabulary import Weights, weigh
from scrapy_srv.utils.trees import Floats

FILE, ORDER = "file ", "order: "
MAX_CLASSES = 8
MAX_PRIOR = 5.0
"""The general filter is never surer than this, in log odds, so that labels can overrule it."""


def _site_cues(c: Candidate) -> set[str]:
    """Facts that a site's template repeats from page to page, and other sites hardly share."""
    cues = {
        f"class {region.tag}.{name[:60]}"
        for region in c.branch
        for name in region.classes.split()[:MAX_CLASSES]
    }
    steps = [".".join((region.tag, *region.words[:3])) for region in (*c.branch, c.fork)]
    cues.update(f"path {' < '.join(steps[:length])}" for length in (2, 3, 5, len(steps)))
    cues.add(f"branch {' < '.join(steps[-2:])}")
    cues.add(f"folder {c.host}/{c.folder.partition('/')[0][:60]}")
    cues.add(f"folder {c.host}/{c.folder[:100]}")
    cues.add(f"{FILE}{c.host}/{c.path[-100:]}")
    cues.add(f"link {'away' if c.links_away else 'none'} in {' < '.join(steps[:2])}")
    if c.width:
        cues.add(f"width {c.width:.0f} on {c.host}")
    return cues


def _order_cues(candidates: Sequence[Candidate]) -> list[set[str]]:
    """Where each picture stands among its look-alikes, which no other cue tells apart."""
    sizes, seen = Counter(c.look for c in candidates), Counter[object]()
    cues = []
    for c in candidates:
        seen[c.look] += 1
        number, where = seen[c.look], ".".join((c.group.tag, *c.group.words[:3], *c.tags))
        places = [f"number {number}", *["later"] * (number > 1)]
        places += ["last"] * (1 < number == sizes[c.look])
        cues.append({f"{ORDER}{place} in {where}" for place in places})
    return cues


def cues_of(candidates: Sequence[Candidate], features: Sequence[ImageFeature]) -> list[set[str]]:
    """Each picture's cues. The values of a user's features join them, on a logarithmic scale."""
    values = measure(candidates, features)
    levels = np.copysign(np.log2(1 + 3 * np.abs(values)).round(), values).astype(int).tolist()
    return [
        _site_cues(c)
        | order
        | {f"{f.name} at level {n}" for f, n in zip(features, row, strict=True)}
        for c, row, order in zip(candidates, levels, _order_cues(candidates), strict=True)
    ]


@dataclass(frozen=True)
class Adaptation:
    """`feature_names` are of the user's own features, whose values are among the cues."""

    feature_names: list[str] = field(default_factory=list)
    relevance: Weights = field(default_factory=dict)
    lead: Weights = field(default_factory=dict)

    def __post_init__(self) -> None:
        features_named(self.feature_names)

    def cues(self, candidates: Sequence[Candidate]) -> list[set[str]]:
        return cues_of(candidates, features_named(self.feature_names))

    def apply(self, margins: tuple[Floats, Floats], cues: list[set[str]]) -> tuple[Floats, Floats]:
        relevance, lead = (
            general.clip(-MAX_PRIOR, MAX_PRIOR) + [weigh(weights, own) for own in cues]
            for general, weights in zip(margins, (self.relevance, self.lead), strict=True)
        )
        return relevance, lead
