"""Where a page keeps its headline and its running text, found without rendering it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, islice
from operator import add, itemgetter

from lxml import etree

from scrapy_srv.images.marks import TAG_MARKS, Mark, read_names
from scrapy_srv.page import Element, Page
from scrapy_srv.page.image_sources import MAX_URL_LENGTH
from scrapy_srv.page.names import MAX_NAME_LENGTH
from scrapy_srv.page.visibility import TEXTLESS

PROSE_LENGTH = 60
"""A text node this long is running text rather than a label or a menu entry."""
BODY_SHARE = 0.6
MAX_HEADINGS = 12

_NOT_PROSE = frozenset(
    {"a", "aside", "button", "footer", "h1", "h2", "h3", "h4", "head", "nav", "noscript", "option"}
)
_DIGRESSION = Mark.COMMENT | Mark.RELATED
_WORD = re.compile(r"[^\W\d_]{3,}")
_SPACELESS = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]")


def text_words(text: str) -> set[str]:
    """Words to compare texts by, or pairs of characters in scripts that have no spaces."""
    text = text[:200].lower()
    if not text.isascii() and _SPACELESS.search(text):
        return set(map(add, text, text[1:]))
    return set(_WORD.findall(text))


class Region:
    """An element that is or holds a picture, the headline or running text."""

    __slots__ = (
        "classes", "depth", "element", "end", "link", "marks", "parent", "pictures", "prose",
        "quiet", "start", "tag", "words",
    )  # fmt: skip

    def __init__(self, element: Element, parent: "Region | None", start: int, end: int) -> None:
        self.element = element
        self.parent = parent
        self.start = start
        self.end = end
        self.tag = tag = element.tag
        self.classes = names = element.get("class", "")[:MAX_NAME_LENGTH]
        if name := element.get("id"):
            names = f"{names} {name[:MAX_NAME_LENGTH]}"
        self.words, marks = read_names(names)
        self.marks = marks | TAG_MARKS.get(tag, 0)
        self.depth: int = parent.depth + 1 if parent else 0
        self.link: tuple[Element, str] | None = parent.link if parent else None
        if tag == "a":
            self.link = element, element.get("href", "")[:MAX_URL_LENGTH].strip()
        self.quiet: bool = tag in _NOT_PROSE or (parent is not None and parent.quiet)
        self.prose = 0
        self.pictures = 0

    def ancestry(self) -> Iterator["Region"]:
        region: Region | None = self
        while region:
            yield region
            region = region.parent


class Outline:
    """A position is an index into `elements`, so that a subtree is a range of positions."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.elements: list[Element] = []
        self._root_ends: dict[Element, int] = {}
        for root in page.roots:
            self.elements += root.iter()
            self._root_ends[root] = len(self.elements)
        self.positions = dict(zip(self.elements, range(len(self.elements)), strict=True))
        self._regions: dict[Element, Region] = {}
        self.root = self.region(page.roots[0])
        self.headline, self.title_words = self._find_headline()
        self.above_headline = set(self.headline.ancestry() if self.headline else ())
        self.body = self._find_body(self._read_text())
        self.above_body = set(self.body.ancestry() if self.body else ())
        self.spine = self.above_headline | self.above_body

    def region(self, element: Element) -> Region:
        regions, positions = self._regions, self.positions
        missing = []
        current: Element | None = element
        while current is not None and current not in regions:
            missing.append(current)
            current = current.getparent()
        region = None if current is None else regions[current]
        for new in reversed(missing):
            if region is None:
                end = self._root_ends[new]
            else:
                end = region.end if (following := new.getnext()) is None else positions[following]
            region = regions[new] = Region(new, region, positions[new], end)
        return regions[element]

    def count_pictures(self, shown: list[Region]) -> None:
        for region in shown:
            region.pictures += 1
        for region in reversed(self._regions.values()):
            if region.parent:
                region.parent.pictures += region.pictures

    def positions_of(self, *tags: str) -> list[int]:
        return list(map(self.positions.__getitem__, self.page.iter(*tags)))

    def text_length(self, region: Region) -> int:
        total = self.text_before[region.end] - self.text_before[region.start]
        return total - self._tails[region.start]

    def prose_before(self, position: int) -> int:
        return self._prose_sums[bisect_left(self._prose_positions, position)]

    def _find_headline(self) -> tuple[Region | None, set[str]]:
        """The heading that is most like the page's title, and the words of both."""
        title = text_words(self.page.meta.get("og:title") or self.page.title)
        best, best_words, best_score = None, set(), 0.0
        for tags, bonus in ((("h1",), 0.25), (("h2", "h3"), -0.25)):
            for heading in islice(self.page.iter(*tags), MAX_HEADINGS):
                words = text_words(" ".join(map(str, islice(heading.itertext(), 20))))
                score = len(words & title) / (len(words | title) or 1) + bonus
                if words and score > best_score:
                    best, best_words, best_score = heading, words, score
            if best_score > 0.55:
                break
        return None if best is None else self.region(best), title | best_words

    def _read_text(self) -> list[tuple[int, int, Region]]:
        """Measure all text, and return the position, length and holder of each run of prose."""
        elements = self.elements
        unseen = {
            e for root in self.page.roots for e in root.iter(*TEXTLESS, "template", etree.Comment)
        }
        texts = [len(t.strip()) if e not in unseen and (t := e.text) else 0 for e in elements]
        self._tails = tails = [len(t.strip()) if (t := e.tail) else 0 for e in elements]
        self.text_before = [0, *accumulate(map(add, texts, tails))]
        runs: list[tuple[int, int, Element | None]]
        runs = [(i, n, elements[i]) for i, n in enumerate(texts) if n >= PROSE_LENGTH]
        runs += [(i, n, elements[i].getparent()) for i, n in enumerate(tails) if n >= PROSE_LENGTH]
        runs.sort(key=itemgetter(0))
        return [(i, n, region) for i, n, holder in runs if (region := self._prose_region(holder))]

    def _prose_region(self, holder: Element | None) -> Region | None:
        """A paragraph is never the body, so its text counts for its parent."""
        if holder is not None and holder.tag == "p":
            holder = holder.getparent()
        if holder is None or holder.tag in _NOT_PROSE:
            return None
        region = self.region(holder)
        return None if region.quiet else region

    def _find_body(self, runs: list[tuple[int, int, Region]]) -> Region | None:
        """The smallest region with most of the prose. Comments and teasers count for little."""
        regions = list(self._regions.values())  # parents come before their children
        digressions: set[Region] = set()
        for region in regions:
            if region.parent in digressions or (
                region.marks & _DIGRESSION
                and region.depth > 2
                and region not in self.above_headline
            ):
                digressions.add(region)
        self._prose_positions = [position for position, _, _ in runs]
        self._prose_sums = [0]
        self.prose = 0
        for _, length, region in runs:
            weight = length // 5 if region in digressions else length
            region.prose += weight
            self.prose += weight
            self._prose_sums.append(self.prose)
        for region in reversed(regions):
            if region.parent:
                region.parent.prose += region.prose
        enough = BODY_SHARE * self.prose
        return next((r for r in reversed(regions) if r.prose > enough), None)
