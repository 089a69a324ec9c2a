"""Where things are on the rendered page: measured if a browser recorded it, else estimated."""

import re
from typing import NamedTuple

from scrapy_srv.page import Element
from scrapy_srv.page.image_sources import ImageSource, Role
from scrapy_srv.page.picture_urls import size_hint

BOX_ATTRIBUTE = "data-srv-box"
PAGE_WIDTH = 1280
COLUMN_WIDTH = 760
PIXELS_PER_CHARACTER = 0.3
UNKNOWN_WIDTH = 300
UNKNOWN_HEIGHT = 170
MAX_HEIGHT = 500

_RATIOS = frozenset({(16, 9), (4, 3), (3, 2)})
"""Sizes that pages state only to reserve a shape."""
_BOX = re.compile(r"(-?[0-9]{1,8}) (-?[0-9]{1,8}) ([1-9][0-9]{0,7}) ([1-9][0-9]{0,7})")
_PIXELS = re.compile(r"\s*([0-9]{1,5})(?:\.[0-9]*)?(?:px)?\s*")
_STYLED_WIDTH = re.compile(r"(?<![\w-])width:\s*([0-9]{1,5})(?:\.[0-9]*)?px")
_STYLED_HEIGHT = re.compile(r"(?<![\w-])height:\s*([0-9]{1,5})(?:\.[0-9]*)?px")


class Box(NamedTuple):
    """A rectangle in CSS pixels from the page's top left corner."""

    x: float
    y: float
    width: float
    height: float

    def overlap(self, other: "Box") -> float:
        """The share of this box that lies inside the other."""
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return down / self.height * self.overlap_across(other) if down > 0 else 0.0

    def overlap_across(self, other: "Box") -> float:
        """The share of this box's width that lies in the other's column."""
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        return across / self.width if across > 0 else 0.0


def likely_height(width: float, height: float) -> float:
    return min(height or width * 0.66 or UNKNOWN_HEIGHT, MAX_HEIGHT)


def measured_box(element: Element) -> Box | None:
    """The box that a browser wrote onto the element, if it did."""
    found = _BOX.fullmatch(element.get(BOX_ATTRIBUTE, ""))
    return Box(*map(int, found.groups())) if found else None


def display_size(source: ImageSource) -> tuple[float, float]:
    """The measured size, else what the markup states or suggests; 0 for what stays unknown."""
    element, offers = source.element, source.offers
    if element.get(BOX_ATTRIBUTE) and (box := measured_box(element)):
        return box.width, box.height
    width, height = size = _stated_size(element)
    if len(offers) > 1 or offers[0][1] is not Role.SHOWN:  # a side of 1 is the placeholder's
        width, height = (side if side > 1 else 0 for side in size)
    if (width or height) and size not in _RATIOS:
        return width or height, height
    if widths := [number for _, _, number, unit in offers if unit == "w"]:
        return max(widths), 0
    return size_hint(offers[0][0])


def _stated_size(element: Element) -> tuple[int, int]:
    """A stated 0 counts as 1, since 0 means unknown."""
    get = element.get
    style = get("style")
    width = (style and _STYLED_WIDTH.search(style)) or _PIXELS.fullmatch(get("width", ""))
    height = (style and _STYLED_HEIGHT.search(style)) or _PIXELS.fullmatch(get("height", ""))
    return int(width[1]) or 1 if width else 0, int(height[1]) or 1 if height else 0
