"""Short values that a page gives together, such as co-authors, and that stand or fall together."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from scrapy_srv.fields.ranking.candidates import Candidate, bounds
from scrapy_srv.fields.ranking.passages import Passages

TIES = ("under its leader's key", "like its leader", "listed with its leader")
MAX_LEADERS = 30
OCCURRENCES = 4
"""How many of a value's best occurrences are looked at."""
NEARBY = 8
"""How many pieces of text apart two look-alikes may be."""

_JOINT = re.compile(r"\s?[,;/&|·]\s?|,? [^\W\dA-Z]{1,3} ")


class Fellow(NamedTuple):
    """The number of the best value in a group, and which of `TIES` bind this one to the group."""

    leader: int
    ties: tuple[bool, ...] = (False,) * len(TIES)


def fellows(values: Sequence[Sequence[Candidate]], passages: Passages) -> list[Fellow]:
    """Group values, given best first as their occurrences. A value alone is its own leader."""
    found: list[Fellow] = []
    groups: dict[int, list[Sequence[Candidate]]] = {}
    for number, value in enumerate(values):
        fellow, key = Fellow(number), value[0].key
        for leader, members in groups.items():
            if any(key in other[0].key or other[0].key in key for other in members):
                break
            pairs = [
                pair
                for other in members[-MAX_LEADERS:]
                for pair in product(value[:OCCURRENCES], other[:OCCURRENCES])
            ]
            ties = tuple(any(test(passages, *pair) for pair in pairs) for test in _TESTS)
            if any(ties):
                fellow = Fellow(leader, ties)
                members.append(value)
                break
        else:
            if len(groups) < MAX_LEADERS:
                groups[number] = [value]
        found.append(fellow)
    return found


def _share_key(passages: Passages, one: Candidate, other: Candidate) -> bool:
    in_data = min(one.row, other.row) >= passages.visible
    return in_data and _are_kin(passages, one, other)


def _look_alike(passages: Passages, one: Candidate, other: Candidate) -> bool:
    return (
        max(one.row, other.row) < passages.visible
        and _are_kin(passages, one, other)
        and abs(passages.first.item(one.row) - passages.first.item(other.row)) <= NEARBY
    )


def _are_kin(passages: Passages, one: Candidate, other: Candidate) -> bool:
    return (
        passages.kin.item(one.row) == passages.kin.item(other.row)
        and one.text == passages.text_at(one.row)
        and other.text == passages.text_at(other.row)
    )


def _are_joined(passages: Passages, one: Candidate, other: Candidate) -> bool:
    """Whether only a comma, or a word such as "and", is between them."""
    start, end = min(one.end, other.end), max(one.start, other.start)
    return (
        0 < end - start < 8
        and (one.row == other.row or max(one.row, other.row) < passages.visible)
        and bool(_JOINT.fullmatch(bounds(passages, one.row)[0], start, end))
    )


_TESTS = _share_key, _look_alike, _are_joined
