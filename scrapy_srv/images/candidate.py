"""One picture in its surroundings: what an image feature is given."""

import re
from typing import TYPE_CHECKING

from scrapy_srv.images.geometry import Box, display_size
from scrapy_srv.images.marks import marks_of
from scrapy_srv.images.outline import Outline, text_words
from scrapy_srv.page import Element
from scrapy_srv.page.picture_urls import IMAGE_FILE, host_and_path
from scrapy_srv.page.pictures import Picture
from scrapy_srv.page.sightings import Sighting

if TYPE_CHECKING:
    from scrapy_srv.images.scene import Scene

MAX_BRANCH = 16
CAPTION_REACH = 15
TEXT_HEAVY = 400
ICON_SIZE = 40

_LETTERS = re.compile(r"[a-z]{2,}")
_CAPTION = re.compile(r"aption|redit|opyright|egend|unterschrift")


class Place:
    """Where one sighting is.

    `branch` runs from the image up to, but without, the `fork`: the first ancestor that also holds
    the headline or the body. Names on the branch describe the picture; those above it, the page.
    """

    def __init__(self, outline: Outline, sighting: Sighting) -> None:
        self.sighting = sighting
        self.width, self.height = display_size(sighting)
        region = outline.region(sighting.element)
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

    def __init__(self, scene: "Scene", picture: Picture, place: Place) -> None:
        self.scene = scene
        self.page = scene.outline.page
        self.outline = scene.outline
        self.picture = picture
        self.sighting = place.sighting
        self.element = place.sighting.element
        self.width, self.height = place.width, place.height
        self.largest_width = max(place.width, picture.width)
        self.branch, self.fork = place.branch, place.fork
        self.tags, self.marks = place.tags, place.marks
        self.position = place.branch[0].start
        self.prose_before = scene.outline.prose_before(self.position)
        self.alt = self.element.get("alt", "").strip()
        self.alt_words = text_words(self.alt) if self.alt else set()
        self._read_url(place.sighting.offers[0][0])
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
            or (len(self.scene.slug) > 5 and self.scene.slug in self.href)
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
