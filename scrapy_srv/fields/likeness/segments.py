"""Everything on a page that could be a value, or a list of values, with what surrounds it."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from math import log
from typing import NamedTuple

from scrapy_srv.fields.layouts.cues import json_branch
from scrapy_srv.fields.layouts.places import Trail, View
from scrapy_srv.page import Element
from scrapy_srv.page.data import TABLE
from scrapy_srv.page.flow import HEADINGS
from scrapy_srv.page.names import element_words, name_words
from scrapy_srv.values.base import Excerpt
from scrapy_srv.values.matching import value_key, words_of
from scrapy_srv.values.sales import is_superseded
from scrapy_srv.values.shapes import value_shape
from scrapy_srv.values.split_numbers import spelled_in

MAX_NODES = 4000
MAX_LENGTH = 300
MAX_ITEMS = 200
MAX_TITLE = 2000
SAMPLED = 8
"""How many of a list's values stand for all."""

_LABELLED = re.compile(r"([^:：\d]{2,30}(?:\d\d)?)[:：]\s+(?=\S)|(by) ", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_ASIDE = frozenset({"nav", "footer", "aside", "select", "button", "title"})
_ASIDE_WORDS = frozenset({"nav", "menu", "footer", "related", "sidebar", "comment", "comments"})

Stems = frozenset[str]


@lru_cache(maxsize=16384)
def stems(text: str) -> Stems:
    """The starts of a short text's words, so that `published` meets `publisher`."""
    words = (word.removesuffix("s") if len(word) > 3 else word for word in words_of(text))
    return frozenset(word[:6] for word in words if len(word) > 1)


@dataclass(eq=False, slots=True)
class Segment:
    """A text, or a list's texts. `node` is where it starts; None in JSON-LD and meta tags."""

    texts: list[str]
    elements: list[Element | None]
    node: int | None
    label: Stems = frozenset()
    is_labelled: bool = False
    heading: Stems = frozenset()
    names: Stems = frozenset()
    outer_names: Stems = frozenset()
    tags: frozenset[str] = frozenset()
    is_aside: bool = False
    is_part: bool = False
    twins: int = 1
    coverage: float = 1.0

    key: str = field(init=False)
    length: float = field(init=False)

    def __post_init__(self) -> None:
        sample = self.texts[:SAMPLED]
        self.key = "\n".join(map(value_key, sample[:3]))
        self.length = log(sum(map(len, sample)) / len(sample) + 2)


class _Step(NamedTuple):
    """What an element gives to the segments in and below it."""

    names: Stems = frozenset()
    tags: frozenset[str] = frozenset()
    parent: Element | None = None


class Segments:
    """A page's segments, and the facts about the page that they are judged against."""

    def __init__(self, view: View, *, scripts: bool = False) -> None:
        self._scripts = scripts
        self.view, self.page, self.flow = view, view.page, view.page.flow
        self.size = min(len(self.flow.starts), MAX_NODES)
        self.title = value_key(self.page.title[:MAX_TITLE])
        self._asides: dict[Trail, bool] = {}
        self._steps: dict[Element | None, _Step] = {None: _Step()}

    @cached_property
    def words(self) -> set[str]:
        return set(words_of(self.flow.text[:200_000]))

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(segment.key for segment in self.singles if segment.node is not None)

    @cached_property
    def declared(self) -> set[str]:
        """The values that the page also gives to machines."""
        return {segment.key for segment in self.singles if segment.node is None}

    @cached_property
    def summary(self) -> str:
        meta = self.page.meta
        return value_key(meta.get("description", "")[:1000] + meta.get("keywords", "")[:1000])

    @cached_property
    def headline(self) -> int:
        """The node where the page's own content most likely starts."""

        def merit(segment: Segment) -> float:
            overlap = (
                len(segment.key) / len(self.title)
                if segment.key and segment.key in self.title
                else 0
            )
            rank = 0.5 if "h1" in segment.tags else 0.2 * (not HEADINGS.isdisjoint(segment.tags))
            return overlap + rank * (1 + (overlap > 0)) - 0.5 * segment.is_aside

        shown = (
            segment for segment in self.singles if segment.node and "title" not in segment.tags
        )
        best = max(shown, key=merit, default=None)
        return best.node or 0 if best else 0

    def amount_texts(self, segment: Segment) -> list[str]:
        """A segment's texts, with their parted numbers in plain spelling."""
        start = self.flow.starts[segment.node] if segment.node else 0
        return [
            text if element is None else spelled_in(self.flow, element, text, start)
            for text, element in zip(segment.texts, segment.elements, strict=True)
        ]

    def is_inside_number(self, segment: Segment) -> bool:
        """Whether a segment starts among a number's digits, as raised cents do."""
        start = self.flow.starts[segment.node] if segment.node else 0
        return start > 0 and self.flow.text[start - 1 : start + 1].isdecimal()

    def is_former(self, segment: Segment) -> bool:
        """Whether a single text's first figure is not the price to pay."""
        if segment.node is None or len(segment.texts) > 1 or not _DIGIT.search(segment.texts[0]):
            return False
        digit = _DIGIT.search(self.flow.text, self.flow.starts[segment.node])
        return digit is not None and is_superseded(Excerpt.visible(self.page), digit.start())

    def is_one_of_many(self, segment: Segment) -> bool:
        """Whether a segment is one of several alike, as the price on a listing's card is."""
        element, shape = segment.elements[0], value_shape(segment.texts[0])
        if (
            element is None
            or segment.twins < 4
            or (len(segment.key) > 2 and segment.key in self.title)
        ):
            return False
        trail = self.view.trail(element)
        blocks = {
            own.getparent()
            for other in self.singles
            if (own := other.elements[0]) is not None and self.view.trail(own) is trail
            if value_shape(other.texts[0]) == shape
            and (other.label == segment.label or not segment.is_labelled)
        }
        return len(blocks) >= 4

    @cached_property
    def title_repeats(self) -> list[int]:
        """The nodes where the page shows its title again, as it often does over the facts."""
        title = set(words_of(self.flow.node_text(self.headline))) if self.size else set()
        shown = (
            (s.node, set(words_of(s.texts[0]))) for s in self.singles if s.node and not s.is_aside
        )
        return sorted(
            n for n, words in shown if 2 * len(words & title) > 0.6 * (len(words) + len(title))
        )

    @cached_property
    def singles(self) -> list[Segment]:
        segments = [*self._nodes(), *self._mixed_elements()]
        twins = Counter(
            self.view.trail(e) for segment in segments for e in segment.elements if e is not None
        )
        for segment in segments:
            segment.twins = twins[self.view.trail(segment.elements[0])]  # type: ignore[arg-type]
        segments += [
            _declared([text], name)
            for name, text in self.page.meta_tags[:MAX_NODES]
            if len(text) < MAX_LENGTH
        ]
        for branch, texts in self._branches.items():
            segments += [
                _declared([text], branch, len(texts))
                for text in texts[:3]
                if len(text) < MAX_LENGTH
            ]
        return segments

    @cached_property
    def lists(self) -> list[Segment]:
        """Look-alike elements: across the page, under one parent, and under one heading."""
        groups: dict[Hashable, list[Element]] = defaultdict(list)
        for element, (start, end) in self.flow.spans.items():
            node = self.flow.node_at(start)
            if end - start < 5 * MAX_LENGTH and node < self.size:
                trail = self.view.trail(element)
                for scope in (None, element.getparent(), self._heading_node(node)):
                    groups[trail, scope].append(element)
        distinct = dict.fromkeys(tuple(g) for g in groups.values() if 1 < len(g) <= MAX_ITEMS)
        segments = [self._group(list(group)) for group in distinct]
        for segment, group in zip(segments, distinct, strict=True):
            segment.coverage = len(group) / len(groups[self.view.trail(group[0]), None])
        segments += self._lines()
        return segments + [
            _declared(t, branch) for branch, t in self._branches.items() if len(t) <= MAX_ITEMS
        ]

    @cached_property
    def _branches(self) -> dict[str, list[str]]:
        branches = defaultdict(list)
        for value in self.page.json_values[:MAX_NODES]:
            if text := value.text:
                branches[json_branch(value.path)].append(text)
        for value in self.page.data.values()[:MAX_NODES] if self._scripts else ():
            if value.path[-1] != TABLE and (text := value.text):
                branches[" ".join(value.path[-3:])].append(text)
        repeated = Counter(name for name, _ in self.page.meta_tags)
        for name, text in self.page.meta_tags[:MAX_NODES]:
            if repeated[name] > 1:
                branches[name].append(text)
        return branches

    def _nodes(self) -> Iterator[Segment]:
        flow = self.flow
        for node in range(self.size):
            text = flow.node_text(node)
            if len(text) > MAX_LENGTH or not any(map(str.isalnum, text)):
                continue
            holder = flow.holders[node]
            segment = self._segment([text.lstrip(":： ")], [holder], node)
            segment.is_labelled |= text[0] in ":："
            segment.is_part = self._shares_line(node)
            yield segment
            if split := _LABELLED.match(text):
                segment = self._segment([text[split.end() :]], [holder], node)
                segment.label, segment.is_labelled = stems(split[1] or split[2]), True
                yield segment

    def _shares_line(self, node: int) -> bool:
        """Whether more text follows a node on its line."""
        end = self.flow.ends[node]
        return self.flow.text[end : end + 1] not in ("", "\n")

    def _mixed_elements(self) -> Iterator[Segment]:
        flow, seen = self.flow, set()
        for element, (start, end) in flow.spans.items():
            node = flow.node_at(start)
            if end - start < MAX_LENGTH and flow.ends[node] < end and node < self.size:
                text = flow.text[start:end]
                if "\n" not in text and (start, end) not in seen:
                    seen.add((start, end))
                    yield self._segment([text], [element], node)

    def _group(self, elements: list[Element]) -> Segment:
        spans = [self.flow.spans[element] for element in elements]
        texts = [self.flow.text[start:end] for start, end in spans]
        segment = self._segment(texts, list(elements), self.flow.node_at(spans[0][0]))
        segment.is_part = any(
            self.flow.text[end : end + 1] not in ("", "\n") for _, end in spans[:3]
        )
        segment.twins = len({element.getparent() for element in elements})
        return segment

    def _lines(self) -> Iterator[Segment]:
        for parent in dict.fromkeys(br.getparent() for br in islice(self.page.iter("br"), 500)):
            start, end = self.flow.spans.get(parent, (0, 0))  # type: ignore[arg-type]
            fits = end - start <= MAX_ITEMS * MAX_LENGTH
            lines = self.flow.text[start:end].split("\n") if fits else []
            if 2 < len(lines) <= MAX_ITEMS and parent is not None:
                yield self._segment(lines, [parent] * len(lines), self.flow.node_at(start))

    def _segment(self, texts: list[str], elements: list[Element | None], node: int) -> Segment:
        element = elements[0]
        assert element is not None
        own, parent, *outer = self._lineage(element)
        return Segment(
            [text.replace("\n", " ") for text in texts],
            elements,
            node,
            *self._label(node),
            heading=self._headings[self._heading_node(node)],
            names=own.names | parent.names,
            outer_names=outer[0].names | outer[1].names,
            tags=own.tags | parent.tags | outer[0].tags,
            is_aside=self._is_aside(self.view.trail(element)),
        )

    def _lineage(self, element: Element) -> list[_Step]:
        """An element and three ancestors, which are blank above the root."""
        steps = []
        current: Element | None = element
        for _ in range(4):
            if current is not None and current not in self._steps:
                names = stems(" ".join(element_words(current)))
                self._steps[current] = _Step(names, frozenset([current.tag]), current.getparent())
            steps.append(step := self._steps[current])
            current = step.parent
        return steps

    def _label(self, node: int) -> tuple[Stems, bool]:
        """The short text before a node, and whether it is marked as a label."""
        marks = ""
        for before in range(node - 1, max(node - 4, -1), -1):
            text = self.flow.node_text(before)
            if any(map(str.isalnum, text)):
                if len(text) > 40:
                    break
                is_term = self.flow.holders[before].tag in ("th", "dt", "label")
                return stems(text), is_term or (text + marks).endswith((":", "："))
            marks = text + marks
        return frozenset(), False

    @cached_property
    def _heading_nodes(self) -> list[int]:
        spans = (self.flow.spans.get(heading) for heading in self.page.iter(*HEADINGS))
        return [-1, *(self.flow.node_at(span[0]) for span in spans if span)]

    @cached_property
    def _headings(self) -> dict[int, Stems]:
        nodes = (node for node in self._heading_nodes[1:] if node < self.size)
        return {-1: frozenset()} | {node: stems(self.flow.node_text(node)[:60]) for node in nodes}

    def _heading_node(self, node: int) -> int:
        return self._heading_nodes[bisect_right(self._heading_nodes, node - 1) - 1]

    def _is_aside(self, trail: Trail) -> bool:
        if trail not in self._asides:
            steps = [trail, *islice(trail.ancestors(), 5)]
            self._asides[trail] = not _ASIDE.isdisjoint(trail.path.split("/")) or any(
                _is_called_aside(step.names) for step in steps if step.tag not in ("body", "html")
            )
        return self._asides[trail]


@lru_cache(maxsize=16384)
def _is_called_aside(names: tuple[str, ...]) -> bool:
    return not _ASIDE_WORDS.isdisjoint(name_words(" ".join(names)))


def _declared(texts: list[str], key: str, twins: int = 1) -> Segment:
    """A value in JSON-LD or a meta tag. Its key's last part names it."""
    outer, _, own = re.sub("[.:]", " ", key).rpartition(" ")
    names, outer_names = (stems(" ".join(name_words(part))) for part in (own, outer))
    return Segment(
        texts, [None] * len(texts), None, names=names, outer_names=outer_names, twins=twins
    )
