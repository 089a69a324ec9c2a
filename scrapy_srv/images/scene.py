"""All of a page's pictures, with what they are compared against."""

from bisect import bisect_left
from collections import Counter
from itertools import accumulate

from scrapy_srv.images import geometry
from scrapy_srv.images.candidate import Candidate, Place
from scrapy_srv.images.declared import Declared
from scrapy_srv.images.geometry import Box, likely_height, measured_box
from scrapy_srv.images.marks import Mark
from scrapy_srv.images.outline import Outline, Region
from scrapy_srv.page import Page
from scrapy_srv.page.picture_urls import host_and_path
from scrapy_srv.page.pictures import Picture

MAX_PLACES = 6
_ELSEWHERE = Mark.RELATED | Mark.CHROME | Mark.OVERLAY


class Scene:
    def __init__(self, page: Page, pictures: list[Picture]) -> None:
        self.page = page
        self.host, self.path = host_and_path(page.url)
        self.slug = self.path.removesuffix(".html").strip("/")
        self.outline = outline = Outline(page)
        self.declared = Declared(page)
        self.shows_shared = any(self.declared.shared in p.identities for p in pictures)
        self.links = outline.positions_of("a")
        self.headings = outline.positions_of("h1", "h2", "h3", "h4", "h5")
        places = [self._best_place(picture) for picture in pictures]
        outline.count_pictures([place.branch[0] for place in places])
        self.candidates = [Candidate(self, *pair) for pair in zip(pictures, places, strict=True)]
        self.candidates.sort(key=lambda candidate: candidate.position)
        self.positions = [c.position for c in self.candidates]
        self.looks = Counter([c.look for c in self.candidates])
        self.sizes = Counter([(c.width, c.height) for c in self.candidates])
        self.widest = max([c.largest_width for c in self.candidates], default=0)
        self._lay_out()

    def _best_place(self, picture: Picture) -> Place:
        places = [Place(self.outline, sighting) for sighting in picture.sightings[:MAX_PLACES]]
        return min(places, key=_obscurity) if len(places) > 1 else places[0]

    def _lay_out(self) -> None:
        """Without measured boxes, stack text and pictures in one column, with chrome beside it."""
        heights = [likely_height(c.width, c.height) for c in self.candidates]
        self._heights_before = [0, *accumulate(heights)]
        self._boxes: dict[Region, Box] = {}
        self.is_measured = measured_box(self.outline.root.element) is not None
        for c, height in zip(self.candidates, heights, strict=True):
            c.box = (self.is_measured and measured_box(c.element)) or Box(
                geometry.COLUMN_WIDTH if c.marks & Mark.CHROME else 0,
                self._top(c.position),
                min(c.width or geometry.UNKNOWN_WIDTH, geometry.COLUMN_WIDTH),
                height,
            )
        self.tops = sorted([c.box.y for c in self.candidates])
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


def _obscurity(place: Place) -> tuple[bool, bool, bool]:
    return "noscript" in place.tags, bool(place.marks & _ELSEWHERE), 0 < place.width < 200
