"""A page's text as lines, and the regions that group them, in arrays for whole-page learners."""

from collections.abc import Collection
from functools import cached_property, lru_cache
from itertools import chain, compress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scrapy_srv.page.flow import Flow
from scrapy_srv.page.names import MAX_NAME_LENGTH, name_words
from scrapy_srv.page.visibility import Element

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]

PROSE_LENGTH = 80

_WIDE = 0x2E80
"""From here on, a character says as much as a few letters do."""


class Regions:
    """Nested runs of lines: region `r` has the lines `firsts[r]:lasts[r]`.

    Children come before their `parents`. The last region is the page, and is its own parent.
    `homes` has the smallest region around each line.
    """

    def __init__(self, firsts: Ints, lasts: Ints) -> None:
        self.firsts, self.lasts, self.root = firsts, lasts, len(firsts) - 1
        parents, homes = [self.root] * len(firsts), [self.root] * int(lasts[-1])
        starts, ends, unclaimed = firsts.tolist(), lasts.tolist(), list[int]()
        for region, (start, end) in enumerate(zip(starts, ends, strict=True)):
            while unclaimed and starts[unclaimed[-1]] >= start:
                parents[child := unclaimed.pop()] = region
                homes[ends[child] : end] = [region] * (end - ends[child])
                end = starts[child]
            homes[start:end] = [region] * (end - start)
            unclaimed.append(region)
        self.parents, self.homes = np.array(parents, np.intp), np.array(homes, np.intp)

    def totals(self, by_line: NDArray[Any]) -> Floats:
        """The sum over each region's lines."""
        sums: Floats = np.concatenate([[0.0], np.cumsum(by_line)])
        return sums[self.lasts] - sums[self.firsts]

    def within(self, by_region: NDArray[Any]) -> Floats:
        """The sum over each region and those inside it."""
        sums: Floats = np.concatenate([[0.0], np.cumsum(by_region)])
        return np.asarray(sums[1:] - sums[self.lasts.searchsorted(self.firsts, "right")])

    def inherited(self, by_region: NDArray[Any], combine: np.ufunc = np.add) -> Floats:
        """Each region's value combined with its ancestors'. The page's own counts as zero."""
        values = by_region.astype(float)
        values[self.root] = 0
        for jump in self._jumps:
            values = combine(values, values[jump])
        return values

    @cached_property
    def _jumps(self) -> list[Ints]:
        """The ancestors 1, 2, 4 and so on levels up."""
        jumps = [self.parents]
        while ((further := jumps[-1][jumps[-1]]) != self.root).any():
            jumps.append(further)
        return jumps

    def around(self, line: int) -> NDArray[np.bool_]:
        return (self.firsts <= line) & (line < self.lasts)


class Blocks:
    """Line `n` is `flow.text[starts[n]:ends[n]]`.

    `elements` are those that hold whole lines, children first. Those with the same lines are one
    region, whose number is in `owners`, so that wrappers change nothing.
    """

    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.lines = flow.text.split("\n")
        self.lengths = np.fromiter(map(len, self.lines), np.intp, len(self.lines))
        self.ends = np.cumsum(self.lengths + 1) - 1
        self.starts = self.ends - self.lengths
        spans = np.fromiter(chain.from_iterable(flow.spans.values()), np.intp).reshape(-1, 2)
        tags = [element.tag for element in flow.spans]
        self._spans, self._tags = spans, tags
        firsts = self.starts.searchsorted(spans[:, 0], "right") - 1
        lasts = self.starts.searchsorted(spans[:, 1])
        whole = (self.starts[firsts] == spans[:, 0]) & (self.ends[lasts - 1] == spans[:, 1])
        kept = whole.tolist()
        self.elements: list[Element] = list(compress(flow.spans, kept))
        self.tags: list[str] = list(compress(tags, kept))
        firsts, lasts = np.append(firsts[whole], 0), np.append(lasts[whole], len(self.lines))
        is_new = np.append(True, (np.diff(firsts) != 0) | (np.diff(lasts) != 0))
        self.owners = np.cumsum(is_new)[:-1] - 1
        self.regions = Regions(firsts[is_new], lasts[is_new])

    def share_in(self, tags: Collection[str]) -> Floats:
        """The share of each line that lies in elements with these tags."""
        spans = self._spans[np.fromiter(map(tags.__contains__, self._tags), bool, len(self._tags))]
        size = len(self.flow.text) + 1
        steps = np.bincount(spans[:, 0], minlength=size) - np.bincount(spans[:, 1], minlength=size)
        return np.minimum(self.count(np.cumsum(steps) > 0) / np.maximum(self.lengths, 1), 1.0)

    def count(self, by_character: NDArray[np.bool_]) -> Floats:
        return np.add.reduceat(by_character, self.starts, dtype=np.int32).astype(float)

    @cached_property
    def outermost(self) -> dict[int, Element]:
        """Each region's largest element. The page has none if it has several roots."""
        return dict(zip(self.owners.tolist(), self.elements, strict=True))

    @cached_property
    def linked(self) -> Floats:
        return self.share_in({"a"})

    @cached_property
    def sizes(self) -> Floats:
        """How much each line says, in letters."""
        return np.asarray(self.lengths + 2 * self.count(self.characters >= _WIDE))

    @cached_property
    def prose(self) -> Floats:
        """The size of each line of running text without its links, and zero for the others."""
        unlinked = self.sizes * (1 - self.linked)
        return np.where(unlinked >= PROSE_LENGTH, unlinked, 0)

    @cached_property
    def characters(self) -> NDArray[np.uint32]:
        """The text's code points, with a newline after the last line too."""
        return np.frombuffer(f"{self.flow.text}\n".encode("utf-32-le", "replace"), np.uint32)

    @cached_property
    def styles(self) -> tuple[list[tuple[str, ...]], Ints]:
        """The distinct ways that elements are marked up, as words, and each element's number."""
        numbers: dict[tuple[str, str | None, str | None, str | None], int] = {}
        own = [
            numbers.setdefault((tag, it.get("class"), it.get("id"), it.get("role")), len(numbers))
            for tag, it in zip(self.tags, self.elements, strict=True)
        ]
        return [markup_words(*style) for style in numbers], np.array(own, np.intp)


@lru_cache(maxsize=8192)
def markup_words(tag: str, *names: str | None) -> tuple[str, ...]:
    """An element's tag, and the words of such attributes as its class."""
    words = [f"<{tag}>"]
    for attribute in filter(None, names):
        for name in attribute[:MAX_NAME_LENGTH].split():
            words += name_words(name)
    return tuple(dict.fromkeys(words))
