"""The names that a page's author gave to its elements: whole, as in CSS, or as words."""

import re
from functools import lru_cache
from typing import cast

from lxml import etree

from scrapy_srv.page.visibility import Element

MAX_NAME_LENGTH = 400
MAX_ATTRIBUTES = 100

_NAME_QUERIES = [
    etree.XPath(f"/descendant::*/@{name}", smart_strings=False) for name in ("class", "id")
]
_SERIAL = re.compile(r"\d{2,}")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PLAIN = re.compile(r"[a-z_:-]+\d?")
"""Most names are like this, and need none of the work that the others do."""
_LOWER_WORD = re.compile("[a-z]{2,}")
_GENERATED = re.compile(r"\d[a-zA-Z]+\d|[a-zA-Z]\d+[a-zA-Z]|\d{3}|^\d+[a-zA-Z]{3}")
_HASHED = re.compile(r"(?:css|sc|jsx|svelte|emotion)-")


@lru_cache(maxsize=16384)
def _names(classes: str, identifier: str) -> tuple[str, ...]:
    own, ids = _SERIAL.sub("00", classes).split(), _SERIAL.sub("00", identifier).split()
    return (*[f".{name}" for name in own], *[f"#{name}" for name in ids])


def names_of(element: Element) -> tuple[str, ...]:
    """An element's classes and id, as in CSS, with serial numbers masked."""
    classes, identifier = element.get("class", ""), element.get("id", "")
    return _names(classes[:MAX_NAME_LENGTH], identifier[:MAX_NAME_LENGTH])


def selector_of(element: Element) -> str:
    """An element's tag and first name."""
    tag = element.tag
    return tag + "".join(names_of(element)[:1]) if isinstance(tag, str) else "comment"


def names_in(root: Element) -> set[str]:
    """What `names_of` gives for all of a page's elements, without a walk in Python."""
    found: set[str] = set()
    for mark, query in zip(".#", _NAME_QUERIES, strict=True):
        values = {value[:MAX_NAME_LENGTH] for value in cast("list[str]", query(root))}
        text = _SERIAL.sub("00", " ".join(set(" ".join(values).split())))
        found.update(f"{mark}{text}".replace(" ", f" {mark}").split() if text else ())
    return found


def is_generated(name: str) -> bool:
    """Whether a class or id looks made by a build tool or a database, so that it will not last."""
    return bool(_HASHED.match(name) or _GENERATED.search(name))


def name_words(names: str) -> tuple[str, ...]:
    """The lower-case words of a class, id or key, without the generated ones."""
    return _name_words(names[:MAX_NAME_LENGTH])


@lru_cache(maxsize=16384)
def _name_words(names: str) -> tuple[str, ...]:
    if _PLAIN.fullmatch(names) and not _HASHED.match(names):
        return tuple(dict.fromkeys(_LOWER_WORD.findall(names)))
    kept = (name for name in names.split() if not _HASHED.match(name))
    parts = (part for name in kept for part in re.split(r"[\W_]+", name))
    words = (word for part in parts if not _GENERATED.search(part) for word in _WORD.findall(part))
    return tuple(dict.fromkeys(word.lower() for word in words if len(word) > 1))


def attributes_of(element: Element) -> list[tuple[str, str]]:
    """An element's first attributes. lxml takes quadratic time to list them all with values."""
    if len(element.attrib) > MAX_ATTRIBUTES:
        names = map(str, element.keys()[:MAX_ATTRIBUTES])
        return [(name, element.get(name, "")) for name in names if not name.startswith("{")]
    return element.items()  # type: ignore[return-value]


def element_words(element: Element) -> tuple[str, ...]:
    """The words of an element's class, id and itemprop."""
    get = element.get
    return name_words(f"{get('class', '')} {get('id', '')} {get('itemprop', '')}")
