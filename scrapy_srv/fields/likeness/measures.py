"""How like a field's profile some segments are, as numbers that mean the same for every field."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat
from math import log, sqrt
from statistics import fmean

import numpy as np

from scrapy_srv.fields.layouts.surroundings import COLONS
from scrapy_srv.fields.likeness.profile import Look, Profile, Shares, look_of, traits_of
from scrapy_srv.fields.likeness.segments import SAMPLED, Segment, Segments, Stems, stems
from scrapy_srv.page import Element
from scrapy_srv.page.flow import HEADINGS
from scrapy_srv.page.names import name_words
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.utils.trees import Floats
from scrapy_srv.values.matching import value_key

Measures = dict[str, Floats]
"""Each measure, for each segment."""

_Columns = Iterator[tuple[str, Floats]]
_MANY_LINES = re.compile(r"(?:.{0,2000}+\n){3}")  # Bounded, as many segments may share an element.


def plausible(segments: Iterable[Segment], profile: Profile) -> list[Segment]:
    """A quick test that spares many segments the measuring."""
    sizes = profile.sizes
    length, leeway = sizes["length"], 1 + 2 * sizes["spread"]
    kept = [segment for segment in segments if abs(segment.length - length) <= leeway]
    if sizes["count"] > 1:
        kept = [segment for segment in kept if len(segment.texts) > 1]
    if sizes["digits"] >= 0.3:
        kept = [segment for segment in kept if any(map(str.isdigit, "".join(segment.texts)))]
    return kept


class Measurer:
    """Measures some segments, which are in page order, against one field."""

    def __init__(
        self, spec: FieldSpec, profile: Profile, segmented: Segments, segments: Sequence[Segment]
    ) -> None:
        self.spec, self.profile, self.segmented, self.segments = spec, profile, segmented, segments
        self.name = stems(" ".join([*name_words(spec.name), *re.findall(r"\d+", spec.name)]))
        self._is_shown = _column([segment.node is not None for segment in segments])
        self._figures = min(1.0, 4 * profile.sizes["digits"])

    def measures(self, common: frozenset[str]) -> Measures:
        own = self._single() if self.spec.shape == "one" else self._list()
        return dict([*self._looks(common), *self._naming(), *self._setting(), *own])

    def _looks(self, common: frozenset[str]) -> _Columns:
        """The mean over a sample of each segment's texts. Each text is measured once."""
        samples = [segment.texts[:: len(segment.texts) // SAMPLED + 1] for segment in self.segments]
        numbers: dict[str, int] = {}
        rows = [numbers.setdefault(text, len(numbers)) for sample in samples for text in sample]
        counts = np.array(list(map(len, samples)))
        indexes, starts = np.array(rows), counts.cumsum() - counts
        looks = list(map(look_of, numbers))
        for name, column in (*self._words(looks, common), *self._shapes(looks)):
            yield name, np.add.reduceat(column[indexes], starts) / counts

    def _words(self, looks: list[Look], common: frozenset[str]) -> _Columns:
        taught = self.profile.words
        words = [word for look in looks for word in look.words or [""]]
        counts = np.array([len(look.words) or 1 for look in looks])
        starts = counts.cumsum() - counts
        known = _column(map(taught.get, words, repeat(0.0)))
        is_common = _column(map(common.__contains__, words))
        yield "words like the taught ones", np.add.reduceat(np.sqrt(known), starts) / counts
        yield "a telling word", np.sqrt(np.maximum.reduceat(known * (1 - is_common), starts))
        yield "a usual word", np.maximum.reduceat(known, starts)
        yield "everyday words", np.add.reduceat(is_common, starts) / counts

    def _shapes(self, looks: list[Look]) -> _Columns:
        profile, sizes = self.profile, self.profile.sizes
        _, pairs, shapes, lengths, digits, capitals = zip(*looks, strict=True)
        counts = np.array(list(map(len, pairs)))
        starts = counts.cumsum() - counts
        known = _column([profile.pairs.get(pair, 0.0) for own in pairs for pair in own])
        norm = sqrt(sum(share**2 for share in profile.pairs.values())) or 1.0
        likeness = np.add.reduceat(known, starts) / np.sqrt(counts) / norm
        gap = (_column(lengths) - sizes["length"]) / sizes["spread"]
        yield "token shapes", likeness
        yield "token shapes, with figures", likeness * self._figures
        yield "unseen token shapes", np.add.reduceat(known == 0, starts, dtype=float) / counts
        yield "overall shape", _column(map(profile.shapes.get, shapes, repeat(0.0)))
        yield "longer", gap.clip(0, 4) / 4
        yield "shorter", (-gap).clip(0, 4) / 4
        yield "other share of figures", abs(np.sqrt(digits) - sqrt(sizes["digits"]))
        yield "other share of capitals", abs(_column(capitals) - sizes["capitals"])

    def _naming(self) -> _Columns:
        profile, segments = self.profile, self.segments
        by_name, as_taught = self._fit([segment.label for segment in segments], profile.labels)
        brevity = 1 / np.sqrt([len(segment.label) or 1 for segment in segments])
        is_marked = _column([segment.is_labelled for segment in segments])
        yield "label has the field's name", by_name * brevity
        yield "label as taught", as_taught * brevity
        yield "a marked label that fits", is_marked * np.maximum(by_name, as_taught)
        yield "a marked label of something else", is_marked * (by_name == 0) * (as_taught < 0.2)
        by_name, as_taught = self._fit([segment.heading for segment in segments], profile.headings)
        yield "heading has the field's name", by_name
        yield "heading as taught", as_taught
        by_name, as_taught = self._fit([segment.names for segment in segments], profile.names)
        yield "class has the field's name", by_name
        yield "class as taught", as_taught
        yield "declared under a fitting name", (1 - self._is_shown) * np.maximum(by_name, as_taught)
        by_name, as_taught = self._fit([segment.outer_names for segment in segments], profile.names)
        yield "outer class has the field's name", by_name
        yield "outer class as taught", as_taught

    def _fit(self, found: list[Stems], taught: Shares) -> tuple[Floats, Floats]:
        """How much of the field's name each set of stems has, and its best taught share."""
        return _each(partial(_covers, self.name), found), _each(partial(_best, taught), found)

    def _setting(self) -> _Columns:
        segmented, segments = self.segmented, self.segments
        for trait, flags in traits_of(segments, segmented).items():
            holds, share = _column(flags), self.profile.traits.get(trait, 0.0)
            yield f"{trait}, as taught", holds * share
            yield f"{trait}, not as taught", holds * (1 - share)
        nodes = _column([segment.node or 0 for segment in segments])
        distance = (nodes - segmented.headline) * self._is_shown
        title_repeats = np.array([0, *segmented.title_repeats])
        yield "far after the headline", np.log1p(distance.clip(0)) / 5
        yield "far before the headline", np.log1p((-distance).clip(0)) / 5
        since_title = nodes - title_repeats[title_repeats.searchsorted(nodes, "right") - 1]
        yield "far after the title", np.log1p(since_title) / 5
        yield "declared for machines", 1 - self._is_shown
        yield "in the page's margins", _column([segment.is_aside for segment in segments])
        yield "part of a line", _column([segment.is_part for segment in segments])
        yield "many look-alikes", np.log([segment.twins for segment in segments]) / 3
        yield "a heading", _column([not HEADINGS.isdisjoint(segment.tags) for segment in segments])

    def _single(self) -> _Columns:
        segmented, profile, title = self.segmented, self.profile, self.segmented.title
        keys, texts = (
            [segment.key for segment in self.segments],
            [segment.texts[0] for segment in self.segments],
        )
        naming = self.name | {stem for stem, share in profile.labels.items() if share > 0.4}
        counts = _column(map(segmented.counts.get, keys, repeat(0)))
        lengths = _column(map(len, keys))
        host = segmented.page.url.partition("//")[2].partition("/")[0]

        def among(whole: str | set[str] | Shares) -> Floats:
            return _column(map(whole.__contains__, keys))

        yield "a taught value", among(profile.values)
        yield "a usual value", _column(map(profile.values.get, keys, repeat(0.0)))
        yield "itself a label", _column([_is_label(text, naming) for text in texts])
        yield "holds a label", _column([": " in t[:30] or t[:3].lower() == "by " for t in texts])
        yield "repeated", np.log(counts.clip(1)) / 2
        yield "also declared", among(segmented.declared) * (counts > 0)
        yield "in the page's summary", among(segmented.summary) * (lengths > 3)
        titled = profile.traits.get("in title", 0.0)
        yield "much of the title", titled * among(title) * lengths / (len(title) or 1)
        yield "all of the title", among({title})
        yield "the site's name", among(host) * (lengths > 3)
        yield "later among figures", self._figures * np.log1p(_column(self._earlier())) / 2

    def _earlier(self) -> Iterator[int]:
        """For each segment, how many earlier ones in the page's own content have its shape."""
        seen: Counter[str] = Counter()
        for segment in self.segments:
            shape = look_of(segment.texts[0]).shape
            yield seen[shape]
            seen[shape] += segment.node is not None and not segment.is_aside

    def _list(self) -> _Columns:
        segments, sizes, declared = self.segments, self.profile.sizes, self.segmented.declared
        counts = _column([len(segment.texts) for segment in segments])
        excess = np.log(counts) - sizes["count"]
        yield "more values", excess.clip(0)
        yield "fewer values", (-excess).clip(0)
        yield "all its look-alikes", _column([segment.coverage for segment in segments])
        yield "a single value", _column(counts == 1)
        yield (
            "list items",
            _column([not segment.tags.isdisjoint(("li", "tr")) for segment in segments]),
        )
        keys = [list(map(value_key, segment.texts)) for segment in segments]
        yield "repeats itself", 1 - _column([len(set(own)) for own in keys]) / counts
        yield "links", self._share(self._is_link, SAMPLED)
        shares = [fmean([key in declared for key in own[:3]]) for own in keys]
        yield "also declared", _column(shares) * self._is_shown
        excess = (
            _column([_spread(segment.texts[: 2 * SAMPLED]) for segment in segments])
            - sizes["spread"]
        )
        yield "more varied lengths", excess.clip(0)
        yield "less varied lengths", (-excess).clip(0)
        yield "leaves out some of each row", self._share(self._left_out, SAMPLED)
        yield "many lines each", self._share(self._has_many_lines, 3)
        labels = [sum(text.endswith(":") for text in segment.texts) for segment in segments]
        yield "has labels among its values", _column(labels) / counts

    def _share(self, test: Callable[[Element], bool], most: int) -> Floats:
        """The share of each segment's first elements that pass a test."""
        samples = (segment.elements[:most] for segment in self.segments)
        return _column([fmean([e is not None and test(e) for e in own]) for own in samples])

    def _is_link(self, element: Element) -> bool:
        spans = self.segmented.flow.spans
        link = next(element.iter("a"), None)
        return link is not None and spans.get(link) == spans.get(element)

    def _left_out(self, element: Element) -> bool:
        """Whether an element is part of a list item that has more words."""
        spans = self.segmented.flow.spans
        row = next(element.iterancestors("li"), None)
        if row is None or element not in spans:
            return False
        return (spans[row][1] - spans[row][0]) - (spans[element][1] - spans[element][0]) > 10

    def _has_many_lines(self, element: Element) -> bool:
        flow = self.segmented.flow
        return bool(_MANY_LINES.match(flow.text, *flow.spans.get(element, (0, 0))))


def _column(values: Iterable[float]) -> Floats:
    return np.fromiter(values, float)


def _each(measure: Callable[[Stems], float], keys: list[Stems]) -> Floats:
    known = {key: measure(key) for key in set(keys)}
    return _column(map(known.__getitem__, keys))


def _covers(wanted: Stems, found: Stems) -> float:
    return sqrt(len(found & wanted) / len(wanted)) if wanted else 0.0


def _best(taught: Shares, found: Stems) -> float:
    shared = taught.keys() & found
    return max(map(taught.__getitem__, shared)) if shared else 0.0


def _is_label(text: str, naming: Stems) -> bool:
    return text.endswith(COLONS) or (len(text) < 40 and bool(own := stems(text)) and own <= naming)


def _spread(texts: list[str]) -> float:
    """The standard deviation of the lengths. `statistics.pstdev` is exact, and ten times slower."""
    lengths = [log(len(text) + 2) for text in texts]
    mean = fmean(lengths)
    return sqrt(fmean([(length - mean) ** 2 for length in lengths]))
