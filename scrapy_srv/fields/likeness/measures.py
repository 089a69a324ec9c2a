"""How like a field's profile a spot is, as numbers that mean the same for every field."""

import re
from collections.abc import Iterator
from math import log, log1p, sqrt
from statistics import fmean, pstdev

from scrapy_srv.fields.layouts.surroundings import HEADINGS
from scrapy_srv.fields.likeness.profile import Look, Profile, Shares, look_of, traits_of
from scrapy_srv.fields.likeness.spots import Scene, Spot, Stems, stems
from scrapy_srv.fields.matching import value_key
from scrapy_srv.fields.spec import FieldSpec
from scrapy_srv.page import Element
from scrapy_srv.page.names import name_words

Measures = dict[str, float]

_SAMPLED = 8


def is_plausible(spot: Spot, profile: Profile) -> bool:
    """A quick test that spares most spots the measuring."""
    if len(spot.texts) == 1 and profile.sizes["count"] > 1:
        return False
    lengths = [len(text) for text in spot.texts[:_SAMPLED]]
    gap = abs(log(fmean(lengths) + 2) - profile.sizes["length"])
    if gap > 1 + 2 * profile.sizes["spread"]:
        return False
    return profile.sizes["digits"] < 0.3 or any(map(str.isdigit, "".join(spot.texts)))


