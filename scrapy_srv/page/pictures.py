"""Find a page's pictures: one entry for each, however many elements and URLs show it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from scrapy_srv.page import Element, Page
from scrapy_srv.page.picture_urls import ZOOM_WIDTH, identity, size_hint
from scrapy_srv.page.sightings import Role, Sighting, sightings

UNKNOWN_WIDTH = 600
MAX_SHARERS = 3
"""A URL that more different images offer as an alternative is a stand-in, not a picture of them."""


@dataclass(slots=True)
class Picture:
    """`variants` are its URLs, largest first. `width` is the largest known one, or else 0."""

    sightings: list[Sighting]
    identities: set[str]
    variants: list[str]
    width: float

    @property
    def url(self) -> str:
        return self.variants[0]

    @property
    def elements(self) -> list[Element]:
        """Every element that shows the picture, in document order."""
        return [sighting.element for sighting in self.sightings]


def find_pictures(page: Page) -> list[Picture]:
    """The page's pictures, in the order in which it first shows them."""
    seen = list(sightings(page))
    keys = _identities(seen)
    leaders = list(range(len(seen)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    first_with: dict[str, int] = {}
    for index, own in enumerate(keys):
        for key in own:
            earlier, later = sorted((leader(first_with.setdefault(key, index)), leader(index)))
            leaders[later] = earlier
    members = defaultdict(list)
    for index in range(len(seen)):
        members[leader(index)].append(index)
    return [
        _picture([seen[i] for i in group], {key for i in group for key in keys[i]})
        for group in members.values()
    ]


def _picture(seen: list[Sighting], identities: set[str]) -> Picture:
    if len(seen) == len(seen[0].offers) == 1:
        return Picture(seen, identities, [seen[0].offers[0][0]], 0)
    stated = {url: n for s in seen for url, _, n, unit in s.offers if unit == "w"}
    widest = max(stated.values(), default=0.0)
    guessed: dict[str, float] = {}
    for sighting in seen:
        for url, role, density, _ in sighting.offers:
            if url not in stated:
                hint = size_hint(url)[0]
                widest = max(widest, hint)
                guess = hint + density if hint else _likely_width(sighting.element, role, density)
                guessed[url] = max(guessed.get(url, 0), guess)
    widths = stated | guessed
    return Picture(seen, identities, sorted(widths, key=widths.__getitem__, reverse=True), widest)


def _identities(seen: list[Sighting]) -> list[list[str]]:
    """The keys by which each sighting is matched with others. Drops the sightings' stand-ins.

    One `srcset` candidate says as much about identity as all, so the rest stand for themselves.
    """
    key_of = cache(identity)
    keys = [
        [
            key_of(url) if role is not Role.SRCSET or not n else url
            for n, (url, role, _, _) in enumerate(s.offers)
        ]
        for s in seen
    ]
    sharers = defaultdict(set)
    for own in keys:
        for key in own:
            sharers[key].add(own[0])
    for sighting, own in zip(seen, keys, strict=True):
        stand_ins = {
            key
            for key, offer in zip(own, sighting.offers, strict=True)
            if len(sharers[key]) > (MAX_SHARERS if offer[1] else 1) and key != own[0]
        }
        if stand_ins:
            pairs = zip(own, sighting.offers, strict=True)
            sighting.offers = [offer for key, offer in pairs if key not in stand_ins]
            own[:] = [key for key in own if key not in stand_ins]
    return keys


def _likely_width(element: Element, role: Role, density: float) -> float:
    if role is Role.ENLARGED:
        return 2 * ZOOM_WIDTH
    declared = element.get("width", "")
    width = int(declared) if declared.isdecimal() and len(declared) < 6 else UNKNOWN_WIDTH
    return width * (density or 1)
