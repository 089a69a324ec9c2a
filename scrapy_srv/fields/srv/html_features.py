"""Table 2 of the paper: the tags around a token, the tags just before it, and table navigation."""

from collections.abc import Callable

from scrapy_srv.fields.srv.registry import registering
from scrapy_srv.fields.srv.surroundings import (
    ENCLOSING,
    enclosing_tags,
    place_of,
    tags_before,
)
from scrapy_srv.page.tables import GridCell
from scrapy_srv.page.tokens import Token


def add_inside(feature_set: str, name: str, *tags: str) -> None:
    """Add `in_<name>`, which is true within any of the tags."""
    ENCLOSING.update(tags)

    @registering(feature_set, "node", name=f"in_{name}")
    def inside(token: Token) -> bool:
        return not enclosing_tags(token).isdisjoint(tags)


def _add_after(*tags: str) -> None:
    @registering("html", name=f"after_{'_or_'.join(tags)}")
    def after(token: Token) -> bool:
        return not token.index and not tags_before(token).isdisjoint(tags)


def _add_move(name: str, target: Callable[[GridCell], tuple[int, int]]) -> None:
    """Add `table_<name>`, which leads to the first token of another cell."""

    @registering("html", "node", name=f"table_{name}", relational=True)
    def move(token: Token) -> Token | None:
        place = place_of(token)
        if place is None:
            return None
        row, column = target(place)
        if row in place.rows and column in place.columns:
            return None
        return token.sequence.first_in(place.grid.get((row, column)))


for _tag in ("title", "a", "h1", "h2", "h3", "tt", "table", "b", "i", "font", "center", "strong"):
    add_inside("html", _tag, _tag)
add_inside("html", "em", "em")
add_inside("html", "h", "h1", "h2", "h3", "h4", "h5", "h6")
add_inside("html", "list", "ul", "ol", "dl", "dir", "menu")
add_inside("html", "emphatic", "i", "em", "b", "strong")

for _tag in ("br", "hr", "p", "li", "td", "th"):
    _add_after(_tag)
_add_after("td", "th")

_add_move("next_col", lambda at: (at.rows.start, at.columns.stop))
_add_move("prev_col", lambda at: (at.rows.start, at.columns.start - 1))
_add_move("next_row", lambda at: (at.rows.stop, at.columns.start))
_add_move("prev_row", lambda at: (at.rows.start - 1, at.columns.start))
_add_move("row_header", lambda at: (at.rows.start, 0))
_add_move("col_header", lambda at: (0, at.columns.start))
