"""A page's pictures in their surroundings: what an image feature is given."""

import re
from bisect import bisect_left
from collections import Counter
from itertools import accumulate

from scrapy_srv.images import geometry
from scrapy_srv.images.declared import Declared
from scrapy_srv.images.geometry import Box, display_size, likely_height, measured_box
from scrapy_srv.images.marks import Mark, marks_of
from scrapy_srv.images.outline import Outline, Region, text_words
from scrapy_srv.page import Element, Page
from scrapy_srv.page.image_sources import ImageSource
from scrapy_srv.page.picture_urls import IMAGE_FILE, host_and_path
from scrapy_srv.page.pictures import Picture, find_pictures

MAX_BRANCH = 16
CAPTION_REACH = 15
TEXT_HEAVY = 400
ICON_SIZE = 40
MAX_PLACES = 6

_ELSEWHERE = Mark.RELATED | Mark.CHROME | Mark.OVERLAY
_LETTERS = re.compile(r"[a-z]{2,}")
_CAPTION = re.compile(r"aption|redit|opyright|egend|unterschrift")


class Location:
    """Where one source is.

    `branch` runs from the image up to, but without, the `fork`: the first ancestor that also holds
    the headline or the body. Names on the branch describe the picture; those above it, the page.
    """

    def __init__(self, outline: Outline, source: ImageSource) -> None:
        self.source = source
        self.width, self.height = display_size(source)
        region = outline.region(source.element)
        self.branch = branch = [region]
        marks, fork, spine = region.marks, region.parent, outline.spine
        for _ in range(2 * MAX_BRANCH):
            if fork is None or fork in spine or len(branch) == MAX_BRANCH:
                break
            if fork.tag != "source":  # the parser nests each source in the one before
                branch.append(fork)
                marks |= fork.marks
            fork = fork.parent
        self.marks = marks
        self.fork = fork or outline.root
        self.tags = tuple([region.tag for region in branch])


class Candidate:
    """A picture, at the place where the page shows it best.

    `card` is the largest part of the branch that holds no other picture, and `group` is the first
    ancestor that does hold another. Pictures with an equal `look` come from one template.
    """

    box: Box

    def __init__(self, context: "PageContext", picture: Picture, place: Location) -> None:
        self.context = context
        self.page = context.outline.page
        self.outline = context.outline
        self.picture = picture
        self.source = place.source
        self.element = place.source.element
        self.width, self.height = place.width, place.height
        self.largest_width = max(place.width, picture.width)
        self.branch, self.fork = place.branch, place.fork
        self.tags, self.marks = place.tags, place.marks
        self.position = place.branch[0].start
        self.prose_before = context.outline.prose_before(self.position)
        self.alt = self.element.get("alt", "").strip()
        self.alt_words = text_words(self.alt) if self.alt else set()
        self._read_url(place.source.offers[0][0])
        self._read_branch()
        self._read_link(place.branch[0].link)

    def _read_url(self, url: str) -> None:
        self.url = url
        self.host, self.path = host_and_path(url)
        self.folder, _, self.file_name = self.path.rpartition("/")
        self.url_words: list[str] = _LETTERS.findall(self.path[-200:].lower())
        self.url_marks = marks_of(self.url_words)

    def _read_branch(self) -> None:
        self.card, self.group = self.branch[0], self.fork
        for region in self.branch:
            if region.pictures > 1:
                self.group = region
                break
            self.card = region
        self.text_heavy = next((r for r in self.branch if r.prose >= TEXT_HEAVY), self.fork)
        self.look = (self.group.start, self.tags, self.branch[0].words[:1], self.is_icon_sized)
        self.caption = self._find_caption()

    def _read_link(self, link: tuple[Element, str] | None) -> None:
        self.link = self.outline.region(link[0]) if link else None
        self.href = link[1] if link else ""
        self.links_to_file = IMAGE_FILE.search(self.href) is not None
        self.links_away = bool(self.href) and not (
            self.links_to_file
            or self.href.startswith(("#", "?", "javascript"))
            or (len(self.context.slug) > 5 and self.context.slug in self.href)
        )

    def _find_caption(self) -> Element | None:
        end = min(self.card.end, self.position + CAPTION_REACH)
        for element in self.outline.elements[self.position + 1 : end]:
            if element.tag == "figcaption" or _CAPTION.search(element.get("class") or ""):
                return element
        return None

    @property
    def is_icon_sized(self) -> bool:
        return 0 < max(self.width, self.height) <= ICON_SIZE


