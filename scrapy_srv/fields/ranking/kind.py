"""Whether a page is of the kind that the ranker was taught on."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from math import fsum, log1p
from statistics import fmean, pstdev
from typing import Annotated, NamedTuple, Self

from msgspec import Meta

from scrapy_srv.fields.ranking.features import PageFeatures
from scrapy_srv.fields.ranking.linear import Scorer
from scrapy_srv.utils.structs import Size, Weight

INDICATOR_WEIGHT = 0.3
INDICATOR_SHARE = 0.3
"""A indicator has this weight in some field's prefilter, and is on this share of the sites."""
TOLERANCE = 2.5
SEVERITY = 1.5
"""The log odds that an answer loses for each unit of strangeness past the tolerance."""
SIGN_SEVERITY = 5.0
"""Likewise, for each unit of the log odds that a page is of another kind that was taught."""
ALWAYS = "page"
"""The sign that every page has."""
_LEAST_SPREADS = 0.2, 0.6
_Spread = Annotated[float, Meta(ge=min(_LEAST_SPREADS))]


class Traits(NamedTuple):
    """The stems of a page's class names, and the keys of its meta tags and JSON-LD."""

    names: frozenset[str]
    keys: frozenset[str]

    @classmethod
    def of(cls, view: PageFeatures) -> Self:
        page = view.passages.page
        keys = {value.path[0].partition(".")[2].lower() for value in page.json_values}
        return cls(
            frozenset(view.prefilter_blocks["names"].names), frozenset(keys | page.meta.keys())
        )

    def signs(self) -> list[str]:
        return [ALWAYS, *(f"name {n}" for n in self.names), *(f"key {key}" for key in self.keys)]


@dataclass(frozen=True)
class Kind:
    """A page is strange if it lacks the taught pages' indicators, and has keys that they lack.

    Either alone is common on a new site of the right kind. `centres` and `spreads` say how much
    of each is usual there. Only a model of format 1 has `signs`, whose weights tell the
    taught pages from those of another kind.
    """

    indicators: dict[str, Size]
    keys: list[str]
    centres: Annotated[tuple[Weight, ...], Meta(min_length=2, max_length=2)]
    spreads: Annotated[tuple[_Spread, ...], Meta(min_length=2, max_length=2)]
    signs: dict[str, Weight] = field(default_factory=dict)

    def doubt(self, view: PageFeatures) -> float:
        """The log odds to take from every answer on a page."""
        traits = Traits.of(view)
        measures = (
            _lack(traits.names, self.indicators),
            log1p(len(traits.keys.difference(self.keys))),
        )
        lack, novelty = (
            max(0.0, (measure - centre) / spread)
            for measure, centre, spread in zip(measures, self.centres, self.spreads, strict=True)
        )
        shown = fsum(self.signs.get(sign, 0) for sign in traits.signs()) if self.signs else 0.0
        return max(0.0, SEVERITY * (lack * (novelty + 0.5) - TOLERANCE), SIGN_SEVERITY * shown)

    @classmethod
    def learn(cls, pages: Sequence[tuple[str, Traits]], prefilters: Sequence[Scorer]) -> Self:
        """Each page comes with its group, which is its site if there are several."""
        names = Counter(name for _, name in {(g, name) for g, own in pages for name in own.names})
        keys = Counter(key for _, key in {(group, key) for group, own in pages for key in own.keys})
        least = INDICATOR_SHARE * len({group for group, _ in pages})
        indicators: dict[str, float] = {}
        for table in (prefilter.tables["names"] for prefilter in prefilters):
            for name, weight in zip(table.names, table.weights[:, :3].sum(1).tolist(), strict=True):
                if names[name] > least and weight > indicators.get(name, INDICATOR_WEIGHT):
                    indicators[name] = round(weight, 2)
        # A key is known if two groups have it, so a page's own group must be a third.
        measures = (
            [_lack(own.names, indicators) for _, own in pages],
            [log1p(sum(keys[key] < 3 for key in own.keys)) for _, own in pages],
        )
        spreads = map(max, map(pstdev, measures), _LEAST_SPREADS)
        return cls(
            indicators,
            sorted(key for key, groups in keys.items() if groups > 1),
            tuple(round(fmean(measure), 3) for measure in measures),
            tuple(round(spread, 3) for spread in spreads),
        )


def _lack(names: Collection[str], indicators: dict[str, float]) -> float:
    missing = sum(weight for name, weight in indicators.items() if name not in names)
    return missing / (sum(indicators.values()) or 1)
