"""Find a page's pictures: one entry for each, however many elements and URLs show it."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import compress
from operator import itemgetter

from scrapy_srv.page import Element, Page
from scrapy_srv.page.image_sources import ImageSource, Role, image_sources
from scrapy_srv.page.picture_urls import IMAGE_FILE, identity, size_hint

UNKNOWN_WIDTH = 600
ORIGINAL_WIDTH = 3000
MAX_COMPARED = 4
MAX_SHARERS = 3
"""A URL that more different images offer as an alternative is a stand-in, not a picture of them."""


@dataclass(slots=True)
class Picture:
    """`variants` are its URLs, largest first, and `keys` are those and their identities.

    `width` is that of the largest variant whose width is known, or else 0.
    """

    image_sources: list[ImageSource]
    keys: set[str]
    variants: list[str]
    width: float

    @property
    def url(self) -> str:
        return self.variants[0]

    @property
    def elements(self) -> list[Element]:
        """Every element that shows the picture, in document order."""
        return [source.element for source in self.image_sources]


def find_pictures(page: Page) -> list[Picture]:
    """The page's pictures, in the order in which it first shows them."""
    seen = image_sources(page)
    keys = _keys(seen)
    return [
        _picture([seen[i] for i in group], set().union(*[keys[i] for i in group]))
        for group in _connected(keys)
    ]


def _connected(keys: list[set[str]]) -> list[list[int]]:
    """The indexes of sets that share a key, directly or through other sets."""
    leaders = list(range(len(keys)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    first_with: dict[str, int] = {}
    for index, own in enumerate(keys):
        for other in {first_with.setdefault(key, index) for key in own} - {index}:
            leaders[leader(index)] = leader(other)
    groups = defaultdict(list)
    for index in range(len(keys)):
        groups[leader(index)].append(index)
    return list(groups.values())


def _picture(seen: list[ImageSource], keys: set[str]) -> Picture:
    if len(seen) == len(seen[0].offers) == 1:
        return Picture(seen, keys, [seen[0].offers[0][0]], 0)
    stated = {url: n for s in seen for url, _, n, unit in s.offers if unit == "w"}
    widest = max(stated.values(), default=0.0)
    guessed: dict[str, float] = {}
    for source in seen:
        for url, role, density, _ in source.offers:
            if url in stated:
                continue
            if hint := size_hint(url)[0]:
                widest = max(widest, hint)
                guess = hint + density
            elif role is Role.ENLARGED or _is_original(url, seen):
                guess = ORIGINAL_WIDTH
            else:
                guess = _declared_width(source.element) * (density or 1)
            guessed[url] = max(guessed.get(url, 0), guess)
    widths = stated | guessed
    return Picture(seen, keys, sorted(widths, key=widths.__getitem__, reverse=True), widest)


def _keys(seen: list[ImageSource]) -> list[set[str]]:
    """Each source's URLs and their identities. Takes the stand-ins out of the image_sources."""
    keys = [
        # One srcset candidate tells the identity as well as all of them.
        [
            url if index and role is Role.SRCSET else identity(url)
            for index, (url, role, _, _) in enumerate(source.offers)
        ]
        for source in seen
    ]
    sharers = defaultdict(set)
    for own in keys:
        for key in own:
            if key != own[0]:
                sharers[key].add(own[0])
    if shared := {key: len(mains) for key, mains in sharers.items() if len(mains) > 1}:
        for source, own in zip(seen, keys, strict=True):
            _drop_stand_ins(source, own, shared)
    return [{*own, *map(itemgetter(0), s.offers)} for s, own in zip(seen, keys, strict=True)]


def _drop_stand_ins(source: ImageSource, keys: list[str], shared: dict[str, int]) -> None:
    """What several lazy images show while they load is not a picture of any of them."""
    real = [
        key == keys[0] or shared.get(key, 0) <= (1 if role is Role.SHOWN else MAX_SHARERS)
        for key, (_, role, _, _) in zip(keys, source.offers, strict=True)
    ]
    source.offers = list(compress(source.offers, real))
    keys[:] = compress(keys, real)


def _is_original(url: str, seen: list[ImageSource]) -> bool:
    """Whether another variant is this URL with a size added, such as wall-300x200.jpg."""
    stem = IMAGE_FILE.sub("", url)
    offers = (offer for source in seen[:MAX_COMPARED] for offer in source.offers[:MAX_COMPARED])
    return any(other.startswith(stem) and size_hint(other)[0] for other, _, _, _ in offers)


def _declared_width(element: Element) -> float:
    declared = element.get("width", "")
    return int(declared) if declared.isdecimal() and len(declared) < 6 else UNKNOWN_WIDTH