class PageContext:
    """Holds no candidate: a cycle would keep the page's tree in memory until a collection."""

    def __init__(self, outline: Outline, pictures: list[Picture]) -> None:
        self.outline = outline
        self.pictures = pictures
        self.host, self.path = host_and_path(outline.page.url)
        self.slug = self.path.removesuffix(".html").strip("/")
        self.declared = Declared(outline.page)
        self.shows_shared = any(self.declared.shared in p.keys for p in pictures)
        self.links = outline.positions_of("a")
        self.headings = outline.positions_of("h1", "h2", "h3", "h4", "h5")
        self.is_measured = measured_box(outline.root.element) is not None

    def survey(self, candidates: list[Candidate]) -> None:
        self.positions = [c.position for c in candidates]
        self.looks = Counter([c.look for c in candidates])
        self.sizes = Counter([(c.width, c.height) for c in candidates])
        self.widest = max([c.largest_width for c in candidates], default=0)
        self._lay_out(candidates)

    def _lay_out(self, candidates: list[Candidate]) -> None:
        """Without measured boxes, stack text and pictures in one column, with chrome beside it."""
        heights = [likely_height(c.width, c.height) for c in candidates]
        self._heights_before = [0, *accumulate(heights)]
        self._boxes: dict[Region, Box] = {}
        for c, height in zip(candidates, heights, strict=True):
            c.box = (self.is_measured and measured_box(c.element)) or Box(
                geometry.COLUMN_WIDTH if c.marks & Mark.CHROME else 0,
                self._top(c.position),
                min(c.width or geometry.UNKNOWN_WIDTH, geometry.COLUMN_WIDTH),
                height,
            )
        self.tops = sorted([c.box.y for c in candidates])
        self.box = self.box_of(self.outline.root)
        self.headline_box = self.outline.headline and self.box_of(self.outline.headline)
        self.body_box = self.outline.body and self.box_of(self.outline.body)

    def _top(self, position: int) -> float:
        pictures = self._heights_before[bisect_left(self.positions, position)]
        return pictures + self.outline.text_before[position] * geometry.PIXELS_PER_CHARACTER

    def box_of(self, region: Region) -> Box:
        """A region's measured box, or else an estimate of it."""
        if region not in self._boxes:
            box = measured_box(region.element) if self.is_measured else None
            if box is None:
                top = self._top(region.start)
                width = geometry.COLUMN_WIDTH if region.parent else geometry.PAGE_WIDTH
                box = Box(0, top, width, max(1, self._top(region.end) - top))
            self._boxes[region] = box
        return self._boxes[region]


def candidates_of(page: Page) -> list[Candidate]:
    """The page's pictures, in page order."""
    outline = Outline(page)  # first: its elements stay alive, which makes the next walk cheap
    pictures = find_pictures(page)
    places = [_best_place(outline, picture) for picture in pictures]
    outline.count_pictures([place.branch[0] for place in places])
    context = PageContext(outline, pictures)
    candidates = [Candidate(context, *pair) for pair in zip(pictures, places, strict=True)]
    candidates.sort(key=lambda candidate: candidate.position)
    context.survey(candidates)
    return candidates


def _best_place(outline: Outline, picture: Picture) -> Location:
    places = [Location(outline, source) for source in picture.image_sources[:MAX_PLACES]]
    return min(places, key=_obscurity) if len(places) > 1 else places[0]


def _obscurity(place: Location) -> tuple[bool, bool, bool]:
    return "noscript" in place.tags, bool(place.marks & _ELSEWHERE), 0 < place.width < 200
