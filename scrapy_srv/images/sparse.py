"""Sparser copies of a training page.

Pages from large sites are rich in metadata, class names and surrounding boilerplate. A filter
that has seen nothing else doubts the one photo of a hand-written page, or of a feed's excerpt.
"""

from copy import deepcopy

from lxml import etree

from scrapy_srv.images.candidate import Candidate
from scrapy_srv.page import Element, Page

_HINTS = ("class", "id", "loading", "fetchpriority")


def sparse_copies(page: Page, relevant: list[Candidate]) -> list[Page]:
    """The page without its hints, and the part that holds its relevant pictures on its own."""
    roots = [_without_hints(deepcopy(page.roots[0]))]
    if relevant:
        excerpt = _excerpt(relevant)
        is_plain = relevant[0].position % 2  # half of the excerpts, the same ones on every run
        roots.append(_without_hints(excerpt) if is_plain else excerpt)
    copies = [Page(root, page.url) for root in roots]
    for copy in copies:
        copy.base_url = page.base_url
    return copies


def _without_hints(root: Element) -> Element:
    etree.strip_elements(root, "meta", "script", with_tail=False)
    etree.strip_attributes(root, *_HINTS)
    return root


def _excerpt(relevant: list[Candidate]) -> Element:
    first, last = relevant[0], relevant[-1]
    holder = next((r for r in first.fork.ancestry() if r.end > last.position), first.outline.root)
    if holder.depth < 2:
        return deepcopy(holder.element)
    root = etree.Element("html")
    etree.SubElement(root, "body").append(deepcopy(holder.element))
    return root
