"""Where the picture stands in the tree, among the prose and among the other pictures."""

from bisect import bisect_left

from scrapy_srv.images.candidate import Candidate
from scrapy_srv.images.marks import Mark
from scrapy_srv.images.registry import feature

_AGAINST = (
    Mark.RELATED | Mark.TEASER | Mark.CHROME | Mark.PERSON | Mark.COMMENT | Mark.ADVERT
    | Mark.SOCIAL | Mark.ICON
)  # fmt: skip
_IN_FAVOUR = Mark.HERO | Mark.GALLERY | Mark.FIGURE | Mark.BODY


@feature("neighbours")
def look_alikes(c: Candidate) -> float:
    return c.context.looks[c.look] - 1


@feature("neighbours")
def pictures_on_page(c: Candidate) -> float:
    return len(c.context.pictures)


@feature("neighbours")
def pictures_in_group(c: Candidate) -> float:
    return c.group.pictures


@feature("neighbours")
def pictures_in_branch(c: Candidate) -> float:
    return c.branch[-1].pictures


@feature("position")
def in_the_body(c: Candidate) -> bool:
    body = c.outline.body
    return body is not None and body.start <= c.position < body.end


@feature("position")
def levels_above_body(c: Candidate) -> float:
    body = c.outline.body
    return body.depth - c.fork.depth if body and c.fork in c.outline.above_body else -1


@feature("position")
def elements_after_headline(c: Candidate) -> float:
    headline = c.outline.headline
    return c.position - headline.start if headline else 100


@feature("position")
def pictures_after_headline(c: Candidate) -> float:
    headline, positions = c.outline.headline, c.context.positions
    if headline is None:
        return 2
    return bisect_left(positions, c.position) - bisect_left(positions, headline.start)


@feature("position")
def page_share_of_fork(c: Candidate) -> float:
    return (c.fork.end - c.fork.start) / len(c.outline.elements)


@feature("position")
def depth_of_fork(c: Candidate) -> float:
    return c.fork.depth


@feature("position")
def links_nearby(c: Candidate) -> float:
    links = c.context.links
    return bisect_left(links, c.position + 25) - bisect_left(links, c.position - 25)


@feature("prose")
def prose_share_before(c: Candidate) -> float:
    return c.prose_before / (c.outline.prose or 1)


@feature("prose")
def prose_after(c: Candidate) -> float:
    return c.outline.prose - c.prose_before


@feature("prose")
def prose_after_in_fork(c: Candidate) -> float:
    return c.outline.prose_before(c.fork.end) - c.prose_before


@feature("prose")
def prose_nearby(c: Candidate) -> float:
    return c.outline.prose_before(c.position + 30) - c.outline.prose_before(c.position - 15)


@feature("card")
def has_caption(c: Candidate) -> bool:
    return c.caption is not None


@feature("card")
def has_figcaption(c: Candidate) -> bool:
    return c.caption is not None and c.caption.tag == "figcaption"


@feature("card")
def text_in_card(c: Candidate) -> float:
    return c.outline.text_length(c.card)


@feature("card")
def elements_in_card(c: Candidate) -> float:
    return c.card.end - c.card.start


@feature("card")
def headings_in_card(c: Candidate) -> float:
    headings = c.context.headings
    return bisect_left(headings, c.card.end) - bisect_left(headings, c.card.start)


@feature("card")
def text_per_picture_in_branch(c: Candidate) -> float:
    top = c.branch[-1]
    return c.outline.text_length(top) / top.pictures


@feature("card")
def in_a_figure(c: Candidate) -> bool:
    return "figure" in c.tags


@feature("card")
def in_a_list(c: Candidate) -> bool:
    return "li" in c.tags


@feature("card")
def in_a_paragraph(c: Candidate) -> bool:
    return "p" in c.tags


@feature("known_names")
def names_of_boilerplate(c: Candidate) -> float:
    return (c.marks & _AGAINST).bit_count()


@feature("known_names")
def names_of_content(c: Candidate) -> float:
    return (c.marks & _IN_FAVOUR).bit_count()


def _register_mark(name: str, mark: int) -> None:
    def measure(c: Candidate) -> bool:
        return c.marks & mark != 0

    measure.__name__ = f"named_as_{name}"
    feature("known_names")(measure)


_SINGLED_OUT = "related teaser chrome person advert video overlay article gallery option"
for _name in _SINGLED_OUT.split():
    _register_mark(_name, getattr(Mark, _name.upper()))
