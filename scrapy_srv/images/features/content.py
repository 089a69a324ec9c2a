"""What the picture's own texts and link, and the page's metadata, say about it."""

from itertools import takewhile
from operator import eq

from scrapy_srv.images.candidate import Candidate
from scrapy_srv.images.outline import text_words
from scrapy_srv.images.registry import feature
from scrapy_srv.page.image_sources import Role
from scrapy_srv.page.picture_urls import host_and_path


@feature("alt_and_title")
def alt_length(c: Candidate) -> float:
    return len(c.alt)


@feature("alt_and_title")
def title_length(c: Candidate) -> float:
    return len(c.element.get("title", ""))


@feature("alt_and_title")
def alt_share_in_headline(c: Candidate) -> float:
    return len(c.alt_words & c.outline.title_words) / (len(c.alt_words) or 1)


@feature("alt_and_title")
def headline_share_in_alt(c: Candidate) -> float:
    return len(c.alt_words & c.outline.title_words) / (len(c.outline.title_words) or 1)


@feature("alt_and_title")
def title_share_in_headline(c: Candidate) -> float:
    title = c.element.get("title")
    words = text_words(title) if title else None
    return len(words & c.outline.title_words) / len(words) if words else 0


@feature("link")
def is_linked(c: Candidate) -> bool:
    return bool(c.href)


@feature("link")
def links_to_another_page(c: Candidate) -> bool:
    return c.links_away


@feature("link")
def links_to_an_image(c: Candidate) -> bool:
    return c.links_to_file


@feature("link")
def link_likeness_to_page_url(c: Candidate) -> float:
    if not c.links_away:
        return 1
    return _shared_start(c.context.path, host_and_path(c.href)[1]) / (len(c.context.path) + 1)


@feature("link")
def link_text_length(c: Candidate) -> float:
    return c.outline.text_length(c.link) if c.link else 0


@feature("loading")
def can_be_enlarged(c: Candidate) -> bool:
    return c.source.offers[-1][1] is Role.ENLARGED


@feature("loading")
def times_shown(c: Candidate) -> float:
    return len(c.picture.image_sources)


@feature("loading")
def loads_eagerly(c: Candidate) -> float:
    loading = c.element.get("loading")
    return (loading == "eager" or c.element.get("fetchpriority") == "high") - (loading == "lazy")


@feature("loading")
def only_in_noscript(c: Candidate) -> bool:
    return "noscript" in c.tags


@feature("metadata")
def is_og_image(c: Candidate) -> bool:
    return c.context.declared.shared in c.picture.keys


@feature("metadata")
def page_shows_its_og_image(c: Candidate) -> bool:
    return c.context.shows_shared


@feature("metadata")
def name_likeness_to_og_image(c: Candidate) -> float:
    return _shared_start(c.file_name, c.context.declared.shared_name)


@feature("metadata")
def is_in_json_ld(c: Candidate) -> bool:
    return not c.context.declared.listed.isdisjoint(c.picture.keys)


@feature("metadata")
def page_is_a_product(c: Candidate) -> bool:
    return c.context.declared.is_product


def _shared_start(first: str, second: str) -> int:
    return sum(takewhile(bool, map(eq, first, second)))
