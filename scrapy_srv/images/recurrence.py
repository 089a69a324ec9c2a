"""Drop the pictures that a site shows inside unrelated pages, such as its own advertisements."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from threading import Lock

from scrapy_srv.images.filter import ScoredPicture
from scrapy_srv.images.outline import text_words
from scrapy_srv.page import Page
from scrapy_srv.page.picture_urls import host_and_path, identity

MAX_PICTURES = 10_000
RELATED = 0.5
"""Pages whose titles share this much of the shorter one are one story, or one product."""


class Recurrence:
    """A crawl's memory of the pictures that it kept most recently. Safe to share between threads.

    Only kept pictures are remembered, so a story's photo may be a teaser on any number of pages.
    """

    def __init__(self, max_pictures: int = MAX_PICTURES) -> None:
        self._max_pictures = max_pictures
        self._titles: OrderedDict[int, str] = OrderedDict()
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self._titles)

    def sift(self, page: Page, pictures: Sequence[ScoredPicture]) -> list[ScoredPicture]:
        """The verdicts, less the pictures that an unrelated page kept first. The lead stays."""
        host = host_and_path(page.url)[0]
        title = (page.meta.get("og:title") or page.title)[:200]
        sifted = [
            replace(picture, kept=False)
            if picture.kept and not picture.lead and self._recurs(host, title, picture.url)
            else picture
            for picture in pictures
        ]
        return sorted(sifted, key=lambda picture: not picture.kept)

    def _recurs(self, host: str, title: str, url: str) -> bool:
        key = hash((host, identity(url)))
        with self._lock:
            first_title = self._titles.setdefault(key, title)
            self._titles.move_to_end(key)
            if len(self._titles) > self._max_pictures:
                self._titles.popitem(last=False)
        first, own = text_words(first_title), text_words(title)
        return len(first & own) < RELATED * min(len(first), len(own))
