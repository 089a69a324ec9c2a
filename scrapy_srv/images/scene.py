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
from scrapy_srv.page.pictures import Picture, find_pictures

MAX_PLACES = 6
_ELSEWHERE = Mark.RELATED | Mark.CHROME | Mark.OVERLAY


def candidates_of(page: Page) -> list[Candidate]:
    """The page's pictures, in page order."""
    outline = Outline(page)  # first: its elements stay alive, which makes the next walk cheap
    pictures = find_pictures(page)
    places = [_best_place(outline, picture) for picture in pictures]
    outline.count_pictures([place.branch[0] for place in places])
    scene = Scene(outline, pictures)
    candidates = [Candidate(scene, *pair) for pair in zip(pictures, places, strict=True)]
    candidates.sort(key=lambda candidate: candidate.position)
    scene.survey(candidates)
    return candidates


def _best_place(outline: Outline, picture: Picture) -> Place:
    places = [Place(outline, sighting) for sighting in picture.sightings[:MAX_PLACES]]
    return min(places, key=_obscurity) if len(places) > 1 else places[0]


def _obscurity(place: Place) -> tuple[bool, bool, bool]:
    return "noscript" in place.tags, bool(place.marks & _ELSEWHERE), 0 < place.width < 200


class Scene:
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
