"""The values that a page has outside its visible text."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, cast

from scrapy_srv.fields.ranking.words import name_stems, names_of
from scrapy_srv.page import Element, Page, collapse
from scrapy_srv.page.data import TABLE
from scrapy_srv.page.declared import marked_up
from scrapy_srv.utils.structs import Count

MAX_REPEATS = 40
"""How many values are read from one JSON-LD key or one attribute, unless URLs are wanted."""
MAX_KEY = 100
MAX_SCRIPT_VALUES = 20_000


@dataclass(frozen=True)
class Reach:
    """How much of a page is read, which is no more than the labels showed a need for.

    `longest` is the length of the longest passage. `attributes` has words of the names of the
    attributes to read, where `*` stands for all. `prose` splits long text nodes into pieces.
    `skipped` has the kinds of boilerplate that are left out, and `hidden` takes in hidden text.
    `scripts` takes in their data.
    """

    longest: Count = 300
    attributes: tuple[str, ...] = ()
    prose: bool = False
    urls: bool = False
    skipped: tuple[str, ...] = ()
    hidden: bool = False
    scripts: bool = False


class Datum(NamedTuple):
    """A value outside the visible text. `source` is `meta`, `json`, `attribute` or `url`."""

    source: str
    key: str
    context: str
    text: str
    element: Element | None = None


def read_data(page: Page, reach: Reach) -> list[Datum]:
    data = [Datum("url", "url", "", page.url[:500])] if page.url else []
    data += (Datum("meta", name[:MAX_KEY], "", text) for name, text in page.meta_tags)
    in_scripts = page.data.values()[:MAX_SCRIPT_VALUES] if reach.scripts else ()
    for value in (*page.json_values, *(own for own in in_scripts if own.path[-1] != TABLE)):
        if len(value.raw) <= reach.longest and (reach.urls or not value.raw.startswith("http")):
            context = value.path[-2][:MAX_KEY] if len(value.path) > 1 else ""
            data.append(Datum("json", value.path[-1][:MAX_KEY], context, value.text))
    for element, name in _attributes(page, reach):
        text = collapse(element.get(name, "")[: reach.longest + 1])
        context = f"{names_of(element)} {element.get('name', '')[:MAX_KEY]}"
        data.append(Datum("attribute", name[:MAX_KEY], context, text, element))
    kept: dict[tuple[str, ...], Datum] = {}
    repeats: dict[str, int] = {}
    for datum in data:
        if 0 < len(datum.text) <= reach.longest and (same := datum[:4]) not in kept:
            repeats[datum.key] = seen = repeats.get(datum.key, 0) + 1
            if reach.urls or seen <= MAX_REPEATS:
                kept[same] = datum
    return list(kept.values())


def _attributes(page: Page, reach: Reach) -> Iterator[tuple[Element, str]]:
    """The attributes that HTML has for machine-readable values, and those that training chose."""
    yield from marked_up(page)
    if reach.attributes:
        for element in page.iter():
            if element.tag != "meta":
                names = cast("list[str]", element.keys())
                yield from ((element, name) for name in names if _is_wanted(name, reach.attributes))


@lru_cache(maxsize=4096)
def _is_wanted(name: str, words: tuple[str, ...]) -> bool:
    # lxml takes the brace of a template's `{{name}}` for a namespace.
    if name in ("class", "style") or name.startswith("{"):
        return False
    return "*" in words or not set(words).isdisjoint(name_stems(name[:MAX_KEY]))


def is_standard(datum: Datum) -> bool:
    """Whether a datum is read whatever the reach."""
    return datum.source != "attribute" or datum.key in ("content", "datetime")
