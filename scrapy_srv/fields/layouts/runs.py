"""Text that was one bare node on the taught pages, and has links or emphasis on others."""

from collections.abc import Iterable, Mapping

from scrapy_srv.fields.layouts.places import TEXT, Place, View
from scrapy_srv.fields.layouts.surroundings import COLONS
from scrapy_srv.page import Element, collapse
from scrapy_srv.page.names import selector_of
from scrapy_srv.page.visibility import is_hidden

Fences = Mapping[str, bool]
"""The elements that stood beside the taught text nodes, and whether each ever ended one."""

_INLINE = frozenset(
    "a abbr b bdi cite code dfn em font i ins kbd mark nobr q span strong sub sup time u var "
    "wbr".split()
)


def fences_around(places: Iterable[Place]) -> dict[str, bool]:
    """Under these fences, the runs of the taught elements are just their text nodes."""
    fences: dict[str, bool] = {}
    for element in dict.fromkeys(place.element for place in places if place.kind == TEXT):
        before = element.text
        for child in element:
            if _is_inline(child):
                name = selector_of(child)
                fences[name] = fences.get(name, False) or bool(before and before.strip())
            before = child.tail
    return dict(sorted(fences.items()))


def runs_in(view: View, element: Element, fences: Fences) -> list[Place]:
    """An element's text nodes, joined across the inline markup that is no fence."""
    nodes = view.places([element], TEXT)
    if not len(element):
        return nodes
    key = element, tuple(fences.items())
    if key not in view.runs:
        view.runs[key] = _joined(view, element, fences, nodes)
    return view.runs[key]


def _joined(view: View, element: Element, fences: Fences, nodes: list[Place]) -> list[Place]:
    runs: list[tuple[int, Element | None, list[str]]] = [(0, None, [element.text or ""])]
    has_text = bool(runs[0][2][0].strip())
    for index, child in enumerate(element, 1):
        inside = _joining_text(child, fences, has_text)
        if inside is None:
            runs.append((index, child, []))
            has_text = False
        text = (inside or "") + (child.tail or "")
        runs[-1][2].append(text)
        has_text = has_text or bool(text.strip())
    if len(runs) > len(element):
        return nodes
    known = {(node.index, node.text): node for node in nodes}
    texts = ((index, after, collapse("".join(parts))) for index, after, parts in runs)
    return [
        known.get((index, text)) or Place(view, element, TEXT, index, text, after)
        for index, after, text in texts
        if text
    ]


def _is_inline(element: Element) -> bool:
    return element.tag in _INLINE or not isinstance(element.tag, str)


def _joining_text(child: Element, fences: Fences, has_text: bool) -> str | None:
    """The text that an element adds to the run before it, or None if it starts a new one."""
    if not _is_inline(child):
        return None
    name = selector_of(child)
    if name in fences and (fences[name] or not has_text):
        return None
    if not isinstance(child.tag, str) or is_hidden(child):
        return ""
    if len(child) and not all(map(_is_inline, child.iterdescendants())):
        return None
    text = "".join(map(str, child.itertext()))
    is_between = has_text and bool((child.tail or "").strip())
    is_badge = child.tag == "span" and name != "span" and not is_between
    is_label = text.rstrip().endswith(COLONS)
    return None if is_badge or is_label else text
