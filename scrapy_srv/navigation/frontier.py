"""Which of a site's URLs to fetch next, and when to stop."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from math import inf, sqrt
from typing import Any, NamedTuple

from scrapy_srv.navigation.aliases import Aliases
from scrapy_srv.navigation.duplicates import SeenItems, digest
from scrapy_srv.navigation.groups import Group
from scrapy_srv.navigation.links import SITEMAP, Link
from scrapy_srv.navigation.roles import Role

SPARE_SHARE = 0.2
"""Groups that were set aside are sampled until so many requests for each item were in vain."""
LEAST_REQUESTS = 50
SEARCH_REQUESTS = 500
"""How many pages are fetched before a site counts as having no item."""
SPARE_FILTERS = 3
MAX_GROUPS = 2000
MAX_WAITING_FILTERS = 2000

MAX_SHAPES_A_PLACE = 6


class _GroupName(NamedTuple):
    role: Role
    place: str = ""
    shape: str = ""
    is_card: bool = False


_SURE = _GroupName(Role.START)


class Outcome(Enum):
    ITEM = auto()
    NOTHING = auto()
    ALIAS = auto()
    """A known item, under a kind of URL that will not be fetched again."""
    UNKNOWN = auto()
    """A failure that says nothing of the page, such as a timeout."""


@dataclass(slots=True)
class Target:
    """A URL of the site. Pages are named by their keys, so that a long chain of them pickles."""

    key: str
    url: str
    role: Role
    depth: int
    parent: str | None
    lister: str | None = None
    """The first list that links to it, even if a sitemap had it before."""
    groups: tuple[_GroupName, ...] = ()
    """Those that it waits in, and once it is taken, the one that it was taken from."""
    is_taken: bool = False
    is_allowed: bool = True
    """An item outside `allow` guides the crawl, but stands for no other URL."""
    is_item: bool = False
    is_hit: bool = False
    next_pages: tuple[str, ...] = ()
    record: dict[str, Any] | None = None


class SiteFrontier:
    """Fetches from the groups of links that lead to items, and tries each other group briefly.

    One that is `exhaustive` sets no group aside. With `lists_first`, an item that a list links
    to is fetched after that list.
    """

    def __init__(self, *, exhaustive: bool = False, lists_first: bool = False) -> None:
        self.targets: dict[str, Target] = {}
        self.in_flight: set[str] = set()
        self.seen = {is_allowed: SeenItems() for is_allowed in (True, False)}
        self._exhaustive, self._lists_first = exhaustive, lists_first
        self._groups: dict[_GroupName, Group] = {}
        self._waiting: dict[_GroupName, Group] = {}
        self._aliases = Aliases()
        self._shapes: Counter[str] = Counter()
        self._link_sets: set[bytes] = set()
        self._items = self._in_vain = 0

    def add(self, links: Iterable[Link], source: Target | None = None) -> None:
        """Note a page's links, after its `finish`."""
        links = self._with_next_page(list(links))
        repeats = self._repeats(links) and not self._exhaustive
        is_list = sum(link.is_card for link in links) > 1
        for link in links:
            if link.role is Role.NEXT_PAGE and source and not source.is_item:
                if repeats:  # A pager that goes on for ever, past the list's end.
                    continue
                source.next_pages += (link.key,)
            self._add(link, source, self._name(link, source, is_list))
        if source and source.is_hit:
            self._follow_next(source)

    def take(self) -> Target | None:
        """None says that nothing is worth fetching until a page that is in flight has come."""
        while name := self._choose():
            group = self._groups[name]
            while group.waiting and not (target := self._pop(name)).is_taken:
                if self._diverted(target, group) or self._deferred(target, name):
                    continue
                target.is_taken, target.groups = True, (name,)
                group.in_flight += 1
                self.in_flight.add(target.key)
                if group.gives_items:
                    self._aliases.expect(target.key)
                return target
        return None

    def finish(self, target: Target, outcome: Outcome, *other_keys: str) -> None:
        """`other_keys` are where the page redirected to, and what it declares as its URL."""
        if target.key not in self.in_flight:
            return
        self.in_flight.remove(target.key)
        group = self._groups[target.groups[0]]
        group.in_flight -= 1
        target.is_item = outcome is Outcome.ITEM
        self._aliases.settle(target.key, is_new_item=target.is_item and target.is_allowed)
        if outcome is not Outcome.UNKNOWN:
            group.fetched += 1
            self._in_vain += 1
        if target.is_item:
            group.items += 1
            self._items += 1
            self._credit(target)
        elif outcome is Outcome.NOTHING:
            group.miss()
        group.known_items += outcome is Outcome.ALIAS
        for key in set(other_keys) - {target.key}:
            other = self.targets.setdefault(key, Target(key, key, Role.ALIAS, target.depth, None))
            if not other.is_taken:
                other.is_taken, other.groups = True, ()
                if target.is_item:
                    self.same_item(other, target.key)

    def same_item(self, alias: Target, original: str) -> Outcome:
        self._stand_for(alias, self.targets[original])
        is_learned = self._aliases.learn(alias.key, original)
        is_expected = alias.groups[:1] == (_GroupName(Role.ALIAS),)
        return Outcome.ALIAS if is_learned and not is_expected else Outcome.NOTHING

    def left(self) -> Iterator[Target]:
        return (target for target in self.targets.values() if not target.is_taken)

    def _repeats(self, links: list[Link]) -> bool:
        if not any(link.role is Role.NEXT_PAGE for link in links):
            return False
        mark = digest(sorted(link.key for link in links if link.role is Role.PLAIN))
        known = len(self._link_sets)
        self._link_sets.add(mark)
        return len(self._link_sets) == known

    def _with_next_page(self, links: list[Link]) -> list[Link]:
        """In a pager of numbers alone, the lowest that has not been fetched comes next."""
        if any(link.role is Role.NEXT_PAGE for link in links):
            return links
        known = {it: self.targets.get(it.key) for it in links if it.number > 1}
        ahead = [link for link, target in known.items() if not (target and target.is_taken)]
        lowest = min(ahead, key=lambda link: link.number, default=None)
        return [Link(link.url, Role.NEXT_PAGE) if link is lowest else link for link in links]

    def _name(self, link: Link, source: Target | None, is_list: bool) -> _GroupName:
        name = _GroupName(link.role, link.place, link.shape, link.is_card)
        if link.role is Role.NEXT_PAGE and source:
            above = self._groups[source.groups[0]]
            is_list &= above.is_menu or above.hits > 0 or (above.is_card and not above.is_on_item)
            role = Role.FILTER if above.role is Role.FILTER else link.role
            return _GroupName(role, "after an item" if source.is_item else "next", "", is_list)
        if (
            link.role is Role.PLAIN
            and (as_filter := name._replace(role=Role.FILTER)) in self._groups
        ):
            return as_filter
        if name in self._groups or (link.place == SITEMAP and len(self._groups) < MAX_GROUPS):
            return name
        if len(self._groups) >= MAX_GROUPS:
            return _GroupName(link.role, is_card=link.is_card)
        is_varied = self._shapes[link.place] >= MAX_SHAPES_A_PLACE
        return name._replace(shape="*") if is_varied else name

    def _add(self, link: Link, source: Target | None, name: _GroupName) -> None:
        if (target := self.targets.get(key := link.key)) is None:
            group = self._groups.get(name)
            is_full = (
                group and name.role is Role.FILTER and len(group.waiting) > MAX_WAITING_FILTERS
            )
            if is_full and not self._exhaustive:
                return
            depth = 1 if link.place == SITEMAP else source.depth + 1 if source else 0
            target = Target(key, link.url, link.role, depth, source.key if source else None)
            self.targets[key] = target
        if source and self._may_list(source):
            self._list(target, source.key)
        is_known_card = link.is_card and target.is_item
        if name not in self._groups and (is_known_card or not target.is_taken):
            is_on_item = bool(source and source.is_item and source.role is not Role.START)
            is_mapped = link.place == SITEMAP
            self._groups[name] = Group(name.role, target.depth, name.is_card, is_on_item, is_mapped)
            self._shapes[name.place] += 1
        if is_known_card:
            self._groups[name].known_items += 1
        self._enqueue(target, name)

    def _may_list(self, page: Target) -> bool:
        """A tag's page is worth only the items that it is the very first to show."""
        is_aside = self._groups[page.groups[0]].is_on_item
        return not (page.is_item or is_aside or page.role is Role.SITEMAP)

    def _enqueue(self, target: Target, name: _GroupName) -> None:
        if not target.is_taken and name not in target.groups:
            target.groups += (name,)
            group = self._groups.setdefault(name, Group(name.role, target.depth, False))
            self._waiting.setdefault(name, group).waiting.append(target.key)

    def _pop(self, name: _GroupName) -> Target:
        waiting = self._groups[name].waiting
        if len(waiting) == 1:
            del self._waiting[name]
        return self.targets[waiting.popleft()]

    def _diverted(self, target: Target, group: Group) -> bool:
        """Links that seem to be aliases form a group, which will show if they are not."""
        if self._exhaustive or group.role in (Role.START, Role.SITEMAP, Role.ALIAS):
            return False
        original = self.targets.get(self._aliases.original_of(target.key) or "")
        if not (original and original.is_allowed):
            return False
        self._stand_for(target, original)
        group.known_items += 1
        self._enqueue(target, _GroupName(Role.ALIAS))
        return True

    def _deferred(self, target: Target, name: _GroupName) -> bool:
        """With `lists_first`, a likely item waits for a list that may have its record."""
        group = self._groups[name]
        is_likely = name.role is Role.PLAIN and (group.is_card or group.gives_items)
        if not (self._lists_first and is_likely) or target.record or self._is_put_off(group):
            return False
        later = name._replace(place=f"later {name.place}")
        self._groups.setdefault(later, Group(name.role, group.depth, True, is_mapped=True))
        self._enqueue(target, later)
        return True

    def _stand_for(self, alias: Target, original: Target) -> None:
        original.record = original.record or alias.record
        if alias.lister:
            self._list(original, alias.lister)

    def _list(self, target: Target, lister: str) -> None:
        if not target.lister:
            target.lister = lister
            if target.is_item:
                self._credit(self.targets[lister])

    def _credit(self, page: Target | None) -> None:
        """Count a hit for a page, and for each page on the way to it."""
        while page and not page.is_hit:
            page.is_hit = True
            self._groups[page.groups[0]].hit()
            self._in_vain -= 1
            self._follow_next(page)
            if page.is_item and page.lister != page.parent:
                self._credit(self.targets.get(page.lister or ""))
            page = self.targets.get(page.parent or "")

    def _follow_next(self, page: Target) -> None:
        for key in page.next_pages:
            if key in self.targets:
                self._enqueue(self.targets[key], _SURE)

    def _choose(self) -> _GroupName | None:
        groups = self._waiting
        if self._exhaustive:
            return min(groups, key=lambda name: not groups[name].gives_items, default=None)
        open_names = [name for name, group in groups.items() if group.is_open]
        if ready := [
            it for it in open_names if self._is_proven(groups[it]) and groups[it].has_room
        ]:
            return min(ready, key=lambda name: (not groups[name].gives_items, name.role))
        # Only one group is on trial at a time. Else a filter could be first to show a list's items.
        if open_names:
            name = min(open_names, key=lambda name: self._rank(groups[name]))
            is_alone = groups[name].in_flight == len(self.in_flight)
            return name if is_alone and groups[name].has_room else None
        return self._spare()

    def _is_proven(self, group: Group) -> bool:
        if group.role is Role.START:
            return True
        if self._is_put_off(group):
            return False
        return group.role is Role.SITEMAP or (
            group.gives_items if group.role >= Role.FILTER else group.hits > 0
        )

    def _is_put_off(self, group: Group) -> bool:
        return self._lists_first and (group.is_on_item or group.is_mapped)

    def _rank(self, group: Group) -> tuple[int, ...]:
        role = min(group.role, Role.PLAIN) if group.is_card else group.role
        is_aside = self._is_put_off(group) or (group.is_on_item and not group.is_card)
        return (
            role >= Role.FILTER,
            is_aside,
            self._lists_first and group.gives_items,
            role,
            not group.is_card,
            group.depth,
        )

    def _spare(self) -> _GroupName | None:
        """A group that was set aside, while that costs little beside what has been found."""
        if self._items:
            budget = max(SPARE_SHARE * self._items, LEAST_REQUESTS - self._items)
            most = max(2 * sqrt(self._items), LEAST_REQUESTS - self._items)
        else:
            budget, most = SEARCH_REQUESTS, inf
        limits = {Role.ACTION: 0} | dict.fromkeys([Role.FILTER, Role.ALIAS], SPARE_FILTERS)
        tries = {name: group.misses + group.in_flight for name, group in self._waiting.items()}
        names = [name for name in tries if tries[name] < limits.get(name.role, most)]
        if self._in_vain + len(self.in_flight) >= budget:
            return None
        return min(names, key=lambda name: tries[name] * _cost(name), default=None)


def _cost(name: _GroupName) -> float:
    """Spare requests go first to cards, and to the next pages of lists of them."""
    return 3 if name.role >= Role.FILTER else 0.5 if name.is_card else 1