class Measurer:
    """Measures the spots of one page against one field."""

    def __init__(
        self, spec: FieldSpec, profile: Profile, scene: Scene, common: frozenset[str]
    ) -> None:
        self.spec, self.profile, self.scene, self.common = spec, profile, scene, common
        self.name = stems(" ".join([*name_words(spec.name), *re.findall(r"\d+", spec.name)]))
        self._pair_norm = sqrt(sum(share**2 for share in profile.pairs.values())) or 1.0
        self._shapes_seen: dict[str, int] = {}

    def measure(self, spot: Spot) -> Measures:
        """Call this on spots in document order, so that the first of a kind can be told."""
        step = len(spot.texts) // _SAMPLED + 1
        rows = [self._look(look_of(text)) for text in spot.texts[::step]]
        measures = rows[0] if len(rows) == 1 else {n: fmean(r[n] for r in rows) for n in rows[0]}
        measures.update(self._naming(spot))
        measures.update(self._setting(spot))
        measures.update(self._single(spot) if self.spec.shape == "one" else self._list(spot))
        return measures

    def _look(self, look: Look) -> Measures:
        profile, sizes = self.profile, self.profile.sizes
        known = [profile.words.get(word, 0.0) for word in look.words] or [0.0]
        rare = [profile.words.get(w, 0.0) for w in look.words if w not in self.common] or [0.0]
        pairs = [profile.pairs.get(pair, 0.0) for pair in look.pairs]
        likeness = sum(pairs) / sqrt(len(pairs)) / self._pair_norm
        gap = (look.length - sizes["length"]) / sizes["spread"]
        return {
            "words like the taught ones": sum(map(sqrt, known)) / len(known),
            "a telling word": sqrt(max(rare)),
            "a usual word": max(known),
            "token shapes": likeness,
            "token shapes, with figures": likeness * min(1.0, 4 * sizes["digits"]),
            "unseen token shapes": pairs.count(0.0) / len(pairs),
            "overall shape": profile.shapes.get(look.shape, 0.0),
            "longer": min(max(gap, 0), 4) / 4,
            "shorter": min(max(-gap, 0), 4) / 4,
            "other share of figures": abs(sqrt(look.digits) - sqrt(sizes["digits"])),
            "other share of capitals": abs(look.capitals - sizes["capitals"]),
            "everyday words": fmean(w in self.common for w in look.words) if look.words else 0.0,
        }

    def _naming(self, spot: Spot) -> Iterator[tuple[str, float]]:
        profile, name = self.profile, self.name
        by_name, as_taught = _covers(spot.label, name), _best(spot.label, profile.labels)
        brevity = 1 / sqrt(len(spot.label) or 1)
        yield "label has the field's name", by_name * brevity
        yield "label as taught", as_taught * brevity
        yield "a marked label that fits", spot.is_labelled * max(by_name, as_taught)
        yield (
            "a marked label of something else",
            spot.is_labelled and not by_name and as_taught < 0.2,
        )
        yield "heading has the field's name", _covers(spot.heading, name)
        yield "heading as taught", _best(spot.heading, profile.headings)
        yield "class has the field's name", _covers(spot.names, name)
        yield "outer class has the field's name", _covers(spot.outer_names, name)
        yield "class as taught", _best(spot.names, profile.names)
        yield "outer class as taught", _best(spot.outer_names, profile.names)

    def _setting(self, spot: Spot) -> Iterator[tuple[str, float]]:
        for trait, holds in traits_of(spot, self.scene).items():
            share = self.profile.traits.get(trait, 0.0)
            yield f"{trait}, as taught", holds * share
            yield f"{trait}, not as taught", holds * (1 - share)
        distance = 0 if spot.node is None else spot.node - self.scene.headline
        yield "far after the headline", log1p(max(distance, 0)) / 5
        yield "far before the headline", log1p(max(-distance, 0)) / 5
        yield "far after the title", log1p(self.scene.since_title(spot.node or 0)) / 5
        yield "declared for machines", spot.node is None
        fits = max(_covers(spot.names, self.name), _best(spot.names, self.profile.names))
        yield "declared under a fitting name", (spot.node is None) * fits
        yield "in the page's margins", spot.is_aside
        yield "part of a line", spot.is_part
        yield "many look-alikes", log(spot.twins) / 3
        yield "a heading", not HEADINGS.isdisjoint(spot.tags)

    def _single(self, spot: Spot) -> Iterator[tuple[str, float]]:
        scene, profile, key, text = self.scene, self.profile, spot.key, spot.texts[0]
        own = stems(text) if len(text) < 40 else frozenset()
        titled = profile.traits.get("in title", 0.0)
        is_label = own and all(
            stem in self.name or profile.labels.get(stem, 0) > 0.4 for stem in own
        )
        shape = look_of(text).shape
        earlier = self._shapes_seen.get(shape, 0)
        self._shapes_seen[shape] = earlier + (spot.node is not None and not spot.is_aside)
        yield "a taught value", key in profile.values
        yield "a usual value", profile.values.get(key, 0.0)
        yield "itself a label", text.endswith((":", "：")) or bool(is_label)
        yield "holds a label", ": " in text[:30] or text[:3].lower() == "by "
        yield "repeated", log(scene.counts[key] or 1) / 2
        yield "also declared", key in scene.declared and scene.counts[key] > 0
        yield "in the page's summary", len(key) > 3 and key in scene.summary
        yield (
            "much of the title",
            titled * len(key) / len(scene.title) if key and key in scene.title else 0,
        )
        yield "all of the title", key == scene.title
        yield (
            "the site's name",
            len(key) > 3 and key in scene.page.url.partition("//")[2].partition("/")[0],
        )
        yield "later among figures", min(1.0, 4 * profile.sizes["digits"]) * log1p(earlier) / 2

    def _list(self, spot: Spot) -> Iterator[tuple[str, float]]:
        count, taught = log(len(spot.texts)), self.profile.sizes["count"]
        yield "more values", max(count - taught, 0)
        yield "fewer values", max(taught - count, 0)
        yield "all its look-alikes", spot.coverage
        yield "a single value", len(spot.texts) == 1
        yield "list items", not spot.tags.isdisjoint(("li", "tr"))
        yield "repeats itself", 1 - len(set(map(value_key, spot.texts))) / len(spot.texts)
        yield "links", fmean(map(self._is_link, spot.elements[:_SAMPLED]))
        yield (
            "also declared",
            fmean(value_key(t) in self.scene.declared for t in spot.texts[:3])
            * (spot.node is not None),
        )
        spread = pstdev(log(len(text) + 2) for text in spot.texts[: 2 * _SAMPLED])
        yield "more varied lengths", max(spread - self.profile.sizes["spread"], 0)
        yield "less varied lengths", max(self.profile.sizes["spread"] - spread, 0)
        yield "leaves out some of each row", fmean(map(self._left_out, spot.elements[:_SAMPLED]))
        yield "many lines each", fmean(self._lines(element) > 3 for element in spot.elements[:3])
        yield "has labels among its values", fmean(text.endswith(":") for text in spot.texts)

    def _is_link(self, element: Element | None) -> bool:
        spans = self.scene.flow.spans
        link = None if element is None else next(element.iter("a"), None)
        return link is not None and spans.get(link) == spans.get(element)  # type: ignore[arg-type]

    def _left_out(self, element: Element | None) -> bool:
        """Whether an element is part of a list item that has more words."""
        spans = self.scene.flow.spans
        row = None if element is None else next(element.iterancestors("li"), None)
        if row is None or element not in spans:
            return False
        return (spans[row][1] - spans[row][0]) - (spans[element][1] - spans[element][0]) > 10

    def _lines(self, element: Element | None) -> int:
        flow = self.scene.flow
        return 1 if element is None else flow.text.count("\n", *flow.spans.get(element, (0, 0))) + 1


def _covers(found: Stems, wanted: Stems) -> float:
    return sqrt(len(found & wanted) / len(wanted)) if wanted else 0.0


def _best(found: Stems, taught: Shares) -> float:
    return max((taught.get(stem, 0.0) for stem in found), default=0.0)
