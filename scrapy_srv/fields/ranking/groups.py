"""Short values that a page gives together, such as co-authors, and that stand or fall together."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from scrapy_srv.fields.ranking.candidates import Span
from scrapy_srv.fields.ranking.passages import Passages, bounds
from scrapy_srv.fields.ranking.series import JOINT, UP_TO_LAST

TIES = ("under its leader's key", "like its leader", "listed with its leader", "its leader's peer")
KEYED, ALIKE, JOINED, PEER = range(len(TIES))
OCCURRENCES = 4
"""How many of a value's best occurrences are looked at."""
NEARBY = 8
"""How many pieces of text apart two look-alikes may be."""
REMEMBERED = 60
"""How many better values each one is checked against, to see that it is not part of them."""

Hook: TypeAlias = tuple[int, ...]
"""The number of a tie, and where on the page it would be made."""


class Membership(NamedTuple):
    """The number of the best value in a group, and which of `TIES` bind this one to the group."""

    leader: int
    ties: tuple[bool, ...] = (False,) * len(TIES)


def memberships(values: Sequence[Sequence[Span]], passages: Passages) -> list[Membership]:
    """Group values, given best first as their occurrences. A value alone is its own leader."""
    found: list[Membership] = []
    leaders: dict[Hook, int] = {}
    members: deque[tuple[str, int]] = deque(maxlen=REMEMBERED)
    for number, value in enumerate(values):
        offered, sought = _hooks(value[:OCCURRENCES], passages)
        caught = {(leaders[hook], hook[0]) for hook in sought if hook in leaders}
        leader, key = min(caught)[0] if caught else number, value[0].key
        if any(group <= leader and (key in other or other in key) for other, group in members):
            found.append(Membership(number))
            continue
        if (leader, PEER) in caught:
            caught = {(leader, PEER)}
        found.append(Membership(leader, tuple((leader, tie) in caught for tie in range(len(TIES)))))
        members.append((key, leader))
        for hook in offered:
            leaders.setdefault(hook, leader)
    return found


def _hooks(occurrences: Sequence[Span], passages: Passages) -> tuple[list[Hook], list[Hook]]:
    """The hooks that a value offers, and those that its memberships would offer."""
    offered: list[Hook] = []
    sought: list[Hook] = []
    for one in occurrences:
        source = one.row if one.row >= passages.visible else -1
        # Two values are joined if only a comma, or a word such as "and", is between them.
        offered.append((JOINED, source, one.start, True))
        sought.append((JOINED, source, one.start, False))
        text = bounds(passages, one.row)[0]
        if joint := JOINT.match(text, one.end):
            offered.append((JOINED, source, joint.end(), False))
            sought.append((JOINED, source, joint.end(), True))
        if " " in one.text:
            offered.append((PEER, source, one.start, True))
            sought.append((PEER, source, one.start, False))
            if rest := UP_TO_LAST.match(text, one.end):
                offered.append((PEER, source, rest.end(), False))
                sought += [(PEER, source, rest.end(), last) for last in (False, True)]
        if one.whole and source >= 0:
            offered.append(hook := (KEYED, passages.kin.item(one.row)))
            sought.append(hook)
        elif one.whole:
            kin, piece = passages.kin.item(one.row), passages.first.item(one.row)
            offered.append((ALIKE, kin, piece))
            sought += [(ALIKE, kin, near) for near in range(piece - NEARBY, piece + NEARBY + 1)]
    return offered, sought
