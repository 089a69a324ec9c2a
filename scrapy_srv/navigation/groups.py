"""Links that are alike, and what their pages have been worth so far."""

from collections import deque
from dataclasses import dataclass, field
from math import inf, sqrt

from scrapy_srv.navigation.roles import Role

# How many pages in a row may lead to no new item, before a group is set aside.
PATIENCE = {Role.START: inf, Role.SITEMAP: inf, Role.FILTER: 1, Role.INFO: 0, Role.ACTION: 0}
USUAL_PATIENCE = 2
MENU_PATIENCE = 8
"""For menus, and for cards that are known to lead to items."""
MOST_PAGES_BETWEEN_HITS = 10


@dataclass(slots=True)
class Group:
    """A page is a hit if it holds a new item, or is the first to lead to one."""

    role: Role
    depth: int
    is_card: bool
    is_on_item: bool = False
    """Whether its links were met on an item's page, as tags and related items are."""
    is_mapped: bool = False
    """Whether its links are a sitemap's."""
    waiting: deque[str] = field(default_factory=deque)
    in_flight: int = 0
    fetched: int = 0
    items: int = 0
    known_items: int = 0
    """Links that proved to be those of items already found."""
    hits: int = 0
    misses: int = 0
    """Since the last hit."""

    @property
    def gives_items(self) -> bool:
        return self.items > 0 and 2 * self.items >= self.fetched

    @property
    def is_menu(self) -> bool:
        """The plain links of a start page or a sitemap, which the site's makers chose."""
        is_at_start = self.depth <= 1 and not self.is_card
        return self.role is Role.PLAIN and (self.is_mapped or is_at_start)

    @property
    def patience(self) -> float:
        """It grows with the hits, and with the usual distance between them."""
        is_trusted = self.is_menu or (self.is_card and self.known_items)
        least = MENU_PATIENCE if is_trusted else PATIENCE.get(self.role, USUAL_PATIENCE)
        if self.is_on_item and not self.is_card:
            least = min(least, 1)
        if not self.hits:
            return least
        distance = min((self.fetched - self.misses) / self.hits, MOST_PAGES_BETWEEN_HITS)
        return least + 3 * distance + sqrt(self.hits)

    @property
    def is_open(self) -> bool:
        return self.misses < self.patience

    @property
    def has_room(self) -> bool:
        """Whether another request may start before those in flight have shown their worth."""
        return self.misses + self.in_flight < self.patience + self.hits

    def hit(self) -> None:
        self.hits += 1
        self.misses = 0

    def miss(self) -> None:
        """Dead links come in runs, so the next is taken from elsewhere."""
        self.misses += 1
        self.waiting.rotate(int(len(self.waiting) * 0.382))
