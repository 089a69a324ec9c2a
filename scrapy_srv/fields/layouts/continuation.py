"""Telling that a list's labels are only the first few of a run of like things."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice, pairwise
from math import inf
from typing import NamedTuple

from scrapy_srv.fields.layouts.places import DATA, Place, Trail, View, lineage, source_of
from scrapy_srv.page import Element, text_of
from scrapy_srv.page.flow import HEADINGS
from scrapy_srv.values.matching import value_key
from scrapy_srv.values.shapes import value_shape

FEW = 5
"""More labels than these are the whole list, unless as many again follow them."""

_HEADERS = 2
"""How many like things, such as a table's header rows, may come before the first label."""

Order = tuple[float, ...]


class Continuation(NamedTuple):
    """The things after the labelled ones, in one source, by where each starts and all end."""

    source: str
    starts: list[Order]
    end: Order

    def number_of(self, place: Place) -> int | None:
        """Which of the things a place is in, if any."""
        if source_of(place.kind) != self.source:
            return None
        order = place.order()
        return bisect_right(self.starts, order) if self.starts[0] <= order <= self.end else None


def continuation(
    places: Sequence[Place], least: int, labels: Collection[str] = (), item: Element | None = None
) -> Continuation | None:
    """What follows these places, one for each labelled thing, if at least `least` things do.

    `labels` has the keys of all labelled values, and `item` the thing itself if it is alone.
    """
    places = sorted(set(places), key=Place.order)
    # Any text may go on in more paragraphs, so those show little.
    is_prose = places[0].trail.tag == "p" and not places[0].trail.names and least > 1
    needed = least if len(places) <= FEW and not is_prose else max(len(places), least)
    if places[0].in_json:
        return _in_json(places, needed)
    view = places[0].view
    if len({place.element for place in places}) == 1 and item is None:
        return _in_element(places, needed)
    items = [item] if item is not None else _items(places)
    like = _like_items(view, places, items)
    numbers = [like.index(own) for own in items if own in like]
    if len(numbers) < len(items) or not _are_first(numbers):
        return None
    stride = numbers[-1] - numbers[-2] if len(numbers) > 1 else 1
    rest = like[numbers[-1] + max(stride, 1) :]
    if len(rest) < needed or _is_bounded(view, items, rest[0], labels):
        return None
    if value_key(text_of(rest[0])) in labels:
        return None
    # Plain values that fill their own list are all of it. Records may fill a row of a grid.
    if least > 1 and rest[0].getparent() is not items[-1].getparent():
        return None
    # A thing may go on in the siblings after its element.
    last = next(rest[-1].iterancestors(), rest[-1])
    starts: list[Order] = [
        (*_order(view, items[-1]), inf),
        *(_order(view, own) for own in rest[1:]),
    ]
    return Continuation(source_of(places[0].kind), starts, (*_order(view, last), inf))


def _order(view: View, element: Element) -> Order:
    return tuple(view.seat(step)[0] for step in lineage(element))


def _are_first(numbers: list[int]) -> bool:
    gaps = {later - earlier for earlier, later in pairwise(numbers)}
    return numbers[0] <= _HEADERS * max(gaps, default=1) and len(gaps) <= 1


def _in_json(places: list[Place], needed: int) -> Continuation | None:
    view, path, kind = places[0].view, places[0].json.path, places[0].kind
    if kind == DATA:
        like = view.data_places(view.page.data.at(path))
    else:
        like = [*map(view.json_place, view.json_paths[path])]
    # One script's list does not go on in another script.
    like = [own for own in like if own.json.owners[0] >> 24 == places[0].json.owners[0] >> 24]
    return _after(places, like, needed)


def _in_element(places: list[Place], needed: int) -> Continuation | None:
    """The further lines or text nodes of one element."""
    like = places[0].view.places([places[0].element], places[0].kind)
    return _after(places, like, needed) if len(places) > 1 else None


def _after(places: list[Place], like: list[Place], needed: int) -> Continuation | None:
    rest = like[len(places) :]
    if like[: len(places)] != places or len(rest) < needed:
        return None
    starts = [own.order() for own in rest]
    end = (inf,) if places[0].in_json else starts[-1]
    if places[0].kind == DATA:
        starts = [_branch(places[-1].order(), start) for start in starts]
    elif places[0].in_json:
        starts = [(own.order()[0] + 0.5,) for own in like[len(places) - 1 : -1]]
    return Continuation(source_of(places[0].kind), starts, end)


def _branch(one: Order, other: Order) -> Order:
    """The start of the outermost thing that holds the second place and not the first."""
    shared = next(
        (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), 0
    )
    return other[: shared + 1]


def _items(places: list[Place]) -> list[Element]:
    """The largest element around each place that holds none of the others."""
    lines = [lineage(place.element) for place in places]
    depth = 0
    while depth < min(map(len, lines)) - 1 and len({own[depth] for own in lines}) < len(lines):
        depth += 1
    return [own[depth] for own in lines]


def _like_items(view: View, places: list[Place], items: list[Element]) -> list[Element]:
    """The elements at the items' depth that hold a place like the labelled ones."""
    depth = len(lineage(items[0])) - 1
    shared = set.intersection(*(_names(place.trail, depth) for place in places))
    paths = dict.fromkeys(place.trail.path for place in places)
    found = {
        element: _kept(shared, _names(view.trail(element), depth))
        for path in paths
        for element in view.at_path(path)
        if not view.trail(element).is_hidden
    }
    # Half of their names will do, unless the others are what sets the labelled things apart.
    is_apart = sum(share == 1 for share in found.values()) == len(places)
    like = (own for own, share in found.items() if share > 0.5 or (share == 0.5 and not is_apart))
    return sorted({lineage(own)[depth] for own in like}, key=lambda own: _order(view, own))


def _kept(shared: set[tuple[int, str]], own: set[tuple[int, str]]) -> float:
    """The least share of the labelled things' names that another has, at any one level."""
    wanted, found = (Counter(level for level, _ in names) for names in (shared, shared & own))
    return min((found[level] / count for level, count in wanted.items()), default=1.0)


def _names(trail: Trail, depth: int) -> set[tuple[int, str]]:
    """The names from a place up to its item, and those of the two elements around the item."""
    steps = [trail, *trail.ancestors()][::-1]
    near = islice(enumerate(steps), max(depth - 2, 2), None)
    return {(level, name) for level, step in near for name in step.names}


def _is_bounded(
    view: View, items: list[Element], following: Element, labels: Collection[str]
) -> bool:
    """Whether a heading ends the list. Days, and values of the records, only group it."""
    low, high = (*_order(view, items[-1]), inf), _order(view, following)
    headings = [(_order(view, own), text_of(own)) for own in view.page.iter(*HEADINGS, "caption")]
    between = next((text for order, text in headings if low < order < high), None)
    first = _order(view, items[0])
    above = next((text for order, text in reversed(headings) if order < first), "")
    if between is None or value_key(above) in labels:
        return False
    return not (value_shape(above) == value_shape(between) and value_shape(above).count("9") > 1)
