"""Relevanseek's features of the rendered page, from measured boxes or estimated ones."""

from bisect import bisect_left, bisect_right

from scrapy_srv.images.candidate import Candidate
from scrapy_srv.images.geometry import UNKNOWN_WIDTH, likely_height
from scrapy_srv.images.registry import feature

NEARBY = 400


@feature("size")
def width(c: Candidate) -> float:
    return c.width or UNKNOWN_WIDTH


@feature("size")
def height(c: Candidate) -> float:
    return likely_height(c.width, c.height)


@feature("size")
def aspect_ratio(c: Candidate) -> float:
    return c.width / c.height if c.height else 1.25


@feature("size")
def largest_width(c: Candidate) -> float:
    return c.largest_width or UNKNOWN_WIDTH


@feature("size")
def width_against_widest(c: Candidate) -> float:
    return (c.largest_width or UNKNOWN_WIDTH) / max(c.context.widest, UNKNOWN_WIDTH)


@feature("size")
def smallest_ancestor_area(c: Candidate) -> float:
    box = c.context.box_of(c.branch[1] if len(c.branch) > 1 else c.fork)
    return box.width * box.height


@feature("edges")
def distance_to_top(c: Candidate) -> float:
    return c.box.y


@feature("edges")
def distance_to_bottom(c: Candidate) -> float:
    return c.context.box.height - c.box.y - c.box.height


@feature("edges")
def distance_to_left(c: Candidate) -> float:
    """Rounded down to half a page, which is as much as markup lets training estimate."""
    return min(1, max(0, 2 * c.box.x // c.context.box.width))


@feature("edges")
def distance_to_right(c: Candidate) -> float:
    return max(0, 1 - (c.box.x + c.box.width) / c.context.box.width)


@feature("neighbours")
def pictures_nearby(c: Candidate) -> float:
    tops, top = c.context.tops, c.box.y
    return bisect_right(tops, top + NEARBY) - bisect_left(tops, top - NEARBY) - 1


@feature("neighbours")
def pictures_of_equal_size(c: Candidate) -> float:
    return c.context.sizes[c.width, c.height] - 1 if c.width else 0


@feature("overlap")
def overlap_with_article(c: Candidate) -> float:
    body = c.context.body_box
    return c.box.overlap(body) if body else 0


@feature("overlap")
def column_shared_with_headline(c: Candidate) -> float:
    headline = c.context.headline_box
    return c.box.overlap_across(headline) if headline else 0.5


@feature("overlap")
def distance_below_headline(c: Candidate) -> float:
    headline = c.context.headline_box
    return c.box.y - headline.y if headline else 500


@feature("text_ancestor")
def distance_below_text_ancestor(c: Candidate) -> float:
    return c.box.y - c.context.box_of(c.text_heavy).y


@feature("text_ancestor")
def levels_below_text_ancestor(c: Candidate) -> float:
    return c.branch[0].depth - c.text_heavy.depth


@feature("text_ancestor")
def prose_share_of_text_ancestor(c: Candidate) -> float:
    return c.text_heavy.prose / (c.outline.prose or 1)
