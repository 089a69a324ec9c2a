"""Which elements a reader sees, as far as the markup tells without its style sheets."""

import re
from itertools import islice
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

TEXTLESS = frozenset({"iframe", "script", "style", "svg"})
"""Their content is never the page's text."""
INERT = frozenset({"noscript", "template"})

_NOT_DISPLAYED = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_STREAMED = re.compile(r"S:[0-9a-f]+")
"""The id of a part that React sends hidden, and then moves into place."""


def is_hidden(element: Element) -> bool:
    """Whether an element hides its content, which a user may still teach."""
    if element.tag in INERT:
        return element.get("shadowrootmode") is None and not _holds_content(element)
    hidden, style = element.get("hidden"), element.get("style")
    if hidden is not None and hidden.lower() != "until-found":
        return not _STREAMED.fullmatch(element.get("id", "")) and not _holds_content(element)
    return style is not None and bool(_NOT_DISPLAYED.search(style)) and not _holds_content(element)


def is_unseen(element: Element, reveals: bool = False) -> bool:
    """Whether an element adds no text. A page that `reveals` has its hidden text too."""
    return element.tag in TEXTLESS or (not reveals and is_hidden(element))


def _holds_content(element: Element) -> bool:
    """A page whose whole content is hidden shows it as soon as its scripts have run."""
    if element.tag in ("html", "body", "main"):
        return True
    landmark = next(element.iterdescendants("h1", "main"), None) if len(element) else None
    if landmark is None:
        return False
    return len([*islice(element.getroottree().iter(landmark.tag), 2)]) == 1
